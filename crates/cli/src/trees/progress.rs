//! A bar on standard error, if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: f64 = 1e6;

/// It is wiped when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(activity: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} [{wide_bar}] {percent:>3}%, {eta} left");
        let bar = ProgressBar::new(STEPS as u64)
            .with_style(style.expect("the template is valid").progress_chars("=> "))
            .with_message(activity)
            .with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self(bar)
    }

    /// From 0 to 1.
    pub fn show(&self, share: f64) {
        self.0.set_position((share * STEPS) as u64);
    }
}
