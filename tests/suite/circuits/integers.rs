//! How much noise a gate can add in BFV and BGV.

use cyclotome::{Bfv, Bgv, Ciphertext};

use super::gates::Gate::{self, *};
use super::{Circuit, N, Output, T, Wire};
use crate::support::{Client, Exact};

fn checked<S: Exact>(client: &Client<S>, (x, slots): Output<S>, noise: f64) -> Wire<S> {
    client.assert_holds(&x, &slots);
    Wire { x: x.unwrap(), slots, noise }
}

/// Bits of BFV's budget that a product, of ciphertexts or with a plaintext, can cost: t n^1.5 and
/// more.
const PRODUCT_COST: f64 = 17.0;
/// Bits of a level's modulus that t and the noise of a key switch or a rounding can take.
const LEVEL_COST: f64 = 22.0;

/// The noise is the negative of the budget, in bits.
impl Circuit for Bfv {
    const CHAINS: &[[u32; 6]] = &[[50, 60, 30, 45, 60, 40], [50, 45, 50, 48, 50, 50], [60; 6]];

    fn fresh_noise(client: &Client<Self>, x: &Ciphertext<Self>) -> f64 {
        LEVEL_COST - client.modulus(x.level()).log2()
    }

    fn check(
        client: &Client<Self>,
        gate: Gate,
        [left, right]: [&Wire<Self>; 2],
        output: Output<Self>,
    ) -> Option<Wire<Self>> {
        let floor = Self::fresh_noise(client, output.0.as_ref().unwrap());
        let cost = match gate {
            Rotate | RotateHoisted => 1.0,
            _ if gate.is_product() => PRODUCT_COST,
            _ => 0.0,
        };
        let noise = left.noise.max(right.noise).max(floor) + cost + 2.0;
        (noise <= 0.0).then(|| checked(client, output, noise))
    }
}

/// What BGV's encryption, a rounding of three polynomials, or a few key switches can add.
const STEP: f64 = (T << 14) as f64;

/// The noise is the phase's largest value at a complex root of X^n + 1, which bounds its
/// coefficients and multiplies in a product.
impl Circuit for Bgv {
    const CHAINS: &[[u32; 6]] = &[[50, 60, 30, 45, 60, 40], [40, 30, 30, 30, 30, 30], [60; 6]];

    fn fresh_noise(_: &Client<Self>, _: &Ciphertext<Self>) -> f64 {
        2.0 * STEP
    }

    fn check(
        client: &Client<Self>,
        gate: Gate,
        [left, right]: [&Wire<Self>; 2],
        output: Output<Self>,
    ) -> Option<Wire<Self>> {
        let (t, result_level) = (T as f64, output.0.as_ref().unwrap().level());
        let switched = |noise: f64, from: usize, to: usize| match from == to {
            true => noise,
            false => noise * client.modulus(to) / client.modulus(from) + STEP,
        };
        let is_plain = matches!(gate, AddPlain | SubtractPlain | MultiplyPlain);
        let level = if is_plain { left.x.level() } else { left.x.level().min(right.x.level()) };
        // To match factors, one operand or both are multiplied by less than t.
        let is_matched = is_plain || left.x.factor() == right.x.factor();
        let [a, b] = [left, right].map(|Wire { x, noise, .. }| {
            let is_balanced = !is_matched && gate.is_sum() && left.x.level() == right.x.level();
            let growth = if x.level() > level || is_balanced { t } else { 1.0 };
            switched(noise * growth, x.level(), level) + STEP
        });
        let b = if is_plain { t * N as f64 } else { b };
        let noise = match gate {
            _ if gate.is_sum() => a + b,
            _ if gate.is_product() => a * b + STEP,
            _ => a,
        };
        let noise = switched(noise, level, result_level);
        (noise < client.modulus(result_level) / 2.0).then(|| checked(client, output, noise))
    }
}
