//! The definition of each fused operation. A backend that fuses one must give the same bits.
//!
//! `Digits` and `SwitchDigits` let many rotations share one ModUp. That is the hoisting of Halevi
//! and Shoup, "Faster Homomorphic Linear Transformations in HElib", CRYPTO 2018.
//! `DiagonalSums` and `GiantStep` also share the ModDown, as in Bossuat, Mouchet,
//! Troncoso-Pastoriza and Hubaux, "Efficient Bootstrapping for Approximate Homomorphic Encryption
//! with Non-Sparse Keys", EUROCRYPT 2021.

use super::{Axis, Conversion, Op, Polys};
use crate::Result;
use crate::rns::{Affine, Ring};

/// Computes `op` by giving simpler operations to `run`. One that is not fused goes as it is.
pub fn lower(ring: &Ring, op: &Op, run: &dyn Fn(Op) -> Result<Polys>) -> Result<Polys> {
    let convert = |input: Polys, conversion, primes| run(Op::Convert { input, conversion, primes });
    let primes_of = |x: &Polys| x.shape().basis.head();
    let coefficients = |x| if ring.keeps_values() { run(Op::Inverse(x)) } else { Ok(x) };
    let image = |input, element| match ring.keeps_values() {
        true => run(Op::Permute { input, element }),
        false => run(Op::Automorphism { input, element }),
    };
    // From the values of a product with a key to ciphertext form.
    let divide_and_add = |product: Polys, addend: Polys| {
        let conversion = Conversion::ModDown;
        let switched = match ring.keeps_values() {
            true => run(Op::Divide { input: product, conversion })?,
            false => convert(run(Op::Inverse(product))?, conversion, primes_of(&addend))?,
        };
        run(Op::Add(switched, addend))
    };
    match op.clone() {
        Op::WeightedSum { terms, products, offsets } => {
            let affine = |input: Polys, map: &dyn Fn(usize) -> (u64, u64)| {
                let basis = input.shape().basis;
                let row = |row| Affine {
                    factor: ring.modulus(basis, row).shoup(map(row).0),
                    offset: map(row).1,
                };
                run(Op::Affine { maps: (0..basis.rows()).map(row).collect(), input })
            };
            let terms = terms.into_iter().map(|(x, weights)| affine(x, &|row| (weights[row], 0)));
            let all = terms.chain(products.into_iter().map(|[x, y]| run(Op::Tensor(x, y))));
            let sum = all
                .reduce(|sum, next| run(Op::Add(sum?, next?)))
                .expect("validated: there is an operand");
            affine(sum?, &|row| (1, offsets[row]))
        }
        Op::RelinRescale { input, key } => {
            let input = run(Op::SwitchKey { input, key, element: None })?;
            run(Op::Divide { input, conversion: Conversion::DivideByLast })
        }
        Op::Divide { input, conversion } => {
            let primes = primes_of(&input);
            run(Op::Forward(convert(run(Op::Inverse(input))?, conversion, primes)?))
        }
        Op::Digits(x) => run(Op::Forward(run(Op::Decompose(coefficients(x)?))?)),
        Op::SwitchDigits { digits, addend, keys } => {
            let switch = |(element, key)| {
                let digits = run(Op::Permute { input: digits.clone(), element })?;
                let product = run(Op::KeyProduct { digits, key })?;
                divide_and_add(product, image(addend.clone(), element)?)
            };
            let parts = keys.into_iter().map(switch).collect::<Result<_>>()?;
            run(Op::Join { parts, axis: Axis::Polys })
        }
        Op::GiantStep { input, key, element, addend } => {
            let divided = Op::Divide { input: input.polys(1..2), conversion: Conversion::ModDown };
            let digits = image(run(Op::Digits(run(divided)?))?, element)?;
            let product = run(Op::KeyProduct { digits, key })?;
            let sum = run(Op::Add(product, image(input.polys(0..1), element)?))?;
            addend.into_iter().try_fold(sum, |sum, addend| run(Op::Add(sum, addend)))
        }
        Op::SwitchKey { mut input, key, element } => {
            if let Some(element) = element {
                input = image(input, element)?;
            }
            let last = input.shape().polys - 1;
            let digits = run(Op::Digits(input.polys(last..last + 1)))?;
            divide_and_add(run(Op::KeyProduct { digits, key })?, input.polys(0..last))
        }
        Op::TensorRelin { left, right, key, rescales } => {
            let input = run(Op::Tensor(left, right))?;
            let input = run(Op::SwitchKey { input, key, element: None })?;
            match rescales {
                true => run(Op::Divide { input, conversion: Conversion::DivideByLast }),
                false => Ok(input),
            }
        }
        Op::KeyedSum { input, key, addend, conversion, message } => {
            let (primes, is_small) = (primes_of(&key), input.shape().basis != key.shape().basis);
            let raised =
                |x| if is_small { convert(x, Conversion::ModRaise, primes) } else { Ok(x) };
            let (input, addend) = (raised(input)?, raised(addend)?);
            let product = run(Op::KeyProduct { digits: run(Op::Forward(input))?, key })?;
            let sum = run(Op::Add(run(Op::Inverse(product))?, addend))?;
            let sum = conversion.into_iter().try_fold(sum, |sum, it| convert(sum, it, primes))?;
            match message {
                Some(it) if it.shape().basis == sum.shape().basis => run(Op::Add(sum, it)),
                Some(it) => run(Op::Add(sum, convert(it, Conversion::ScalePlain, primes)?)),
                None => Ok(sum),
            }
        }
        Op::BfvMultiply { left, right, key } => {
            let primes = primes_of(&left);
            // Extend to the auxiliary primes, cancel the overflow, transform.
            let lift = |x| run(Op::Forward(convert(x, Conversion::Extend, primes)?));
            let left = lift(left)?;
            let right = right.map_or_else(|| Ok(left.clone()), lift)?;
            // Multiply, and transform back.
            let product = run(Op::Inverse(run(Op::Tensor(left, right))?))?;
            // Multiply by t, divide by Q, and return to the data primes.
            let product = convert(product, Conversion::ScaleDown, primes)?;
            match key {
                Some(key) => run(Op::SwitchKey { input: product, key, element: None }),
                None => Ok(product),
            }
        }
        Op::MultiplyPlain { input, plain } => {
            let plain = convert(plain, Conversion::CentrePlain, primes_of(&input))?;
            let product = run(Op::Tensor(run(Op::Forward(input))?, run(Op::Forward(plain))?))?;
            run(Op::Inverse(product))
        }
        primitive => run(primitive),
    }
}
