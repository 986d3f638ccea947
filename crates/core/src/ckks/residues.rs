//! Between real coefficients and the rows of one polynomial.

use zeroize::Zeroizing;

use crate::arith::Modulus;

/// Adds the integers nearest to finite `coefficients`.
pub(super) fn add_rounded(moduli: &[Modulus], coefficients: &[f64], rows: &mut [u64]) {
    for (row, q) in rows.chunks_exact_mut(coefficients.len()).zip(moduli) {
        for (word, &x) in row.iter_mut().zip(coefficients) {
            *word = q.add(*word, q.reduce_float(x));
        }
    }
}

/// The centred coefficients over `scale`. It overwrites `rows`.
///
/// Garner's method turns the rows into centred digits of a mixed radix, lowest first. It ends when
/// the rest is zero, so its time follows the size of the values and not that of the modulus.
pub(super) fn compose(
    moduli: &[Modulus],
    n: usize,
    rows: &mut [u64],
    scale: f64,
) -> Zeroizing<Vec<f64>> {
    let mut digits = 0;
    while rows[digits * n..].iter().fold(0, |any, word| any | word) != 0 {
        let (radix, (digit, rest)) = (&moduli[digits], rows[digits * n..].split_at_mut(n));
        digits += 1;
        for (row, q) in rest.chunks_exact_mut(n).zip(&moduli[digits..]) {
            let over_radix = q.shoup(q.inverse(radix.value()).expect("the primes are distinct"));
            for (word, &x) in row.iter_mut().zip(&*digit) {
                *word = q.mul_shoup(q.sub(*word, q.reduce_signed(radix.centred(x))), over_radix);
            }
        }
    }
    let mut coefficients = Zeroizing::new(vec![0.0; n]);
    for (row, q) in rows.chunks_exact(n).zip(&moduli[..digits]).rev() {
        for (sum, &x) in coefficients.iter_mut().zip(row) {
            *sum = *sum * q.value() as f64 + q.centred(x) as f64 / scale;
        }
    }
    coefficients
}
