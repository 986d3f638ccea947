//! `cyclotome devices`.

use std::fmt::Display;

use cyclotome::{Device, Error};

use crate::failure::{Result, usage};
use crate::output::say;

/// The option that every computing command takes.
#[derive(clap::Args)]
pub struct DeviceOption {
    /// auto, cpu, cuda, cuda:N, fpga:N or checked:DEVICE [default: cpu to make keys, encrypt and decrypt; else auto]
    #[arg(long, value_name = "D")]
    device: Option<String>,
}

impl DeviceOption {
    pub fn open(&self) -> Result<Device> {
        self.open_or("auto")
    }

    /// Secrets go to a GPU, which others may share, only if one is asked for.
    pub fn open_for_secrets(&self) -> Result<Device> {
        self.open_or("cpu")
    }

    /// The devices of [`Self::open_for_secrets`] and [`Self::open`]. A named one is opened once.
    pub fn open_both(&self) -> Result<(Device, Device)> {
        let for_secrets = self.open_for_secrets()?;
        Ok((for_secrets.clone(), if self.device.is_some() { for_secrets } else { self.open()? }))
    }

    fn open_or(&self, default: &str) -> Result<Device> {
        match cyclotome::open(self.device.as_deref().unwrap_or(default)) {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// `auto` says why it chose, even where that is the CPU.
    #[test]
    fn secrets_stay_on_the_cpu_unless_a_device_is_asked_for() {
        let opened = |name: Option<&str>| {
            DeviceOption { device: name.map(Into::into) }.open_for_secrets().unwrap().to_string()
        };
        assert_eq!(opened(None), cyclotome::open("cpu").unwrap().to_string());
        assert_eq!(opened(Some("auto")), cyclotome::open("auto").unwrap().to_string());
        assert_ne!(opened(None), opened(Some("auto")));
    }
}
