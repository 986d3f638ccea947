//! The candidate sets, in the order of their cost.

use std::iter::repeat_n;

use super::Intent;
use super::bootstrapping::DEFAULT_PRECISION;
use crate::params::{DEGREES, FAST_BITS, search_primes};
use crate::scheme::chain::{Frame, MAX_PRIMES, MODULUS_BITS};
use crate::scheme::{Rules, RulesOf};
use crate::{Params, ParamsBuilder, Result, Scheme};

/// The security tables start here.
pub(super) const LEAST_DEGREE: usize = 1024;

impl<S: Scheme> Intent<S> {
    pub(super) fn search(&self) -> Result<Option<Params<S>>> {
        if self.bootstraps {
            return self.search_with_bootstrapping();
        }
        let (depth, switches_keys) = (self.depth, self.switches_keys());
        let largest_residue = self.largest_residue();
        for degree in self.degrees() {
            let limit = self.security.recommended_modulus_bits(degree);
            let trial = |plain, sizes: &[u32]| self.judge(self.build(degree, plain, sizes));
            let [fast, wide] = [FAST_BITS, *MODULUS_BITS.end()].map(|widest| {
                let frame = Frame { degree, widest, limit, depth, switches_keys, largest_residue };
                RulesOf::<S>::choose_chain(&frame, &trial)
            });
            if let Some(params) = [fast?, wide?].into_iter().flatten().min_by_key(cost) {
                return Ok(Some(params));
            }
        }
        Ok(None)
    }

    /// The degrees that have the slots and the powers of X of the circuit.
    pub(super) fn degrees(&self) -> impl Iterator<Item = usize> + use<S> {
        let (program, blocks) = (self.program.as_ref(), self.blocks.as_ref());
        let slots = program.map(|it| it.least_slots()).or(blocks.map(|it| it.needs.slots()));
        let (slots, power) =
            (self.slots.max(slots.unwrap_or(0)), program.map_or(0, |it| it.highest_power()));
        let degrees = (LEAST_DEGREE.ilog2()..=DEGREES.end().ilog2()).map(|log| 1usize << log);
        degrees.filter(move |&degree| RulesOf::<S>::slots(degree) >= slots && degree as u64 > power)
    }

    /// An insecure CKKS set with hardly any noise, to try a circuit under.
    pub(super) fn roomy(degree: usize, levels: usize) -> ParamsBuilder<S> {
        let bits = [60].into_iter().chain(repeat_n(FAST_BITS, levels)).chain([60]);
        Params::builder().degree(degree).prime_bits(bits).allow_insecure()
    }

    /// No scale removes the error of a function, so the default precision stays half a bit below it.
    pub(super) fn with_reachable_precision(&self) -> Self {
        let (program, blocks) = (self.program.as_ref(), self.blocks.as_ref());
        let approximates =
            program.map(|it| it.approximates()).or(blocks.map(|it| it.needs.approximates()));
        let reachable = || {
            let degree = program.map(|it| it.params().degree()).or(self.degrees().next())?;
            let roomy = if self.bootstraps {
                Self::roomy_with_bootstrapping(degree)
            } else {
                Self::roomy(degree, MAX_PRIMES - 2)
            };
            let params = roomy.with_bounds(self.bounds()).build().ok()?;
            let outputs = self.sketch(&params).ok()?;
            outputs.iter().map(|it| self.margins(&params, it).0).reduce(f64::min)
        };
        let bits = (self.is_spare_default && approximates == Some(true)).then(reachable).flatten();
        let most =
            if self.bootstraps && self.is_spare_default { DEFAULT_PRECISION } else { u32::MAX };
        let spare_bits =
            self.spare_bits.min(bits.map_or(most, |bits| most.min((bits - 0.5) as u32)));
        Self { spare_bits, ..self.clone() }
    }

    /// The same data primes with the cheapest layout of keys, if the circuit fares as well under that.
    pub(super) fn with_hybrid_keys(&self, params: Params<S>) -> Result<Params<S>> {
        let builder =
            Params::builder().degree(params.degree()).primes(params.primes().iter().copied());
        let builder =
            builder.with_plain(params.ring().plain_modulus().value()).with_bounds(self.bounds());
        let (_, hybrid) = self
            .judge(builder.with_sharing(self.sharing).security(self.security).hybrid().build())?;
        let limit = self.security.recommended_modulus_bits(params.degree());
        Ok(hybrid.filter(|it| it.modulus_bits() <= limit).unwrap_or(params))
    }

    /// A plain modulus holds the range with its guard bits, and the constants of the circuit.
    fn largest_residue(&self) -> Option<u64> {
        let program = self.program.as_ref();
        let recorded = program.map(|program| program.params().ring().plain_modulus().value() - 1);
        let guarded =
            |largest: f64| ((2.0 * largest + 1.0) * f64::from(self.guard_bits).exp2()) as u64;
        let range = self.largest_value.map(|largest| guarded(largest) - 1).or(recorded)?;
        let constant = program.map(|program| program.largest_integer());
        let constant = constant.or(self.blocks.as_ref().map(|blocks| blocks.largest_integer));
        Some(range.max(constant.unwrap_or(0)))
    }

    fn switches_keys(&self) -> bool {
        // A block that multiplies has more than one prime anyway.
        self.depth > 0
            || self.rotates
            || self.blocks.as_ref().is_some_and(|blocks| blocks.needs.slots() > 1)
            || self.program.as_ref().is_some_and(|program| {
                program.needs_relinearization() || !program.galois_elements().is_empty()
            })
    }

    /// The largest primes of these sizes other than `plain`, which CKKS ignores. The largest of a
    /// size comes last, where the special prime is.
    fn build(&self, degree: usize, plain: u64, sizes: &[u32]) -> Result<Params<S>> {
        let primes = search_primes(degree, sizes, Some(plain))?;
        let builder = Params::builder().degree(degree).primes(primes).security(self.security);
        builder.with_plain(plain).with_bounds(self.bounds()).with_sharing(self.sharing).build()
    }
}

/// A key switch grows with the square of the primes, and wide ones take up to twice as long.
fn cost<S: Scheme>(params: &Params<S>) -> usize {
    let is_wide = params.primes().iter().any(|prime| prime >> FAST_BITS > 0);
    params.primes().len().pow(2) << u32::from(is_wide)
}
