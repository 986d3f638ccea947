//! Stored parameters.

use std::io::{Read, Write};

use super::bootstrap::read_design;
use super::frame::{Wanted, send};
use super::reader::Reader;
use super::writer::Writer;
use super::{Header, Limits, ObjectKind};
use crate::error::format::malformed;
use crate::noise::Sharing;
use crate::params::WantedSharing;
use crate::scheme::{Bounds, Range, Rules, RulesOf};
use crate::{Params, Result, Scheme};

/// For each modulus and coefficient: a root and its quotient, in both directions.
const TABLE_BYTES: usize = 32;
/// Added to the count of primes, if a design for bootstrapping follows them.
const HAS_DESIGN: usize = 128;
/// Added to the count of special primes, if the sharing of the secret follows.
const IS_SHARED: usize = 128;

/// Saving and loading, in [Cyclotome's format](crate::wire).
impl<S: Scheme> Params<S> {
    /// The stored form.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut out = Writer::new();
        out.word(plain_or_zero(self));
        let (range, design) = (self.range(), self.setting().bootstrapping.as_ref());
        let count = self.primes().len() + design.map_or(0, |_| HAS_DESIGN);
        let sharing = self.noise().sharing;
        out.bytes(
            &[count, self.special_primes() + sharing.map_or(0, |_| IS_SHARED), self.digit_size()]
                .map(|x| x as u8),
        );
        self.primes().iter().for_each(|&prime| out.word(prime));
        if range.is_some() || design.is_some() || sharing.is_some() {
            out.needs_version(2);
        }
        design.inspect(|design| out.bytes(&design.to_bytes()));
        sharing.inspect(|sharing| out.bytes(&sharing.to_bytes()));
        range.into_iter().flat_map(range_words).for_each(|word| out.word(word));
        Ok(out.finish(Header::new(ObjectKind::Params, self)))
    }

    /// Writes [`to_bytes`](Self::to_bytes), and flushes.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        send(writer, &self.to_bytes()?)
    }

    /// Validates exactly one stored set, as the builder does. It must have 128-bit security.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(bytes, Limits::new())
    }

    /// [`from_bytes`](Self::from_bytes) under other limits than the defaults, such as
    /// [`Limits::allow_insecure`].
    pub fn from_bytes_with(bytes: &[u8], limits: Limits) -> Result<Self> {
        let (header, mut body) = wanted::<S>(limits).open(bytes)?;
        let params = read_body(&mut body, header)?;
        // No table is built before a context needs it.
        body.claim(params.ring().moduli().len(), TABLE_BYTES * params.degree())?;
        let version = body.finish()?;
        let actual = Header { version, ..Header::new(ObjectKind::Params, &params) };
        header.check_describes(actual).map(|()| params)
    }

    /// Loads the next object of `reader`, and takes no byte after it.
    pub fn read_from(reader: impl Read) -> Result<Self> {
        Self::read_from_with(reader, Limits::new())
    }

    /// [`read_from`](Self::read_from) under other limits than the defaults.
    pub fn read_from_with(reader: impl Read, limits: Limits) -> Result<Self> {
        let mut bytes = Vec::new();
        wanted::<S>(limits).receive(reader, &mut bytes)?;
        Self::from_bytes_with(&bytes, limits)
    }
}

fn read_body<S: Scheme>(body: &mut Reader<'_>, header: Header) -> Result<Params<S>> {
    let (plain, [count, special, digit_size]) = (body.word()?, body.array()?.map(usize::from));
    let primes = (0..count % HAS_DESIGN).map(|_| body.word()).collect::<Result<Vec<_>>>()?;
    let mut builder = Params::builder().degree(header.degree).primes(primes).with_plain(plain);
    if count >= HAS_DESIGN {
        builder = builder.with_design(read_design(body)?);
    }
    if special >= IS_SHARED {
        body.needs_version(2);
        builder = builder.with_sharing(WantedSharing::of(Sharing::from_bytes(body.array()?)));
    }
    let special = special % IS_SHARED;
    let range = (header.version > 1 && !body.is_empty()).then(|| read_range(body)).transpose()?;
    if let Some(range) = range {
        builder = builder.with_bounds(RulesOf::<S>::declared(Bounds::of(range)));
    }
    if special > 1 || digit_size > 1 {
        builder = builder.hybrid_layout(special, digit_size);
    }
    if body.limits.allows_insecure {
        builder = builder.allow_insecure();
    }
    let params = builder.build()?;
    let params =
        if range.is_none() && params.range().is_some() { params.without_range() } else { params };
    if params.range().map(range_words) != range.map(range_words) {
        return Err(malformed("its range of values is none that it could have"));
    }
    let built = (plain_or_zero(&params), params.special_primes(), params.digit_size());
    let misfit = malformed("its plain modulus or its layout of keys is none that it could have");
    (built == (plain, special, digit_size)).then_some(params).ok_or(misfit)
}

fn read_range(body: &mut Reader<'_>) -> Result<Range> {
    body.needs_version(2);
    let mut size = || body.word().map(f64::from_bits);
    Ok(Range { input: size()?, precise_input: size()?, result: size()? })
}

fn range_words(Range { input, precise_input, result }: Range) -> [u64; 3] {
    [input, precise_input, result].map(f64::to_bits)
}

fn plain_or_zero<S: Scheme>(params: &Params<S>) -> u64 {
    params.setting().plain_modulus.unwrap_or(0)
}

fn wanted<S: Scheme>(limits: Limits) -> Wanted<'static, S> {
    Wanted { kind: ObjectKind::Params, params: None, limits }
}
