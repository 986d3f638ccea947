use cyclotome_core::{
    Ciphertext, Ckks, Context, Device, EvaluationKeys, Evaluator, IntegerScheme, KeyHolder, Params,
    Plaintext, PublicKey, Scheme, SecretKey,
};

/// A secret key with its other keys: to multiply, to rotate by 1, and to swap or conjugate.
pub struct Party<S: Scheme> {
    pub context: Context<S>,
    pub secret: SecretKey<S>,
    pub owner: KeyHolder<S>,
    pub public: PublicKey<S>,
    pub keys: EvaluationKeys<S>,
    pub evaluator: Evaluator<S>,
}

impl<S: Scheme> Party<S> {
    pub fn new(params: &Params<S>) -> Self {
        let context = Context::new(params, &Device::cpu_with_threads(1).unwrap()).unwrap();
        let secret = SecretKey::generate(params).unwrap();
        let owner = context.key_holder(&secret).unwrap();
        let mut keys = owner.evaluation_keys();
        if params.supports_key_switching() {
            keys = keys.relinearization().rotations([1]).galois_elements([params.column_element()]);
        }
        let (keys, public) = (keys.generate().unwrap(), owner.public_key().unwrap());
        Self { evaluator: context.evaluator(&keys).unwrap(), context, secret, owner, public, keys }
    }

    pub fn encrypt_either_way(&self, plain: &Plaintext<S>, dice: &mut Dice) -> Ciphertext<S> {
        [self.owner.encrypt(plain), self.public.encrypt(plain)][dice.below(2)].clone().unwrap()
    }
}

impl<S: IntegerScheme> Party<S> {
    pub fn standard(degree: usize, plain_bits: u32) -> Self {
        Self::new(&Params::builder().degree(degree).plain_bits(plain_bits).build().unwrap())
    }

    pub fn encrypt(&self, values: &[i64]) -> Ciphertext<S> {
        self.public.encrypt(&self.context.encode(values).unwrap()).unwrap()
    }

    pub fn first<const N: usize>(&self, x: &Ciphertext<S>) -> [i64; N] {
        self.owner.decrypt(x).unwrap().decode_signed().unwrap()[..N].try_into().unwrap()
    }
}

impl Party<Ckks> {
    pub fn with_primes(degree: usize, bits: &[u32]) -> Self {
        let builder = Params::builder().degree(degree).prime_bits(bits.iter().copied());
        Self::new(&builder.allow_insecure().build().unwrap())
    }

    pub fn encrypt_reals(&self, values: &[f64]) -> Ciphertext<Ckks> {
        self.public.encrypt(&self.context.encode(values).unwrap()).unwrap()
    }

    pub fn encrypt_scalar(&self, value: f64) -> Ciphertext<Ckks> {
        self.owner.encrypt(&self.context.encode_scalar(value).unwrap()).unwrap()
    }

    pub fn reals(&self, x: &Ciphertext<Ckks>) -> cyclotome_core::Result<Vec<f64>> {
        self.owner.decrypt(x)?.decode()
    }

    /// The first slots of x must be right to so many bits after the point.
    #[track_caller]
    pub fn assert_precise(&self, x: &Ciphertext<Ckks>, expected: &[f64], bits: i32) {
        let found = self.reals(x).unwrap();
        let error = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(error < 2f64.powi(-bits), "{} of {bits} bits: {}", -error.log2(), found[0]);
    }
}

/// x as SEAL would hand it over: with no fingerprint and no estimate.
pub fn imported<S: Scheme>(x: &Ciphertext<S>) -> Ciphertext<S> {
    let words = x.to_words().unwrap();
    Ciphertext::from_words(x.context(), x.level(), x.size(), x.factor(), &words).unwrap()
}

pub fn reloaded<S: Scheme>(x: &Ciphertext<S>) -> cyclotome_core::Result<Ciphertext<S>> {
    Ciphertext::from_bytes(x.context(), &x.to_bytes()?)
}

/// Fails unless `result` is this [`ValueError`](cyclotome_core::ValueError).
macro_rules! assert_refused {
    ($result:expr, $($refusal:tt)+) => {
        match $result.map(drop) {
            Err(cyclotome_core::Error::Value(cyclotome_core::ValueError::$($refusal)+)) => {}
            other => panic!("{other:?}"),
        }
    };
}
pub(crate) use assert_refused;

/// A linear congruential generator, of which only the high bits are used.
#[derive(Clone)]
pub struct Dice(pub u64);

impl Dice {
    /// In [0, 1).
    pub fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.unit() * bound as f64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Two of `len` values: mostly the latest, and often the same twice.
    pub fn operands(&mut self, len: usize) -> (usize, usize) {
        let (any, other) = (self.below(len), self.below(len));
        let first = self.pick(&[len - 1, len - 1, any]);
        (first, self.pick(&[first, other]))
    }

    /// Mostly small, for speed.
    pub fn degree(&mut self) -> usize {
        if self.below(16) == 0 { 1024 << self.below(3) } else { 32 << self.below(4) }
    }
}
