use cyclotome_core::{
    Ciphertext, Context, Device, EvaluationKeys, Evaluator, IntegerScheme, KeyHolder, Params,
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

/// A linear congruential generator, of which only the high bits are used.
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
