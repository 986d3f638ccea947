//! The scale and the parameters for a model.
//!
//! They are public, so they depend on the trees only through four small integers: the depth of the
//! circuit, the bits of its range and of its noise, and the least scale.

use cyclotome_core::{Bfv, Context, Device, Params};

use crate::circuit::{self, Gates};
use crate::cuts::Cuts;
use crate::error::Result;
use crate::forest::Forest;
use crate::model::Model;

/// The statistical security of a reply's flooding.
pub(crate) const FLOOD_BITS: u32 = 40;
/// What flooding takes beside that and log2 n, and a bit for the encryption of zero.
const FLOOD_OVERHEAD: u32 = 6;
/// A product with a shallower ciphertext has a heavier tail than the squares of the stand-in.
const SPARE_BITS: u32 = 2;
/// No smaller degree has room to flood.
const LEAST_DEGREE: usize = 4096;
/// A finer scale is taken while it costs no further prime, so that near ties keep their class.
const MOST_EXTRA_SCALE_BITS: i32 = 10;
/// Primes of up to so many bits have the fastest arithmetic.
const FAST_BITS: u32 = 50;
/// A constant below every plain modulus.
const STEP_BITS: u32 = 8;

pub(super) fn choose(model: &Model, cuts: &Cuts) -> Result<(i32, Params<Bfv>)> {
    let draft = Params::builder().degree(64).plain_bits(17).prime_bits([50; 2]).allow_insecure();
    let draft = Context::new(&draft.build()?, &Device::cpu())?;
    let params_at = |scale_bits, least_degree| {
        params_for(&draft, &Forest::new(model, cuts, scale_bits)?, cuts.len(), least_degree)
    };
    let least = Forest::least_scale_bits(model)?;
    let mut best = (least, params_at(least, LEAST_DEGREE)?);
    let cost = |params: &Params<Bfv>| {
        let is_wide = params.primes().iter().any(|prime| prime >> FAST_BITS > 0);
        (params.degree(), params.primes().len(), is_wide)
    };
    let mut too_fine = least + MOST_EXTRA_SCALE_BITS + 1;
    while best.0 + 1 < too_fine {
        let scale_bits = best.0.midpoint(too_fine);
        match params_at(scale_bits, best.1.degree()) {
            Ok(params) if cost(&params) == cost(&best.1) => best = (scale_bits, params),
            _ => too_fine = scale_bits,
        }
    }
    Ok(best)
}

/// Chooses for a short chain of calls that is as noisy as the whole circuit.
fn params_for(
    draft: &Context<Bfv>,
    forest: &Forest,
    cuts: usize,
    mut degree: usize,
) -> Result<Params<Bfv>> {
    let (depth, mask) = (forest.depth(), draft.encode(&[1])?);
    let weights = forest.trees().map(|tree| Ok(circuit::value(&Weights, tree, depth)?.part));
    let weight: f64 = weights.filter_map(Result::transpose).sum::<Result<_>>()?;
    // Each square has doubled the weight already.
    let weight_bits = (weight.log2().ceil() as u32).saturating_sub(depth) + SPARE_BITS;
    let stand_in = draft.record(1, |evaluator, inputs| {
        let mut x = inputs[0].clone();
        for _ in 0..cuts.next_power_of_two().ilog2().max(1) {
            x = evaluator.rotate_rows(&x, 1)?;
        }
        for _ in 0..depth {
            x = evaluator.square(&x)?;
        }
        for done in (0..weight_bits).step_by(STEP_BITS as usize) {
            x = evaluator.multiply_constant(&x, 1 << STEP_BITS.min(weight_bits - done))?;
        }
        Ok(vec![evaluator.multiply_plain(&x, &mask)?])
    })?;
    // The leaves bound every margin, so nothing can overflow, and a schema declares no range.
    let intent = Params::intent().program(&stand_in).largest_value(1 << forest.range_bits);
    let intent = intent.guard_bits(0);
    loop {
        let headroom = FLOOD_BITS + degree.ilog2() + FLOOD_OVERHEAD;
        let params = intent.clone().slots(degree).headroom(headroom).choose()?;
        if params.degree() == degree {
            return Ok(params.without_range());
        }
        degree = params.degree();
    }
}

/// Bounds the noise of a wire, in units of one bit's noise taken through the circuit's whole depth.
struct Weights;

impl Gates for Weights {
    type Wire = f64;

    fn bit(&self, _: usize) -> Result<f64> {
        Ok(1.0)
    }

    fn add(&self, x: &f64, y: &f64) -> Result<f64> {
        Ok(x + y)
    }

    fn sub(&self, x: &f64, y: &f64) -> Result<f64> {
        Ok(x + y)
    }

    fn plus(&self, x: &f64, _: i64) -> Result<f64> {
        Ok(*x)
    }

    fn times(&self, x: &f64, constant: i64) -> Result<f64> {
        Ok(x * constant.unsigned_abs() as f64)
    }

    fn product(&self, x: &f64, y: &f64) -> Result<f64> {
        Ok(x + y)
    }

    fn relinearized(&self, x: f64) -> Result<f64> {
        Ok(x)
    }
}
