//! The keys of one secret, and ciphertexts that know what they should decrypt to.

use cyclotome::{
    Bfv, Bgv, Ciphertext, Ckks, Context, Device, EvaluationKeys, Evaluator, KeyHolder, Params,
    ParamsBuilder, Plaintext, Program, PublicKey, Result, Scheme, SecretKey,
};

/// The degree for tests that count calls, or run on an emulator.
pub const SMALL: usize = 32;

/// A scheme as arithmetic on small integers. An item is one row of n / 2 slots.
pub trait Rows: Scheme {
    fn params(n: usize) -> Params<Self>;
    fn encode(context: &Context<Self>, rows: &[Vec<i32>]) -> Result<Plaintext<Self>>;
    fn decode(plain: &Plaintext<Self>) -> Result<Vec<Vec<i32>>>;
    fn rotate(evaluator: &Evaluator<Self>, x: &Ciphertext<Self>) -> Result<Ciphertext<Self>>;
}

fn builder<S: Scheme>(n: usize) -> ParamsBuilder<S> {
    Params::builder().degree(n).prime_bits([60, 45, 45, 60]).allow_insecure()
}

macro_rules! integer_rows {
    ($($scheme:ty),*) => {$(
        impl Rows for $scheme {
            fn params(n: usize) -> Params<Self> {
                builder::<Self>(n).plain_modulus(65537).build().unwrap()
            }

            fn encode(context: &Context<Self>, rows: &[Vec<i32>]) -> Result<Plaintext<Self>> {
                context.encode_batch(rows)
            }

            fn decode(plain: &Plaintext<Self>) -> Result<Vec<Vec<i32>>> {
                let n = plain.context().params().degree();
                let first_row = |item: &[i64]| {
                    assert!(item[n / 2..].iter().all(|&slot| slot == 0), "a second row has values");
                    item[..n / 2].iter().map(|&slot| slot as i32).collect()
                };
                Ok(plain.decode_signed()?.chunks(n).map(first_row).collect())
            }

            fn rotate(with: &Evaluator<Self>, x: &Ciphertext<Self>) -> Result<Ciphertext<Self>> {
                with.rotate_rows(x, 1)
            }
        }
    )*};
}

integer_rows!(Bfv, Bgv);

impl Rows for Ckks {
    fn params(n: usize) -> Params<Self> {
        builder(n).build().unwrap()
    }

    fn encode(context: &Context<Self>, rows: &[Vec<i32>]) -> Result<Plaintext<Self>> {
        let reals = |row: &Vec<i32>| row.iter().copied().map(f64::from).collect::<Vec<_>>();
        context.encode_batch(&rows.iter().map(reals).collect::<Vec<_>>())
    }

    fn decode(plain: &Plaintext<Self>) -> Result<Vec<Vec<i32>>> {
        let whole = |slot: &f64| {
            assert!(slot.abs() < 1e6 && (slot - slot.round()).abs() < 1e-3, "a slot is {slot}");
            slot.round() as i32
        };
        let width = plain.context().params().slots();
        Ok(plain.decode()?.chunks(width).map(|row| row.iter().map(whole).collect()).collect())
    }

    fn rotate(with: &Evaluator<Self>, x: &Ciphertext<Self>) -> Result<Ciphertext<Self>> {
        with.rotate(x, 1)
    }
}

#[derive(Clone)]
pub struct Known<S: Scheme> {
    pub x: Ciphertext<S>,
    pub rows: Vec<Vec<i32>>,
}

impl<S: Scheme> Known<S> {
    /// `f` of each slot and the one that a rotation brings to it.
    pub fn map(&self, f: impl Fn(i32, i32) -> i32) -> Vec<Vec<i32>> {
        let map_row = |row: &Vec<i32>| {
            (0..row.len()).map(|at| f(row[at], row[(at + 1) % row.len()])).collect()
        };
        self.rows.iter().map(map_row).collect()
    }
}

pub struct Tenant<S: Scheme> {
    pub context: Context<S>,
    pub secret: SecretKey<S>,
    pub owner: KeyHolder<S>,
    pub public: PublicKey<S>,
    pub keys: EvaluationKeys<S>,
}

impl<S: Rows> Tenant<S> {
    pub fn new(device: &Device, n: usize) -> Result<Self> {
        Self::under(Context::new(&S::params(n), device)?)
    }

    pub fn under(context: Context<S>) -> Result<Self> {
        let secret = context.generate_secret_key()?;
        let owner = context.key_holder(&secret)?;
        let keys = owner.evaluation_keys().relinearization().rotations([1]).generate()?;
        Ok(Self { public: owner.public_key()?, context, secret, owner, keys })
    }

    pub fn evaluator(&self) -> Result<Evaluator<S>> {
        self.context.evaluator(&self.keys)
    }

    /// Rows of values from -7 to 7, which differ from seed to seed.
    pub fn rows(&self, items: usize, seed: u64) -> Vec<Vec<i32>> {
        let (width, mut state) = (self.context.params().degree() / 2, seed);
        let mut value = || (next_random(&mut state) % 15) as i32 - 7;
        (0..items).map(|_| (0..width).map(|_| value()).collect()).collect()
    }

    pub fn fresh(&self, items: usize, seed: u64) -> Result<Known<S>> {
        let rows = self.rows(items, seed);
        Ok(Known { x: self.owner.encrypt(&S::encode(&self.context, &rows)?)?, rows })
    }

    /// A wrong value is a panic, never an error.
    #[track_caller]
    pub fn check(&self, x: &Ciphertext<S>, rows: &[Vec<i32>]) -> Result<()> {
        assert!(S::decode(&self.owner.decrypt(x)?)? == rows, "a {} result is wrong", S::NAME);
        Ok(())
    }

    /// Records [`circuit`], with a plaintext that has to travel with it.
    pub fn record(&self, evaluator: &Evaluator<S>, example: &Ciphertext<S>) -> Result<Program<S>> {
        let ones = S::encode(&self.context, &[vec![1; self.context.params().degree() / 2]])?;
        evaluator.record([example], |evaluator, inputs| {
            let neighbour = evaluator.add_plain(&S::rotate(evaluator, &inputs[0])?, &ones)?;
            Ok(vec![evaluator.multiply(&inputs[0], &neighbour)?])
        })
    }
}

/// What a tenant's program computes.
pub fn circuit(slot: i32, neighbour: i32) -> i32 {
    slot * (neighbour + 1)
}

/// The upper half of a linear congruential generator.
pub fn next_random(state: &mut u64) -> usize {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*state >> 32) as usize
}
