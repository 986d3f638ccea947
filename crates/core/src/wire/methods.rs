//! The public methods of the objects that live in a context.

use std::borrow::Cow;
use std::io::{Read, Write};

use super::frame::{Wanted, send};
use super::reader::Reader;
use super::writer::Writer;
use super::{Header, Limits, ObjectKind};
#[cfg(feature = "multiparty")]
use crate::multiparty::{Committee, Run, Share};
use crate::{
    Ciphertext, Context, EvaluationKeys, Fingerprint, Plaintext, Program, PublicKey, Result, Scheme,
};

/// What is loaded into a [`Context`], and so what a [`Packed`](super::Packed) can hold.
///
/// It is sealed. The items of its hidden supertrait are not part of the stable API.
pub trait Object: Stored<<Self as Object>::Scheme> {
    /// Its scheme.
    type Scheme: Scheme;
}

/// It cannot be named outside the crate.
#[doc(hidden)]
pub trait Stored<S: Scheme>: Clone {
    #[doc(hidden)]
    const KIND: ObjectKind;

    /// What is saved in its place.
    #[doc(hidden)]
    fn to_save(&self) -> Result<Cow<'_, Self>> {
        Ok(Cow::Borrowed(self))
    }

    #[doc(hidden)]
    fn header(&self) -> Header;

    #[doc(hidden)]
    fn write_body(&self, out: &mut Writer) -> Result<()>;

    #[doc(hidden)]
    fn read_body(
        body: &mut Reader<'_>,
        context: &Context<S>,
        key: Option<Fingerprint>,
    ) -> Result<Self>;
}

pub(super) fn save<T: Object>(object: &T) -> Result<Vec<u8>> {
    save_as_is(&*object.to_save()?)
}

pub(super) fn save_as_is<T: Object>(object: &T) -> Result<Vec<u8>> {
    let mut out = Writer::new();
    object.write_body(&mut out)?;
    Ok(out.finish(object.header()))
}

pub(super) fn load<T: Object>(
    context: &Context<T::Scheme>,
    bytes: &[u8],
    limits: Limits,
) -> Result<T> {
    let (header, mut body) = wanted::<T>(context, limits).open(bytes)?;
    let object = T::read_body(&mut body, context, header.key)?;
    let version = body.finish()?;
    header.check_describes(Header { version, ..object.header() }).map(|()| object)
}

fn wanted<T: Object>(context: &Context<T::Scheme>, limits: Limits) -> Wanted<'_, T::Scheme> {
    Wanted { kind: T::KIND, params: Some(context.params()), limits }
}

macro_rules! objects {
    ($($(#[$note:meta])* $type:ident,)*) => {$(
        impl<S: Scheme> Object for $type<S> {
            type Scheme = S;
        }

        /// Saving and loading, in [Cyclotome's format](crate::wire).
        impl<S: Scheme> $type<S> {
            /// Waits, and returns the stored form.
            ///
            $(#[$note])*
            pub fn to_bytes(&self) -> Result<Vec<u8>> {
                save(self)
            }

            /// Writes [`to_bytes`](Self::to_bytes), and flushes. If that fails, it writes nothing.
            pub fn write_to(&self, writer: impl Write) -> Result<()> {
                send(writer, &self.to_bytes()?)
            }

            /// Validates exactly one stored object, and puts it on the device of `context`.
            pub fn from_bytes(context: &Context<S>, bytes: &[u8]) -> Result<Self> {
                Self::from_bytes_with(context, bytes, Limits::new())
            }

            /// [`from_bytes`](Self::from_bytes) under other limits than the defaults.
            pub fn from_bytes_with(
                context: &Context<S>,
                bytes: &[u8],
                limits: Limits,
            ) -> Result<Self> {
                load(context, bytes, limits)
            }

            /// Loads the next object of `reader`, and takes no byte after it.
            pub fn read_from(context: &Context<S>, reader: impl Read) -> Result<Self> {
                Self::read_from_with(context, reader, Limits::new())
            }

            /// [`read_from`](Self::read_from) under other limits than the defaults.
            pub fn read_from_with(
                context: &Context<S>,
                reader: impl Read,
                limits: Limits,
            ) -> Result<Self> {
                let mut bytes = Vec::new();
                wanted::<Self>(context, limits).receive(reader, &mut bytes)?;
                load(context, &bytes, limits)
            }
        }
    )*};
}

objects! {
    /// Decrypted CKKS plaintexts, with their ciphertexts, tell of the secret key. Share only those
    /// from `decrypt_with_noise`.
    Plaintext,
    /// What a [`KeyHolder`](crate::KeyHolder) has just encrypted takes half the room of any other
    /// ciphertext. One that anyone could read, such as x - x, is refused.
    ///
    /// One that [a plaintext or a constant has entered](Self::needs_rerandomization) is re-randomised,
    /// so its bytes differ each time. With only an evaluation key at hand it may come back at a lower
    /// level. If there is no key for it, the error names the fix.
    Ciphertext,
    /// A seed stands in for half of a key that was generated here.
    PublicKey,
    /// A seed stands in for half of each key that was generated here.
    EvaluationKeys,
    /// It includes the plaintexts of the program.
    Program,
}

#[cfg(feature = "multiparty")]
objects! {
    /// Each party joins from a copy.
    Run,
    /// It includes the run and the public key.
    Committee,
    /// A dealt share stays sealed.
    Share,
}
