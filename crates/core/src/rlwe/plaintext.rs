//! Encoded messages.

use std::fmt;
use std::ops::Range;

use super::Context;
use super::batch::Batch;
use crate::error::bounded;
use crate::scheme::{Operand, Origin, Rules, RulesOf, Values};
use crate::{Result, Scheme};

/// A batch of encoded messages, on the device of its context. Most hold one.
///
/// It never changes. Clones and slices share its memory. In BFV and BGV it serves ciphertexts at
/// every level; in CKKS it has a level and a scale of its own. Its memory is wiped after use.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Params};
/// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// # let context = Context::new(&params, &Device::cpu())?;
/// let plain = context.encode(&[1, -2])?;
///
/// // With no declared range, slots hold integers mod t. Those without a value hold 0.
/// assert_eq!(plain.decode()?[..3], [1, params.plain_modulus() - 2, 0]);
/// assert_eq!(plain.decode_signed()?[..3], [1, -2, 0]);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Plaintext<S: Scheme>(pub(crate) Batch<S>, pub(crate) Origin);

impl<S: Scheme> Plaintext<S> {
    pub(crate) fn new(
        context: &Context<S>,
        (operand, origin): (Operand<S::Factor>, Origin),
    ) -> Self {
        Self(Batch::of(context, operand), origin)
    }

    /// Makes the checks of decoding on a decryption that is about to be saved, encrypted or computed
    /// with, after which nothing would be known of its error.
    pub(crate) fn check_if_decrypted(&self) -> Result<()> {
        RulesOf::<S>::check_decryption(self.context().encoder(), &self.0.parts(), self.1)
    }

    /// Accepts it as a message or an operand. Parties size their smudging by the range of inputs, so under
    /// their key one that `encode` did not make is held to that range here.
    pub(crate) fn check_as_input(&self) -> Result<()> {
        self.check_if_decrypted()?;
        let is_unbounded = self.context().params().parties() > 1 && !self.0.noise.is_known();
        if is_unbounded && self.0.polys.check_computed().is_ok() {
            RulesOf::<S>::check_input_range(self.context().encoder(), &self.0.parts())?;
        }
        Ok(())
    }

    /// A copy under another context with equal parameters, on whatever device that has.
    pub fn to_context(&self, context: &Context<S>) -> Result<Self> {
        Ok(Self(self.0.to_context(context)?, self.1))
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Context<S> {
        &self.0.context
    }

    /// The number of items.
    pub fn batch_len(&self) -> usize {
        self.0.shape().batch
    }

    /// One item, without a copy.
    pub fn item(&self, index: usize) -> Result<Self> {
        Ok(Self(self.0.item(index)?, self.1))
    }

    /// A run of items, without a copy.
    pub fn items(&self, range: Range<usize>) -> Result<Self> {
        Ok(Self(self.0.items(range)?, self.1))
    }

    /// One batch of all the items of `parts`.
    pub fn stack<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let parts = bounded::collect("parts", parts)?;
        let batch = Batch::stack(parts.iter().map(|part| &part.0))?;
        let model = batch.context.params().noise();
        let origin = parts.iter().map(|part| part.1).reduce(|x, y| x.or(y, model));
        Ok(Self(batch, origin.unwrap_or(Origin::Other)))
    }

    /// Blocks until the device has computed it. Only timing needs this.
    pub fn wait(&self) -> Result<()> {
        self.0.polys.buffer().wait()
    }

    /// [`wait`](Self::wait) as a future, like [`Ciphertext::ready`](crate::Ciphertext::ready).
    pub fn ready(&self) -> impl Future<Output = Result<()>> + Send + use<S> {
        self.context().device().after(self.0.polys.buffer().pending())
    }
}

impl<S: Scheme> Context<S> {
    /// A public plaintext with an item for each `width` values, whatever range is declared. Only CKKS
    /// heeds the level and the scale.
    pub(crate) fn encode_values(
        &self,
        values: &Values,
        width: usize,
        at: (usize, f64),
    ) -> Result<Plaintext<S>> {
        Ok(Plaintext::new(self, (values.encode::<S>(self.encoder(), width, at)?, Origin::Other)))
    }
}

impl<S: Scheme> fmt::Debug for Plaintext<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plaintext").field(&self.0).finish()
    }
}
