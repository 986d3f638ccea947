//! Sets whose secret several parties share.

use std::ops::RangeInclusive;

use super::{Params, ParamsBuilder};
use crate::noise::{MEASURED_SHARE, Sharing};
use crate::scheme::{Rules, RulesOf};
use crate::{ParamsError, Scheme};

/// Every prime is above 64, so the parties' numbers differ under each.
const PARTIES: RangeInclusive<usize> = 2..=64;
const STATISTICAL_BITS: RangeInclusive<u32> = 30..=128;
const DECRYPTIONS: u32 = 64;
/// The most of a CKKS result's unit that the error of a joint decryption may be.
const LARGEST_ERROR: f64 = 1.0 / 8.0;

/// The choices as a user gives them.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub parties: Option<usize>,
    pub statistical_bits: Option<u32>,
    pub decryptions: Option<u32>,
}

impl Wanted {
    pub fn of(Sharing { parties, statistical_bits, decryptions }: Sharing) -> Self {
        Self {
            parties: Some(parties),
            statistical_bits: Some(statistical_bits),
            decryptions: Some(decryptions),
        }
    }

    /// With what it lacks from an earlier set.
    pub fn or(self, earlier: Option<Sharing>) -> Self {
        let earlier = earlier.map(Self::of).unwrap_or_default();
        Self {
            parties: self.parties.or(earlier.parties),
            statistical_bits: self.statistical_bits.or(earlier.statistical_bits),
            decryptions: self.decryptions.or(earlier.decryptions),
        }
    }

    /// `None` for a set with one owner.
    pub fn checked<S: Scheme>(self, bootstraps: bool) -> Result<Option<Sharing>, ParamsError> {
        let statistical_bits = self.statistical_bits.unwrap_or(RulesOf::<S>::SHARED_BITS.0);
        let decryptions = self.decryptions.unwrap_or(DECRYPTIONS);
        let reason = match self.parties {
            None if self.statistical_bits.or(self.decryptions).is_none() => return Ok(None),
            None => return Err(ParamsError::Missing { setting: "`parties`" }),
            Some(parties) if !PARTIES.contains(&parties) => "there must be 2 to 64 parties",
            _ if !STATISTICAL_BITS.contains(&statistical_bits) => {
                "the statistical security must be 30 to 128 bits"
            }
            _ if decryptions == 0 => "there must be at least one decryption",
            _ if bootstraps => {
                "there are no joint keys to bootstrap with; a joint refresh restores the levels"
            }
            Some(parties) => return Ok(Some(Sharing { parties, statistical_bits, decryptions })),
        };
        Err(ParamsError::Sharing { reason })
    }
}

impl<S: Scheme> ParamsBuilder<S> {
    /// Makes a set whose secret 2 to 64 parties share, as `docs/threshold.md` shows. Its estimates count
    /// their larger noise. In CKKS it declares a range, which is 1 by default.
    ///
    /// [`Intent::parties`](crate::Intent::parties) also leaves the room that a joint decryption needs.
    pub fn parties(mut self, parties: usize) -> Self {
        self.sharing.parties = Some(parties);
        self
    }

    /// With [`parties`](Self::parties): how many ciphertexts each will help to decrypt, switch or refresh
    /// under one key. The default is 64, and four times as many cost a bit of budget or of precision.
    pub fn decryptions(mut self, count: u32) -> Self {
        self.sharing.decryptions = Some(count);
        self
    }

    /// With [`parties`](Self::parties): how well their smudging hides the noise, from 30 to 128 bits. The
    /// default is 40, or 30 in CKKS. Two more cost a bit of budget or of precision.
    pub fn statistical_security(mut self, bits: u32) -> Self {
        self.sharing.statistical_bits = Some(bits);
        self
    }
}

impl<S: Scheme> Params<S> {
    /// How many parties share the secret. It is 1 unless the set was made for [several](ParamsBuilder::parties).
    pub fn parties(&self) -> usize {
        self.noise().sharing.map_or(1, |it| it.parties)
    }

    /// The [decryptions](ParamsBuilder::decryptions) of a set for several parties.
    pub fn decryptions(&self) -> Option<u32> {
        self.noise().sharing.map(|it| it.decryptions)
    }

    /// The [statistical security](ParamsBuilder::statistical_security) of a set for several parties.
    pub fn statistical_security(&self) -> Option<u32> {
        self.noise().sharing.map(|it| it.statistical_bits)
    }

    /// The bits after the binary point that a joint decryption must leave of CKKS values, so that they keep
    /// their leading digits. Their estimate, which takes inputs to reach 1 or more, bounds them by `size`.
    pub(crate) fn least_joint_precision(&self, size: f64) -> f64 {
        let (unit, result) = self.range().map_or((1.0, size), |it| (it.unit(), it.result));
        -(unit * LARGEST_ERROR.max(size.min(result) * MEASURED_SHARE)).log2()
    }
}
