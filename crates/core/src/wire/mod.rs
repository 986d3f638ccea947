//! Cyclotome's own format for parameters, keys, plaintexts, ciphertexts and programs.

/// Why bytes were refused, or could not be read or written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {}
