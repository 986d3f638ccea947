//! What follows from a ring and a declared range.

use std::sync::Arc;

use num_bigint::BigUint;

use super::bootstrapping::{Design, Form, Plan};
use super::{Range, Rules, RulesOf, Scheme};
use crate::noise::{Model, Sharing};
use crate::rns::{Ring, product_of};
use crate::{Error, Result};

/// A level that BGV switches to on its own holds this many times the rounding noise, which leaves
/// room for the key switch of a rotation and for some sums.
const WORKING_MARGIN: u64 = 16;

/// A parameter set, as a scheme's rules see it.
pub struct Setting {
    pub(crate) ring: Arc<Ring>,
    pub(crate) plain_modulus: Option<u64>,
    pub(crate) range: Option<Range>,
    pub(crate) bootstrapping: Option<Design>,
    pub(crate) model: Model,
    /// The lowest level whose modulus exceeds the plain modulus, and that can be bootstrapped.
    pub(crate) lowest_level: usize,
    /// The lowest level that a BGV product switches to on its own.
    pub(super) lowest_working_level: usize,
    #[cfg(feature = "ckks")]
    pub(super) embedding: std::sync::OnceLock<super::ckks::Embedding>,
}

impl Setting {
    pub(crate) fn new<S: Scheme>(
        ring: Arc<Ring>,
        range: Option<Range>,
        bootstrapping: Option<Design>,
        sharing: Option<Sharing>,
    ) -> Self {
        let (plain, floors) = (ring.plain_modulus().value(), RulesOf::<S>::FLOORS);
        let plain_modulus = RulesOf::<S>::HAS_PLAIN_MODULUS.then_some(plain);
        let data: Vec<u64> =
            ring.moduli()[..ring.data_primes()].iter().map(|q| q.value()).collect();
        let lowest_level_above = |times: u64| {
            let needed = BigUint::from(times) * plain;
            (1..=data.len()).take_while(|&count| product_of(&data[..count]) <= needed).count()
        };
        // Six standard deviations of what a division by a prime adds. It decides BGV's levels, and so
        // its bits, which is why it stands apart from the model.
        let each = if floors { 1.0 / 3.0 } else { 1.0 / 12.0 };
        let terms = sharing.map_or(1, |it| it.parties) * ring.n();
        let rounding = (6.0 * (each * (1.0 + 2.0 * terms as f64 / 3.0)).sqrt()).ceil() as u64;
        Self {
            model: Model::new(
                &ring,
                plain_modulus,
                floors,
                // Smudging has to cover the error of any input that encoding takes.
                range.map_or(1.0, |it| if sharing.is_some() { it.input } else { it.precise_input }),
                sharing,
            ),
            lowest_level: lowest_level_above(1).max(ring.lowest_level()),
            lowest_working_level: lowest_level_above(2 * WORKING_MARGIN * rounding),
            #[cfg(feature = "ckks")]
            embedding: Default::default(),
            ring,
            plain_modulus,
            range,
            bootstrapping,
        }
    }

    pub(crate) fn design(&self) -> Result<&Design> {
        self.bootstrapping.as_ref().ok_or(Error::BootstrappingUnsupported)
    }

    pub(crate) fn bootstrap_plan(&self, form: Form) -> Result<Plan<'_>> {
        Ok(Plan::new(&self.ring, &self.model, self.design()?, form))
    }

    /// Whether a plaintext has slots.
    pub(crate) fn check_slots(&self) -> Result<()> {
        let has_slots =
            self.plain_modulus.is_none() || self.ring.has_transform(self.ring.plain_basis());
        has_slots.then_some(()).ok_or(Error::BatchingUnsupported)
    }

    pub(crate) fn level_below(&self, level: usize) -> Result<usize> {
        (level > self.lowest_level).then(|| level - 1).ok_or(Error::LowestLevel)
    }
}
