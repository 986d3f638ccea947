//! A party's seed, and the random polynomials that follow from it.
//!
//! Nothing that a party sends takes fresh randomness. So the same request always gets the same share, and no
//! secret has to be kept between two rounds.

use super::digest::derive;
use crate::backend::{Distribution, Engine, Op, Polys, Seed, Shape};
use crate::rlwe::KeyLayout;
use crate::scheme::sample_error;
use crate::{Result, Scheme};

pub(super) struct Secrets {
    pub engine: Engine,
    pub seed: Seed,
}

impl Secrets {
    /// One polynomial under every prime.
    pub fn shape(&self) -> Shape {
        KeyLayout::one_digit(self.engine.ring()).shape(self.engine.ring(), 1)
    }

    pub fn run(&self, op: Op) -> Result<Polys> {
        self.engine.run_secret(op)
    }

    pub fn seed(&self, purpose: &str, subject: &[u8]) -> Seed {
        derive(&self.seed, purpose, subject)
    }

    pub fn uniform(&self, seed: Seed, shape: Shape) -> Result<Polys> {
        self.run(Op::Sample { distribution: Distribution::Uniform, seed, shape })
    }

    /// In NTT form, under every prime.
    pub fn ternary(&self, purpose: &str, subject: &[u8]) -> Result<Polys> {
        let (distribution, seed) = (Distribution::Ternary, self.seed(purpose, subject));
        self.run(Op::Forward(self.run(Op::Sample { distribution, seed, shape: self.shape() })?))
    }

    /// The party's term of the joint secret.
    pub fn term(&self) -> Result<Polys> {
        self.ternary("term", &[])
    }

    pub fn product(&self, public: &Polys, secret: &Polys) -> Result<Polys> {
        self.run(Op::Tensor(public.clone(), secret.restrict(public.shape().basis)))
    }

    /// x plus the error for this purpose and subject, in NTT form.
    pub fn noisy<S: Scheme>(&self, x: Polys, purpose: &str, subject: &[u8]) -> Result<Polys> {
        let error = sample_error::<S>(&self.engine, self.seed(purpose, subject), x.shape())?;
        self.run(Op::Add(x, self.run(Op::Forward(error))?))
    }
}
