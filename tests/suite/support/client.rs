//! A user of the public API, with plain arithmetic to compare with.

use cyclotome::{
    Bfv, Ciphertext, Ckks, Complex, Context, Device, EvaluationKeys, Evaluator, KeyHolder, Params,
    Plaintext, Result, Scheme, SecretKey,
};

use super::{Case, Random, Slots, toy_params};

/// Owns a secret key and, where there is a special prime, the keys to multiply, to rotate by 1 and
/// to swap the rows or conjugate. Slots run item after item.
pub struct Client<S: Slots = Bfv> {
    pub n: usize,
    pub context: Context<S>,
    pub secret: SecretKey<S>,
    pub owner: KeyHolder<S>,
    pub keys: EvaluationKeys<S>,
    pub evaluator: Evaluator<S>,
    _case: Case,
}

impl<S: Slots> Client<S> {
    pub fn new(device: &Device, params: &Params<S>) -> Self {
        let context = Context::new(params, device).unwrap();
        let secret = context.generate_secret_key().unwrap();
        Self::with_keys(context, secret, |owner| {
            let mut wanted = owner.evaluation_keys();
            if params.supports_key_switching() {
                let reflection = [params.column_element()];
                wanted = wanted.relinearization().rotations([1]).galois_elements(reflection);
            }
            wanted.generate()
        })
    }

    /// At n = 32, with three levels.
    pub fn small(device: &Device) -> Self {
        Self::new(device, &toy_params(32, &[60, 50, 50, 60]))
    }

    /// The same client, with copies of its keys on `device`.
    pub fn moved_to(self, device: &Device) -> Self {
        let context = Context::new(self.params(), device).unwrap();
        Self::with_keys(context, self.secret, |owner| self.keys.to_context(owner.context()))
    }

    fn with_keys(
        context: Context<S>,
        secret: SecretKey<S>,
        keys: impl FnOnce(&KeyHolder<S>) -> Result<EvaluationKeys<S>>,
    ) -> Self {
        let _case = Case::new(format!("{:?}", context.params()));
        let owner = context.key_holder(&secret).unwrap();
        let keys = keys(&owner).unwrap();
        let evaluator = context.evaluator(&keys).unwrap();
        Self { n: context.params().degree(), context, secret, owner, keys, evaluator, _case }
    }

    pub fn params(&self) -> &Params<S> {
        self.context.params()
    }

    /// An evaluator that takes only SEAL's steps.
    pub fn strict(&self) -> Evaluator<S> {
        self.context.evaluator(&self.keys).unwrap().strict()
    }

    /// An evaluator that goes on where the estimate of the noise runs out.
    pub fn reckless(&self) -> Evaluator<S> {
        self.context.evaluator(&self.keys).unwrap().ignore_noise()
    }

    /// The slots of one item.
    pub fn width(&self) -> usize {
        S::count(self.params())
    }

    /// The product of the primes of `level`.
    pub fn modulus(&self, level: usize) -> f64 {
        self.params().primes()[..=level].iter().map(|&q| q as f64).product()
    }

    pub fn slots(&self, batch: usize, seed: u64) -> Vec<S::Value> {
        let mut random = Random(seed);
        (0..batch * self.width()).map(|_| S::random(self.params(), &mut random)).collect()
    }

    pub fn encode(&self, slots: &[S::Value]) -> Plaintext<S> {
        S::encode(&self.context, &slots.chunks(self.width()).collect::<Vec<_>>()).unwrap()
    }

    pub fn encrypt(&self, slots: &[S::Value]) -> Ciphertext<S> {
        self.owner.encrypt(&self.encode(slots)).unwrap()
    }

    /// Random slots and their encryption.
    pub fn fresh(&self, batch: usize, seed: u64) -> (Vec<S::Value>, Ciphertext<S>) {
        let slots = self.slots(batch, seed);
        let x = self.encrypt(&slots);
        (slots, x)
    }

    #[track_caller]
    pub fn assert_holds(&self, x: &Result<Ciphertext<S>>, slots: &[S::Value]) {
        S::assert_decodes(&self.owner.decrypt(x.as_ref().unwrap()).unwrap(), slots);
    }

    pub fn sum(&self, a: &[S::Value], b: &[S::Value]) -> Vec<S::Value> {
        self.zip(a, b, S::sum)
    }

    pub fn difference(&self, a: &[S::Value], b: &[S::Value]) -> Vec<S::Value> {
        self.sum(a, &self.negated(b))
    }

    pub fn negated(&self, a: &[S::Value]) -> Vec<S::Value> {
        a.iter().map(|&a| S::negated(self.params(), a)).collect()
    }

    pub fn product(&self, a: &[S::Value], b: &[S::Value]) -> Vec<S::Value> {
        self.zip(a, b, S::product)
    }

    pub fn power(&self, a: &[S::Value], exponent: usize) -> Vec<S::Value> {
        (1..exponent).fold(a.to_vec(), |power, _| self.product(&power, a))
    }

    pub fn rotated(&self, a: &[S::Value], step: i64) -> Vec<S::Value> {
        let left = step.rem_euclid(self.n as i64 / 2) as usize;
        a.chunks(self.n / 2).flat_map(|row| [&row[left..], &row[..left]].concat()).collect()
    }

    /// With the rows swapped, or conjugated.
    pub fn reflected(&self, a: &[S::Value]) -> Vec<S::Value> {
        a.chunks(self.width()).flat_map(S::reflected).collect()
    }

    fn zip(
        &self,
        a: &[S::Value],
        b: &[S::Value],
        f: impl Fn(&Params<S>, S::Value, S::Value) -> S::Value,
    ) -> Vec<S::Value> {
        let len = if a.len() == self.width() { b.len() } else { a.len() };
        let pairs = a.iter().cycle().zip(b.iter().cycle()).take(len);
        pairs.map(|(&a, &b)| f(self.params(), a, b)).collect()
    }
}

impl Client<Ckks> {
    pub fn encode_at(&self, slots: &[Complex], level: usize, scale: f64) -> Plaintext<Ckks> {
        let items: Vec<_> = slots.chunks(self.width()).collect();
        self.context.encode_batch_at(&items, level, scale).unwrap()
    }

    pub fn encrypt_at(&self, slots: &[Complex], level: usize, scale: f64) -> Ciphertext<Ckks> {
        self.owner.encrypt(&self.encode_at(slots, level, scale)).unwrap()
    }

    pub fn decrypt(&self, x: &Ciphertext<Ckks>) -> Vec<Complex> {
        self.owner.decrypt(x).unwrap().decode_complex().unwrap()
    }

    /// The correct bits after the point, by the root mean square of the errors.
    pub fn precision(&self, x: &Ciphertext<Ckks>, slots: &[Complex]) -> f64 {
        let found = self.decrypt(x);
        assert_eq!(found.len(), slots.len());
        let squares: f64 = found.iter().zip(slots).map(|(a, b)| (a - b).norm_sqr()).sum();
        -(squares / slots.len() as f64).log2() / 2.0
    }
}

#[track_caller]
pub fn words<S: Scheme>(x: Result<Ciphertext<S>>) -> Vec<u64> {
    x.unwrap().to_words().unwrap()
}
