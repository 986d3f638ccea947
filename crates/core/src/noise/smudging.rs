//! The noise that parties add to a joint decryption. Its width is that of Li, Micciancio, Schultz and Sorrell,
//! "Securing Approximate Homomorphic Encryption Using Differential Privacy" (ePrint 2022/816).

use super::polynomial::{Factors, Size, log_sum};
use super::{Estimate, Model, State};

/// How the secret of a parameter set is shared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sharing {
    pub parties: usize,
    pub statistical_bits: u32,
    pub decryptions: u32,
}

impl Sharing {
    /// log2 of a party's deviation over the length of the vector that it hides. A dishonest party can
    /// use up the decryptions of each other in turn.
    pub fn bits(self) -> f64 {
        let decryptions = f64::from(self.decryptions) * (self.parties - 1) as f64;
        ((12.0 * decryptions).log2() + f64::from(self.statistical_bits)) / 2.0
    }

    pub fn to_bytes(self) -> [u8; 6] {
        let [a, b, c, d] = self.decryptions.to_le_bytes();
        [self.parties as u8, self.statistical_bits as u8, a, b, c, d]
    }

    pub fn from_bytes([parties, bits, decryptions @ ..]: [u8; 6]) -> Self {
        Self {
            parties: parties.into(),
            statistical_bits: bits.into(),
            decryptions: u32::from_le_bytes(decryptions),
        }
    }
}

impl Model {
    /// log2 of the deviation that hides the noise of x, as a whole number. `None` if that is unknown, or
    /// the set is not shared.
    ///
    /// The coefficients are as long as a vector as the slots' root mean square.
    pub fn smudging_width(&self, x: Estimate) -> Option<f64> {
        let length = match self.encrypted(x) {
            Estimate(State::Integer { noise, .. }) => {
                noise.coefficient_bound(self.tail()) + self.tail().root_n
            }
            x => self.declared_bounds(x)?.1,
        };
        Some((length + self.sharing?.bits()).ceil())
    }

    /// The same for a mask that hides the values of a CKKS ciphertext too.
    pub fn masking_width(&self, x: Estimate) -> Option<f64> {
        let (size, error) = self.declared_bounds(self.encrypted(x))?;
        Some((log_sum(size, error) + self.sharing?.bits()).ceil())
    }

    /// With the Gaussians of so many parties added.
    pub fn with_gaussians(&self, x: Estimate, width: f64, parties: usize) -> Estimate {
        self.with(x, Size::centred(width + (parties as f64).log2() / 2.0, Factors::FRESH))
    }

    /// x as all parties decrypt it, once it has been re-randomised and saved. Without parties it is x.
    pub fn smudged(&self, x: Estimate, scale: f64) -> Estimate {
        let Some(Sharing { parties, .. }) = self.sharing else { return x };
        let saved = self.rerandomized(x.published(scale));
        self.smudging_width(saved)
            .map_or(Estimate::UNKNOWN, |width| self.with_gaussians(saved, width, parties))
    }

    /// The bits of budget that [`smudged`](Self::smudged) takes in BFV and BGV, at the most.
    pub fn smudging_cost(&self) -> f64 {
        self.sharing.map_or(0.0, |it| {
            let unit = Size::centred(
                it.bits() + self.tail().root_n + (it.parties as f64).log2() / 2.0,
                Factors::FRESH,
            );
            unit.coefficient_bound(self.tail()) + 1.0
        })
    }
}
