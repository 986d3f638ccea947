//! The keys and operands of a case, on the timed device and on the CPU.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cyclotome::{
    Ciphertext, Context, EvaluationKeys, Evaluator, KeyHolder, Params, Plaintext, PublicKey,
    SecretKey,
};

use super::Devices;
use crate::failure::Result;
use crate::model::{Model, Values};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Relinearization,
    Rotation(i64),
}

/// The same keys on both devices. An evaluation key can take gigabytes, so each device gets it
/// only when a case asks.
pub(super) struct Rig<S: Model> {
    pub timed: Party<S>,
    pub reference: Party<S>,
}

pub(super) struct Party<S: Model> {
    pub owner: KeyHolder<S>,
    pub public: PublicKey<S>,
    keys: RefCell<BTreeMap<Key, EvaluationKeys<S>>>,
}

impl<S: Model> Rig<S> {
    pub fn new(params: &Params<S>, devices: &Devices) -> Result<Self> {
        let secret = SecretKey::generate(params)?;
        let owner = Context::new(params, &devices.timed)?.key_holder(&secret)?;
        let (public, cpu) = (owner.public_key()?, Context::new(params, &devices.reference)?);
        let party = |owner, public| Party { owner, public, keys: RefCell::default() };
        let reference = party(cpu.key_holder(&secret)?, public.to_context(&cpu)?);
        Ok(Self { timed: party(owner, public), reference })
    }

    pub fn timed_evaluator(&self, keys: &[Key]) -> Result<Evaluator<S>> {
        self.timed.evaluator(keys, |key| self.timed_key(key))
    }

    pub fn reference_evaluator(&self, keys: &[Key]) -> Result<Evaluator<S>> {
        let cpu = &self.reference;
        let copy = |key| self.timed_key(key)?.to_context(cpu.owner.context());
        cpu.evaluator(keys, |key| cpu.cached(key, || copy(key)))
    }

    fn timed_key(&self, key: Key) -> cyclotome::Result<EvaluationKeys<S>> {
        let builder = self.timed.owner.evaluation_keys();
        self.timed.cached(key, || match key {
            Key::Relinearization => builder.relinearization().generate(),
            Key::Rotation(step) => builder.rotations([step]).generate(),
        })
    }
}

impl<S: Model> Party<S> {
    fn evaluator(
        &self,
        keys: &[Key],
        fetch: impl Fn(Key) -> cyclotome::Result<EvaluationKeys<S>>,
    ) -> Result<Evaluator<S>> {
        let mut all = EvaluationKeys::empty(self.owner.context());
        keys.iter().try_for_each(|&key| all.extend(&fetch(key)?))?;
        // Each case checks that it decrypts. The circuit at n = 4096 does, past its estimate.
        Ok(self.owner.context().evaluator(&all)?.ignore_noise())
    }

    fn cached(
        &self,
        key: Key,
        make: impl FnOnce() -> cyclotome::Result<EvaluationKeys<S>>,
    ) -> cyclotome::Result<EvaluationKeys<S>> {
        let known = self.keys.borrow().get(&key).cloned();
        let keys = known.map_or_else(make, Ok)?;
        self.keys.borrow_mut().insert(key, keys.clone());
        Ok(keys)
    }
}

/// Fresh batches at the top level, whose items all differ. A shared plaintext would be transformed
/// only once.
pub(super) struct Operands<S: Model> {
    pub x: Ciphertext<S>,
    pub y: Ciphertext<S>,
    pub plain: Plaintext<S>,
}

/// What one item of the [`Operands`] holds.
pub(super) struct Messages<S: Model> {
    pub x: Values<S>,
    pub y: Values<S>,
    pub plain: Values<S>,
}

impl<S: Model> Operands<S> {
    pub fn new(party: &Party<S>, batch_len: usize) -> Result<Self> {
        let context = party.owner.context();
        let (mut x, mut y, mut plain) = (Vec::new(), Vec::new(), Vec::new());
        for messages in (0..batch_len).map(|item| Messages::new(context.params(), item)) {
            x.push(messages.x);
            y.push(messages.y);
            plain.push(messages.plain);
        }
        let encode = |items| S::encode(context, items, context.params().top_level());
        let (x, y) = (party.public.encrypt(&encode(&x)?)?, party.public.encrypt(&encode(&y)?)?);
        Ok(Self { x, y, plain: encode(&plain)? })
    }

    pub fn sets_of(&self, batch_len: usize) -> Result<Vec<Self>> {
        let set = |first: usize| {
            let items = || first..first + batch_len;
            let (x, y) = (self.x.items(items())?, self.y.items(items())?);
            Ok(Self { x, y, plain: self.plain.items(items())? })
        };
        (0..self.x.batch_len()).step_by(batch_len).map(set).collect()
    }

    pub fn item_in(&self, context: &Context<S>, index: usize) -> Result<Self> {
        Ok(Self {
            x: self.x.item(index)?.to_context(context)?,
            y: self.y.item(index)?.to_context(context)?,
            plain: self.plain.item(index)?.to_context(context)?,
        })
    }
}

impl<S: Model> Messages<S> {
    pub fn new(params: &Params<S>, item: usize) -> Self {
        let message = |label| S::scattered(params, label, item);
        Self { x: message("x"), y: message("y"), plain: message("plain") }
    }
}
