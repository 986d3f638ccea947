//! The party with the rows and the secret key.

use std::fmt;
use std::io::{Read, Write};

use cyclotome_core::{Bfv, Context, Device, KeyHolder, SecretKey, Zeroizing, on_live_pool};
use rayon::prelude::*;

use crate::envelope::Envelope;
use crate::error::{Error, Message, Result};
use crate::keys::Keys;
use crate::predictions::Predictions;
use crate::schema::Schema;

/// Encrypts rows, and decrypts their margins.
pub struct Client {
    pub(crate) schema: Schema,
    pub(crate) owner: KeyHolder<Bfv>,
}

impl Client {
    /// `secret` is a key under [`Schema::params`].
    pub fn new(schema: &Schema, secret: &SecretKey<Bfv>, device: &Device) -> Result<Self> {
        let owner = Context::new(schema.params(), device)?.key_holder(secret)?;
        Ok(Self { schema: schema.clone(), owner })
    }

    /// Generates the keys that the server needs, writes them, and flushes. They hold no secret.
    pub fn write_keys(&self, writer: impl Write) -> Result<()> {
        Keys::write(&self.schema, &self.owner, writer)
    }

    /// Writes a query block by block, and flushes. A row has a value for each of the schema's
    /// features, in their order, with NaN for a missing one. If it fails, discard what it wrote.
    pub fn encrypt<I>(&self, rows: I, mut query: impl Write) -> Result<()>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator, Item: AsRef<[f32]>>,
    {
        let (schema, rows) = (&self.schema, rows.into_iter());
        let (announced, expected) = (rows.len() as u64, schema.feature_count());
        let key = *self.owner.key_fingerprint().as_bytes();
        Envelope { message: Message::Query, rows: announced, key }.write(schema, &mut query)?;
        let mut rows = rows.zip(0..);
        for block in schema.blocks(announced) {
            let degree = block.frame.degree;
            let places = (0..block.frame.cuts).map(|cut| block.place_of_cut(cut));
            let starts: Vec<_> = places.map(|(index, slot)| index * degree + slot).collect();
            let mut bits = Zeroizing::new(vec![0u8; block.query_len() * degree]);
            for slot in 0..block.rows {
                let (values, row) = rows.next().ok_or(Error::RowCount { announced })?;
                let values = values.as_ref();
                if values.len() != expected {
                    return Err(Error::RowWidth { row, expected, given: values.len() });
                }
                for (cut, start) in schema.terms.cuts.iter().zip(&starts) {
                    bits[start + slot] = cut.goes_left(values).into();
                }
            }
            self.send(&bits, &mut query)?;
        }
        if rows.next().is_some() {
            return Err(Error::RowCount { announced });
        }
        query.flush().map_err(Error::Io)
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

    /// The rows' predictions, in their order. It reads the reply block by block, and takes no byte
    /// after it.
    pub fn decrypt<R: Read>(&self, mut reply: R) -> Result<Predictions<'_, R>> {
        let envelope = Envelope::read(Message::Reply, &self.schema, &mut reply)?;
        envelope.check_key(Some(self.owner.key_fingerprint()))?;
        Ok(Predictions::new(self, envelope, reply))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("schema", &self.schema).finish_non_exhaustive()
    }
}
