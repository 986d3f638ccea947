//! Encoding, against direct evaluation of the polynomial.

use std::f64::consts::PI;

use cyclotome::{Ckks, Complex, Plaintext, Result};
use num_bigint::BigInt;

use super::coefficients;
use crate::model::pow_mod;
use crate::support::{Case, Client, assert_near, degrees_from, on_every_device, toy_params};

/// m(zeta^(3^j)) / scale for each slot j, with zeta = exp(i pi / n).
fn evaluate(m: &[BigInt], scale: f64) -> Vec<Complex> {
    let n = m.len() as u64;
    let m: Vec<f64> = m.iter().map(|c| c.to_string().parse::<f64>().unwrap() / scale).collect();
    let slot = |j| {
        let power =
            |i: u64| Complex::cis(PI * (i * pow_mod(3, j, 2 * n) % (2 * n)) as f64 / n as f64);
        m.iter().zip(0..).map(|(c, i)| c * power(i)).sum()
    };
    (0..n / 2).map(slot).collect()
}

/// The polynomials have these slots, and decode to them.
#[track_caller]
fn assert_encodes(plain: Result<Plaintext<Ckks>>, slots: &[Complex]) {
    let plain = plain.unwrap();
    let (n, scale) = (plain.context().params().degree() as f64, plain.scale());
    let doubles = 1e-14 * slots.iter().map(|slot| slot.norm()).fold(0.0, f64::max);
    let found: Vec<_> = coefficients(&plain).iter().flat_map(|m| evaluate(m, scale)).collect();
    // Each coefficient is rounded by at most a half.
    assert_near(&found, slots, n / 2.0 / scale + doubles);
    let decoded = plain.decode_complex().unwrap();
    assert_near(&decoded, &found, doubles);
    assert_eq!(plain.decode().unwrap(), decoded.iter().map(|slot| slot.re).collect::<Vec<_>>());
}

fn padded(values: impl IntoIterator<Item = impl Into<Complex>>, len: usize) -> Vec<Complex> {
    values.into_iter().map(Into::into).chain(std::iter::repeat(Complex::ZERO)).take(len).collect()
}

#[test]
fn slots_are_values_at_the_documented_roots() {
    on_every_device(|target| {
        for n in [32, 64, 128] {
            let client =
                Client::<Ckks>::new(&target.device.checked(), &toy_params(n, &[60, 40, 60]));
            let (context, complex) = (&client.context, client.slots(1, 1));
            let real: Vec<f64> = complex.iter().map(|slot| slot.re).collect();
            let single: Vec<f32> = real.iter().map(|&slot| slot as f32).collect();
            for len in [0, 1, 5, n / 2] {
                let _case = Case::new(format!("{len} values"));
                let (complex, real, single) = (&complex[..len], &real[..len], &single[..len]);
                assert_encodes(context.encode(complex), &padded(complex.to_vec(), n / 2));
                assert_encodes(context.encode(real), &padded(real.to_vec(), n / 2));
                let widened = single.iter().map(|&slot| f64::from(slot));
                assert_encodes(context.encode(single), &padded(widened, n / 2));
            }
        }
    });
}

#[test]
fn a_scalar_fills_every_slot() {
    on_every_device(|target| {
        let context = Client::<Ckks>::small(&target.device).context;
        let value = Complex::new(-1.25, 0.3);
        assert_encodes(context.encode_scalar(value), &[value; 16]);
        assert_encodes(context.encode_scalar(-0.7), &[(-0.7).into(); 16]);
        assert_encodes(context.encode_scalar(0.5f32), &[0.5.into(); 16]);
        // A real one is a constant polynomial, exactly, however large the scale.
        for bits in [2, 40, 100] {
            let plain = context.encode_scalar_at(-1.25, 1, 2f64.powi(bits)).unwrap();
            let mut constant = vec![BigInt::ZERO; 32];
            constant[0] = BigInt::from(-5) << (bits - 2);
            assert_eq!(coefficients(&plain), [constant], "a scale of 2^{bits}");
        }
    });
}

#[test]
fn the_items_of_a_batch_are_padded_one_by_one() {
    on_every_device(|target| {
        let client = Client::<Ckks>::small(&target.device);
        let slots = client.slots(2, 1);
        let items = [&slots[..3], &[], &slots[16..], &slots[5..6]];
        let expected: Vec<_> = items.iter().flat_map(|item| padded(item.to_vec(), 16)).collect();
        let batch = client.context.encode_batch(&items).unwrap();
        assert_encodes(batch.items(2..4), &expected[32..]);
        assert_encodes(Ok(batch), &expected);
        assert_encodes(client.context.encode_batch(&items[..0]), &[]);
    });
}

#[test]
fn at_every_level_with_values_and_scales_past_2_64() {
    on_every_device(|target| {
        let params = toy_params(32, &[60, 30, 50, 60, 40, 60]);
        let client = Client::<Ckks>::new(&target.device.checked(), &params);
        for level in 0..=params.top_level() {
            // The slots are within 1.1 of zero, so the last three nearly fill the level.
            let room = client.modulus(level) / 2.0 / 1.1;
            let scales = [1e3, 0.001, room.sqrt(), 1e6, room.sqrt(), room];
            let sizes = [1.0, 1e9, 1.0, room / 1e6, room.sqrt(), 1.0];
            for (scale, size) in scales.into_iter().zip(sizes) {
                let _case = Case::new(format!("level {level}, scale {scale:e}, size {size:e}"));
                let slots: Vec<_> = client.slots(2, 1).iter().map(|slot| slot * size).collect();
                let plain = client.encode_at(&slots, level, scale);
                assert_eq!((plain.level(), plain.scale()), (level, scale));
                let words = plain.to_words().unwrap();
                assert_encodes(
                    Plaintext::from_words(&client.context, level, scale, &words),
                    &slots,
                );
            }
            for sign in [1.0, -1.0] {
                let edge = sign * 0.999_999 * client.modulus(level) / 2.0 / 1e6;
                assert_encodes(
                    client.context.encode_scalar_at(edge, level, 1e6),
                    &[edge.into(); 16],
                );
            }
        }
    });
}

#[test]
fn under_a_modulus_beyond_the_range_of_doubles() {
    on_every_device(|target| {
        let client = Client::<Ckks>::new(&target.device, &toy_params(32, &[60; 21]));
        for (scale, size) in [(1e12, 1.0), (1e300, 1.0), (1e6, 1e300), (1e300, 1e-280)] {
            let _case = Case::new(format!("scale {scale:e}, size {size:e}"));
            let slots: Vec<_> = client.slots(1, 1).iter().map(|slot| slot * size).collect();
            assert_encodes(client.context.encode_at(&slots, 19, scale), &slots);
        }
    });
}

#[test]
fn decoding_undoes_encoding_at_every_degree() {
    on_every_device(|target| {
        for n in degrees_from(32).take_while(|&n| n <= target.scaled(131072, 4096)) {
            let client = Client::<Ckks>::new(&target.device, &toy_params(n, &[60]));
            let (slots, scale) = (client.slots(1, 1), 2f64.powi(40));
            let decoded = client.encode_at(&slots, 0, scale).decode_complex().unwrap();
            // Seven times the root mean square of n roundings.
            assert_near(&decoded, &slots, 7.0 * (n as f64 / 12.0).sqrt() / scale);
        }
    });
}
