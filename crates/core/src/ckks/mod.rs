//! The calls that are CKKS's own.

mod constants;
mod decode;
mod embedding;
mod encode;
mod evaluate;
mod flood;
mod residues;

pub(crate) use constants::least_constant;
pub(crate) use embedding::Embedding;
pub use encode::Number;

use crate::backend::{Secrecy, Shape};
use crate::rlwe::batch::Batch;
use crate::scheme::Operand;
use crate::scheme::ckks::scale::check_scale;
use crate::scheme::rules::Rules;
use crate::{
    Ciphertext, Ckks, Context, EvaluationKeysBuilder, Params, ParamsError, Plaintext, Result,
};

/// A complex number. It is the type of `num-complex` 0.4, and stays so in every compatible release.
pub type Complex = num_complex::Complex<f64>;

impl Params<Ckks> {
    /// The number of values in a plaintext: n/2.
    pub fn slots(&self) -> usize {
        self.degree() / 2
    }

    /// The scale of [`Context::encode`]. It is near the size of the primes that products drop, and
    /// is chosen so that it stays there down to level 0.
    pub fn scale(&self) -> f64 {
        Ckks::fresh(self.ring())
    }
}

impl Ciphertext<Ckks> {
    /// What the values are multiplied by. Decoding divides it out.
    pub fn scale(&self) -> f64 {
        self.factor()
    }

    /// The bits after the binary point that are right in every slot, at the least, if no encrypted
    /// value and no value of a plaintext in the circuit was above `largest_input` in size. It comes
    /// from the circuit alone, and covers the noise that `decrypt` adds. It is tightest for the
    /// [declared size](Params::precise_input), and gains nothing below that.
    ///
    /// Under a declared range, decoding refuses an overflow. Without one, the precision is minus
    /// infinity if such inputs might overflow the result.
    ///
    /// `None` if the noise is unknown, as that of a ciphertext from SEAL is, or for a NaN.
    ///
    /// ```
    /// # use cyclotome_core::{Ckks, Context, Device, Params, SecretKey};
    /// # let params = Params::<Ckks>::builder().degree(8192).build()?;
    /// # let context = Context::new(&params, &Device::cpu())?;
    /// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    /// # let evaluator = context.evaluator(&owner.evaluation_keys().relinearization().generate()?)?;
    /// let y = evaluator.square(&owner.encrypt(&context.encode(&[2.5])?)?)?;
    /// let bits = y.estimated_precision(10.0).unwrap();
    /// assert!((owner.decrypt(&y)?.decode()?[0] - 6.25).abs() < (-bits).exp2());
    /// # Ok::<(), cyclotome_core::Error>(())
    /// ```
    pub fn estimated_precision(&self, largest_input: f64) -> Option<f64> {
        let (params, largest) = (self.context().params(), largest_input.abs());
        let (model, noise) = (params.noise(), params.noise().decrypted(self.0.noise));
        let (_, error) = model.bounds(noise, largest).filter(|_| !largest.is_nan())?;
        let is_guarded = params.range().is_some() || model.fits(noise, self.level(), largest)?;
        Some(if is_guarded { self.scale().log2() - error } else { f64::NEG_INFINITY })
    }

    /// The same words, on the caller's word that so many bits after the binary point are right in
    /// every slot. The estimate starts afresh, as for an input. It lets a ciphertext of unknown noise
    /// be [flooded](crate::PublicKey::rerandomize_with_flooding), which hides nothing if the claim is
    /// false.
    pub fn assume_precision(&self, bits: f64) -> Result<Self> {
        let noise = self.context().params().noise().of_precision(bits, self.scale());
        let is_valid = bits.is_finite() && noise.is_in_range();
        is_valid
            .then(|| Self(Batch { noise, ..self.0.clone() }))
            .ok_or(ParamsError::InvalidBound.into())
    }

    /// The same words under another scale, which multiplies the values by the old scale over the
    /// new. It costs no time and no level.
    pub fn with_scale(&self, scale: f64) -> Result<Self> {
        let factor = check_scale(self.context().ring(), self.level(), scale)?;
        Ok(Self(Batch { factor, ..self.0.clone() }))
    }
}

impl Plaintext<Ckks> {
    /// Imports whole items at `level`, in the order of [`to_words`](Self::to_words). Every word is
    /// checked against its prime.
    pub fn from_words(
        context: &Context<Ckks>,
        level: usize,
        scale: f64,
        words: &[u64],
    ) -> Result<Self> {
        let params = context.params();
        params.check_level(level, params.top_level())?;
        let factor = check_scale(context.ring(), level, scale)?;
        let batch = words.len().div_ceil((level + 1) * params.degree());
        let shape = Shape { batch, polys: 1, basis: context.ring().data_basis(level + 1) };
        let polys = context.engine().upload("a plaintext", words, shape, Secrecy::Secret)?;
        Ok(Self::new(context, Operand::new(polys, factor)))
    }

    /// Waits, and exports the residues in NTT form, by item, prime and coefficient: for one item,
    /// the layout of SEAL's plaintext in memory.
    pub fn to_words(&self) -> Result<Vec<u64>> {
        self.0.words()
    }

    /// The number of primes in use, less one.
    pub fn level(&self) -> usize {
        self.0.level()
    }

    /// What the values are multiplied by. Decoding divides it out.
    pub fn scale(&self) -> f64 {
        self.0.factor
    }
}

impl EvaluationKeysBuilder<'_, Ckks> {
    /// The key that conjugates.
    pub fn conjugation(self) -> Self {
        self.reflection()
    }
}
