//! The object in a file. Every error names the file.

use cyclotome::multiparty::{Committee, Run, Share};
use cyclotome::wire::{Limits, ObjectKind, SchemeKind};
use cyclotome::{
    Ciphertext, Context, EvaluationKeys, Needs, Params, Plaintext, Program, PublicKey, SecretKey,
};
use cyclotome_seal::{self as seal, Class, SealScheme};

use super::{Format, Stored};
use crate::failure::{About, Result, with_options};

impl Stored<'_> {
    /// The scheme of a file of parameters.
    pub fn scheme(&self) -> Result<SchemeKind> {
        self.expect(ObjectKind::Params)?;
        match self.format {
            Format::Cyclotome(header) => Ok(header.scheme()),
            Format::Seal(..) => seal::read_scheme(&self.bytes).about(self.path.display()),
        }
    }

    pub fn params<S: SealScheme>(&self, allow_insecure: bool) -> Result<Params<S>> {
        let limits = if allow_insecure { Limits::new().allow_insecure() } else { Limits::new() };
        let from_seal = |_, bytes: &[u8]| {
            let builder = seal::read_params::<S>(bytes)?;
            Ok(if allow_insecure { builder.allow_insecure() } else { builder }.build()?)
        };
        let from_cyclotome = |limits, bytes: &[u8]| Params::from_bytes_with(bytes, limits);
        self.load(ObjectKind::Params, limits, from_cyclotome, from_seal)
    }

    pub fn plaintext<S: SealScheme>(&self, context: &Context<S>) -> Result<Plaintext<S>> {
        self.load(ObjectKind::Plaintext, context, Plaintext::from_bytes, seal::read_plaintext)
    }

    pub fn ciphertext<S: SealScheme>(&self, context: &Context<S>) -> Result<Ciphertext<S>> {
        self.load(ObjectKind::Ciphertext, context, Ciphertext::from_bytes, seal::read_ciphertext)
    }

    pub fn secret_key<S: SealScheme>(&self, params: &Params<S>) -> Result<SecretKey<S>> {
        self.load(ObjectKind::SecretKey, params, SecretKey::from_bytes, seal::read_secret_key)
    }

    pub fn public_key<S: SealScheme>(&self, context: &Context<S>) -> Result<PublicKey<S>> {
        self.load(ObjectKind::PublicKey, context, PublicKey::from_bytes, seal::read_public_key)
    }

    pub fn evaluation_keys<S: SealScheme>(
        &self,
        context: &Context<S>,
    ) -> Result<EvaluationKeys<S>> {
        let from_seal = match self.format {
            Format::Seal(_, Class::RelinKeys) => seal::read_relin_keys,
            _ => seal::read_galois_keys,
        };
        self.load(ObjectKind::EvaluationKeys, context, EvaluationKeys::from_bytes, from_seal)
    }

    pub fn program<S: SealScheme>(&self, context: &Context<S>) -> Result<Program<S>> {
        self.expect(ObjectKind::Program)?;
        Program::from_bytes(context, &self.bytes).about(self.path.display())
    }

    pub fn run<S: SealScheme>(&self, context: &Context<S>) -> Result<Run<S>> {
        self.expect(ObjectKind::Run)?;
        Run::from_bytes(context, &self.bytes).about(self.path.display())
    }

    pub fn committee<S: SealScheme>(&self, context: &Context<S>) -> Result<Committee<S>> {
        self.expect(ObjectKind::Committee)?;
        Committee::from_bytes(context, &self.bytes).about(self.path.display())
    }

    pub fn share<S: SealScheme>(&self, context: &Context<S>) -> Result<Share<S>> {
        self.expect(ObjectKind::Share)?;
        Share::from_bytes(context, &self.bytes).about(self.path.display())
    }

    pub fn needs<S: SealScheme>(&self) -> Result<Needs<S>> {
        self.expect(ObjectKind::Needs)?;
        Needs::from_bytes(&self.bytes).about(self.path.display())
    }

    /// [`kind`](Self::kind), with SEAL's public keys told from its ciphertexts. `None` for one that
    /// is valid as both, which takes parameters with a single prime.
    pub fn kind_under<S: SealScheme>(&self, context: &Context<S>) -> Option<ObjectKind> {
        let is_untagged = matches!(self.format, Format::Seal(_, Class::CiphertextOrPublicKey));
        if !is_untagged || self.public_key(context).is_err() {
            return Some(self.kind());
        }
        self.ciphertext(context).is_err().then_some(ObjectKind::PublicKey)
    }

    pub(super) fn expect(&self, expected: ObjectKind) -> Result<()> {
        let found = self.kind();
        let may_be_key = found == ObjectKind::Ciphertext && self.seal_format().is_some();
        if found == expected || may_be_key && expected == ObjectKind::PublicKey {
            return Ok(());
        }
        let or_key = if may_be_key { " or a public key" } else { "" };
        Err(format!("{}: expected {expected}, but found {found}{or_key}", self.path.display())
            .into())
    }

    fn load<U, T>(
        &self,
        kind: ObjectKind,
        under: U,
        from_cyclotome: impl FnOnce(U, &[u8]) -> cyclotome::Result<T>,
        from_seal: impl FnOnce(U, &[u8]) -> seal::Result<T>,
    ) -> Result<T> {
        self.expect(kind)?;
        let object = match self.format {
            Format::Cyclotome(_) => from_cyclotome(under, &self.bytes).map_err(with_options),
            Format::Seal(..) => from_seal(under, &self.bytes).map_err(with_options),
        };
        object.about(self.path.display())
    }
}
