//! `cyclotome bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use cyclotome::Device;
use cyclotome_workloads::bench::{self, Case, Devices, Mode, Workload};
use regex_lite::Regex;

use crate::devices::DeviceOption;
use crate::failure::{About, Result};
use crate::output::{Content, Output, say};

const WARM_UP_TIME: Duration = Duration::from_millis(30);
/// Quick cases repeat past their least count until they have run this long.
const MEASURING_TIME: Duration = Duration::from_millis(150);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    device: DeviceOption,
    /// Run only the cases whose name, such as bfv/8192/rotate/latency, has a match
    #[arg(long, value_name = "REGEX")]
    filter: Option<Regex>,
    /// The threads of the CPU device, and of the host's work for a GPU [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Write `case,microseconds` to this file
    #[arg(long, value_name = "F")]
    csv: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let devices = open_devices(arguments)?;
    let mut cases = bench::cases(&devices);
    if let Some(filter) = &arguments.filter {
        cases.retain(|case| filter.is_match(&case.name));
        if cases.is_empty() {
            let example = "bfv/8192/multiply_relin/latency";
            return Err(format!("no case matches `{filter}`; names look like {example}").into());
        }
    } else {
        cases.retain(|case| !case.is_optional);
    }
    let output = arguments.csv.as_deref().map(|path| Output::new(path, Content::Public, &[]));
    let output = output.transpose()?;

    say(format_args!("device: {}", devices.timed))?;
    let mut csv = String::from("case,microseconds\n");
    for case in cases {
        let Case { name, batch_len, .. } = &case;
        let Some(workload) = case.prepare_if_in_reach()? else {
            say(format_args!("{name:60}   skipped: its tiles are too large for this device"))?;
            continue;
        };
        let (microseconds, repeats) = measure(&case, &workload).about(name)?;
        let method = match (&workload.strategy, workload.sent) {
            (Some(strategy), _) => format!("samples, {strategy}"),
            (_, Some(bytes)) => format!("runs, {bytes} bytes sent by each party"),
            _ => format!("calls, batch of {batch_len}"),
        };
        say(format_args!("{name:60}{microseconds:12.2} µs   median of {repeats} {method}"))?;
        csv += &format!("{name},{microseconds:.3}\n");
    }
    output.map_or(Ok(()), |output| output.write(csv.as_bytes()))
}

fn open_devices(arguments: &Arguments) -> Result<Devices> {
    let Some(threads) = arguments.threads else {
        return Ok(Devices { timed: arguments.device.open()?, reference: Device::cpu() });
    };
    let cpu = Device::cpu_with_threads(threads.get())?;
    rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
    let opened = arguments.device.open()?;
    let timed = if opened.name() == cpu.name() { cpu.clone() } else { opened };
    Ok(Devices { timed, reference: cpu })
}

/// The median time for each result in microseconds, and the number of timings behind it.
fn measure(case: &Case, workload: &Workload) -> Result<(f64, usize)> {
    let ((warm_ups, repeats), (warm_up_time, measuring_time)) = match case.mode {
        Mode::Latency => ((5, 100), (WARM_UP_TIME, MEASURING_TIME)),
        Mode::Throughput | Mode::Total => ((1, 5), (WARM_UP_TIME, MEASURING_TIME)),
        // Each timing is the mean of many repeats, after a warm-up of its own.
        Mode::Device => ((1, 9), (Duration::ZERO, Duration::ZERO)),
    };
    repeat(workload, warm_ups, warm_up_time)?;
    let mut times = repeat(workload, repeats, measuring_time)?;
    times.sort_unstable();
    Ok((times[times.len() / 2].as_secs_f64() * 1e6 / case.batch_len as f64, times.len()))
}

fn repeat(workload: &Workload, least_calls: usize, least_time: Duration) -> Result<Vec<Duration>> {
    let (mut times, mut total) = (Vec::new(), Duration::ZERO);
    while times.len() < least_calls || total < least_time {
        let time = workload.time()?;
        total += time;
        times.push(time);
    }
    Ok(times)
}
