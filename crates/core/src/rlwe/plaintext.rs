use std::ops::Range;

use super::Context;
use super::batch::Batch;
use crate::scheme::Operand;
use crate::{Result, Scheme};

/// A batch of encoded messages, on the device of its context. Most hold one.
///
/// It never changes. Clones and slices share its memory. In BFV and BGV it serves ciphertexts at
/// every level; in CKKS it has a level and a scale of its own.
///
/// ```
/// # use cyclotome_core::{Bfv, Context, Device, Params};
/// # let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build()?;
/// # let context = Context::new(&params, &Device::cpu())?;
/// let plain = context.encode(&[1, -2])?;
///
/// // Slots hold integers mod t, and those without a value hold 0.
/// assert_eq!(plain.decode()?[..3], [1, params.plain_modulus() - 2, 0]);
/// assert_eq!(plain.decode_signed()?[..3], [1, -2, 0]);
/// # Ok::<(), cyclotome_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Plaintext<S: Scheme>(pub(crate) Batch<S>);

impl<S: Scheme> Plaintext<S> {
    pub(crate) fn new(context: &Context<S>, operand: Operand<S::Factor>) -> Self {
        Self(Batch::of(context, operand))
    }

    /// A copy under another context with equal parameters, on whatever device that has.
    pub fn to_context(&self, context: &Context<S>) -> Result<Self> {
        self.0.to_context(context).map(Self)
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
        self.0.item(index).map(Self)
    }

    /// A run of items, without a copy.
    pub fn items(&self, range: Range<usize>) -> Result<Self> {
        self.0.items(range).map(Self)
    }

    /// One batch of all the items of `parts`.
    pub fn stack<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        Batch::stack(parts.into_iter().map(|part| &part.0)).map(Self)
    }

    /// Blocks until the device has computed it. Only timing needs this.
    pub fn wait(&self) -> Result<()> {
        self.0.polys.buffer().wait()
    }
}
