//! The line at exit that tells where the transforms ran.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::process::{PerProcess, say};
use crate::settings;

pub static REPORT: PerProcess<Report> = PerProcess::new();

#[derive(Default)]
pub struct Report {
    pub device: OnceLock<String>,
    pub forward: AtomicU64,
    pub inverse: AtomicU64,
    pub left_to_host: AtomicU64,
    pub plans: AtomicU64,
    /// Why the first transform that was large enough stayed with the host library.
    pub first_refusal: OnceLock<String>,
}

pub extern "C" fn print() {
    if !settings::is_quiet() {
        say(REPORT.get().summary());
    }
}

impl Report {
    fn summary(&self) -> String {
        let [forward, inverse, left, plans] =
            [&self.forward, &self.inverse, &self.left_to_host, &self.plans]
                .map(|count| count.load(Relaxed));
        if forward + inverse + left == 0 {
            let program = std::env::current_exe().unwrap_or_default();
            return format!(
                "no transform arrived from {}: it must call a shared SEAL, or a shared OpenFHE \
                 with 64-bit native integers",
                program.display()
            );
        }
        let device = self.device.get().map_or("no device", String::as_str);
        let reason = self.first_refusal.get().map(|it| format!(" ({it})")).unwrap_or_default();
        format!(
            "{forward} forward and {inverse} inverse transforms on {device}, with {plans} plans; \
             {left} left to the host library{reason}"
        )
    }
}
