//! The bodies that are made of batches.

use std::borrow::Cow;

use super::batch::{Role, read_batch, read_plaintext, write_batch};
use super::error::invalid;
use super::methods::{Stored, save_as_is};
use super::reader::Reader;
use super::writer::Writer;
use super::{Header, ObjectKind};
use crate::rlwe::batch::Batch;
use crate::{
    Ciphertext, Context, EvaluationKeys, Fingerprint, Plaintext, PublicKey, Result, Scheme,
};

const PUBLIC_KEY: Role = Role::Key { digits: 1 };
/// Stands where a Galois key has its element, which is odd.
const RELINEARIZATION: u32 = 0;

impl<S: Scheme> Stored<S> for Plaintext<S> {
    const KIND: ObjectKind = ObjectKind::Plaintext;

    fn to_save(&self) -> Result<Cow<'_, Self>> {
        self.check_if_decrypted().map(|()| Cow::Borrowed(self))
    }

    fn header(&self) -> Header {
        Header { key: None, ..header_of(Self::KIND, &self.0, Role::Plaintext) }
    }

    fn write_body(&self, out: &mut Writer) -> Result<()> {
        write_batch(out, &self.0, Role::Plaintext)
    }

    fn read_body(
        body: &mut Reader<'_>,
        context: &Context<S>,
        _: Option<Fingerprint>,
    ) -> Result<Self> {
        read_plaintext(body, context)
    }
}

impl<S: Scheme> Stored<S> for Ciphertext<S> {
    const KIND: ObjectKind = ObjectKind::Ciphertext;

    fn to_save(&self) -> Result<Cow<'_, Self>> {
        self.concealed()
    }

    fn header(&self) -> Header {
        Header { polys: self.size(), ..header_of(Self::KIND, &self.0, Role::Ciphertext) }
    }

    fn write_body(&self, out: &mut Writer) -> Result<()> {
        write_batch(out, &self.0, Role::Ciphertext)
    }

    fn read_body(
        body: &mut Reader<'_>,
        context: &Context<S>,
        key: Option<Fingerprint>,
    ) -> Result<Self> {
        Ok(Self(Batch { key, ..read_batch(body, context, Role::Ciphertext)? }))
    }
}

/// Saving without re-randomising.
impl<S: Scheme> Ciphertext<S> {
    /// [`to_bytes`](Self::to_bytes) for a checkpoint, or for a party that knows the plaintexts and
    /// constants anyway. The words stay as they are, and once loaded it
    /// [needs re-randomising](Self::needs_rerandomization) if it does now.
    pub fn to_bytes_unblinded(&self) -> Result<Vec<u8>> {
        save_as_is(self)
    }

    /// [`to_bytes_unblinded`](Self::to_bytes_unblinded) in version 1 of the format, for a reader that
    /// knows no other. That version cannot record what a ciphertext exposes.
    pub fn to_bytes_unblinded_version_1(&self) -> Result<Vec<u8>> {
        save_as_is(&self.without_history())
    }
}

impl<S: Scheme> Stored<S> for PublicKey<S> {
    const KIND: ObjectKind = ObjectKind::PublicKey;

    fn header(&self) -> Header {
        header_of(Self::KIND, &self.0, PUBLIC_KEY)
    }

    fn write_body(&self, out: &mut Writer) -> Result<()> {
        write_batch(out, &self.0, PUBLIC_KEY)
    }

    fn read_body(
        body: &mut Reader<'_>,
        context: &Context<S>,
        key: Option<Fingerprint>,
    ) -> Result<Self> {
        Self::checked(Batch { key, ..read_batch(body, context, PUBLIC_KEY)? })
    }
}

impl<S: Scheme> Stored<S> for EvaluationKeys<S> {
    const KIND: ObjectKind = ObjectKind::EvaluationKeys;

    fn header(&self) -> Header {
        let keys = by_purpose(self);
        Header {
            items: keys.len(),
            key: self.key,
            is_seeded: !keys.is_empty() && keys.iter().all(|(_, key)| key.mask_seed.is_some()),
            has_relinearization: self.has_relinearization(),
            ..Header::new(Self::KIND, self.context().params())
        }
    }

    fn write_body(&self, out: &mut Writer) -> Result<()> {
        out.list(&by_purpose(self), |out, (purpose, key)| {
            out.bytes(&purpose.to_le_bytes());
            write_batch(out, key, switching_key(self.context()))
        })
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
            let batch = Batch { key, ..read_batch(body, context, switching_key(context))? };
            match purpose {
                RELINEARIZATION => keys.relinearization = Some(batch),
                element => drop(keys.galois.insert(element, batch)),
            }
        }
        Ok(keys)
    }
}

fn header_of<S: Scheme>(kind: ObjectKind, batch: &Batch<S>, role: Role) -> Header {
    Header {
        items: batch.shape().batch,
        key: batch.key,
        primes: if role.has_level::<S>() { batch.level() + 1 } else { 0 },
        is_seeded: batch.mask_seed.is_some(),
        ..Header::new(kind, batch.context.params())
    }
}

/// In ascending order.
fn by_purpose<S: Scheme>(keys: &EvaluationKeys<S>) -> Vec<(u32, &Batch<S>)> {
    let relinearization = keys.relinearization.iter().map(|key| (RELINEARIZATION, key));
    relinearization.chain(keys.galois.iter().map(|(&element, key)| (element, key))).collect()
}

fn switching_key<S: Scheme>(context: &Context<S>) -> Role {
    Role::Key { digits: context.switching_key_shape().batch }
}
