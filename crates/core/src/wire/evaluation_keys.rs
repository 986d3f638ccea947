//! A set of evaluation keys: a list of batches, each behind its purpose.

use std::io::Write;

use super::batch::{Role, read_batch, seeded_key_len, write_batch};
use super::frame::{CHECKSUM_LEN, send};
use super::methods::Stored;
use super::reader::Reader;
use super::writer::Writer;
use super::{Header, ObjectKind};
use crate::error::format::{invalid, io_failure};
use crate::rlwe::batch::Batch;
use crate::rlwe::{KeyLayout, Purpose, SwitchingKey};
use crate::rns::Ring;
use crate::{Context, EvaluationKeys, EvaluationKeysBuilder, Fingerprint, Result, Scheme};

/// Stands where a Galois key has its element, which is odd.
const RELINEARIZATION: u32 = 0;

impl<S: Scheme> Stored<S> for EvaluationKeys<S> {
    const KIND: ObjectKind = ObjectKind::EvaluationKeys;

    fn header(&self) -> Header {
        let items = self.by_purpose.len();
        Header {
            items,
            key: self.key,
            is_seeded: items > 0 && self.all().all(|key| key.mask_seed.is_some()),
            has_relinearization: self.has_relinearization(),
            ..Header::new(Self::KIND, self.context().params())
        }
    }

    fn write_body(&self, out: &mut Writer) -> Result<()> {
        out.count(self.by_purpose.len())?;
        self.by_purpose.iter().try_for_each(|(&purpose, key)| write_key(out, purpose, key))
    }

    fn read_body(
        body: &mut Reader<'_>,
        context: &Context<S>,
        key: Option<Fingerprint>,
    ) -> Result<Self> {
        let (mut keys, mut last) = (Self::empty(context), None);
        keys.key = key;
        for _ in 0..body.count()? {
            context.params().check_key_switching()?;
            let purpose = u32::from_le_bytes(body.array()?);
            if last.replace(purpose) >= Some(purpose) {
                return Err(invalid("Galois element", purpose, "above the one before it"));
            } else if purpose != RELINEARIZATION {
                context.params().check_element(purpose)?;
            }
            let purpose = (purpose != RELINEARIZATION).then_some(purpose);
            let whole = Role::Key(KeyLayout::whole(context.ring()).shape(context.ring(), 2));
            let batch = read_batch(body, context, purpose.map_or(whole, |_| Role::GaloisKey))?;
            let read = SwitchingKey(Batch { key, ..batch });
            body.needs_version(version(context.ring(), read.level()));
            keys.by_purpose.insert(purpose, read);
        }
        Ok(keys)
    }
}

impl<S: Scheme> EvaluationKeysBuilder<'_, S> {
    /// Writes what [`generate`](Self::generate) and [`EvaluationKeys::write_to`] would, and flushes.
    /// It makes one key at a time, so the set may be larger than the memory. If it fails, discard
    /// what it wrote.
    pub fn write_to(self, mut writer: impl Write) -> Result<()> {
        let (holder, purposes) = self.into_purposes()?;
        let (ring, count) = (holder.context().ring(), (purposes.len() as u32).to_le_bytes());
        let record_len = |&level: &usize| {
            size_of::<u32>() + seeded_key_len(ring, KeyLayout::up_to(ring, level).shape(ring, 2))
        };
        let lens =
            purposes.values().map(record_len).chain([Header::LEN, count.len(), CHECKSUM_LEN]);
        let header = Header {
            version: purposes.values().map(|&level| version(ring, level)).fold(1, u16::max),
            items: purposes.len(),
            stored_len: lens.map(|len| len as u64).sum(),
            key: Some(holder.key_fingerprint()),
            is_seeded: !purposes.is_empty(),
            has_relinearization: purposes.contains_key(&None),
            ..Header::new(ObjectKind::EvaluationKeys, holder.context().params())
        };
        writer.write_all(&[&header.to_bytes()[..], &count].concat()).map_err(io_failure)?;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&count);
        for (purpose, level) in purposes {
            let mut record = Writer::new();
            write_key(&mut record, purpose, &holder.evaluation_key(purpose, level)?)?;
            checksum.update(record.body());
            writer.write_all(record.body()).map_err(io_failure)?;
        }
        send(writer, &checksum.finalize().to_le_bytes())
    }
}

fn write_key<S: Scheme>(out: &mut Writer, purpose: Purpose, key: &SwitchingKey<S>) -> Result<()> {
    out.needs_version(version(key.0.context.ring(), key.level()));
    out.bytes(&purpose.unwrap_or(RELINEARIZATION).to_le_bytes());
    write_batch(out, &key.0, Role::Key(key.0.shape()))
}

/// The earliest version with keys that end at `level`.
fn version(ring: &Ring, level: usize) -> u16 {
    if level < ring.top_level() { 2 } else { 1 }
}
