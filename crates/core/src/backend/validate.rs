//! The one place where operands are checked against their operation.

use super::{Axis, Conversion, Op, Shape};
use crate::literal;
use crate::rns::{Affine, Kind, Ring};
use crate::{Error, Result};

/// SEAL's limit, and the one that the auxiliary primes are sized for.
pub(crate) const MAX_POLYS: usize = 16;
/// Sums of this many products of two residues fit 128 bits.
const MAX_DIGITS: usize = 64;
/// The maps of an affine operation travel as the arguments of a kernel.
const MAX_MAPS: usize = 64;
/// A kernel numbers a diagonal and its baby with 32 bits.
const MAX_DIAGONALS: usize = 1 << 26;
/// Kernels number rows with 32 bits.
const MAX_ROWS: usize = 1 << 31;

pub(super) fn output_shape(ring: &Ring, op: &Op<Shape>) -> Result<Shape> {
    let shape = Rules { ring, operation: op.name() }.output(op)?;
    if shape.rows() >= MAX_ROWS {
        return Err(Error::OutOfMemory { bytes: shape.rows().saturating_mul(ring.n() * 8) });
    }
    Ok(shape)
}

struct Rules<'a> {
    ring: &'a Ring,
    operation: &'static str,
}

impl Rules<'_> {
    fn output(&self, op: &Op<Shape>) -> Result<Shape> {
        let ring = self.ring;
        match *op {
            Op::Forward(x) | Op::Inverse(x) => self.transform(x),
            Op::Negate(x) => Ok(x),
            Op::Add(x, y) | Op::Subtract(x, y) => self.pair(x, y, x.polys.max(y.polys)),
            Op::Tensor(x, y) => self.tensor(x, y),
            Op::Automorphism { input, element } => self.automorphism(input, element),
            Op::Permute { input, element } => self.automorphism(self.transform(input)?, element),
            Op::Affine { input, ref maps } => self.affine(input, maps),
            Op::Convert { input, conversion, primes } => self.convert(input, conversion, primes),
            Op::Decompose(x) | Op::Digits(x) => self.decompose(x),
            Op::KeyProduct { digits, key } => self.key_product(digits, key),
            Op::Gadget(x) => {
                let basis = ring.key_basis(ring.data_primes());
                self.require(x == Shape { batch: 1, polys: 1, basis }, "it takes one key row set")?;
                Ok(Shape { batch: ring.digit_count(basis.head()), ..x })
            }
            Op::NoiseBits(x) => {
                self.convert(x, Conversion::NoiseWeights, x.basis.head())?;
                Ok(Shape { basis: ring.gamma_basis(), ..x })
            }
            Op::Sample { shape, .. } => self.require(shape.polys > 0, "no output").map(|()| shape),
            Op::Join { ref parts, axis } => self.join(parts, axis),
            Op::DiagonalSums { input, digits, ref babies, diagonals, log_repeats, ref sums } => {
                let baby = self.baby(input, digits, babies)?;
                let count = self.diagonal_count(diagonals, log_repeats, baby)?;
                let has_terms = !sums.is_empty() && sums.iter().all(|terms| !terms.is_empty());
                self.require(has_terms, "it takes sums, each with a term")?;
                let exists = |&(baby, diagonal): &_| baby < babies.len() && diagonal < count;
                self.require(sums.iter().flatten().all(exists), "a term is out of range")?;
                Ok(Shape { polys: 2 * sums.len(), ..baby })
            }
            Op::WeightedSum { ref terms, ref products, ref offsets } => {
                self.weighted_sum(terms, products, offsets)
            }
            Op::RelinRescale { input, key } => {
                self.require(
                    ring.kind() == Kind::Ckks && input.polys == 3,
                    "it takes a product in CKKS",
                )?;
                self.convert(
                    self.switch_key(input, key)?,
                    Conversion::DivideByLast,
                    input.basis.head(),
                )
            }
            Op::Divide { input, conversion } => {
                self.require(conversion.divides(), "the conversion does not divide")?;
                self.convert(input, conversion, input.basis.head())
            }
            Op::SwitchDigits { digits, addend, ref keys } => {
                self.require(!keys.is_empty(), "there are no keys")?;
                let (expected, pair) = (self.decompose(addend)?, Shape { polys: 2, ..addend });
                self.require(digits == expected, "the digits do not match the addend")?;
                for &(element, key) in keys {
                    self.switch_key(self.automorphism(pair, element)?, key)?;
                }
                Ok(Shape { polys: 2 * keys.len(), ..addend })
            }
            Op::GiantStep { input, key, element, addend } => {
                self.require(ring.keeps_values(), "it is not for BFV")?;
                let addend = addend.unwrap_or(input);
                self.require(input.polys == 2 && addend.polys == 2, "it takes pairs")?;
                let divided = self.convert(input, Conversion::ModDown, input.basis.head())?;
                self.switch_key(self.automorphism(divided, element)?, key)?;
                self.pair(input, addend, 2)
            }
            Op::TensorRelin { left, right, key, rescales } => {
                self.require(ring.keeps_values(), "it is not for BFV")?;
                self.require(!rescales || ring.kind() == Kind::Ckks, "only CKKS rescales in it")?;
                self.require(left.polys == 2 && right.polys == 2, "it takes pairs")?;
                let product = self.switch_key(self.tensor(left, right)?, key)?;
                match rescales {
                    true => self.convert(product, Conversion::DivideByLast, product.basis.head()),
                    false => Ok(product),
                }
            }
            Op::SwitchKey { input, key, element } => {
                self.switch_key(self.automorphism(input, element.unwrap_or(1))?, key)
            }
            Op::KeyedSum { input, key, addend, conversion, message } => {
                let raised = |x| self.convert(x, Conversion::ModRaise, key.basis.head());
                let [input, addend] = match input.basis == key.basis {
                    true => [input, addend],
                    false => [raised(input)?, raised(addend)?],
                };
                let product = self.key_product(self.transform(input)?, key)?;
                self.require(addend.polys == product.polys, "the addend has another size")?;
                let sum = self.pair(product, addend, product.polys)?;
                let sum = conversion.map_or(Ok(sum), |c| self.convert(sum, c, sum.basis.head()))?;
                let Some(message) = message else { return Ok(sum) };
                self.require(conversion == Some(Conversion::ModDown), "a message follows ModDown")?;
                let (message, most_polys) = match message.basis == sum.basis {
                    true => (message, sum.polys),
                    false => (self.convert(message, Conversion::ScalePlain, sum.basis.head())?, 1),
                };
                let polys = message.polys.clamp(1, most_polys);
                self.require(message == Shape { polys, ..sum }, "the message has another shape")?;
                Ok(sum)
            }
            Op::BfvMultiply { left, right, key } => {
                self.require(!ring.keeps_values(), "it is for BFV")?;
                let product = self.tensor(self.data(left)?, right.unwrap_or(left))?;
                let Some(key) = key else { return Ok(product) };
                self.require(left.polys == 2 && product.polys == 3, "it takes pairs")?;
                self.switch_key(product, key)
            }
            Op::MultiplyPlain { input, plain } => {
                self.require(!ring.keeps_values(), "it is for BFV")?;
                let primes = self.data(input)?.basis.head();
                self.require(plain.polys == 1, "a plaintext is one polynomial")?;
                self.tensor(input, self.convert(plain, Conversion::CentrePlain, primes)?)
            }
        }
    }

    fn require(&self, holds: bool, reason: &'static str) -> Result<()> {
        holds.then_some(()).ok_or(Error::InvalidOperation { operation: self.operation, reason })
    }

    fn data(&self, x: Shape) -> Result<Shape> {
        self.require(x.basis.tail().is_empty(), "it takes data primes only").map(|()| x)
    }

    fn transform(&self, x: Shape) -> Result<Shape> {
        self.require(self.ring.has_transform(x.basis), "the modulus has no transform").map(|()| x)
    }

    fn pair(&self, x: Shape, y: Shape, polys: usize) -> Result<Shape> {
        self.require(x.basis == y.basis, "the bases differ")?;
        let batch = match (x.batch, y.batch) {
            (1, batch) | (batch, 1) => batch,
            (left, right) if left == right => left,
            (left, right) => return Err(literal!(Error::BatchMismatch { left, right })),
        };
        Ok(Shape { batch, polys, basis: x.basis })
    }

    fn tensor(&self, x: Shape, y: Shape) -> Result<Shape> {
        let polys = x.polys + y.polys - 1;
        self.require(polys <= MAX_POLYS, "the product has over 16 polynomials")?;
        self.pair(x, y, polys)
    }

    fn automorphism(&self, x: Shape, element: u32) -> Result<Shape> {
        let limit = 2 * self.ring.n();
        let valid = element % 2 == 1 && (element as usize) < limit;
        valid.then_some(x).ok_or(literal!(Error::InvalidGaloisElement { element, limit }))
    }

    fn affine(&self, x: Shape, maps: &[Affine]) -> Result<Shape> {
        self.require(maps.len() == x.basis.rows(), "it takes a map for each row")?;
        self.require(maps.len() <= MAX_MAPS, "there are over 64 rows")?;
        let fits = |(row, map): (usize, &Affine)| {
            let (q, factor) = (self.ring.modulus(x.basis, row), map.factor);
            factor.value.max(map.offset) < q.value() && factor == q.shoup(factor.value)
        };
        self.require(maps.iter().enumerate().all(fits), "a map is for another modulus").map(|()| x)
    }

    fn weighted_sum(
        &self,
        terms: &[(Shape, Vec<u64>)],
        products: &[[Shape; 2]],
        offsets: &[u64],
    ) -> Result<Shape> {
        let operands =
            Vec::from_iter(terms.iter().map(|it| it.0).chain(products.iter().flatten().copied()));
        self.require(
            !operands.is_empty() && operands.iter().all(|it| it.polys == 2),
            "it takes pairs",
        )?;
        let polys = if products.is_empty() { 2 } else { 3 };
        let sum = operands.iter().try_fold(operands[0], |sum, &it| self.pair(sum, it, polys))?;
        self.require(sum.basis.rows() <= MAX_MAPS, "there are over 64 rows")?;
        let fits = |words: &[u64]| {
            let is_reduced =
                |(row, &word): (usize, &u64)| word < self.ring.modulus(sum.basis, row).value();
            words.len() == sum.basis.rows() && words.iter().enumerate().all(is_reduced)
        };
        let all_fit = fits(offsets) && terms.iter().all(|it| fits(&it.1));
        self.require(all_fit, "it takes a residue for each row").map(|()| sum)
    }

    fn convert(&self, x: Shape, conversion: Conversion, primes: usize) -> Result<Shape> {
        let converter =
            self.ring.converter(conversion, primes).filter(|converter| converter.input == x.basis);
        self.require(converter.is_some(), "the conversion does not start from this basis")?;
        Ok(converter.map_or(x, |converter| Shape { basis: converter.output, ..x }))
    }

    fn decompose(&self, x: Shape) -> Result<Shape> {
        let primes = self.data(x)?.basis.head();
        self.require(x.polys == 1, "it takes one polynomial")?;
        Ok(Shape {
            batch: x.batch,
            polys: self.ring.digit_count(primes),
            basis: self.ring.key_basis(primes),
        })
    }

    fn key_product(&self, digits: Shape, key: Shape) -> Result<Shape> {
        self.require(digits.basis == key.basis, "the key has another basis")?;
        self.require(digits.polys == key.batch, "the key has another number of digits")?;
        self.require(key.batch <= MAX_DIGITS && key.polys <= 2, "the key is too large")?;
        Ok(Shape { polys: key.polys, ..digits })
    }

    fn switch_key(&self, x: Shape, key: Shape) -> Result<Shape> {
        self.require((2..=3).contains(&x.polys), "it takes two or three polynomials")?;
        self.require(key.polys == 2, "a switching key is made of pairs")?;
        let product = self.key_product(self.decompose(Shape { polys: 1, ..x })?, key)?;
        self.convert(product, Conversion::ModDown, x.basis.head())
    }

    /// The shape of each of the babies.
    fn baby(
        &self,
        x: Shape,
        digits: Option<Shape>,
        babies: &[Option<(u32, Shape)>],
    ) -> Result<Shape> {
        self.require(self.ring.keeps_values(), "it is not for BFV")?;
        self.require(x.polys == 2, "it takes pairs")?;
        let mut expected = self.decompose(Shape { polys: 1, ..x })?;
        if digits.is_some_and(|digits| digits.polys == 1) {
            expected.polys = 1;
        }
        let has_keys = babies.iter().any(Option::is_some);
        self.require(digits == has_keys.then_some(expected), "the digits do not match the babies")?;
        for &(element, key) in babies.iter().flatten() {
            self.require(key.polys == 2, "a switching key is made of pairs")?;
            self.key_product(self.automorphism(expected, element)?, key)?;
        }
        Ok(Shape { polys: 2, ..expected })
    }

    fn diagonal_count(&self, diagonals: Shape, log_repeats: u32, baby: Shape) -> Result<usize> {
        self.require(diagonals.polys == 1, "a diagonal is one polynomial")?;
        self.require(diagonals.basis == baby.basis, "the diagonals have another basis")?;
        let most = self.ring.n().ilog2().saturating_sub(2);
        self.require(log_repeats <= most, "a period has fewer than four values")?;
        let count = diagonals.batch.saturating_mul(1 << log_repeats);
        self.require(count <= MAX_DIAGONALS, "there are too many diagonals").map(|()| count)
    }

    fn join(&self, parts: &[Shape], axis: Axis) -> Result<Shape> {
        self.require(!parts.is_empty(), "there are no parts")?;
        parts[1..].iter().try_fold(parts[0], |joined, &part| match axis {
            Axis::Polys => self.pair(joined, part, joined.polys + part.polys),
            Axis::Items => {
                self.require(joined == Shape { batch: joined.batch, ..part }, "the items differ")?;
                Ok(Shape { batch: joined.batch.saturating_add(part.batch), ..joined })
            }
        })
    }
}
