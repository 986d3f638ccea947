use std::fmt;
use std::ops::Range;

use super::Context;
use crate::backend::{Axis, Op, Polys, Secrecy, Shape};
use crate::{Error, Result, Scheme};

/// Public polynomials with the context that they belong to, which they keep alive.
#[derive(Clone)]
pub(crate) struct Batch<S: Scheme> {
    pub context: Context<S>,
    pub polys: Polys,
}

impl<S: Scheme> Batch<S> {
    pub fn new(context: &Context<S>, polys: Polys) -> Self {
        Self { context: context.clone(), polys }
    }

    pub fn upload(
        context: &Context<S>,
        object: &'static str,
        words: &[u64],
        shape: Shape,
    ) -> Result<Self> {
        Ok(Self::new(context, context.engine().upload(object, words, shape, Secrecy::Public)?))
    }

    pub fn shape(&self) -> Shape {
        self.polys.shape()
    }

    /// The polynomials, as an operand for work under `context`.
    pub fn operand(&self, context: &Context<S>) -> Result<Polys> {
        context.params().check_equal(self.context.params())?;
        let is_local = context.device().backend().owns(&**self.polys.buffer());
        is_local.then(|| self.polys.clone()).ok_or(Error::DeviceMismatch)
    }

    pub fn words(&self) -> Result<Vec<u64>> {
        self.context.engine().download(&self.polys)
    }

    pub fn to_context(&self, context: &Context<S>) -> Result<Self> {
        context.params().check_equal(self.context.params())?;
        Self::upload(context, "a copy", &self.words()?, self.shape())
    }

    pub fn items(&self, range: Range<usize>) -> Result<Self> {
        let len = self.shape().batch;
        if range.end > len || range.start > range.end {
            let index = range.start.max(range.end.saturating_sub(1));
            return Err(Error::ItemOutOfRange { index, len });
        }
        Ok(Self::new(&self.context, self.polys.items(range)))
    }

    pub fn item(&self, index: usize) -> Result<Self> {
        let len = self.shape().batch;
        let end = index.checked_add(1).ok_or(Error::ItemOutOfRange { index, len })?;
        self.items(index..end)
    }

    pub fn stack<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let parts: Vec<&Self> = parts.into_iter().collect();
        let first = parts.first().ok_or(Error::CannotStack { reason: "an empty list" })?;
        let (context, shape) = (&first.context, first.shape());
        let parts = parts.iter().map(|part| part.operand(context)).collect::<Result<Vec<_>>>()?;
        if parts.iter().any(|part| part.shape().basis != shape.basis) {
            return Err(Error::CannotStack { reason: "ciphertexts at different levels" });
        } else if parts.iter().any(|part| part.shape().polys != shape.polys) {
            return Err(Error::CannotStack { reason: "ciphertexts of different sizes" });
        }
        Ok(Self::new(context, context.engine().run(Op::Join { parts, axis: Axis::Items })?))
    }
}

impl<S: Scheme> fmt::Debug for Batch<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Shape { batch, polys, basis }, n) = (self.shape(), self.context.params().degree());
        let (scheme, device) = (S::NAME, self.context.device().name());
        write!(f, "{scheme}, {batch} x {polys} x {} x {n} words on {device}", basis.rows())
    }
}
