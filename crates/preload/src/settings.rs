//! The environment.

use std::env;

pub const DEVICE: &str = "CYCLOTOME_PRELOAD_DEVICE";
const MIN_N: &str = "CYCLOTOME_PRELOAD_MIN_N";
const QUIET: &str = "CYCLOTOME_PRELOAD_QUIET";

/// The sizes from which a transform pays: see the measurements in docs/preload.md.
const MIN_N_ON_CPU: usize = 1 << 10;
const MIN_N_ELSEWHERE: usize = 1 << 13;

fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|it| !it.is_empty()).map(|it| it.to_string_lossy().into())
}

pub fn device() -> String {
    variable(DEVICE).unwrap_or("cpu".into())
}

pub fn min_n(is_cpu: bool) -> Result<usize, String> {
    let default = if is_cpu { MIN_N_ON_CPU } else { MIN_N_ELSEWHERE };
    variable(MIN_N).map_or(Ok(default), |value| {
        value
            .parse()
            .map_err(|_| format!("{MIN_N} is `{value}`, but must be a number such as 4096"))
    })
}

pub fn is_quiet() -> bool {
    variable(QUIET).is_some_and(|value| value != "0")
}
