use std::marker::PhantomData;
use std::sync::Arc;

use super::hybrid::Layout;
use super::{Params, Security, WantedSharing};
use crate::arith::{descending_ntt_primes, is_prime};
use crate::error::bounded::LONGEST;
use crate::rns::{Ring, product_of};
use crate::scheme::bootstrapping::{Candidate, Design, LEAST_SECURE_DEGREE, Wish};
use crate::scheme::chain::{Chain, Choice, MAX_PRIMES, MODULUS_BITS};
use crate::scheme::{Bounds, Rules, RulesOf, at_least};
use crate::{IntegerScheme, ParamsError, Result, Scheme};

pub(crate) const DEGREES: std::ops::RangeInclusive<usize> = 32..=131072;

/// Collects the choices for a [`Params`]. Of two settings for the same thing, the later holds.
///
/// ```
/// # use cyclotome_core::{Bfv, Error, Params, ParamsError};
/// let builder = Params::<Bfv>::builder().prime_bits([50, 50, 50]).plain_bits(17);
///
/// // A modulus of 150 bits is secure only from degree 8192.
/// let refusal = builder.clone().degree(4096).build();
/// assert!(matches!(refusal, Err(Error::Params(ParamsError::Insecure { limit: 109, .. }))));
/// assert_eq!(builder.degree(8192).build()?.modulus_bits(), 150);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct ParamsBuilder<S: Scheme> {
    degree: Option<usize>,
    primes: Option<Chain>,
    plain: Option<Choice<u64, u32>>,
    security: Option<Security>,
    keys: Keys,
    bounds: Bounds,
    /// If it is there, the builder chooses the primes and the design.
    pub(super) wish: Option<Wish>,
    design: Option<Design>,
    pub(super) sharing: WantedSharing,
    scheme: PhantomData<S>,
}

#[derive(Debug, Clone, Copy)]
enum Keys {
    Seal,
    Cheapest,
    Given { special: usize, digit_size: usize },
}

impl<S: Scheme> ParamsBuilder<S> {
    pub(super) fn new() -> Self {
        let (security, keys) = (Some(Security::Bits128), Keys::Seal);
        let (degree, primes, plain, bounds, wish, design, sharing) = Default::default();
        Self {
            degree,
            primes,
            plain,
            security,
            keys,
            bounds,
            wish,
            design,
            sharing,
            scheme: PhantomData,
        }
    }

    /// The degree n: a power of two from 32 to 131072. Required.
    pub fn degree(self, degree: usize) -> Self {
        Self { degree: Some(degree), ..self }
    }

    /// 1 to 64 distinct primes of up to 60 bits that are 1 mod 2n, the special one last. Without
    /// this or [`prime_bits`](Self::prime_bits), BFV and BGV take SEAL's defaults. CKKS takes 60
    /// bits, 40 for each level that the security allows, and 60.
    pub fn primes(self, primes: impl IntoIterator<Item = u64>) -> Self {
        Self {
            primes: Some(Choice::Value(primes.into_iter().take(LONGEST).collect())),
            wish: None,
            ..self
        }
    }

    /// Primes of these sizes, the same that SEAL's `CoeffModulus::Create` finds.
    pub fn prime_bits(self, bits: impl IntoIterator<Item = u32>) -> Self {
        Self {
            primes: Some(Choice::Bits(bits.into_iter().take(LONGEST).collect())),
            wish: None,
            ..self
        }
    }

    /// The security to enforce.
    pub fn security(self, security: Security) -> Self {
        Self { security: Some(security), ..self }
    }

    /// Enforces no security. Data under such parameters may be readable without the key.
    pub fn allow_insecure(self) -> Self {
        Self { security: None, ..self }
    }

    /// Lets the builder choose the layout of keys. The primes that ciphertexts use stay. The
    /// special one gives way to several, as far as the security leaves room and it makes key
    /// switching faster; the default primes leave none. SEAL cannot read a hybrid layout.
    pub fn hybrid(self) -> Self {
        Self { keys: Keys::Cheapest, ..self }
    }

    /// Makes the last `special_primes` of the primes special, and switches keys in digits of
    /// `digit_size` primes. Together the special primes must be as large as any digit. SEAL's
    /// layout is (1, 1).
    pub fn hybrid_layout(self, special_primes: usize, digit_size: usize) -> Self {
        Self { keys: Keys::Given { special: special_primes, digit_size }, ..self }
    }

    /// Sets the plain modulus of any scheme. One that has none ignores it.
    pub(crate) fn with_plain(self, modulus: u64) -> Self {
        Self { plain: Some(Choice::Value(modulus)), ..self }
    }

    pub(crate) fn with_bounds(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    pub(crate) fn with_design(self, design: Design) -> Self {
        Self { design: Some(design), ..self }
    }

    pub(crate) fn with_sharing(self, sharing: WantedSharing) -> Self {
        Self { sharing, ..self }
    }

    pub(crate) fn with_wish(self, wish: Wish) -> Self {
        Self { wish: Some(wish), ..self }
    }

    /// Validates the choices.
    ///
    /// It refuses parameters under which a fresh ciphertext might not decrypt. The guard bits of a
    /// declared range are whatever the modulus leaves above it.
    pub fn build(self) -> Result<Params<S>> {
        let degree = self.checked_degree()?;
        let sharing = self.sharing.checked::<S>(self.wish.is_some() || self.design.is_some())?;
        let is_covered =
            self.security.is_none_or(|it| it == Security::Bits128 && degree >= LEAST_SECURE_DEGREE);
        if (self.wish.is_some() || self.design.is_some()) && !is_covered {
            let reason =
                "the sparse secret is known to be secure only for 128 bits, from degree 65536 on";
            return Err(ParamsError::Bootstrapping { reason }.into());
        } else if let Some(wish) = &self.wish {
            return self.grant(wish, degree);
        }
        let primes = self.checked_primes(degree)?;
        let given = RulesOf::<S>::HAS_PLAIN_MODULUS.then(|| self.checked_plain(degree, &primes));
        let given = given.transpose()?;
        let plain = given.unwrap_or(Ring::NO_PLAIN);
        let layout = match self.keys {
            Keys::Seal => Layout::seal(&primes),
            Keys::Given { special, digit_size } => Layout::given(&primes, special, digit_size)?,
            Keys::Cheapest => {
                let limit = self.security.map_or(u32::MAX, |level| level.max_modulus_bits(degree));
                Layout::seal(&primes).or_cheaper(degree, plain, limit)
            }
        };
        let Layout { data, special, digit_size } = &layout;
        let unit = Bounds { largest_input: sharing.map(|_| 1.0), ..Bounds::default() };
        let range = self.bounds.range()?.or(RulesOf::<S>::declared(unit).range()?);
        if given.zip(range).is_some_and(|(plain, range)| (2.0 * range.result) as u64 >= plain) {
            return Err(ParamsError::RangeTooLarge { plain }.into());
        }
        let mut ring = Ring::new(RulesOf::<S>::KIND, degree, data, special, *digit_size, plain);
        if let Some(design) = &self.design {
            ring = ring.with_levels(design.levels(degree, data.len())?);
        }
        let params = Params::assemble(Arc::new(ring), range, self.design, sharing);
        params.check_design()?;
        if !params.noise().holds_fresh() {
            let (modulus_bits, plain) = (modulus_bits(data), given.unwrap_or(1));
            return Err(ParamsError::NoNoiseBudget { modulus_bits, plain }.into());
        }
        Ok(params)
    }

    /// The set for a wish to bootstrap.
    fn grant(&self, wish: &Wish, degree: usize) -> Result<Params<S>> {
        let mut bounds = self.bounds;
        bounds.largest_input = bounds.largest_input.or(bounds.largest_value).or(Some(1.0));
        let range = bounds.range()?.map_or(1.0, |range| range.largest());
        let limit = self.security.map_or(u32::MAX, |it| it.recommended_modulus_bits(degree));
        let trial = |Candidate { design, sizes, special, digit_size, .. }| {
            let builder = self.clone().prime_bits(sizes).hybrid_layout(special, digit_size);
            let params = builder.with_bounds(bounds).with_design(design).build().ok();
            Ok(params.filter(|it| it.least_bootstrap_precision(range) >= f64::from(wish.precision)))
        };
        let reason = "no primes of this degree hold the depth, the precision and the range; lower one of them";
        wish.choose(degree, limit, range, &trial)?
            .ok_or(ParamsError::Bootstrapping { reason }.into())
    }

    fn checked_degree(&self) -> Result<usize, ParamsError> {
        let degree = self.degree.ok_or(ParamsError::Missing { setting: "`degree`" })?;
        let valid = degree.is_power_of_two() && DEGREES.contains(&degree);
        valid.then_some(degree).ok_or(ParamsError::Degree { degree })
    }

    fn checked_primes(&self, degree: usize) -> Result<Vec<u64>, ParamsError> {
        let security = self.security.unwrap_or(Security::Bits128);
        let default = || {
            RulesOf::<S>::default_chain(degree, security.bits(), security.max_modulus_bits(degree))
        };
        let primes = match self.primes.clone().or_else(default) {
            Some(Choice::Value(primes)) => primes,
            Some(Choice::Bits(bits)) => search_primes(degree, &bits, None)?,
            None => return Err(ParamsError::NoDefaultPrimes { degree }),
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

impl<S: IntegerScheme> ParamsBuilder<S> {
    /// The plain modulus t, of 2 to 60 bits. Slots need a prime that is 1 mod 2n.
    pub fn plain_modulus(self, modulus: u64) -> Self {
        self.with_plain(modulus)
    }

    /// The largest plain modulus of this size that has slots and is not among the primes, as in
    /// SEAL's `PlainModulus::Batching`.
    pub fn plain_bits(self, bits: u32) -> Self {
        Self { plain: Some(Choice::Bits(bits)), ..self }
    }

    /// Declares that no input and no result is above this in size, so that encoding and decoding
    /// refuse one that is. A result that is far past it lands back inside with a chance of about
    /// 2 `largest` / t. Without this, arithmetic is mod t.
    pub fn largest_value(mut self, largest: u64) -> Self {
        self.bounds.largest_value = Some(at_least(largest));
        self
    }
}

#[cfg(feature = "ckks")]
impl ParamsBuilder<crate::Ckks> {
    /// Declares that no input and no result is above this in size, so that encoding and decoding
    /// refuse one that is.
    pub fn largest_value(mut self, largest: f64) -> Self {
        self.bounds.largest_value = Some(largest);
        self
    }

    /// Declares that no input and no plaintext is above this in size. Encoding refuses one that is,
    /// and the estimate of the error is made for it. The default is
    /// [`largest_value`](Self::largest_value).
    pub fn largest_input(mut self, largest: f64) -> Self {
        self.bounds.largest_input = Some(largest);
        self
    }
}

/// For a size asked c times: its c largest primes other than `taken`, handed out smallest first.
pub(crate) fn search_primes(
    degree: usize,
    sizes: &[u32],
    taken: Option<u64>,
) -> Result<Vec<u64>, ParamsError> {
    check_count(sizes.len())?;
    let mut primes = vec![0; sizes.len()];
    for (_, &bits) in sizes.iter().enumerate().filter(|&(at, bits)| !sizes[..at].contains(bits)) {
        let mut found =
            descending_ntt_primes(check_bits(bits)?, degree).filter(|&q| Some(q) != taken);
        for (prime, _) in primes.iter_mut().zip(sizes).rev().filter(|&(_, &size)| size == bits) {
            *prime =
                found.next().ok_or(ParamsError::TooFewPrimes { bits, order: 2 * degree as u64 })?;
        }
    }
    Ok(primes)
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
