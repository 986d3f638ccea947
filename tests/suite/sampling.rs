//! Every device maps a seed to the same, documented coefficients.

use cyclotome_core::backend::{Distribution, Op, Seed, Shape};

use crate::model;
use crate::support::{Rig, assert_same, degrees_from, on_every_device};

/// The block of RFC 8439, section 2.3.2. Its 32-bit counter and 96-bit nonce fill the same words.
#[test]
fn the_model_generator_is_chacha20() {
    let key = std::array::from_fn(|i| i as u8);
    let block = model::chacha20_block(&key, 0x0900_0000_0000_0001, 0x4a00_0000);
    assert_eq!(block[..2], [0x1559_3bd1_e4e7_f110, 0xc471_20a3_1fdd_0f50]);
    assert_eq!(block[7], 0x4e3c_50a2_e883_d0cb);
}

#[test]
fn samples_follow_the_documented_mapping_at_every_degree() {
    on_every_device(|target| {
        for n in degrees_from(2) {
            // At small n the first prime is smaller than an error.
            let rig = Rig::of_sizes(target, n, &[3, 60, 50], 2);
            let (batch, polys) = if n <= 1024 { (3, 2) } else { (1, 1) };
            // The special prime is row 1 here, and must still use the stream of modulus 2.
            let primes = if n.ilog2() % 2 == 0 { 1 } else { 2 };
            let shape = Shape { batch, polys, basis: rig.ring().key_basis(primes) };
            let key = std::array::from_fn(|i| (37 * i + n.ilog2() as usize) as u8);
            for distribution in [Distribution::Uniform, Distribution::Ternary, Distribution::Error]
            {
                let op = Op::Sample { distribution, seed: Seed::from_bytes(key), shape };
                let found = rig.words(&rig.engine.run_secret(op).unwrap());
                let expected = model::sample(rig.ring(), distribution, &key, shape);
                assert_same(&found, &expected, &format!("{distribution:?}"));
            }
        }
    });
}
