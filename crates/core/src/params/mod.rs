//! Validated parameter sets.

mod bootstrapping;
mod builder;
mod hybrid;
mod security;
mod sharing;
mod values;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub use builder::ParamsBuilder;
pub(crate) use builder::{DEGREES, search_primes};
pub(crate) use hybrid::FAST_BITS;
pub use security::Security;
pub(crate) use sharing::Wanted as WantedSharing;

use crate::error::SchemeKind;
use crate::literal;
use crate::noise::{Model, Sharing};
use crate::rns::Ring;
use crate::scheme::bootstrapping::{Design, LEAST_SECURE_DEGREE};
use crate::scheme::{Range, Rules, RulesOf, Setting};
use crate::{Error, Fingerprint, Result, Scheme};

/// A valid parameter set. Clones are cheap, and equal sets are interchangeable.
///
/// With two primes or more the last is special: keys use it and ciphertexts do not. A hybrid layout
/// has several such. A ciphertext at level l uses the first l + 1 primes.
///
/// A set may declare a range of values, to which its contexts hold what they encode and decode. The
/// range is stored with the set, but counts neither for equality nor in the fingerprint.
///
/// Each context applies the range of its own parameters. SEAL's format has no place for one.
///
/// ```
/// # use cyclotome_core::{Bfv, Params, Security};
/// let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// assert_eq!((params.modulus_bits(), params.security()), (109, Some(Security::Bits128)));
///
/// // One of the three primes is special, which leaves the levels 1 and 0.
/// assert_eq!((params.primes().len(), params.top_level()), (3, 1));
/// assert_eq!(Params::<Bfv>::from_bytes(&params.to_bytes()?)?, params);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Params<S: Scheme> {
    inner: Arc<Inner>,
    scheme: PhantomData<S>,
}

struct Inner {
    setting: Arc<Setting>,
    primes: Vec<u64>,
    fingerprint: Fingerprint,
}

impl<S: Scheme> Params<S> {
    /// Starts from the degree and the moduli, with 128-bit security.
    pub fn builder() -> ParamsBuilder<S> {
        ParamsBuilder::new()
    }

    fn assemble(
        ring: Arc<Ring>,
        range: Option<Range>,
        design: Option<Design>,
        sharing: Option<Sharing>,
    ) -> Self {
        let moduli = &ring.moduli()[..ring.data_primes() + ring.special_primes()];
        let primes: Vec<u64> = moduli.iter().map(|q| q.value()).collect();
        let counts = [ring.n(), ring.special_primes(), ring.digit_size()];
        let [n, special, digit_size] = counts.map(|count| count as u64);
        let stages = design.as_ref().map(Design::to_bytes).unwrap_or_default();
        let setting = Arc::new(Setting::new::<S>(ring, range, design, sharing));
        let (scheme, plain) = (SchemeKind::of::<S>() as u64, setting.plain_modulus.unwrap_or(0));
        let words = [scheme, n, plain, special, digit_size].into_iter().chain(primes.clone());
        let words = words.chain(
            stages
                .into_iter()
                .chain(sharing.into_iter().flat_map(Sharing::to_bytes))
                .map(u64::from),
        );
        // Parties size their smudging and their masks by the inputs that CKKS admits.
        let inputs = sharing.and(range).filter(|_| plain == 0).map(|it| it.input.to_bits());
        let words = words.chain(inputs);
        let fingerprint = Fingerprint::hash(b"cyclotome params", words);
        Self { inner: Arc::new(Inner { setting, primes, fingerprint }), scheme: PhantomData }
    }

    /// The degree n of the ring.
    pub fn degree(&self) -> usize {
        self.ring().n()
    }

    /// The primes of the coefficient modulus, the special ones last.
    pub fn primes(&self) -> &[u64] {
        &self.inner.primes
    }

    /// The bit length of the product of all primes.
    pub fn modulus_bits(&self) -> u32 {
        builder::modulus_bits(self.primes())
    }

    /// The highest standard security that the set reaches, if any. A set that bootstraps reaches at most
    /// 128 bits, from degree 65536 on.
    pub fn security(&self) -> Option<Security> {
        let reached = Security::reached(self.degree(), self.modulus_bits())?;
        match self.supports_bootstrapping() {
            true => (self.degree() >= LEAST_SECURE_DEGREE).then_some(Security::Bits128),
            false => Some(reached),
        }
    }

    /// What stored objects name these parameters by. Equal sets have the same.
    pub fn fingerprint(&self) -> Fingerprint {
        self.inner.fingerprint
    }

    /// The level of a fresh ciphertext, and of a bootstrapped one.
    pub fn top_level(&self) -> usize {
        self.ring().top_level()
    }

    /// The lowest level whose modulus still exceeds the plain modulus. In CKKS it is 0, unless the set
    /// bootstraps and so keeps some primes for that.
    pub fn lowest_level(&self) -> usize {
        self.setting().lowest_level
    }

    /// Whether there is a special prime, which relinearization and rotation need.
    pub fn supports_key_switching(&self) -> bool {
        self.ring().special_primes() > 0
    }

    /// How many of the primes are special.
    pub fn special_primes(&self) -> usize {
        self.ring().special_primes()
    }

    /// How many primes make up one digit of a key switch.
    pub fn digit_size(&self) -> usize {
        self.ring().digit_size()
    }

    /// Whether keys have another layout than SEAL's, which is one special prime and one prime to a
    /// digit.
    pub fn is_hybrid(&self) -> bool {
        self.ring().is_hybrid()
    }

    /// The Galois element that rotates slots left by `step`, or right if it is negative.
    pub fn rotation_element(&self, step: i64) -> Result<u32> {
        let (n, row) = (self.degree(), self.degree() / 2);
        if step.unsigned_abs() >= row as u64 {
            return Err(literal!(Error::InvalidRotation { step, row }));
        }
        let exponent = step.rem_euclid(row as i64) as u64;
        Ok(crate::arith::Modulus::new(2 * n as u64).pow(3, exponent) as u32)
    }

    /// The Galois element that swaps the two rows of slots; in CKKS, that conjugates.
    pub fn column_element(&self) -> u32 {
        2 * self.degree() as u32 - 1
    }

    pub(crate) fn setting(&self) -> &Arc<Setting> {
        &self.inner.setting
    }

    pub(crate) fn ring(&self) -> &Arc<Ring> {
        &self.setting().ring
    }

    pub(crate) fn noise(&self) -> &Model {
        &self.setting().model
    }

    pub(crate) fn fresh_factor(&self) -> S::Factor {
        RulesOf::<S>::fresh(self.ring())
    }

    pub(crate) fn fresh_scale(&self) -> f64 {
        RulesOf::<S>::scale(self.fresh_factor())
    }

    pub(crate) fn check_equal(&self, other: &Self) -> Result<()> {
        (self == other).then_some(()).ok_or(Error::ParamsMismatch)
    }

    pub(crate) fn check_element(&self, element: u32) -> Result<()> {
        let limit = 2 * self.degree();
        let valid = element % 2 == 1 && (element as usize) < limit;
        valid.then_some(()).ok_or(literal!(Error::InvalidGaloisElement { element, limit }))
    }

    pub(crate) fn check_level(&self, level: usize, highest: usize) -> Result<()> {
        let lowest = self.lowest_level();
        let valid = (lowest..=highest).contains(&level);
        valid.then_some(()).ok_or(literal!(Error::InvalidLevel { level, lowest, highest }))
    }

    pub(crate) fn check_key_switching(&self) -> Result<()> {
        self.supports_key_switching().then_some(()).ok_or(Error::KeySwitchingUnsupported)
    }
}

impl<S: Scheme> PartialEq for Params<S> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.inner, &other.inner)
            || self.ring() == other.ring() && self.fingerprint() == other.fingerprint()
    }
}

impl<S: Scheme> Eq for Params<S> {}

impl<S: Scheme> fmt::Debug for Params<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut params = f.debug_struct("Params");
        params.field("scheme", &S::NAME).field("degree", &self.degree());
        params.field("primes", &self.primes());
        if self.is_hybrid() {
            params.field("special_primes", &self.special_primes());
            params.field("digit_size", &self.digit_size());
        }
        if let Some(plain) = self.setting().plain_modulus {
            params.field("plain_modulus", &plain);
        }
        if let Some(design) = &self.setting().bootstrapping {
            params.field("bootstrapping", design);
        }
        if let Some(sharing) = &self.noise().sharing {
            params.field("sharing", sharing);
        }
        if let Some(range) = self.range() {
            params.field("range", &range);
        }
        params.finish()
    }
}
