//! Which demand stands in the way, when no parameters meet them all.

use super::Intent;
use crate::scheme::chain::least_with;
use crate::scheme::{Rules, RulesOf};
use crate::{Demand, ParamsError, Result, Scheme, Security};

const LEVELS: [Security; 3] = [Security::Bits128, Security::Bits192, Security::Bits256];
/// More bits than any modulus has, and more products than any allows.
const OUT_OF_REACH: u32 = 4096;

impl<S: Scheme> Intent<S> {
    /// The first demand that is enough to relax alone; or else the one that is enough after all
    /// those before it.
    pub(super) fn explain(&self) -> Result<ParamsError> {
        let (spare, input, value) =
            (RulesOf::<S>::SPARE.0, Demand::LargestInput, Demand::LargestValue);
        for keeps_relaxed in [false, true] {
            let mut base = self.clone();
            for demand in [Demand::Slots, Demand::Security, spare, Demand::Depth, input, value] {
                let Some(steps) = base.steps(demand).checked_sub(1) else { continue };
                let fitting = |fewer| {
                    let (relaxed, most) = base.at(demand, steps - fewer);
                    Ok(relaxed.search()?.map(|_| most))
                };
                if let Some((_, most)) = least_with(0..=steps, fitting)? {
                    return Ok(ParamsError::Unsatisfiable { demand, most });
                } else if keeps_relaxed {
                    base = base.at(demand, 0).0;
                }
            }
        }
        if self.leading_zeros()? > 0 && self.fits_at_size_1()? {
            let reason = "the smudging would cover values so small; scale them up to about 1";
            return Ok(ParamsError::Sharing { reason });
        }
        Ok(ParamsError::ProgramTooDeep)
    }

    /// Whether some set would do at the least precision, if the range were 1.
    fn fits_at_size_1(&self) -> Result<bool> {
        let (largest_input, largest_value) = (Some(1.0), self.largest_value.map(|_| 1.0));
        Ok(Self { largest_input, largest_value, spare_bits: 0, ..self.clone() }.search()?.is_some())
    }

    /// How many looser settings of a demand there are to try.
    fn steps(&self, demand: Demand) -> u32 {
        let doublings = |size: Option<f64>| (size.unwrap_or(1.0).log2().ceil() as u32).min(64);
        match demand {
            Demand::Slots => doublings(Some(self.slots as f64)),
            Demand::Security => {
                LEVELS.iter().filter(|level| level.bits() < self.security.bits()).count() as u32
            }
            Demand::Headroom | Demand::Precision => self.spare_bits.min(OUT_OF_REACH),
            Demand::Depth => self.depth.min(OUT_OF_REACH),
            Demand::LargestInput => doublings(self.largest_input),
            Demand::LargestValue => doublings(self.largest_value),
        }
    }

    /// The intent with one of those settings, 0 the loosest, and the setting as a number.
    fn at(&self, demand: Demand, step: u32) -> (Self, u64) {
        let (mut intent, power) = (self.clone(), 1u64 << step.min(63));
        let mut setting = power;
        match demand {
            Demand::Slots => intent.slots = power.try_into().unwrap_or(usize::MAX),
            Demand::Security => {
                intent.security = LEVELS[step as usize];
                setting = intent.security.bits().into();
            }
            Demand::Headroom | Demand::Precision => {
                (intent.spare_bits, setting) = (step, step.into())
            }
            Demand::Depth => (intent.depth, setting) = (step, step.into()),
            Demand::LargestInput => intent.largest_input = Some(power as f64),
            Demand::LargestValue => intent.largest_value = Some(power as f64),
        }
        (intent, setting)
    }
}
