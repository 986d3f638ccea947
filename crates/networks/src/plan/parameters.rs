//! The smallest parameters for a depth, with a bootstrap only where no chain is long enough.

use std::iter::repeat_n;

use cyclotome_core::{Ckks, Params, ParamsBuilder, Security};

use crate::error::Result;

/// The fewest bits of the scale that keep the noise of a rescale, about n / 4, below 2^-19.
const SPARE_BITS: u32 = 19;
/// Those of the lowest prime, which holds a reply, and of the special ones. Wider primes take slower kernels.
const WIDE_BITS: u32 = 50;
/// More digits would make the keys too large, and fewer gain little.
const DIGITS: [usize; 2] = [3, 8];
const LARGEST_DEGREE: usize = 65536;
const BOOTSTRAP_PRECISION: u32 = 14;

/// `None` if no chain has so many levels. It has `slots` or more, if any degree has.
pub fn chain(depth: usize, slots: usize) -> Option<Result<Params<Ckks>>> {
    let degrees = (12..=LARGEST_DEGREE.ilog2())
        .map(|log| 1 << log)
        .filter(|&it| it / 2 >= slots || it == LARGEST_DEGREE);
    let fitting = |degree: usize| {
        let (limit, scale) =
            (Security::Bits128.recommended_modulus_bits(degree), degree.ilog2() + SPARE_BITS);
        let most_digits = DIGITS[usize::from(degree < LARGEST_DEGREE)].max(4);
        let is_secure =
            |&digits: &usize| sizes(depth, scale, digits).0.iter().sum::<u32>() <= limit;
        (DIGITS[0]..=most_digits)
            .find(is_secure)
            .map(|digits| built(degree, depth, scale, digits, true))
    };
    degrees.into_iter().find_map(fitting)
}

/// The bits of each prime, the number of special ones, and the primes in a digit.
fn sizes(depth: usize, scale: u32, digits: usize) -> (Vec<u32>, usize, usize) {
    let digit_size = (depth + 1).div_ceil(digits);
    let widest = WIDE_BITS + scale * (digit_size as u32 - 1) + 1;
    let special = widest.div_ceil(WIDE_BITS);
    let data = [WIDE_BITS].into_iter().chain(repeat_n(scale, depth));
    (
        data.chain(repeat_n(widest.div_ceil(special), special as usize)).collect(),
        special as usize,
        digit_size,
    )
}

fn built(
    degree: usize,
    depth: usize,
    scale: u32,
    digits: usize,
    is_secure: bool,
) -> Result<Params<Ckks>> {
    let (bits, special, digit_size) = sizes(depth, scale, digits);
    let builder = Params::<Ckks>::builder()
        .degree(degree)
        .prime_bits(bits)
        .hybrid_layout(special, digit_size);
    Ok(if is_secure { builder } else { builder.allow_insecure() }.build()?)
}

pub fn bootstrapping(depth: usize) -> Result<Params<Ckks>> {
    refreshing(Params::builder().degree(LARGEST_DEGREE), depth)
}

/// A declared range would refuse an input that passes its size, which only a layer can judge.
fn refreshing(builder: ParamsBuilder<Ckks>, depth: usize) -> Result<Params<Ckks>> {
    Ok(builder.bootstrapping(depth as u32, BOOTSTRAP_PRECISION).build()?.without_range())
}

/// For tests. It bootstraps where secure parameters would.
pub fn insecure(degree: usize, depth: usize, top: Option<usize>) -> Result<Params<Ckks>> {
    match top {
        None => built(degree, depth, degree.ilog2().max(12) + SPARE_BITS, DIGITS[0], false),
        Some(top) => refreshing(Params::builder().degree(degree).allow_insecure(), top),
    }
}
