//! What an object is. The discriminants are the stored codes.

use std::fmt;

/// The type of a stored object. It prints as a phrase, such as "a public key".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ObjectKind {
    /// [`Params`](crate::Params).
    Params = 1,
    /// A [`Plaintext`](crate::Plaintext).
    Plaintext = 2,
    /// A [`Ciphertext`](crate::Ciphertext).
    Ciphertext = 3,
    /// A [`SecretKey`](crate::SecretKey).
    SecretKey = 4,
    /// A [`PublicKey`](crate::PublicKey).
    PublicKey = 5,
    /// [`EvaluationKeys`](crate::EvaluationKeys).
    EvaluationKeys = 6,
    /// A [`Program`](crate::Program).
    Program = 7,
    /// [`Needs`](crate::Needs).
    Needs = 8,
    /// [`BootstrapKeys`](crate::BootstrapKeys).
    BootstrapKeys = 9,
    /// A `multiparty::Run`.
    Run = 10,
    /// A `multiparty::Committee`.
    Committee = 11,
    /// A `multiparty::Share`.
    Share = 12,
    /// The start of the file of a `multiparty::Party`, which is secret.
    Party = 13,
}

impl ObjectKind {
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        use ObjectKind::*;
        [
            Params,
            Plaintext,
            Ciphertext,
            SecretKey,
            PublicKey,
            EvaluationKeys,
            Program,
            Needs,
            BootstrapKeys,
            Run,
            Committee,
            Share,
            Party,
        ]
        .into_iter()
        .find(|&kind| kind as u8 == code)
    }
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Params => "parameters",
            Self::Plaintext => "a plaintext",
            Self::Ciphertext => "a ciphertext",
            Self::SecretKey => "a secret key",
            Self::PublicKey => "a public key",
            Self::EvaluationKeys => "evaluation keys",
            Self::Program => "a program",
            Self::Needs => "the needs of a circuit",
            Self::BootstrapKeys => "bootstrapping keys",
            Self::Run => "a run of several parties",
            Self::Committee => "a committee",
            Self::Share => "a party's share",
            Self::Party => "a party's secret file",
        })
    }
}

/// A [`Scheme`](crate::Scheme) as a value, to choose the type to load. It prints as the scheme's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SchemeKind {
    /// [`Bfv`](crate::Bfv).
    Bfv = 1,
    /// [`Bgv`](crate::Bgv).
    Bgv = 2,
    /// [`Ckks`](crate::Ckks).
    Ckks = 3,
}

impl SchemeKind {
    /// The usual abbreviation.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bfv => "BFV",
            Self::Bgv => "BGV",
            Self::Ckks => "CKKS",
        }
    }

    pub(crate) fn from_code(code: u8) -> Option<Self> {
        [Self::Bfv, Self::Bgv, Self::Ckks].into_iter().find(|&scheme| scheme as u8 == code)
    }
}

impl fmt::Display for SchemeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
