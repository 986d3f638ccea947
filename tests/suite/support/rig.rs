//! A ring on a device, below the public API.

use std::sync::Arc;

use cyclotome_core::backend::{Engine, Op, Polys, Secrecy, Shape, lower};
use cyclotome_core::rns::{Basis, Kind, Ring};

use super::{Case, Fill, Random, Target, assert_same, primes_of_sizes};
use crate::model;

/// Makes operands and checks operations. Everything runs under `Checked`.
pub struct Rig {
    pub engine: Engine,
    pub random: Random,
    pub fill: Fill,
    /// Whether operands are cut out of larger buffers.
    pub views: bool,
    /// Whether results are held against the big-integer model, which takes n^2 steps.
    pub modelled: bool,
    /// Whether fused operations are held against their lowering on the same device.
    pub lowered: bool,
    _case: Case,
}

impl Rig {
    pub fn new(target: &Target, n: usize, data: &[u64], special: &[u64], plain: u64) -> Self {
        Self::on(target, Ring::new(Kind::Bfv, n, data, special, 1, plain))
    }

    /// With primes of these sizes, the last `special` of them special.
    pub fn of_layout(
        target: &Target,
        kind: Kind,
        n: usize,
        sizes: &[u32],
        (special, digit_size): (usize, usize),
        plain: u64,
    ) -> Self {
        let primes = primes_of_sizes(sizes, n);
        let (data, special) = primes.split_at(primes.len() - special);
        let plain = if kind == Kind::Ckks { Ring::NO_PLAIN } else { plain };
        Self::on(target, Ring::new(kind, n, data, special, digit_size, plain))
    }

    fn on(target: &Target, ring: Ring) -> Self {
        let (n, first, ring) = (ring.n(), ring.moduli()[0].value(), Arc::new(ring));
        let moduli: Vec<u64> = ring.moduli().iter().map(|q| q.value()).collect();
        let _case = Case::new(format!("{ring:?} with moduli {moduli:?}"));
        Self {
            engine: Engine::new(&**target.device.checked().backend(), &ring).unwrap(),
            random: Random(n as u64 ^ first),
            fill: Fill::Uniform,
            views: false,
            modelled: n <= 32,
            lowered: true,
            _case,
        }
    }

    /// With primes of these sizes, the special one last unless it is alone.
    pub fn of_sizes(target: &Target, n: usize, sizes: &[u32], plain: u64) -> Self {
        let primes = primes_of_sizes(sizes, n);
        let (data, special) = primes.split_at((primes.len() - 1).max(1));
        Self::new(target, n, data, special, plain)
    }

    pub fn ring(&self) -> &Ring {
        self.engine.ring()
    }

    pub fn operand(&mut self, batch: usize, polys: usize, basis: Basis) -> Polys {
        if !self.views {
            return self.filled(Shape { batch, polys, basis });
        }
        let widest = self.ring().key_basis(self.ring().data_primes());
        let fits = basis.tail().is_empty() || basis.tail() == widest.tail();
        let whole =
            Shape { batch: batch + 2, polys: polys + 2, basis: if fits { widest } else { basis } };
        self.filled(whole).items(1..batch + 1).polys(1..polys + 1).restrict(basis)
    }

    /// Under the first prime, with coefficients up to the largest size that every prime holds.
    pub fn small_operand(&mut self, batch: usize, polys: usize) -> Polys {
        let ring = self.engine.ring();
        let primes = ring.key_basis(ring.data_primes()).modulus_indices();
        let largest = primes.map(|index| ring.moduli()[index].value() / 2).min().unwrap();
        let shifted = self.fill.row(&mut self.random, batch * polys * ring.n(), 2 * largest + 1);
        let words = Vec::from_iter(shifted.into_iter().map(|it| ring.moduli()[0].sub(it, largest)));
        self.upload(&words, Shape { batch, polys, basis: ring.data_basis(1) })
    }

    fn filled(&mut self, shape: Shape) -> Polys {
        let ring = self.engine.ring();
        let mut words = Vec::new();
        for index in 0..shape.rows() {
            let q = ring.modulus(shape.basis, shape.locate(index).2).value();
            words.extend(self.fill.row(&mut self.random, ring.n(), q));
        }
        self.upload(&words, shape)
    }

    pub fn upload(&self, words: &[u64], shape: Shape) -> Polys {
        self.engine.upload("an operand", words, shape, Secrecy::Public).unwrap()
    }

    pub fn words(&self, polys: &Polys) -> Vec<u64> {
        self.engine.download(polys).unwrap()
    }

    /// Runs `op`, and holds the result against the CPU backend, the lowering and the model.
    pub fn check(&self, op: Op) -> Polys {
        let operands = op.map(|x, _| (x.shape(), x.layout()));
        let _case = Case::new(format!("{:?} words in {operands:?}", self.fill));
        let result = self.engine.run(op.clone()).unwrap();
        if self.lowered && is_fused(&op) {
            let steps = self.run_lowered(op.clone()).unwrap();
            assert_eq!(result.shape(), steps.shape());
            assert_same(&self.words(&result), &self.words(&steps), "against the lowering");
        }
        if self.modelled {
            let expected = model::run(self.ring(), &op.map(|x, _| self.integers(x)));
            assert_same(&self.words(&result), &expected.words(), "against the model");
        }
        result
    }

    fn run_lowered(&self, op: Op) -> cyclotome::Result<Polys> {
        if is_fused(&op) {
            lower(self.ring(), &op, &|step| self.run_lowered(step))
        } else {
            self.engine.run(op)
        }
    }

    pub fn integers(&self, polys: &Polys) -> model::Batch {
        let shape = polys.shape();
        let rns = model::Rns::of(self.ring(), shape.basis);
        model::Batch::from_words(rns, self.ring().n(), shape.polys, &self.words(polys))
    }
}

fn is_fused(op: &Op) -> bool {
    matches!(
        op,
        Op::Divide { .. }
            | Op::Digits(_)
            | Op::SwitchDigits { .. }
            | Op::GiantStep { .. }
            | Op::TensorRelin { .. }
            | Op::SwitchKey { .. }
            | Op::KeyedSum { .. }
            | Op::BfvMultiply { .. }
            | Op::MultiplyPlain { .. }
    )
}
