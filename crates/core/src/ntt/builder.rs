use num_bigint::BigUint;

use super::field::MOST_PRIMES;
use super::{Algorithm, Field, Order, Plan, Strategy, Word};
use crate::transform::{Domain, Spec};
use crate::{Device, NttError, Result};

const LARGEST_LOG_N: u32 = 28;

/// The options of a [`Plan`]. Without any, it is cyclic, in natural order on both sides.
#[derive(Debug, Clone)]
#[must_use]
pub struct PlanBuilder<W: Word> {
    field: Field<W>,
    n: usize,
    is_negacyclic: bool,
    is_secret: bool,
    roots: Option<Vec<W>>,
    shifts: Option<Vec<W>>,
    coefficient_order: Order,
    value_order: Order,
    strategy: Strategy,
}

impl<W: Word> PlanBuilder<W> {
    pub(super) fn new(field: Field<W>, n: usize) -> Self {
        let (roots, shifts, coefficient_order, value_order, strategy) = Default::default();
        let (is_negacyclic, is_secret) = (false, false);
        Self {
            field,
            n,
            is_negacyclic,
            is_secret,
            roots,
            shifts,
            coefficient_order,
            value_order,
            strategy,
        }
    }

    /// Works mod X^n + 1: value j is a(ψ^(2j + 1)) for a root ψ of order 2n. A cyclic plan works
    /// mod X^n - 1, and its value j is a(ω^j) for a root ω of order n.
    pub fn negacyclic(self) -> Self {
        Self { is_negacyclic: true, ..self }
    }

    /// Takes this ω or ψ instead of the library's.
    pub fn root(self, root: W) -> Self {
        self.roots([root])
    }

    /// Takes a root for each prime instead of the library's.
    pub fn roots(self, roots: impl IntoIterator<Item = W>) -> Self {
        Self { roots: Some(roots.into_iter().take(MOST_PRIMES + 1).collect()), ..self }
    }

    /// Multiplies every point by g, which is not zero. Products are then taken mod X^n ∓ g^n.
    pub fn shift(self, g: W) -> Self {
        self.shifts([g])
    }

    /// Multiplies every point by a shift g, with one for each prime.
    pub fn shifts(self, shifts: impl IntoIterator<Item = W>) -> Self {
        Self { shifts: Some(shifts.into_iter().take(MOST_PRIMES + 1).collect()), ..self }
    }

    /// The order of a forward transform's input, of an inverse one's output, and of the operands
    /// and the result of a multiplication.
    pub fn coefficient_order(self, coefficient_order: Order) -> Self {
        Self { coefficient_order, ..self }
    }

    /// The order of a forward transform's output and of an inverse one's input. Natural
    /// coefficients with bit-reversed values are fastest: each departure from that costs a pass.
    pub fn value_order(self, value_order: Order) -> Self {
        Self { value_order, ..self }
    }

    /// Forces all or part of how the plan computes.
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Wipes every copy that the plan makes of its data, on the host and on the device, before that
    /// memory is reused. A buffer is wiped too if this plan uploads it or works on it, or if it is
    /// multiplied by such a buffer. Your own slices, registers, the stack and the memories inside a
    /// GPU's or an FPGA's chip are not wiped.
    pub fn secret(self) -> Self {
        Self { is_secret: true, ..self }
    }

    /// Checks the options, and puts the twiddle factors on `device`.
    pub fn build(&self, device: &Device) -> Result<Plan<W>> {
        let (spec, roots) = self.spec()?;
        Plan::new(device, self.field.clone(), spec, roots)
    }

    /// Like [`build`](Self::build), but times forward transforms of `batch` items to settle what
    /// the strategy leaves open. [`Plan::strategy`] gives the choice, to be saved.
    pub fn tune(&self, device: &Device, batch: usize) -> Result<Plan<W>> {
        super::tune::fastest(self.build(device)?, batch)
    }

    fn spec(&self) -> Result<(Spec, Vec<W>)> {
        let n = self.n;
        if !n.is_power_of_two() || !(1..=LARGEST_LOG_N).contains(&n.ilog2()) {
            return Err(NttError::Size { n }.into());
        }
        let order = if self.is_negacyclic { 2 * n } else { n };
        self.field.check(order)?;
        let expected = self.field.moduli().len();
        for (setting, values) in [("roots", &self.roots), ("shifts", &self.shifts)] {
            if let Some(given) = values.as_ref().map(Vec::len).filter(|&given| given != expected) {
                return Err(NttError::OnePerPrime { setting, expected, given }.into());
            }
        }
        let (domains, roots) =
            (0..expected).map(|row| self.domain(row, order)).collect::<Result<_>>()?;
        let spec = Spec {
            width: W::WIDTH,
            log_n: n.ilog2(),
            domains,
            coefficient_order: self.coefficient_order,
            value_order: self.value_order,
            strategy: self.strategy.clone(),
            is_secret: self.is_secret,
        };
        check_strategy(&spec).map(|()| (spec, roots))
    }

    fn domain(&self, row: usize, order: usize) -> Result<(Domain, W)> {
        let modulus = self.field.moduli()[row].to_big();
        let given = |values: &Option<Vec<W>>| values.as_ref().map(|values| values[row].to_big());
        let root = given(&self.roots).unwrap_or_else(|| self.field.root(&modulus, order));
        let shift = given(&self.shifts).unwrap_or_else(|| 1u32.into());
        let (word, mut domain) = (W::from_big(&root), Domain { modulus, root, shift });
        let Domain { modulus, root, shift } = &domain;
        if root >= modulus || domain.power(root, order / 2) + 1u32 != *modulus {
            return Err(NttError::WrongRoot { row, order }.into());
        }
        if shift >= modulus || *shift == BigUint::ZERO {
            return Err(NttError::InvalidShift { row }.into());
        }
        if self.is_negacyclic {
            (domain.root, domain.shift) = (domain.power(root, 2), domain.product(shift, root));
        }
        Ok((domain, word))
    }
}

/// Refuses what no device could do.
fn check_strategy(spec: &Spec) -> Result<()> {
    let (strategy, layers) = (&spec.strategy, spec.log_n);
    if let Some(reduction) = strategy.reduction().filter(|&reduction| !spec.supports(reduction)) {
        let (bits, word_bits) = (spec.modulus_bits(), 8 * spec.width.bytes());
        return Err(NttError::UnsupportedReduction { reduction, bits, word_bits }.into());
    }
    if let Some(points) = strategy.tile().filter(|&tile| tile < 2 || !tile.is_power_of_two()) {
        return Err(NttError::InvalidTile { points }.into());
    }
    let Some(passes) = strategy.passes() else { return Ok(()) };
    if passes.contains(&0) || passes.iter().copied().fold(0, u32::saturating_add) != layers {
        return Err(NttError::InvalidPasses { layers }.into());
    }
    let (algorithm, expected) = match strategy.algorithm() {
        Some(algorithm @ Algorithm::SingleBlock) => (algorithm, 1),
        Some(algorithm @ Algorithm::RegisterTiled) => (algorithm, layers.min(2) as usize),
        _ => return Ok(()),
    };
    if passes.len() != expected {
        return Err(NttError::PassCount { algorithm, expected, given: passes.len() }.into());
    }
    Ok(())
}
