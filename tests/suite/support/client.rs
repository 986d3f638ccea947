//! A user of the public API, with plain arithmetic to compare with.

use cyclotome::{
    Bfv, Ciphertext, Context, Device, EvaluationKeys, Evaluator, KeyHolder, Params, Plaintext,
    SecretKey,
};

use super::{Case, Random, assert_same};
use crate::model::mul_mod;

/// Parameters without security, with a 20-bit plain modulus that has slots up to n = 131072.
pub fn toy_params(n: usize, prime_bits: &[u32]) -> Params<Bfv> {
    toy_params_with(n, prime_bits, 786_433)
}

pub fn toy_params_with(n: usize, prime_bits: &[u32], t: u64) -> Params<Bfv> {
    let builder = Params::builder().degree(n).prime_bits(prime_bits.iter().copied());
    builder.plain_modulus(t).allow_insecure().build().unwrap()
}

/// Owns a secret key and, where there is a special prime, the keys to multiply, to rotate by 1 and
/// to swap the rows. Slots run item after item, n for each.
pub struct Client {
    pub n: usize,
    pub t: u64,
    pub context: Context<Bfv>,
    pub secret: SecretKey<Bfv>,
    pub owner: KeyHolder<Bfv>,
    pub keys: EvaluationKeys<Bfv>,
    pub evaluator: Evaluator<Bfv>,
    _case: Case,
}

impl Client {
    pub fn new(device: &Device, params: &Params<Bfv>) -> Self {
        let _case = Case::new(format!("{params:?}"));
        let context = Context::new(params, device).unwrap();
        let secret = context.generate_secret_key().unwrap();
        let owner = context.key_holder(&secret).unwrap();
        let mut wanted = owner.evaluation_keys();
        if params.supports_key_switching() {
            wanted = wanted.relinearization().rotations([1]).column_rotation();
        }
        let keys = wanted.generate().unwrap();
        let evaluator = context.evaluator(&keys).unwrap();
        let (n, t) = (params.degree(), params.plain_modulus());
        Self { n, t, context, secret, owner, keys, evaluator, _case }
    }

    /// At n = 32, with three levels.
    pub fn small(device: &Device) -> Self {
        Self::new(device, &toy_params(32, &[60, 50, 50, 60]))
    }

    pub fn slots(&self, batch: usize, seed: u64) -> Vec<u64> {
        Random(seed).values(batch * self.n, self.t)
    }

    pub fn encode(&self, slots: &[u64]) -> Plaintext<Bfv> {
        self.context.encode_batch(&slots.chunks(self.n).collect::<Vec<_>>()).unwrap()
    }

    pub fn encrypt(&self, slots: &[u64]) -> Ciphertext<Bfv> {
        self.owner.encrypt(&self.encode(slots)).unwrap()
    }

    /// Random slots and their encryption.
    pub fn fresh(&self, batch: usize, seed: u64) -> (Vec<u64>, Ciphertext<Bfv>) {
        let slots = self.slots(batch, seed);
        let x = self.encrypt(&slots);
        (slots, x)
    }

    #[track_caller]
    pub fn assert_holds(&self, x: &cyclotome::Result<Ciphertext<Bfv>>, slots: &[u64]) {
        let found = self.owner.decrypt(x.as_ref().unwrap()).unwrap().decode().unwrap();
        assert_same(&found, slots, "the decrypted slots");
    }

    pub fn sum(&self, a: &[u64], b: &[u64]) -> Vec<u64> {
        self.zip(a, b, |a, b| (a + b) % self.t)
    }

    pub fn difference(&self, a: &[u64], b: &[u64]) -> Vec<u64> {
        self.sum(a, &self.negated(b))
    }

    pub fn negated(&self, a: &[u64]) -> Vec<u64> {
        a.iter().map(|a| (self.t - a) % self.t).collect()
    }

    pub fn product(&self, a: &[u64], b: &[u64]) -> Vec<u64> {
        self.zip(a, b, |a, b| mul_mod(a, b, self.t))
    }

    pub fn rotated(&self, a: &[u64], step: i64) -> Vec<u64> {
        rotate_chunks(a, self.n / 2, step.rem_euclid(self.n as i64 / 2) as usize)
    }

    pub fn swapped(&self, a: &[u64]) -> Vec<u64> {
        rotate_chunks(a, self.n, self.n / 2)
    }

    fn zip(&self, a: &[u64], b: &[u64], f: impl Fn(u64, u64) -> u64) -> Vec<u64> {
        let len = if a.len() == self.n { b.len() } else { a.len() };
        a.iter().cycle().zip(b.iter().cycle()).take(len).map(|(&a, &b)| f(a, b)).collect()
    }
}

fn rotate_chunks(values: &[u64], chunk: usize, left: usize) -> Vec<u64> {
    values.chunks(chunk).flat_map(|chunk| [&chunk[left..], &chunk[..left]].concat()).collect()
}

#[track_caller]
pub fn words(x: cyclotome::Result<Ciphertext<Bfv>>) -> Vec<u64> {
    x.unwrap().to_words().unwrap()
}
