//! A plan that runs on both backends.

use bytemuck::cast_slice_mut;
use zeroize::Zeroizing;

use super::{Checked, REFERENCE, TESTED};
use crate::backend::{Resident, Transforms, Wait, zeroed_words};
use crate::transform::{Spec, Strategy, Work};
use crate::{Error, Result};

pub struct CheckedTransforms {
    spec: Spec,
    names: [String; 2],
    sides: [Box<dyn Transforms>; 2],
}

impl CheckedTransforms {
    /// The reference chooses its own strategy.
    pub fn new(Checked { tested, reference }: &Checked, spec: &Spec) -> Result<Self> {
        let open = Spec { strategy: Strategy::new(), ..spec.clone() };
        let sides = [tested.transforms(spec)?, reference.transforms(&open)?];
        Ok(Self { spec: open, names: [tested.name(), reference.name()], sides })
    }

    fn compare(&self, operation: &'static str, pair: &ResidentPair) -> Result<()> {
        let read = |side: usize| {
            let mut words = Zeroizing::new(zeroed_words(pair.bytes / 8)?);
            pair.sides[side].read(cast_slice_mut(&mut words)).map(|()| words)
        };
        let (mut found, mut expected) = (read(TESTED)?, read(REFERENCE)?);
        let [found, expected] = [&mut found, &mut expected].map(|it| &*cast_slice_mut::<_, u8>(it));
        let Some(byte) = found.iter().zip(expected).position(|(a, b)| a != b) else {
            return Ok(());
        };
        let (index, domains) = (byte / self.spec.width.bytes(), &self.spec.domains);
        let (row, [tested, reference]) = (index / self.spec.n(), self.names.clone());
        Err(Error::BackendsDisagree {
            tested,
            reference,
            operation,
            item: row / domains.len(),
            polynomial: 0,
            // A 256-bit prime is named by its lowest limb.
            prime: domains[row % domains.len()].modulus.iter_u64_digits().next().unwrap_or(0),
            coefficient: index % self.spec.n(),
        })
    }
}

impl Transforms for CheckedTransforms {
    fn strategy(&self, items: usize) -> Result<Strategy> {
        self.sides[TESTED].strategy(items)
    }

    fn table_bytes(&self) -> usize {
        self.sides[TESTED].table_bytes()
    }

    fn upload(&self, data: &[u8]) -> Result<Box<dyn Resident>> {
        let sides = [self.sides[TESTED].upload(data)?, self.sides[REFERENCE].upload(data)?];
        Ok(Box::new(ResidentPair { sides, bytes: data.len() }))
    }

    fn run(&self, work: Work<&dyn Resident>, data: &mut dyn Resident) -> Result<()> {
        let (work, pair) = (work.try_map(|it| it.own::<ResidentPair>())?, data.own_mut()?);
        let ResidentPair { sides, .. } = pair;
        for side in [TESTED, REFERENCE] {
            self.sides[side].run(work.map(|it| &*it.sides[side]), &mut *sides[side])?;
        }
        self.compare(work.name(), pair)
    }
}

struct ResidentPair {
    sides: [Box<dyn Resident>; 2],
    bytes: usize,
}

impl Resident for ResidentPair {
    fn wait(&self) -> Result<()> {
        self.sides.iter().try_for_each(|side| side.wait())
    }

    fn pending(&self) -> Result<Option<Wait>> {
        self.sides[TESTED].pending()
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        self.sides[TESTED].read(bytes)
    }
}
