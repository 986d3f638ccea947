//! Between real coefficients and the rows of one polynomial. No branch or address depends on a
//! coefficient, so each takes the time of the largest that might occur.

use std::iter::successors;

use zeroize::Zeroizing;

use crate::arith::Modulus;
use crate::simd::{Form, Path};

/// Coefficients in a panel: few enough for its rows to stay in the cache.
const PANEL: usize = 256;

/// A limb is from `-RADIX` to `RADIX`, which is narrow enough for the arithmetic in doubles.
const LIMB_BITS: i32 = 48;
const RADIX: u64 = 1 << LIMB_BITS;

/// What stands for 1 while a coefficient is cut up, so that the largest leave room to round.
const UNIT: f64 = 1.0 / (1u128 << 64) as f64;

/// A wide digit also comes in halves of this size, which let narrow primes compute in doubles.
const HALF_BITS: u32 = 31;

/// Adds the integers nearest to `coefficients`, which are at most a finite `largest` in size.
/// Halves round away from zero.
pub(super) fn add_rounded(
    path: Path,
    moduli: &[Modulus],
    coefficients: &[f64],
    largest: f64,
    rows: &mut [u64],
) {
    let (n, width) = (coefficients.len(), PANEL.min(coefficients.len()));
    let limbs = 1 + (1..).take_while(|limb| 2f64.powi(limb * LIMB_BITS) < largest).count();
    let forms: Vec<_> = moduli[..rows.len() / n].iter().map(|&q| sum_of_limbs(q, limbs)).collect();
    let mut panel = Zeroizing::new(vec![0; limbs * width]);
    let mut scratch = Zeroizing::new(vec![0; width]);
    for (start, coefficients) in (0..).step_by(width).zip(coefficients.chunks_exact(width)) {
        path.vectorize(
            #[inline(always)]
            || cut_into_limbs(coefficients, bytemuck::cast_slice_mut(&mut scratch), &mut panel),
        );
        for (row, form) in rows.chunks_exact_mut(n).zip(&forms) {
            let words = &mut row[start..start + width];
            let sources: Vec<_> = panel.chunks_exact(width).chain([&*words]).collect();
            path.linear(form, &sources, &mut scratch);
            words.copy_from_slice(&scratch);
        }
    }
}

/// Fills `panel` with a row for each limb, lowest first, biased by `RADIX`. Every step is exact.
#[inline(always)]
fn cut_into_limbs(coefficients: &[f64], rests: &mut [f64], panel: &mut [u64]) {
    for (rest, x) in rests.iter_mut().zip(coefficients) {
        *rest = x * UNIT;
    }
    for (limb, words) in panel.chunks_exact_mut(rests.len()).enumerate().rev() {
        // A sum with it rounds to a multiple of the limb's weight, which its low bits then count.
        let rounder = 1.5 * 2f64.powi(52) * UNIT * 2f64.powi(limb as i32 * LIMB_BITS);
        for (word, rest) in words.iter_mut().zip(&mut *rests) {
            let sum = *rest + rounder;
            *word = sum.to_bits() + RADIX - rounder.to_bits();
            *rest -= sum - rounder;
        }
    }
    // Halves have gone to the even side.
    for ((word, &rest), &x) in panel.iter_mut().zip(&*rests).zip(coefficients) {
        let up = (rest == UNIT / 2.0) & (x > 0.0);
        let down = (rest == -UNIT / 2.0) & (x < 0.0);
        *word = *word + u64::from(up) - u64::from(down);
    }
}

/// From so many rows of biased limbs, and then a row of residues, to their sum.
fn sum_of_limbs(q: Modulus, limbs: usize) -> Form {
    let weights = successors(Some(1), |&weight| Some(q.mul(weight, RADIX)));
    let form = (0..limbs).zip(weights).fold(Form::zero(q), |form, (source, weight)| {
        form.plus_row(source, 2 * RADIX + 1, weight).plus(q.neg(q.mul(weight, RADIX)))
    });
    form.plus_row(limbs, q.value(), 1)
}

/// The centred coefficients over `scale`.
///
/// Garner's method turns the rows into centred digits of a mixed radix. The high digits of a small
/// coefficient are zero, so they cost it no precision.
pub(crate) fn compose(
    path: Path,
    moduli: &[Modulus],
    n: usize,
    rows: &[u64],
    scale: f64,
) -> Zeroizing<Vec<f64>> {
    let (moduli, width) = (&moduli[..rows.len() / n], PANEL.min(n));
    let forms: Vec<_> = (0..moduli.len()).map(|i| digit(&moduli[..i], moduli[i])).collect();
    let mut panel = Zeroizing::new(vec![0; 3 * moduli.len() * width]);
    let mut coefficients = Zeroizing::new(vec![0.0; n]);
    for (start, sums) in (0..).step_by(width).zip(coefficients.chunks_exact_mut(width)) {
        let mut sources = vec![&rows[..0]];
        for (i, cells) in panel.chunks_exact_mut(3 * width).enumerate() {
            let (digits, halves) = cells.split_at_mut(width);
            let (lows, highs) = halves.split_at_mut(width);
            sources[0] = &rows[i * n + start..][..width];
            path.linear(&forms[i], &sources, digits);
            if is_wide(moduli[i].value()) {
                for ((low, high), digit) in lows.iter_mut().zip(&mut *highs).zip(&*digits) {
                    (*low, *high) = (digit % (1 << HALF_BITS), digit >> HALF_BITS);
                }
            }
            sources.extend([&*digits, lows, highs]);
        }
        for (digits, q) in panel.chunks_exact(width).step_by(3).zip(moduli).rev() {
            let (radix, bias) = (q.value() as f64, q.value() as i64 / 2);
            for (sum, &digit) in sums.iter_mut().zip(digits) {
                *sum = *sum * radix + (digit as i64 - bias) as f64 / scale;
            }
        }
    }
    coefficients
}

/// To the digit of q, from the residues mod q and then, for each `lower` prime, its digit and the
/// halves of that. Each digit is biased by half its prime.
fn digit(lower: &[Modulus], q: Modulus) -> Form {
    let below = q.product(lower.iter().map(Modulus::value));
    let over_below = q.inverse(below).expect("the primes are distinct");
    let (mut form, mut weight) = (Form::zero(q).plus(q.value() / 2), over_below);
    for (p, source) in lower.iter().map(Modulus::value).zip((1..).step_by(3)) {
        let (minus, half) = (q.neg(weight), 1 << HALF_BITS);
        form = match is_wide(p) && !is_wide(q.value()) {
            true => form.plus_row(source + 1, half, minus).plus_row(
                source + 2,
                half,
                q.mul(minus, half),
            ),
            false => form.plus_row(source, p, minus),
        };
        (form, weight) = (form.plus(q.mul(weight, p / 2)), q.mul(weight, p));
    }
    form.plus_row(0, q.value(), over_below)
}

fn is_wide(prime: u64) -> bool {
    prime >= Path::NARROW
}

#[cfg(test)]
mod tests {
    use num_bigint::BigInt;

    use super::*;
    use crate::arith::descending_ntt_primes;

    /// Both arithmetics, and a product beyond the range of a double.
    fn moduli() -> Vec<Modulus> {
        let primes = |bits| descending_ntt_primes(bits, 2).take(8);
        [40, 60, 20, 49].into_iter().flat_map(primes).map(Modulus::new).collect()
    }

    #[test]
    fn doubles_of_every_size_round_as_one_alone_does() {
        let moduli = moduli();
        for bits in [0, 1, 47, 48, 49, 52, 53, 54, 63, 64, 95, 96, 97, 500, 1023] {
            let largest = 2f64.powi(bits);
            let around =
                |x: f64| [x.next_down(), x, x.next_up(), x * 0.7, x * 1.25, x - 0.5, x + 0.5];
            let sizes = (-60..=bits).flat_map(|bits| around(2f64.powi(bits)));
            let sizes = sizes.chain([0.0, 5e-324]).filter(|&x| x <= largest);
            let mut values: Vec<_> = sizes.flat_map(|x| [x, -x]).collect();
            values.resize(values.len().next_power_of_two(), largest);
            let row = |q: &Modulus| values.iter().map(|&x| q.add(7, q.reduce_float(x))).collect();
            let expected = moduli.iter().map(row).collect::<Vec<Vec<_>>>().concat();
            for path in Path::available() {
                let mut rows = vec![7; expected.len()];
                add_rounded(path, &moduli, &values, largest, &mut rows);
                assert!(rows == expected, "{bits} bits on {}", path.name());
            }
        }
    }

    #[test]
    fn centred_digits_of_every_count_come_back() {
        let (moduli, n, scale) = (moduli(), 512, 1e200);
        let (mut rows, mut expected) = (vec![0; moduli.len() * n], vec![0.0; n]);
        for (i, sum) in expected.iter_mut().enumerate() {
            let mut number = BigInt::ZERO;
            for (place, q) in moduli[..i % (moduli.len() + 1)].iter().enumerate().rev() {
                let half = q.value() as i64 / 2;
                let digit = [half, -half, 0, -1, half / 3][(i + place * (i / 100)) % 5];
                number = number * q.value() + digit;
                *sum = *sum * q.value() as f64 + digit as f64 / scale;
            }
            for (row, q) in rows.chunks_exact_mut(n).zip(&moduli) {
                row[i] = q.reduce_signed((&number % q.value()).try_into().unwrap());
            }
        }
        for path in Path::available() {
            assert_eq!(*compose(path, &moduli, n, &rows, scale), expected, "{}", path.name());
        }
    }
}
