//! Random pauses on one AXI channel.

use fastrand::Rng;

/// How every channel pauses. The default is never.
#[derive(Debug, Clone, Copy, Default)]
pub struct Stalls {
    /// The chance in each cycle that a pause starts.
    pub chance: f64,
    /// The longest pause, in cycles. The logarithms of the lengths are uniform.
    pub longest: u32,
}

pub struct Gate {
    random: Rng,
    shut_for: u32,
}

impl Gate {
    pub fn new(random: &mut Rng) -> Self {
        Self { random: random.fork(), shut_for: 0 }
    }

    /// Takes one cycle.
    pub fn is_open(&mut self, Stalls { chance, longest }: Stalls) -> bool {
        if self.shut_for == 0 && self.random.f64() < chance {
            self.shut_for = f64::from(longest).powf(self.random.f64()).round() as u32;
        }
        let is_open = self.shut_for == 0;
        self.shut_for = self.shut_for.saturating_sub(1);
        is_open
    }
}
