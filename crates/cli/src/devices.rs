//! `cyclotome devices`.

use std::fmt::Display;

use cyclotome::{Device, Error};
use cyclotome_cli::failure::{Result, usage};

use crate::output::say;

/// The option that every computing command takes.
#[derive(clap::Args)]
pub struct DeviceOption {
    /// auto, cpu, cuda, cuda:N or checked:DEVICE
    #[arg(long, value_name = "D", default_value = "auto")]
    device: String,
}

impl DeviceOption {
    pub fn open(&self) -> Result<Device> {
        match cyclotome::open(&self.device) {
            Err(error @ Error::UnknownDevice { .. }) => usage(error),
            device => Ok(device?),
        }
    }
}

pub fn run() -> Result<()> {
    row("cpu", Device::cpu().description())?;
    match cyclotome::cuda_device_count() {
        Err(error) => row("cuda", format!("none: {error}"))?,
        Ok(0) => row("cuda", "none: the driver sees no device")?,
        Ok(count) => {
            for name in (0..count).map(|index| format!("cuda:{index}")) {
                match cyclotome::open(&name) {
                    Ok(device) => row(&name, device.description())?,
                    Err(error) => row(&name, format!("unusable: {error}"))?,
                }
            }
        }
    }
    row("auto", format!("picks {}", cyclotome::open("auto")?))
}

fn row(name: &str, text: impl Display) -> Result<()> {
    say(format_args!("{name:8}{text}"))
}
