//! The definition of each fused operation. A backend that fuses one must give the same bits.

use super::{Conversion, Op, Polys};
use crate::Result;

/// Computes `op` by giving simpler operations to `run`. One that is not fused goes as it is.
pub fn lower(op: &Op, run: &dyn Fn(Op) -> Result<Polys>) -> Result<Polys> {
    let convert = |input: Polys, conversion, primes| run(Op::Convert { input, conversion, primes });
    let primes_of = |x: &Polys| x.shape().basis.head();
    match op.clone() {
        Op::DigitProduct { input, key } => {
            let digits = run(Op::Forward(run(Op::Decompose(input))?))?;
            run(Op::KeyProduct { digits, key })
        }
        Op::SwitchKey { mut input, key, element } => {
            if let Some(element) = element {
                input = run(Op::Automorphism { input, element })?;
            }
            let last = input.shape().polys - 1;
            let product = run(Op::DigitProduct { input: input.polys(last..last + 1), key })?;
            let product = run(Op::Inverse(product))?;
            let switched = convert(product, Conversion::DivideBySpecial, primes_of(&input))?;
            run(Op::Add(switched, input.polys(0..last)))
        }
        Op::KeyedSum { input, key, addend, conversion } => {
            let primes = primes_of(&input);
            let product = run(Op::KeyProduct { digits: run(Op::Forward(input))?, key })?;
            let sum = run(Op::Add(run(Op::Inverse(product))?, addend))?;
            match conversion {
                Some(conversion) => convert(sum, conversion, primes),
                None => Ok(sum),
            }
        }
        Op::BfvMultiply { left, right, key } => {
            let primes = primes_of(&left);
            // BEHZ 1 to 3: extend to the auxiliary primes, cancel the overflow, transform.
            let lift = |x| run(Op::Forward(convert(x, Conversion::Extend, primes)?));
            let left = lift(left)?;
            let right = right.map_or_else(|| Ok(left.clone()), lift)?;
            // BEHZ 4 and 5: multiply, and transform back.
            let product = run(Op::Inverse(run(Op::Tensor(left, right))?))?;
            // BEHZ 6 to 8: multiply by t, divide by Q, and return to the data primes.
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
