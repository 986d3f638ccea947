//! The record of a batch, which plaintexts, ciphertexts and public and evaluation keys share.

use super::FormatError;
use super::bits::{packed_len, unpack, width};
use super::notes::Notes;
use super::reader::Reader;
use super::writer::Writer;
use crate::arith::Wiped;
use crate::backend::validate::MAX_POLYS;
use crate::backend::{Axis, Distribution, Engine, Op, Polys, Secrecy, Seed, Shape};
use crate::error::format::{invalid, malformed};
use crate::noise::Estimate;
use crate::rlwe::KeyLayout;
use crate::rlwe::batch::Batch;
use crate::rns::{Basis, Ring};
use crate::scheme::integers::Norm;
use crate::scheme::{Origin, Rules, RulesOf};
use crate::{Context, Params, Plaintext, Result, Scheme};

const SEEDED: u8 = 1;
const NOTED: u8 = 2;

/// What a batch stands for, which decides the shapes that it may have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plaintext,
    Ciphertext,
    Key(Shape),
    /// A key that may end below the top level.
    GaloisKey,
}

pub(super) fn write_batch<S: Scheme>(out: &mut Writer, batch: &Batch<S>, role: Role) -> Result<()> {
    batch.polys.check_computed()?;
    let shape = batch.shape();
    out.count(shape.batch)?;
    let noise = batch.noise.published(batch.scale());
    let notes = Notes::of(batch, noise);
    let flags = u8::from(batch.mask_seed.is_some()) * SEEDED + u8::from(notes.is_some()) * NOTED;
    out.bytes(&[shape.polys as u8, shape.basis.rows() as u8, flags]);
    out.word(RulesOf::<S>::to_bits(batch.factor));
    let noise = if batch.history.has_exact_estimate { noise.rounded() } else { noise };
    out.bytes(&noise.to_bytes());
    if let Some(notes) = notes {
        notes.write(out);
    }
    let stored = match &batch.mask_seed {
        Some(seed) => {
            out.bytes(seed.expose_bytes());
            batch.polys.polys(0..1)
        }
        None => batch.polys.clone(),
    };
    // The first polynomial of an item is its message in the clear if all the others are zero.
    let is_checked = role == Role::Ciphertext && batch.mask_seed.is_none();
    let mut is_readable = vec![is_checked; if is_checked { shape.batch } else { 0 }];
    let outcome = write_rows(out, batch.context.engine(), &stored, |item, poly, words| {
        if is_checked && poly > 0 && is_readable[item] {
            is_readable[item] = words.iter().all(|&word| word == 0);
        }
    });
    let refusal = |item| Err(FormatError::ReadableCiphertext { item }.into());
    let check = |()| is_readable.iter().position(|&it| it).map_or(Ok(()), refusal);
    outcome.and_then(check).inspect_err(|_| out.wipe())
}

/// The result names no key.
pub(super) fn read_batch<S: Scheme>(
    body: &mut Reader<'_>,
    context: &Context<S>,
    role: Role,
) -> Result<Batch<S>> {
    let engine = context.engine();
    let (items, [polys, rows, flags]) = (body.count()?, body.array()?);
    let (polys, rows, seeded) = (polys.into(), rows.into(), usize::from(flags & SEEDED));
    let shape = checked_shape(context, role, items, polys, rows)?;
    let factor = read_factor(body, context.params(), role.has_level::<S>().then(|| rows - 1))?;
    if flags > SEEDED | NOTED {
        return Err(invalid("byte of a batch's flags", flags, "0 to 3"));
    }
    let estimate = body.array()?;
    let notes = (flags & NOTED != 0).then(|| Notes::read(body)).transpose()?;
    let Notes { history, slack, remarks } = notes.unwrap_or_default();
    let noise = Estimate::from_bytes(context.params().noise(), estimate, remarks)
        .filter(|noise| !(noise.is_known() && matches!(role, Role::Key(_) | Role::GaloisKey)))
        .ok_or(malformed("its estimate of the noise is none that it could have"))?;
    let mask_seed = match (seeded, polys) {
        (0, _) => None,
        (1, 2) => Some(Seed::from_bytes(body.array()?)),
        _ => return Err(invalid("seed flag", seeded, "0, or 1 with two polynomials")),
    };

    let stored = Shape { polys: polys - seeded, ..shape };
    let secrecy = if role == Role::Plaintext { Secrecy::Secret } else { Secrecy::Public };
    let mut polys = read_rows(body, engine, (role.name(), secrecy), stored, shape.rows())?;
    if let Some(seed) = mask_seed.clone() {
        let distribution = Distribution::Uniform;
        let mask = engine.run(Op::Sample { distribution, seed, shape: stored })?;
        polys = engine.run(Op::Join { parts: vec![polys, mask], axis: Axis::Polys })?;
    }
    Ok(Batch { factor, noise, slack, history, mask_seed, ..Batch::new(context, polys) })
}

/// Packed rows. `rows` in all count against the limit on memory.
pub(super) fn read_rows(
    body: &mut Reader<'_>,
    engine: &Engine,
    (name, secrecy): (&'static str, Secrecy),
    shape: Shape,
    rows: usize,
) -> Result<Polys> {
    let (ring, widths) = (engine.ring(), Vec::from_iter(widths(engine.ring(), shape.basis)));
    let mut bytes = body.bytes(stored_len(ring, shape))?;
    body.claim(rows, 8 * ring.n())?;
    engine.upload_with(name, shape, secrecy, |start, words| {
        let width = widths[start / ring.n() % widths.len()];
        let packed = bytes.split_off(..packed_len(width, words.len()));
        unpack(width, packed.expect("the bytes of every row are there"), words);
    })
}

/// `look` sees each piece, with its item and its polynomial.
pub(super) fn write_rows(
    out: &mut Writer,
    engine: &Engine,
    polys: &Polys,
    mut look: impl FnMut(usize, usize, &[u64]),
) -> Result<()> {
    let (ring, shape) = (engine.ring(), polys.shape());
    out.reserve(stored_len(ring, shape))?;
    let widths = Vec::from_iter(widths(ring, shape.basis));
    engine.download_with(polys, |start, words| {
        let (item, poly, row) = shape.locate(start / ring.n());
        out.packed(widths[row], words);
        look(item, poly, words);
    })
}

/// A plaintext that was not made from slots gets its norm back.
pub(super) fn read_plaintext<S: Scheme>(
    body: &mut Reader<'_>,
    context: &Context<S>,
) -> Result<Plaintext<S>> {
    let batch = read_batch(body, context, Role::Plaintext)?;
    let norm_under = |t| {
        let words = context.engine().download(&batch.polys).map(Wiped);
        words.map(|words| Norm::of(&words, context.ring().n(), t))
    };
    let plain_modulus = context.params().setting().plain_modulus;
    let norm = plain_modulus.filter(|_| !batch.noise.is_known()).map(norm_under).transpose()?;
    Ok(Plaintext(batch, norm.map_or(Origin::Other, Origin::Coefficients)))
}

impl Role {
    pub fn has_level<S: Scheme>(self) -> bool {
        self == Self::Ciphertext || (self == Self::Plaintext && !RulesOf::<S>::HAS_PLAIN_MODULUS)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Plaintext => "a stored plaintext",
            Self::Ciphertext => "a stored ciphertext",
            Self::Key(_) | Self::GaloisKey => "a stored key",
        }
    }
}

pub(super) fn checked_shape<S: Scheme>(
    context: &Context<S>,
    role: Role,
    items: usize,
    polys: usize,
    rows: usize,
) -> Result<Shape> {
    let shape = match role {
        Role::Key(shape) => shape,
        Role::GaloisKey => {
            let (params, ring) = (context.params(), context.ring());
            let level = rows.saturating_sub(params.special_primes() + 1);
            KeyLayout::up_to(ring, level.clamp(params.lowest_level(), params.top_level()))
                .shape(ring, 2)
        }
        Role::Ciphertext => {
            let basis = checked_basis(context.params(), rows)?;
            Shape { batch: items, polys: checked_size(polys)?, basis }
        }
        Role::Plaintext if role.has_level::<S>() => {
            Shape { batch: items, polys: 1, basis: checked_basis(context.params(), rows)? }
        }
        Role::Plaintext => Shape { batch: items, polys: 1, basis: context.ring().plain_basis() },
    };
    let fields = [
        ("number of digits in a key", items, shape.batch),
        ("number of polynomials", polys, shape.polys),
        ("number of rows", rows, shape.basis.rows()),
    ];
    let wrong = fields.into_iter().find(|(_, found, expected)| found != expected);
    wrong.map_or(Ok(shape), |(field, found, expected)| Err(invalid(field, found, expected)))
}

/// The basis of the level with so many primes.
pub(super) fn checked_basis<S: Scheme>(params: &Params<S>, primes: usize) -> Result<Basis> {
    let level = primes.checked_sub(1).ok_or_else(|| invalid("number of rows", 0, "at least 1"))?;
    params.check_level(level, params.top_level()).map(|()| params.ring().data_basis(primes))
}

pub(super) fn checked_size(polys: usize) -> Result<usize> {
    let refusal = || invalid("number of polynomials", polys, format!("2 to {MAX_POLYS}"));
    (2..=MAX_POLYS).contains(&polys).then_some(polys).ok_or_else(refusal)
}

fn widths(ring: &Ring, basis: Basis) -> impl Iterator<Item = usize> + Clone {
    basis.modulus_indices().map(|index| width(ring.moduli()[index].value()))
}

/// The bytes of the record of a fresh key of this shape, which has a seed and no notes.
pub(super) fn seeded_key_len(ring: &Ring, shape: Shape) -> usize {
    // The items, three small fields, the factor, the estimate and the seed.
    4 + 3 + 8 + 33 + 32 + stored_len(ring, Shape { polys: 1, ..shape })
}

/// The bytes of the packed words, or `usize::MAX` if they are more.
fn stored_len(ring: &Ring, shape: Shape) -> usize {
    let poly_len = packed_len(widths(ring, shape.basis).sum(), ring.n());
    poly_len.saturating_mul(shape.polys).saturating_mul(shape.batch)
}

/// What has no level has the factor that changes nothing.
pub(super) fn read_factor<S: Scheme>(
    body: &mut Reader<'_>,
    params: &Params<S>,
    level: Option<usize>,
) -> Result<S::Factor> {
    let bits = body.word()?;
    let factor = level.map_or(RulesOf::<S>::UNIT, |_| RulesOf::<S>::from_bits(bits));
    if RulesOf::<S>::to_bits(factor) != bits {
        return Err(malformed("its factor must be 1, and is not"));
    }
    level.map_or(Ok(()), |level| RulesOf::<S>::check_factor(params.ring(), level, factor))?;
    Ok(factor)
}
