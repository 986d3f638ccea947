//! CKKS's own gates, how much error a gate can add, and when it may be refused.

use cyclotome::{Ciphertext, Ckks, Complex, Error, Plaintext};

use super::gates::Gate::{self, *};
use super::{Circuit, Output, Wire};
use crate::support::{Client, assert_near};

/// What encryption, a rounding of three polynomials, or a few key switches can add to a slot, in
/// units of the scale.
const STEP: f64 = 8192.0;
/// The relative error of encoding and decoding in doubles.
const DOUBLES: f64 = 1e-14;
/// A result counts only if it is known to this share of its size, so that a scale that is wrong by
/// 2^-20 fails.
const LOOSEST: f64 = 1.0 / (1 << 22) as f64;

const FRACTION: f64 = -0.837;
const INTEGER: f64 = -2.0;

fn size(slots: &[Complex]) -> f64 {
    slots.iter().map(|slot| slot.norm()).fold(0.0, f64::max)
}

fn rescales(gate: Gate) -> bool {
    matches!(gate, Multiply | Square | MultiplyPlain | MultiplyByFraction | Rescale)
}

/// The noise is the largest error of a slot.
impl Circuit for Ckks {
    const CHAINS: &[[u32; 6]] = &[[60, 45, 45, 45, 45, 45], [55, 42, 44, 42, 43, 44]];
    const OWN_GATES: &[Gate] = &[
        Rescale,
        MultiplyPlainNoRescale,
        AddConstant,
        SubtractConstant,
        MultiplyByFraction,
        MultiplyByInteger,
    ];

    fn own_gate(
        client: &Client<Self>,
        gate: Gate,
        left: &Wire<Self>,
        right: &Wire<Self>,
    ) -> Output<Self> {
        let (evaluator, x) = (&client.evaluator, &left.x);
        let map = |f: fn(&Complex) -> Complex| left.slots.iter().map(f).collect();
        match gate {
            Rescale => (evaluator.rescale(x), left.slots.clone()),
            MultiplyPlainNoRescale => (
                evaluator.multiply_plain_no_rescale(x, &Self::plaintext(client, right)),
                client.product(&left.slots, &right.slots),
            ),
            AddConstant => (evaluator.add_constant(x, FRACTION), map(|a| a + FRACTION)),
            SubtractConstant => (evaluator.sub_constant(x, FRACTION), map(|a| a - FRACTION)),
            MultiplyByFraction => (evaluator.multiply_constant(x, FRACTION), map(|a| a * FRACTION)),
            MultiplyByInteger => (evaluator.multiply_constant(x, INTEGER), map(|a| a * INTEGER)),
            _ => unreachable!("{gate:?} is shared"),
        }
    }

    fn plaintext(client: &Client<Self>, wire: &Wire<Self>) -> Plaintext<Self> {
        client.encode_at(&wire.slots, wire.x.level(), wire.x.scale())
    }

    fn encrypt_low(client: &Client<Self>, slots: &[Complex], level: usize) -> Ciphertext<Self> {
        let plain = client.encode_at(slots, level, 1.1 * client.params().scale());
        client.owner.public_key().unwrap().encrypt(&plain).unwrap()
    }

    fn fresh_noise(_: &Client<Self>, x: &Ciphertext<Self>) -> f64 {
        STEP / x.scale()
    }

    fn check(
        client: &Client<Self>,
        gate: Gate,
        [left, right]: [&Wire<Self>; 2],
        (result, slots): Output<Self>,
    ) -> Option<Wire<Self>> {
        let x = match result {
            Ok(x) => x,
            Err(error) => {
                let (x, y) = (&left.x, &right.x);
                assert!(is_due(client, gate, [x, y], &error), "{error}: {x:?} and {y:?}");
                return None;
            }
        };
        let least_scale = left.x.scale().min(right.x.scale());
        assert!(!gate.is_sum() || 2.0 * x.scale() >= least_scale, "a sum lost its scale");
        let unit = STEP / least_scale.min(x.scale()) + DOUBLES;
        let [(a, a_error), (b, b_error)] = [left, right].map(|wire| {
            let size = size(&wire.slots);
            (size, wire.noise + unit * size.max(1.0))
        });
        let noise = match gate {
            _ if gate.is_sum() => a_error + b_error,
            _ if gate.is_product() => a * b_error + b * a_error + a_error * b_error + unit,
            MultiplyByInteger => INTEGER.abs() * a_error,
            _ => a_error,
        };
        // No evaluator can know that a value has outgrown its level.
        if (size(&slots) + noise) * x.scale() >= client.modulus(x.level()) / 2.0 {
            return None;
        }
        // It may be too near that for decoding to tell.
        let found = client.owner.decrypt(&x).unwrap().decode_unchecked().unwrap();
        assert_near(&found, &slots, noise);
        (noise < LOOSEST * size(&slots)).then_some(Wire { x, slots, noise })
    }

    fn needs_a_level(gate: Gate) -> bool {
        gate == SwitchDown || gate.is_product() || rescales(gate)
    }
}

/// Whether the levels and scales of the operands account for a refusal.
fn is_due(
    client: &Client<Ckks>,
    gate: Gate,
    [x, y]: [&Ciphertext<Ckks>; 2],
    error: &Error,
) -> bool {
    let (level, scale) = (x.level().min(y.level()), x.scale().max(y.scale()));
    let overflows = |scale: f64, level: usize| scale >= client.modulus(level) / 2.0;
    let multiplies = gate.is_product() || gate == MultiplyByFraction;
    let before_rescale = if multiplies { x.scale() * y.scale() } else { scale };
    match error {
        Error::LowestLevel => level == 0 && rescales(gate),
        Error::ScaleTooSmall { .. } => {
            let prime = client.params().primes()[level] as f64;
            rescales(gate) && before_rescale / prime < client.n as f64
        }
        Error::ScaleTooLarge { .. } if multiplies => overflows(scale * scale, level),
        Error::ScaleTooLarge { .. } => overflows(scale, level - usize::from(gate == SwitchDown)),
        Error::ScaleMismatch { .. } => gate.is_sum() && (level == 0 || overflows(scale, level - 1)),
        _ => false,
    }
}
