//! The stored form of a call: its code and its argument.

use super::SchemeKind;
use super::error::invalid;
use super::reader::Reader;
use super::writer::Writer;
use crate::program::Call;
use crate::{Error, Params, Result, Scheme};

const FIRST_INTEGER_CODE: u8 = 64;
const FIRST_CKKS_CODE: u8 = 128;
const FIRST_CODE_OF_VERSION_2: u8 = 134;

/// Codes are forever: a new call takes a new one.
fn code(call: &Call) -> u8 {
    match call {
        Call::Add => 1,
        Call::Sub => 2,
        Call::Negate => 3,
        Call::AddPlain => 4,
        Call::SubPlain => 5,
        Call::MultiplyPlain => 6,
        Call::Multiply => 7,
        Call::Square => 8,
        Call::MultiplyNoRescale => 9,
        Call::SquareNoRescale => 10,
        Call::MultiplyNoRelin => 11,
        Call::SquareNoRelin => 12,
        Call::Relinearize => 13,
        Call::ModSwitchToNext => 14,
        Call::ModSwitchTo(_) => 15,
        Call::Rotate(_) => 16,
        Call::RotateHoisted(_) => 17,
        Call::ApplyGalois(_) => 18,
        Call::ApplyGaloisHoisted(_) => 19,
        Call::AddInteger(_) => 64,
        Call::MultiplyInteger(_) => 65,
        Call::CompactIntegers => 66,
        Call::Rescale => 128,
        Call::MultiplyPlainNoRescale => 129,
        Call::AddConstant(_) => 130,
        Call::MultiplyCoefficient(_) => 131,
        Call::Compact(_) => 132,
        Call::WithScale { from: None, .. } => 133,
        Call::MultiplyConstant(_) => 134,
        Call::WithScale { .. } => 135,
    }
}

pub(super) fn write_call(out: &mut Writer, call: &Call) -> Result<()> {
    out.bytes(&[code(call)]);
    if code(call) >= FIRST_CODE_OF_VERSION_2 {
        out.needs_version_2();
    }
    let signed = |out: &mut Writer, value: &i64| {
        out.word(*value as u64);
        Ok(())
    };
    let element = |out: &mut Writer, element: &u32| out.count(*element as usize);
    match call {
        Call::ModSwitchTo(level) => out.count(*level),
        Call::Rotate(x) | Call::AddInteger(x) | Call::MultiplyInteger(x) => signed(out, x),
        Call::RotateHoisted(steps) => out.list(steps, signed),
        Call::ApplyGalois(it) => element(out, it),
        Call::ApplyGaloisHoisted(elements) => out.list(elements, element),
        Call::AddConstant(x)
        | Call::MultiplyConstant(x)
        | Call::MultiplyCoefficient(x)
        | Call::Compact(x) => signed(out, &(x.to_bits() as i64)),
        Call::WithScale { from, to } => {
            from.iter().chain([to]).try_for_each(|x| signed(out, &(x.to_bits() as i64)))
        }
        _ => Ok(()),
    }
}

/// What depends on the levels and scales of its operands is checked by each replay.
pub(super) fn read_call<S: Scheme>(body: &mut Reader<'_>, params: &Params<S>) -> Result<Call> {
    let [code] = body.array()?;
    let unknown = || invalid("code of a call", code, format!("one that {} has", S::NAME));
    let is_approximate = SchemeKind::of::<S>() == SchemeKind::Ckks;
    if code >= FIRST_INTEGER_CODE && is_approximate != (code >= FIRST_CKKS_CODE) {
        return Err(unknown());
    } else if code >= FIRST_CODE_OF_VERSION_2 {
        body.needs_version_2();
    }
    Ok(match code {
        1 => Call::Add,
        2 => Call::Sub,
        3 => Call::Negate,
        4 => Call::AddPlain,
        5 => Call::SubPlain,
        6 => Call::MultiplyPlain,
        7 => Call::Multiply,
        8 => Call::Square,
        9 => Call::MultiplyNoRescale,
        10 => Call::SquareNoRescale,
        11 => Call::MultiplyNoRelin,
        12 => Call::SquareNoRelin,
        13 => Call::Relinearize,
        14 => Call::ModSwitchToNext,
        15 => Call::ModSwitchTo(level(body, params)?),
        16 => Call::Rotate(step(body, params)?),
        17 => Call::RotateHoisted(body.list(|body| step(body, params))?),
        18 => Call::ApplyGalois(element(body, params)?),
        19 => Call::ApplyGaloisHoisted(body.list(|body| element(body, params))?),
        64 => Call::AddInteger(integer(body, params)?),
        65 => Call::MultiplyInteger(integer(body, params)?),
        66 => Call::CompactIntegers,
        128 => Call::Rescale,
        129 => Call::MultiplyPlainNoRescale,
        130 => Call::AddConstant(real(body)?),
        131 => Call::MultiplyCoefficient(real(body)?),
        132 => Call::Compact(real(body)?),
        133 => Call::WithScale { from: None, to: scale(body)? },
        134 => Call::MultiplyConstant(real(body)?),
        135 => Call::WithScale { from: Some(scale(body)?), to: scale(body)? },
        _ => return Err(unknown()),
    })
}

/// The ciphertexts that it takes.
pub(super) fn arity(call: &Call) -> usize {
    use Call::*;
    1 + usize::from(matches!(call, Add | Sub | Multiply | MultiplyNoRescale | MultiplyNoRelin))
}

pub(super) fn takes_plaintext(call: &Call) -> bool {
    use Call::*;
    matches!(call, AddPlain | SubPlain | MultiplyPlain | MultiplyPlainNoRescale)
}

fn level<S: Scheme>(body: &mut Reader<'_>, params: &Params<S>) -> Result<usize> {
    let level = body.count()?;
    params.check_level(level, params.top_level()).map(|()| level)
}

fn step<S: Scheme>(body: &mut Reader<'_>, params: &Params<S>) -> Result<i64> {
    let step = body.word()? as i64;
    params.rotation_element(step).map(|_| step)
}

fn element<S: Scheme>(body: &mut Reader<'_>, params: &Params<S>) -> Result<u32> {
    let element = u32::from_le_bytes(body.array()?);
    params.check_element(element).map(|()| element)
}

fn integer<S: Scheme>(body: &mut Reader<'_>, params: &Params<S>) -> Result<i64> {
    let (constant, t) = (body.word()? as i64, params.ring().plain_modulus().value());
    let refusal = || invalid("constant of a call", "too large", format!("between -{t} and {t}"));
    (constant.unsigned_abs() < t).then_some(constant).ok_or_else(refusal)
}

fn real(body: &mut Reader<'_>) -> Result<f64> {
    let value = f64::from_bits(body.word()?);
    value.is_finite().then_some(value).ok_or_else(|| invalid("constant of a call", value, "finite"))
}

fn scale(body: &mut Reader<'_>) -> Result<f64> {
    let scale = real(body)?;
    (scale > 0.0).then_some(scale).ok_or(Error::InvalidScale { scale })
}
