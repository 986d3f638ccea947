//! One transform that a host library asks for.

use cyclotome::ntt::Plan;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Forward,
    Inverse,
}

/// A transform mod X^n + 1, between natural coefficients and bit-reversed values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Transform {
    pub library: &'static str,
    pub direction: Direction,
    pub n: usize,
    pub prime: u64,
    /// ψ for a forward transform, and 1/ψ for an inverse one.
    pub root: u64,
}

pub struct Call<'a> {
    pub transform: Transform,
    /// The n words, to which `host_routine` has a pointer too.
    words: *mut u64,
    host_routine: &'a dyn Fn(),
}

impl Transform {
    pub fn psi(&self) -> u64 {
        match self.direction {
            Direction::Forward => self.root,
            // ψ^-(2n - 1) = ψ, and 2n - 1 is a row of ones.
            Direction::Inverse => (0..=self.n.ilog2())
                .fold(1, |power, _| self.product(self.product(power, power), self.root)),
        }
    }

    pub fn product(&self, a: u64, b: u64) -> u64 {
        (u128::from(a) * u128::from(b)).checked_rem(self.prime.into()).unwrap_or(0) as u64
    }

    pub fn run(&self, plan: &Plan<u64>, words: &mut [u64]) -> cyclotome::Result<()> {
        match self.direction {
            Direction::Forward => plan.forward(words),
            Direction::Inverse => plan.inverse(words),
        }
    }
}

impl<'a> Call<'a> {
    /// # Safety
    /// `words` points to n words, which only the call and `host_routine` use while the call lives.
    pub unsafe fn new(transform: Transform, words: *mut u64, host_routine: &'a dyn Fn()) -> Self {
        Self { transform, words, host_routine }
    }

    pub fn words(&mut self) -> &mut [u64] {
        // SAFETY: see `new`. The host routine cannot run while the slice is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.words, self.transform.n) }
    }

    pub fn run_on_host(&mut self) {
        crate::host::run(self.host_routine);
    }
}
