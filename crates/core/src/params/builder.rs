use std::marker::PhantomData;
use std::sync::Arc;

use num_bigint::BigUint;

use super::defaults::default_primes;
use super::{Inner, Params, Scheme, Security};
use crate::arith::{descending_ntt_primes, is_prime};
use crate::rns::{Ring, product_of};
use crate::{Bfv, ParamsError, Result};

const DEGREES: std::ops::RangeInclusive<usize> = 32..=131072;
const MAX_PRIMES: usize = 64;
const MODULUS_BITS: std::ops::RangeInclusive<u32> = 2..=60;

/// Collects the choices for a [`Params`]. Of two settings for the same thing, the later holds.
#[derive(Debug, Clone)]
#[must_use]
pub struct ParamsBuilder<S: Scheme> {
    degree: Option<usize>,
    primes: Option<Choice<Vec<u64>, Vec<u32>>>,
    plain: Option<Choice<u64, u32>>,
    security: Option<Security>,
    scheme: PhantomData<S>,
}

#[derive(Debug, Clone)]
enum Choice<V, B> {
    Value(V),
    Bits(B),
}

impl<S: Scheme> ParamsBuilder<S> {
    pub(super) fn new() -> Self {
        let security = Some(Security::Bits128);
        Self { degree: None, primes: None, plain: None, security, scheme: PhantomData }
    }

    /// The degree n: a power of two from 32 to 131072. Required.
    pub fn degree(self, degree: usize) -> Self {
        Self { degree: Some(degree), ..self }
    }

    /// 1 to 64 distinct primes of up to 60 bits that are 1 mod 2n, the special one last. Without
    /// this or [`prime_bits`](Self::prime_bits), the primes are SEAL's defaults.
    pub fn primes(self, primes: impl IntoIterator<Item = u64>) -> Self {
        Self { primes: Some(Choice::Value(primes.into_iter().collect())), ..self }
    }

    /// Primes of these sizes, the same that SEAL's `CoeffModulus::Create` finds.
    pub fn prime_bits(self, bits: impl IntoIterator<Item = u32>) -> Self {
        Self { primes: Some(Choice::Bits(bits.into_iter().collect())), ..self }
    }

    /// The security to enforce.
    pub fn security(self, security: Security) -> Self {
        Self { security: Some(security), ..self }
    }

    /// Enforces no security. Data under such parameters may be readable without the key.
    pub fn allow_insecure(self) -> Self {
        Self { security: None, ..self }
    }

    fn checked_degree(&self) -> Result<usize, ParamsError> {
        let degree = self.degree.ok_or(ParamsError::Missing { setting: "`degree`" })?;
        let valid = degree.is_power_of_two() && DEGREES.contains(&degree);
        valid.then_some(degree).ok_or(ParamsError::Degree { degree })
    }

    fn checked_primes(&self, degree: usize) -> Result<Vec<u64>, ParamsError> {
        let primes = match &self.primes {
            Some(Choice::Value(primes)) => primes.clone(),
            Some(Choice::Bits(bits)) => search_primes(degree, bits)?,
            None => default_primes(degree, self.security.unwrap_or(Security::Bits128))
                .ok_or(ParamsError::NoDefaultPrimes { degree })?
                .to_vec(),
        };
        check_count(primes.len())?;
        let order = 2 * degree as u64;
        for (index, &value) in primes.iter().enumerate() {
            check_bits(bit_length(value))?;
            if !is_prime(value) {
                return Err(ParamsError::NotPrime { value });
            } else if value % order != 1 {
                return Err(ParamsError::NotNttFriendly { value, order });
            } else if primes[..index].contains(&value) {
                return Err(ParamsError::RepeatedPrime { value });
            }
        }
        if let Some(level) = self.security {
            let (modulus_bits, limit) = (modulus_bits(&primes), level.max_modulus_bits(degree));
            if modulus_bits > limit {
                let security = level.bits();
                return Err(ParamsError::Insecure { security, degree, modulus_bits, limit });
            }
        }
        Ok(primes)
    }

    fn checked_plain(&self, degree: usize, primes: &[u64]) -> Result<u64, ParamsError> {
        let plain = match self.plain {
            None => {
                return Err(ParamsError::Missing { setting: "`plain_bits` or `plain_modulus`" });
            }
            Some(Choice::Value(plain)) => plain,
            Some(Choice::Bits(bits)) => descending_ntt_primes(check_bits(bits)?, degree)
                .find(|candidate| !primes.contains(candidate))
                .ok_or(ParamsError::TooFewPrimes { bits, order: 2 * degree as u64 })?,
        };
        check_bits(bit_length(plain))?;
        match primes.iter().find(|&&prime| plain.is_multiple_of(prime)) {
            Some(&prime) => Err(ParamsError::PlainNotCoprime { plain, prime }),
            None => Ok(plain),
        }
    }
}

impl ParamsBuilder<Bfv> {
    /// The plain modulus t, of 2 to 60 bits. Slots need a prime that is 1 mod 2n.
    pub fn plain_modulus(self, modulus: u64) -> Self {
        Self { plain: Some(Choice::Value(modulus)), ..self }
    }

    /// The largest plain modulus of this size that has slots and is not among the primes, as in
    /// SEAL's `PlainModulus::Batching`.
    pub fn plain_bits(self, bits: u32) -> Self {
        Self { plain: Some(Choice::Bits(bits)), ..self }
    }

    /// Validates the choices.
    pub fn build(self) -> Result<Params<Bfv>> {
        let degree = self.checked_degree()?;
        let primes = self.checked_primes(degree)?;
        let plain = self.checked_plain(degree, &primes)?;
        let (data, special) = primes.split_at((primes.len() - 1).max(1));
        if product_of(data) <= BigUint::from(2 * fresh_noise(degree, special)) * plain {
            let modulus_bits = modulus_bits(data);
            return Err(ParamsError::NoNoiseBudget { modulus_bits, plain }.into());
        }
        let too_small = |count: &usize| product_of(&data[..*count]) <= BigUint::from(plain);
        let lowest_level = (1..data.len()).take_while(too_small).count();
        let ring = Arc::new(Ring::new(degree, data, special, plain));
        Ok(Params { inner: Arc::new(Inner { ring, primes, lowest_level }), scheme: PhantomData })
    }
}

/// A bound on the noise of a fresh ciphertext: six standard deviations of a public-key encryption,
/// or the largest error of a symmetric one.
fn fresh_noise(degree: usize, special: &[u64]) -> u64 {
    let secret_weight = 2.0 * degree as f64 / 3.0;
    let masking = 10.5 * (1.0 + 2.0 * secret_weight);
    let variance = match special.first() {
        Some(&prime) => masking / (prime as f64).powi(2) + (1.0 + secret_weight) / 12.0,
        None => masking,
    };
    ((6.0 * variance.sqrt()).ceil() as u64).max(22)
}

/// For a size asked c times: its c largest primes, handed out smallest first.
fn search_primes(degree: usize, sizes: &[u32]) -> Result<Vec<u64>, ParamsError> {
    check_count(sizes.len())?;
    let search = |(index, &bits): (usize, &u32)| {
        let later = sizes[index + 1..].iter().filter(|&&size| size == bits).count();
        let prime = descending_ntt_primes(check_bits(bits)?, degree).nth(later);
        prime.ok_or(ParamsError::TooFewPrimes { bits, order: 2 * degree as u64 })
    };
    sizes.iter().enumerate().map(search).collect()
}

fn check_count(count: usize) -> Result<(), ParamsError> {
    (1..=MAX_PRIMES).contains(&count).then_some(()).ok_or(ParamsError::PrimeCount { count })
}

fn check_bits(bits: u32) -> Result<u32, ParamsError> {
    MODULUS_BITS.contains(&bits).then_some(bits).ok_or(ParamsError::ModulusBits { bits })
}

fn bit_length(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

pub(super) fn modulus_bits(primes: &[u64]) -> u32 {
    product_of(primes).bits() as u32
}
