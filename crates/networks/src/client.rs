//! The party with the inputs and the secret key.

use std::fmt;
use std::io::{Read, Write};

use cyclotome_core::{Ciphertext, Ckks, Context, Device, KeyHolder, SecretKey};

use crate::envelope::{Envelope, Message, QueryId, REPLY_SCALE};
use crate::error::{Error, Result, malformed};
use crate::keys::Keys;
use crate::model::check_batch;
use crate::plan::FLOOD;
use crate::schema::Schema;

/// `predict` sends so many groups in one query.
const GROUPS_IN_A_QUERY: usize = 8;
/// An output may be so many times its radius. Eight times more could wrap around the modulus.
const OUTPUT_ROOM: f64 = 32.0;
/// What should be zero may be so many deviations of the flood. Noise alone passes that with a chance of 2^-76.
const FLOOD_DEVIATIONS: f64 = 10.0;

/// Makes keys and queries, and reads replies.
pub struct Client {
    schema: Schema,
    owner: KeyHolder<Ckks>,
}

impl Client {
    /// `secret` is a key under the schema's parameters.
    pub fn new(schema: &Schema, secret: &SecretKey<Ckks>, device: &Device) -> Result<Self> {
        Ok(Self {
            schema: schema.clone(),
            owner: Context::new(schema.params(), device)?.key_holder(secret)?,
        })
    }

    /// Writes what the server needs once, one key at a time.
    pub fn write_keys(&self, writer: impl Write) -> Result<()> {
        Keys::write(&self.schema, &self.owner, writer)
    }

    /// Writes a query for these inputs, which follow one another, and flushes.
    pub fn encrypt(&self, inputs: &[f32], query: impl Write) -> Result<QueryId> {
        let id = QueryId::fresh()?;
        self.encrypt_in_groups(id, inputs, self.schema.group_len(), query).map(|()| id)
    }

    /// [`encrypt`](Self::encrypt) under a fresh `id` of the caller's, with at most `group_len` inputs in a
    /// group. An input that is out of range spoils only its own group.
    pub fn encrypt_in_groups(
        &self,
        id: QueryId,
        inputs: &[f32],
        group_len: usize,
        mut writer: impl Write,
    ) -> Result<()> {
        let (fields, context) = (&*self.schema.fields, self.owner.context());
        let (spans, len, group_len) =
            (&fields.input_spans, fields.input_spans.len(), group_len.clamp(1, fields.lanes));
        self.schema.check(inputs)?;
        let (key, count) = (*self.owner.key_fingerprint().as_bytes(), (inputs.len() / len) as u64);
        Envelope {
            message: Message::Query,
            inputs: count,
            group_len: group_len as u32,
            key,
            query: id,
        }
        .write(&self.schema, &mut writer)?;
        for group in inputs.chunks(group_len * len) {
            // Spare lanes repeat the inputs, since zeros might be out of range.
            let value = |index: usize, lane: usize| {
                spans[index].to_slot(group[(lane * len + index) % group.len()].into())
            };
            for part in self.schema.packing().fill(&fields.input_positions, value) {
                let plain =
                    context.encode_at(&part, fields.input_level, context.params().scale())?;
                self.owner.encrypt(&plain)?.write_to(&mut writer)?;
            }
        }
        writer.flush().map_err(Error::Io)
    }

    /// The outputs of each input of that query, in row-major order.
    ///
    /// They are `None` for an input that drove a layer out of its range, and for all of its
    /// group. Send those again in [groups](Self::encrypt_in_groups) of one.
    pub fn decrypt(&self, query: QueryId, mut reply: impl Read) -> Result<Vec<Option<Vec<f32>>>> {
        let (schema, context) = (&self.schema, self.owner.context());
        let envelope = Envelope::read(Message::Reply, schema, &mut reply)?;
        envelope.check_key(Some(self.owner.key_fingerprint()))?;
        if envelope.query != query {
            return Err(Error::QueryMismatch);
        }
        let mut outputs = Vec::new();
        for count in envelope.groups() {
            let parts = (0..schema.output_parts())
                .map(|_| envelope.receive(context, context.params().lowest_level(), &mut reply));
            match self.group(&parts.collect::<Result<Vec<_>>>()?, count)? {
                Some(found) => outputs.extend(found.into_iter().map(Some)),
                None => outputs.extend((0..count).map(|_| None)),
            }
        }
        Ok(outputs)
    }

    /// The outputs of each input, or `None` for one that is out of range. `exchange` takes the bytes of a query
    /// to the server, with the number of its inputs, and gives those of the reply.
    ///
    /// A group that fails is sent again in smaller ones, until each input that fails stands alone. So the server
    /// learns which those are, and a dishonest one could learn of the key: see `docs/networks.md`.
    pub fn predict<E: From<Error>>(
        &self,
        inputs: &[f32],
        mut exchange: impl FnMut(&[u8], usize) -> Result<Vec<u8>, E>,
    ) -> Result<Vec<Option<Vec<f32>>>, E> {
        check_batch(inputs, self.schema.input_shape())?;
        let inputs = Vec::from_iter(inputs.chunks(self.schema.fields.input_spans.len()));
        let mut open =
            Vec::from_iter((0..inputs.len()).filter(|&at| self.schema.check(inputs[at]).is_ok()));
        let (mut outputs, mut group_len) =
            (vec![None; inputs.len()], self.schema.group_len().min(open.len()));
        while group_len > 0 {
            for numbers in open.chunks(GROUPS_IN_A_QUERY * group_len) {
                let values = Vec::from_iter(numbers.iter().flat_map(|&at| inputs[at]).copied());
                let (id, mut query) = (QueryId::fresh()?, Vec::new());
                self.encrypt_in_groups(id, &values, group_len, &mut query)?;
                let found = self.decrypt(id, &exchange(&query, numbers.len())?[..])?;
                if found.len() != numbers.len() {
                    return Err(Error::QueryMismatch.into());
                }
                numbers.iter().zip(found).for_each(|(&at, found)| outputs[at] = found);
            }
            open.retain(|&at| outputs[at].is_none());
            group_len = if group_len == 1 { 0 } else { group_len.div_ceil(4).min(open.len()) };
        }
        Ok(outputs)
    }

    /// `None` if the sentinel or an overflow shows where there should be nothing.
    fn group(&self, parts: &[Ciphertext<Ckks>], count: usize) -> Result<Option<Vec<Vec<f32>>>> {
        let (fields, mut slots) = (&*self.schema.fields, Vec::new());
        for part in parts {
            if part.scale() != REPLY_SCALE {
                return Err(malformed("message", "a ciphertext has another scale than a reply's"));
            }
            slots.extend(self.owner.decrypt(part)?.decode_unchecked()?);
        }
        let mut take = |position: u32, lane: usize| {
            std::mem::take(&mut slots[position as usize * fields.lanes + lane].re)
        };
        let outputs = (0..count)
            .map(|lane| Vec::from_iter(fields.output_positions.iter().map(|&it| take(it, lane))));
        let outputs = Vec::from_iter(outputs);
        let is_quiet =
            slots.iter().all(|it| it.re.abs().max(it.im.abs()) <= FLOOD_DEVIATIONS * FLOOD);
        let is_in_range = outputs.iter().flatten().all(|it| it.abs() <= OUTPUT_ROOM);
        let scaled = |outputs: Vec<f64>| {
            outputs
                .into_iter()
                .zip(&fields.output_spans)
                .map(|(it, span)| span.to_value(it) as f32)
                .collect()
        };
        Ok((is_quiet && is_in_range).then(|| outputs.into_iter().map(scaled).collect()))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("schema", &self.schema).finish_non_exhaustive()
    }
}
