use crate::Result;
use crate::backend::{Conversion, Engine, Op, Polys};

/// The sum of c_i s^i over a ciphertext, yet to be computed. Unrounded, it reveals the key.
pub struct Phase<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) ciphertext: Polys,
    /// The items s, s^2 and so on, one for each polynomial but the first.
    pub(crate) powers: Polys,
}

impl Phase<'_> {
    /// Of a ciphertext that is kept transformed.
    pub(crate) fn values(&self) -> Result<Polys> {
        let (first, digits) = self.parts();
        let masks = self.engine.run_secret(Op::KeyProduct { digits, key: self.powers.clone() })?;
        self.engine.run_secret(Op::Add(masks, first))
    }

    pub(crate) fn coefficients(&self) -> Result<Polys> {
        if self.engine.ring().keeps_values() {
            self.engine.run_secret(Op::Inverse(self.values()?))
        } else {
            self.keyed_sum(None)
        }
    }

    /// The message mod t, times the correction factor if there is one.
    pub(crate) fn rounded(&self) -> Result<Polys> {
        let conversion = Conversion::RoundToPlain;
        if self.engine.ring().keeps_values() {
            let primes = self.ciphertext.shape().basis.rows();
            self.engine.run_secret(Op::Convert { input: self.coefficients()?, conversion, primes })
        } else {
            self.keyed_sum(Some(conversion))
        }
    }

    fn keyed_sum(&self, conversion: Option<Conversion>) -> Result<Polys> {
        let ((addend, input), key) = (self.parts(), self.powers.clone());
        self.engine.run_secret(Op::KeyedSum { input, key, addend, conversion })
    }

    fn parts(&self) -> (Polys, Polys) {
        (self.ciphertext.polys(0..1), self.ciphertext.polys(1..self.ciphertext.shape().polys))
    }
}
