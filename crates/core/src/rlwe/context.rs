use std::fmt;
use std::sync::Arc;

use super::{EvaluationKeys, Evaluator, KeyHolder, SecretKey};
use crate::arith::Wiped;
use crate::backend::{Engine, Shape, zeroed_words};
use crate::rns::Ring;
use crate::scheme::rules::{Rules, RulesOf};
use crate::{Device, Params, Result, Scheme};

/// A parameter set made ready on a device. Clones are cheap, and may be used from any thread.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Params};
/// let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// let context = Context::new(&params, &Device::cpu())?;
/// let plain = context.encode(&[1, 2, 3])?;
/// assert_eq!(plain.context().params(), &params);
///
/// // Objects move between contexts with equal parameters, on any device.
/// let other = Context::new(&params, &Device::cpu_with_threads(1)?)?;
/// assert_eq!(plain.to_context(&other)?.decode()?[..3], [1, 2, 3]);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Context<S: Scheme>(Arc<Inner<S>>);

struct Inner<S: Scheme> {
    params: Params<S>,
    device: Device,
    engine: Engine,
}

impl<S: Scheme> Context<S> {
    /// Loads the tables of `params` onto `device`.
    pub fn new(params: &Params<S>, device: &Device) -> Result<Self> {
        let engine =
            Engine::new(&**device.backend(), params.ring())?.within(device.scratch_budget());
        Ok(Self(Arc::new(Inner { params: params.clone(), device: device.clone(), engine })))
    }

    /// The parameters.
    pub fn params(&self) -> &Params<S> {
        &self.0.params
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Samples a secret key on this device, and brings it to the host.
    pub fn generate_secret_key(&self) -> Result<SecretKey<S>> {
        SecretKey::sample(self.params(), self.engine())
    }

    /// Puts a secret key on this device, to encrypt, decrypt and make other keys.
    pub fn key_holder(&self, secret: &SecretKey<S>) -> Result<KeyHolder<S>> {
        KeyHolder::new(self, secret)
    }

    /// An evaluator with a stream of its own.
    pub fn evaluator(&self, keys: &EvaluationKeys<S>) -> Result<Evaluator<S>> {
        Evaluator::new(self, keys)
    }

    /// An evaluator for the operations that need no key.
    pub fn evaluator_without_keys(&self) -> Result<Evaluator<S>> {
        self.evaluator(&EvaluationKeys::empty(self))
    }

    /// An evaluator with placeholders for all keys, to record or to sketch with.
    pub(crate) fn evaluator_with_any_key(&self) -> Result<Evaluator<S>> {
        let key = || self.placeholder(self.switching_key_shape(), RulesOf::<S>::UNIT);
        let key = self.params().supports_key_switching().then(key);
        Ok(self.evaluator_without_keys()?.with_any_key(key))
    }

    /// Host memory for so many rows, on their way to the device.
    pub(crate) fn staging(&self, rows: usize) -> Result<Wiped<u64>> {
        let words = rows.saturating_mul(self.params().degree());
        self.device().check_cap(words.saturating_mul(8))?;
        zeroed_words(words).map(Wiped)
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.0.engine
    }

    pub(crate) fn ring(&self) -> &Ring {
        self.params().ring()
    }

    /// That of a relinearization or Galois key.
    pub(crate) fn switching_key_shape(&self) -> Shape {
        self.key_shape(self.ring().digit_count(self.ring().data_primes()), 2)
    }

    /// The shape of a key with `digits` items of `polys` polynomials under every prime.
    pub(crate) fn key_shape(&self, digits: usize, polys: usize) -> Shape {
        Shape { batch: digits, polys, basis: self.ring().key_basis(self.ring().data_primes()) }
    }
}

impl<S: Scheme> fmt::Debug for Context<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut context = f.debug_struct("Context");
        context.field("params", self.params()).field("device", self.device()).finish()
    }
}
