//! The candidate sets, in the order of their cost.

use super::Intent;
use super::trial::Verdict;
use crate::arith::is_prime;
use crate::params::builder::{DEGREES, MAX_PRIMES, MODULUS_BITS, search_primes};
use crate::params::hybrid::FAST_BITS;
use crate::rns::Kind;
use crate::scheme::ckks::scale::HEADROOM;
use crate::scheme::rules::{Rules, RulesOf};
use crate::{Params, Result, Scheme};

/// The security tables start here.
const LEAST_DEGREE: usize = 1024;
/// No prime is tried with fewer bits.
const LEAST_BITS: u32 = 18;
/// Past the levels that a CKKS circuit uses up, so many more are tried for the sake of precision.
const SPARE_LEVELS: usize = 3;

/// One degree, with the bits that one prime may have and that all may.
#[derive(Clone, Copy)]
struct Frame {
    degree: usize,
    widest: u32,
    limit: u32,
}

impl<S: Scheme> Intent<S> {
    pub(super) fn search(&self) -> Result<Option<Params<S>>> {
        let is_approximate = RulesOf::<S>::KIND == Kind::Ckks;
        let degrees = (LEAST_DEGREE.ilog2()..=DEGREES.end().ilog2()).map(|log| 1usize << log);
        let slots = self.slots.max(self.blocks.as_ref().map_or(0, |blocks| blocks.needs.slots()));
        for degree in degrees.filter(|degree| degree >> u32::from(is_approximate) >= slots) {
            let limit = self.security.recommended_modulus_bits(degree);
            let [fast, wide] = [FAST_BITS, *MODULUS_BITS.end()].map(|widest| {
                let frame = Frame { degree, widest, limit };
                if is_approximate { self.reals(frame) } else { self.integers(frame) }
            });
            if let Some(params) = [fast?, wide?].into_iter().flatten().min_by_key(cost) {
                return Ok(Some(params));
            }
        }
        Ok(None)
    }

    /// Primes of one size, the special one too.
    fn integers(&self, Frame { degree, widest, limit }: Frame) -> Result<Option<Params<S>>> {
        let Some(plain) = self.plain_modulus(degree) else { return Ok(None) };
        // Many small primes make the most of the limit, but the next degree is soon cheaper. BGV
        // needs one for each product, and gains nothing from those that outweigh its growth.
        let growth = (plain.ilog2() + degree.ilog2()).min(widest);
        let least = if RulesOf::<S>::KIND == Kind::Bgv { growth } else { widest };
        let fitting = |count: u32, bits| {
            Ok(self.judge(self.build(degree, plain, &vec![bits; count as usize]))?.1)
        };
        // As far as the limit leaves all primes their full width, one more never hurts.
        let [full, most] =
            [limit / widest, limit.div_ceil(least) + 1].map(|it| it.min(MAX_PRIMES as u32));
        let fewest = least_with(1..=full, |count| fitting(count, widest))?;
        for count in fewest.map_or(full + 1, |(count, _)| count)..=most {
            let sizes = LEAST_BITS..=widest.min(limit / count);
            if let Some((_, params)) = least_with(sizes, |bits| fitting(count, bits))? {
                return Ok(Some(params));
            }
        }
        Ok(None)
    }

    /// The least prime with slots that holds the range with its guard bits, and the constants of the circuit.
    fn plain_modulus(&self, degree: usize) -> Option<u64> {
        let program = self.program.as_ref();
        let recorded = program.map(|program| program.params().ring().plain_modulus().value() - 1);
        let guarded =
            |largest: f64| ((2.0 * largest + 1.0) * f64::from(self.guard_bits).exp2()) as u64;
        let range = self.largest_value.map(|largest| guarded(largest) - 1).or(recorded)?;
        let constant = program.map(|program| program.largest_integer());
        let constant = constant.or(self.blocks.as_ref().map(|blocks| blocks.largest_integer));
        let above = range.max(constant.unwrap_or(0)).max(1);
        let order = 2 * degree as u64;
        let candidates = above.checked_next_multiple_of(order)? + 1..1 << MODULUS_BITS.end();
        candidates.step_by(order as usize).find(|&candidate| is_prime(candidate))
    }

    fn reals(&self, frame: Frame) -> Result<Option<Params<S>>> {
        let mut noisy = 0;
        for count in (self.depth as usize).saturating_add(1)..MAX_PRIMES {
            match self.reals_with(frame, count)? {
                (_, Some(params)) => return Ok(Some(params)),
                (Verdict::Narrow, _) => break,
                (Verdict::Noisy(_), _) if noisy == SPARE_LEVELS => break,
                (Verdict::Noisy(_), _) => noisy += 1,
                _ => {}
            }
        }
        Ok(None)
    }

    /// With `count` data primes. The scale grows by the precision that is missing, and the first
    /// prime by the room that is.
    fn reals_with(&self, frame: Frame, count: usize) -> Result<(Verdict, Option<Params<S>>)> {
        let Frame { degree, widest, limit } = frame;
        let (mut scale, mut room) = (LEAST_BITS.max(degree.ilog2() + 6), HEADROOM.log2() as u32);
        let (mut verdict, mut tried) = (Verdict::Narrow, Vec::new());
        loop {
            let first = widest.min(scale + room);
            let mut sizes = vec![scale; count];
            sizes[0] = first;
            // A wider special prime costs no time, and makes a key switch less noisy.
            let special = widest.min(limit.saturating_sub(sizes.iter().sum()));
            let switches = count > 1 || self.depth > 0 || self.rotates || self.circuit_switches();
            sizes.extend(switches.then_some(special));
            let is_valid =
                scale <= widest && if switches { special >= first } else { first <= limit };
            if !is_valid || sizes == tried {
                // One prime too wide for the limit says nothing about several.
                return Ok((if count == 1 { Verdict::Shallow } else { verdict }, None));
            }
            let params;
            (verdict, params) = self.judge(self.build(degree, 0, &sizes))?;
            match verdict {
                Verdict::Noisy(bits) => scale += (bits as u32).clamp(1, (widest - scale).max(1)),
                Verdict::Overflows(bits) => room += (bits.ceil() as u32).min(widest),
                _ => return Ok((verdict, params)),
            }
            tried = sizes;
        }
    }

    fn circuit_switches(&self) -> bool {
        // A block that multiplies has more than one prime anyway.
        self.blocks.as_ref().is_some_and(|blocks| blocks.needs.slots() > 1)
            || self.program.as_ref().is_some_and(|program| {
                program.needs_relinearization() || !program.galois_elements().is_empty()
            })
    }

    /// The largest primes of these sizes other than `plain`, which CKKS ignores. The largest of a
    /// size comes last, where the special prime is.
    fn build(&self, degree: usize, plain: u64, sizes: &[u32]) -> Result<Params<S>> {
        let primes = search_primes(degree, sizes, Some(plain))?;
        let builder = Params::builder().degree(degree).primes(primes).security(self.security);
        builder.with_plain(plain).with_bounds(self.bounds()).build()
    }
}

/// A key switch grows with the square of the primes, and wide ones take up to twice as long.
fn cost<S: Scheme>(params: &Params<S>) -> usize {
    let is_wide = params.primes().iter().any(|prime| prime >> FAST_BITS > 0);
    params.primes().len().pow(2) << u32::from(is_wide)
}

/// Bisects for the least of `range` at which `f` gives something, if it does at the end.
pub(super) fn least_with<T>(
    range: std::ops::RangeInclusive<u32>,
    mut f: impl FnMut(u32) -> Result<Option<T>>,
) -> Result<Option<(u32, T)>> {
    let (mut low, mut high) = range.into_inner();
    let Some(mut best) = (if low <= high { f(high)? } else { None }) else { return Ok(None) };
    while low < high {
        let middle = low.midpoint(high);
        match f(middle)? {
            Some(found) => (best, high) = (found, middle),
            None => low = middle + 1,
        }
    }
    Ok(Some((high, best)))
}
