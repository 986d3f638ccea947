//! What a server needs of one client, once.

use std::fmt;
use std::io::{Read, Write};

use cyclotome_core::wire::Limits;
use cyclotome_core::{
    BootstrapKeys, Ckks, Context, EvaluationKeys, Evaluator, KeyHolder, PublicKey,
};

use crate::envelope::{Envelope, Message, OVERHEAD, QueryId};
use crate::error::{Result, malformed};
use crate::schema::Schema;

/// A client's public and evaluation keys on a server's device, from
/// [`Server::read_keys`](crate::Server::read_keys). They serve any number of queries.
pub struct Keys {
    pub(crate) schema: [u8; 16],
    pub(crate) public: PublicKey<Ckks>,
    pub(crate) evaluator: Evaluator<Ckks>,
}

impl Keys {
    pub(crate) fn write(
        schema: &Schema,
        owner: &KeyHolder<Ckks>,
        mut writer: impl Write,
    ) -> Result<()> {
        let key = *owner.key_fingerprint().as_bytes();
        Envelope { message: Message::Keys, inputs: 0, group_len: 1, key, query: QueryId([0; 16]) }
            .write(schema, &mut writer)?;
        owner.public_key()?.write_to(&mut writer)?;
        let keys = owner.evaluation_keys().relinearization().conjugation();
        let keys = schema
            .fields
            .rotations
            .iter()
            .fold(keys, |keys, &(step, level)| keys.rotations_up_to(level, [step]));
        keys.write_to(&mut writer)?;
        if schema.params().supports_bootstrapping() {
            owner.write_bootstrap_keys(writer)?;
        }
        Ok(())
    }

    pub(crate) fn read(
        schema: &Schema,
        context: &Context<Ckks>,
        mut reader: impl Read,
    ) -> Result<Self> {
        let (envelope, params) =
            (Envelope::read(Message::Keys, schema, &mut reader)?, schema.params());
        let bytes = schema.key_memory() + OVERHEAD * (schema.fields.rotations.len() as u64 + 2);
        let limits = Limits::new().max_bytes(bytes).max_memory(bytes);
        let public = PublicKey::read_from_with(context, &mut reader, limits)?;
        let keys = EvaluationKeys::read_from_with(context, &mut reader, limits)?;
        envelope.check_key(public.key_fingerprint())?;
        envelope.check_key(keys.key_fingerprint())?;
        let has = |&(step, level): &(i64, usize)| {
            params.rotation_element(step).is_ok_and(|it| keys.galois_level(it) >= Some(level))
        };
        if !keys.has_relinearization()
            || keys.galois_level(params.column_element()) != Some(params.top_level())
            || !schema.fields.rotations.iter().all(has)
        {
            return Err(malformed("message", "a key that the schema needs is missing"));
        }
        // The estimate takes every sum to be as large as it could be. The plan's simulation stands for it.
        let mut evaluator = context.evaluator(&keys)?.ignore_noise();
        if params.supports_bootstrapping() {
            evaluator =
                evaluator.with_bootstrap_keys(&BootstrapKeys::read_from(context, reader)?)?;
        }
        Ok(Self { schema: schema.fingerprint, public, evaluator })
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").field("public", &self.public).finish_non_exhaustive()
    }
}
