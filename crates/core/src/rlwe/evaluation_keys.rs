//! The keys of an evaluator, and their generation.

use std::collections::{BTreeMap, BTreeSet};

use super::batch::Batch;
use super::{Context, KeyHolder, KeyLayout, SwitchingKey};
use crate::error::bounded;
use crate::literal;
use crate::{Error, Fingerprint, IntegerScheme, Params, Result, Scheme};

/// A Galois element, or `None` for relinearization, which thus comes first.
pub(crate) type Purpose = Option<u32>;

/// The relinearization and Galois keys of one secret, on the device of their context. They are
/// public. Clones share their memory.
///
/// As words, a key runs by digit, polynomial, prime and coefficient, in NTT form. There is a digit
/// for each [`digit_size`](crate::Params::digit_size) primes that are not special, or part thereof.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Params, SecretKey};
/// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// # let context = Context::new(&params, &Device::cpu())?;
/// # let owner = context.key_holder(&SecretKey::generate(&params)?)?;
/// let mut keys = owner.evaluation_keys().relinearization().generate()?;
/// keys.extend(&owner.evaluation_keys().rotations([1]).generate()?)?;
/// assert!(keys.has_relinearization());
/// assert!(keys.galois_elements().eq([params.rotation_element(1)?]));
///
/// let x = owner.encrypt(&context.encode(&[1, 2, 3])?)?;
/// let y = context.evaluator(&keys)?.rotate_rows(&x, 1)?;
/// assert_eq!(owner.decrypt(&y)?.decode()?[..3], [2, 3, 0]);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct EvaluationKeys<S: Scheme> {
    context: Context<S>,
    pub(crate) by_purpose: BTreeMap<Purpose, SwitchingKey<S>>,
    pub(crate) key: Option<Fingerprint>,
}

impl<S: Scheme> EvaluationKeys<S> {
    /// A set without keys, to import into.
    pub fn empty(context: &Context<S>) -> Self {
        Self { context: context.clone(), by_purpose: BTreeMap::new(), key: None }
    }

    /// The context that they belong to.
    pub fn context(&self) -> &Context<S> {
        &self.context
    }

    /// The fingerprint of their secret key. `None` if they all came from SEAL or from words.
    pub fn key_fingerprint(&self) -> Option<Fingerprint> {
        self.key
    }

    /// Whether there is a relinearization key.
    pub fn has_relinearization(&self) -> bool {
        self.by_purpose.contains_key(&None)
    }

    /// The Galois elements that have a key, in ascending order.
    pub fn galois_elements(&self) -> impl Iterator<Item = u32> + '_ {
        self.by_purpose.keys().flatten().copied()
    }

    /// The highest level that the key of a Galois element serves, if there is one. It is the top
    /// level, unless the key is from [`rotations_up_to`](EvaluationKeysBuilder::rotations_up_to).
    pub fn galois_level(&self, element: u32) -> Option<usize> {
        self.by_purpose.get(&Some(element)).map(SwitchingKey::level)
    }

    /// Adds the keys of `other`, which must come from the same secret. They replace any here for
    /// the same purpose that serve no more levels.
    pub fn extend(&mut self, other: &Self) -> Result<()> {
        other.check_usable(&self.context)?;
        self.key = Fingerprint::join(self.key, other.key)?;
        for (&purpose, key) in &other.by_purpose {
            if self.by_purpose.get(&purpose).is_none_or(|own| own.level() <= key.level()) {
                self.by_purpose.insert(purpose, key.clone());
            }
        }
        self.note_imports();
        Ok(())
    }

    /// A copy under another context with equal parameters, on whatever device that has.
    pub fn to_context(&self, context: &Context<S>) -> Result<Self> {
        context.params().check_equal(self.context.params())?;
        let mut copy = Self { key: self.key, ..Self::empty(context) };
        for (&purpose, SwitchingKey(key)) in &self.by_purpose {
            copy.by_purpose.insert(purpose, SwitchingKey(key.to_context(context)?));
        }
        Ok(copy)
    }

    /// Imports the relinearization key. Every word is checked against its prime.
    pub fn insert_relinearization_words(&mut self, words: &[u64]) -> Result<()> {
        self.import(None, "a relinearization key", words)
    }

    /// Imports the key of a Galois element. Every word is checked against its prime.
    pub fn insert_galois_words(&mut self, element: u32, words: &[u64]) -> Result<()> {
        self.context.params().check_element(element)?;
        self.import(Some(element), "a Galois key", words)
    }

    /// Exports the relinearization key.
    pub fn relinearization_words(&self) -> Result<Vec<u64>> {
        self.get(None)?.0.words()
    }

    /// Exports the key of a Galois element, which must serve every level.
    pub fn galois_words(&self, element: u32) -> Result<Vec<u64>> {
        let key = self.get(Some(element))?;
        key.at(self.context.params().top_level()).and_then(|_| key.0.words())
    }

    pub(crate) fn check_usable(&self, context: &Context<S>) -> Result<()> {
        context.params().check_equal(self.context.params())?;
        self.all().try_for_each(|key| key.operand(context).map(drop))
    }

    pub(crate) fn get(&self, purpose: Purpose) -> Result<&SwitchingKey<S>> {
        self.by_purpose.get(&purpose).ok_or(match purpose {
            Some(element) => literal!(Error::MissingGaloisKey { element }),
            None => Error::MissingRelinearizationKey,
        })
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Batch<S>> {
        self.by_purpose.values().map(|key| &key.0)
    }

    /// The set's fingerprint does not vouch for a key that came without one.
    fn note_imports(&mut self) {
        for SwitchingKey(key) in self.by_purpose.values_mut() {
            key.history.is_unverified |= self.key.is_some() && key.key.is_none();
        }
    }

    fn import(&mut self, purpose: Purpose, object: &'static str, words: &[u64]) -> Result<()> {
        let (context, ring) = (&self.context, self.context.ring());
        context.params().check_key_switching()?;
        let key = Batch::upload(context, object, words, KeyLayout::whole(ring).shape(ring, 2))?;
        self.by_purpose.insert(purpose, SwitchingKey(key));
        self.note_imports();
        Ok(())
    }
}

/// Collects the keys to generate, from [`KeyHolder::evaluation_keys`].
#[derive(Debug)]
#[must_use]
pub struct EvaluationKeysBuilder<'a, S: Scheme> {
    holder: &'a KeyHolder<S>,
    relinearization: bool,
    /// Each with the highest level that its key must serve.
    steps: BTreeSet<(i64, usize)>,
    elements: BTreeSet<u32>,
    /// The first mistake in the requests.
    checked: Result<()>,
}

impl<S: IntegerScheme> EvaluationKeysBuilder<'_, S> {
    /// The key that swaps the two rows.
    pub fn column_rotation(self) -> Self {
        self.reflection()
    }
}

#[cfg(feature = "ckks")]
impl EvaluationKeysBuilder<'_, crate::Ckks> {
    /// The key that conjugates.
    pub fn conjugation(self) -> Self {
        self.reflection()
    }
}

impl<'a, S: Scheme> EvaluationKeysBuilder<'a, S> {
    pub(super) fn new(holder: &'a KeyHolder<S>) -> Self {
        let (steps, elements) = Default::default();
        Self { holder, relinearization: false, steps, elements, checked: Ok(()) }
    }

    pub(crate) fn only_under(self, params: &Params<S>) -> Self {
        let checked = self.checked.and(self.holder.context().params().check_equal(params));
        Self { checked, ..self }
    }

    /// The keys of elements that follow from the parameters.
    pub(crate) fn elements_under(self, find: impl FnOnce(&Params<S>) -> Result<Vec<u32>>) -> Self {
        match find(self.holder.context().params()) {
            Ok(elements) => self.galois_elements(elements),
            Err(error) => Self { checked: self.checked.and(Err(error)), ..self },
        }
    }

    /// The key that products need.
    pub fn relinearization(self) -> Self {
        Self { relinearization: true, ..self }
    }

    /// A key for each of these rotations: left, or right if negative.
    pub fn rotations(self, steps: impl IntoIterator<Item = i64>) -> Self {
        let top = self.holder.context().params().top_level();
        self.rotations_up_to(top, steps)
    }

    /// [`rotations`](Self::rotations) with smaller keys, for ciphertexts at `level` or below. Above
    /// that they give [`Error::KeyLevel`], even where other keys would compose the step. A key that is asked for twice serves the higher level.
    pub fn rotations_up_to(mut self, level: usize, steps: impl IntoIterator<Item = i64>) -> Self {
        let params = self.holder.context().params();
        let steps =
            params.check_level(level, params.top_level()).and(bounded::collect("rotations", steps));
        let added = steps.map(|steps| {
            self.steps.extend(steps.into_iter().filter(|&it| it != 0).map(|it| (it, level)));
        });
        Self { checked: self.checked.and(added), ..self }
    }

    /// SEAL's default set, which composes every rotation: each power of two in both directions,
    /// and the swap of the rows or the conjugation.
    pub fn all_rotations(self) -> Self {
        let powers = 0..self.holder.context().params().degree().ilog2() - 1;
        self.rotations(powers.flat_map(|power| [1 << power, -1 << power])).reflection()
    }

    /// The key for X -> 1 / X.
    fn reflection(self) -> Self {
        let element = self.holder.context().params().column_element();
        self.galois_elements([element])
    }

    /// A key for each of these maps X -> X^element; an element is odd and below 2n.
    pub fn galois_elements(mut self, elements: impl IntoIterator<Item = u32>) -> Self {
        let added =
            bounded::collect("Galois elements", elements).map(|it| self.elements.extend(it));
        Self { checked: self.checked.and(added), ..self }
    }

    /// Generates the keys on the holder's device.
    pub fn generate(self) -> Result<EvaluationKeys<S>> {
        let (holder, purposes) = self.into_purposes()?;
        let key = Some(holder.key_fingerprint());
        let mut keys = EvaluationKeys { key, ..EvaluationKeys::empty(holder.context()) };
        for (purpose, level) in purposes {
            keys.by_purpose.insert(purpose, holder.evaluation_key(purpose, level)?);
        }
        Ok(keys)
    }

    /// Each purpose, with the highest level that its key serves.
    pub(crate) fn into_purposes(self) -> Result<(&'a KeyHolder<S>, BTreeMap<Purpose, usize>)> {
        self.checked?;
        let (params, mut levels) = (self.holder.context().params(), BTreeMap::new());
        for &(step, level) in &self.steps {
            let highest = levels.entry(Some(params.rotation_element(step)?)).or_default();
            *highest = level.max(*highest);
        }
        self.elements.iter().try_for_each(|&element| params.check_element(element))?;
        let whole = self.elements.into_iter().map(Some).chain(self.relinearization.then_some(None));
        levels.extend(whole.map(|purpose| (purpose, params.top_level())));
        if !levels.is_empty() {
            params.check_key_switching()?;
        }
        Ok((self.holder, levels))
    }
}
