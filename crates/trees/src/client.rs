//! The party with the rows and the secret key.

use std::fmt;
use std::io::{Read, Write};
use std::sync::{Mutex, PoisonError};

use cyclotome_core::{Bfv, Context, Device, KeyHolder, SecretKey, Zeroizing, on_live_pool};
use rayon::prelude::*;

use crate::envelope::{Envelope, QueryId};
use crate::error::{Error, Message, Result};
use crate::keys::Keys;
use crate::layout::Layout;
use crate::missing::Watch;
use crate::model::Cut;
use crate::predictions::Predictions;
use crate::schema::Schema;

/// Encrypts rows, and decrypts their margins.
pub struct Client {
    pub(crate) schema: Schema,
    pub(crate) owner: KeyHolder<Bfv>,
    /// What stands for a missing value beside NaN, once someone has said so.
    missing: Option<f32>,
    latest_query: Mutex<Option<QueryId>>,
}

impl Client {
    /// `secret` is a key under [`Schema::params`].
    pub fn new(schema: &Schema, secret: &SecretKey<Bfv>, device: &Device) -> Result<Self> {
        let owner = Context::new(schema.params(), device)?.key_holder(secret)?;
        Ok(Self {
            schema: schema.clone(),
            owner,
            missing: schema.terms.missing,
            latest_query: Mutex::default(),
        })
    }

    /// Gives the answer of [`Answers::missing`](crate::Answers::missing) that a schema lacks.
    pub fn with_missing(self, value: f32) -> Result<Self> {
        match self.schema.terms.missing {
            Some(own) if own != value && !(own.is_nan() && value.is_nan()) => {
                Err(Error::InvalidAnswer {
                    reason: format!("the schema says that {own} stands for a missing value"),
                })
            }
            _ => Ok(Self { missing: Some(value), ..self }),
        }
    }

    /// Carries on from a client in another process, whose latest query this was.
    #[must_use]
    pub fn with_latest_query(self, query: QueryId) -> Self {
        Self { latest_query: Some(query).into(), ..self }
    }

    /// Generates the keys that the server needs, writes them, and flushes. They hold no secret.
    pub fn write_keys(&self, writer: impl Write) -> Result<()> {
        Keys::write(&self.schema, &self.owner, writer)
    }

    /// Writes a query block by block, and flushes. A row has a value for each of the schema's
    /// features, in their order: NaN for a missing one, and for a category its place in
    /// [`Schema::categories`]. If it fails, discard what it wrote.
    pub fn encrypt<I>(&self, rows: I, query: impl Write) -> Result<QueryId>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator, Item: AsRef<[f32]>>,
    {
        QueryId::fresh().and_then(|id| self.encrypt_as(id, rows, query).map(|()| id))
    }

    /// [`encrypt`](Self::encrypt), for a caller who must record the id before the query leaves. Each
    /// query needs a [`fresh`](QueryId::fresh) one.
    pub fn encrypt_as<I>(&self, id: QueryId, rows: I, mut query: impl Write) -> Result<()>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator, Item: AsRef<[f32]>>,
    {
        let (schema, rows) = (&self.schema, rows.into_iter());
        let (announced, key) = (rows.len() as u64, *self.owner.key_fingerprint().as_bytes());
        Envelope { message: Message::Query, rows: announced, key, query: Some(id) }
            .write(schema, &mut query)?;
        let (mut rows, mut watch) =
            (rows.zip(0..), self.missing.is_none().then(|| Watch::new(&schema.terms.cuts)));
        for block in schema.blocks(announced) {
            let mut bits = Bits::new(block);
            for slot in 0..block.rows {
                let (values, row) = rows.next().ok_or(Error::RowCount { announced })?;
                let (values, expected) = (values.as_ref(), schema.feature_count());
                if values.len() != expected {
                    return Err(Error::RowWidth { row, expected, given: values.len() });
                }
                watch.iter_mut().for_each(|watch| watch.see(row, values));
                bits.fill(slot, &schema.terms.cuts, values, self.missing.unwrap_or(f32::NAN));
            }
            if let Some((row, feature, value)) = watch.as_ref().and_then(Watch::doubt) {
                return Err(Error::MaybeMissing {
                    row,
                    feature: schema.terms.name(feature),
                    value,
                });
            }
            self.send(&bits.into_slots(), &mut query)?;
        }
        if rows.next().is_some() {
            return Err(Error::RowCount { announced });
        }
        query.flush().map_err(Error::Io)?;
        *self.latest_query.lock().unwrap_or_else(PoisonError::into_inner) = Some(id);
        Ok(())
    }

    fn send(&self, slots: &[u8], query: &mut impl Write) -> Result<()> {
        let (context, degree) = (self.owner.context(), self.schema.params().degree());
        for run in slots.chunks(4 * rayon::current_num_threads() * degree) {
            let encrypt = |slots| Ok(self.owner.encrypt(&context.encode(slots)?)?.to_bytes()?);
            let objects = run.par_chunks(degree).map(encrypt);
            let objects = on_live_pool(|| objects.collect::<Result<Vec<_>>>())??;
            objects.iter().try_for_each(|bytes| query.write_all(bytes)).map_err(Error::Io)?;
        }
        Ok(())
    }

    /// The rows' predictions, in their order, from the reply to this client's latest query. It reads
    /// the reply block by block, and takes no byte after it.
    ///
    /// A reply of version 1 names no query, and is taken as it is.
    pub fn decrypt<R: Read>(&self, reply: R) -> Result<Predictions<'_, R>> {
        let predictions = self.open(reply)?;
        match (
            predictions.query(),
            *self.latest_query.lock().unwrap_or_else(PoisonError::into_inner),
        ) {
            (Some(_), None) => Err(Error::UnknownQuery),
            (Some(answered), Some(latest)) if answered != latest => Err(Error::QueryMismatch),
            _ => Ok(predictions),
        }
    }

    /// [`decrypt`](Self::decrypt) for any query, and for no reply of version 1.
    pub fn decrypt_reply_to<R: Read>(
        &self,
        query: QueryId,
        reply: R,
    ) -> Result<Predictions<'_, R>> {
        Some(self.open(reply)?).filter(|it| it.query() == Some(query)).ok_or(Error::QueryMismatch)
    }

    fn open<R: Read>(&self, mut reply: R) -> Result<Predictions<'_, R>> {
        let envelope = Envelope::read(Message::Reply, &self.schema, &mut reply)?;
        envelope.check_key(Some(self.owner.key_fingerprint()))?;
        Ok(Predictions::new(self, envelope, reply))
    }
}

/// The slots of a block's ciphertexts, one after another.
struct Bits {
    block: Layout,
    /// By cut, the slot of the first row.
    starts: Vec<usize>,
    slots: Zeroizing<Vec<u8>>,
}

impl Bits {
    fn new(block: Layout) -> Self {
        let (degree, places) =
            (block.frame.degree, (0..block.frame.cuts).map(|cut| block.place_of_cut(cut)));
        let starts = places.map(|(index, slot)| index * degree + slot).collect();
        Self { block, starts, slots: Zeroizing::new(vec![0; block.query_len() * degree]) }
    }

    fn fill(&mut self, row: usize, cuts: &[Cut], values: &[f32], missing: f32) {
        for (cut, start) in cuts.iter().zip(&self.starts) {
            let value = values[cut.feature];
            let is_missing = value == missing;
            self.slots[start + row] =
                u8::from(cut.goes_left(value) & !is_missing | cut.missing_left & is_missing);
        }
    }

    fn into_slots(mut self) -> Zeroizing<Vec<u8>> {
        let (degree, period) =
            (self.block.frame.degree, self.block.cut_period() * self.block.stride);
        for slots in self.slots.chunks_mut(degree) {
            (period..degree).step_by(period).for_each(|start| slots.copy_within(..period, start));
        }
        self.slots
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("schema", &self.schema).finish_non_exhaustive()
    }
}
