//! CKKS precision against SEAL's, each library with its own encoding, keys and encryption.
//! `precision.py` is SEAL's side.
//!
//! The circuit is u = x y + x p, v = u + rotate(u, 1), v^2 + v. We leave levels and scales to the
//! evaluator, and SEAL's side matches them exactly by hand.

use std::collections::BTreeMap;

use cyclotome::{Ciphertext, Ckks, Complex, Context, Evaluator, Params, Plaintext, Result};
use serde_json::json;

use super::{complex_values, run_python};
use crate::case::read_json;
use crate::common::devices;
use crate::scheme::{from_pairs, to_pairs};

/// The worst slot differs by bits from one key to the next. These quantiles of the error do not.
const QUANTILES: [f64; 2] = [0.5, 0.99];

type Inputs = [Vec<Complex>; 3];
/// Decrypted slots, by the kind of encryption and the stage.
type Outputs = BTreeMap<String, Vec<Complex>>;

#[test]
#[ignore = "needs real SEAL"]
fn ckks_precision_is_within_a_bit_of_seals() {
    let builder = Params::<Ckks>::builder().degree(16384).prime_bits([60, 40, 40, 40, 60]);
    let (params, hybrid) = (builder.clone().build().unwrap(), builder.hybrid().build().unwrap());
    assert!(hybrid.is_hybrid());
    let inputs = [1, 2, 3].map(|seed| complex_values(seed, params.slots()));
    let (seals, exact) = (seals_outputs(&params, &inputs), exact_result(&inputs));
    for device in devices() {
        for params in [&params, &hybrid] {
            let layout = if params.is_hybrid() { "hybrid" } else { "SEAL's layout" };
            let outputs = our_outputs(&Context::new(params, &device).unwrap(), &inputs).unwrap();
            assert!(outputs.keys().eq(seals.keys()));
            for (name, ours) in &outputs {
                let expected = if name.ends_with("fresh") { &inputs[0] } else { &exact };
                for quantile in QUANTILES {
                    let [ours, theirs] = [ours, &seals[name]].map(|x| bits(x, expected, quantile));
                    println!(
                        "{}, {layout}, {name}, quantile {quantile}: {ours:.2} bits, SEAL {theirs:.2}",
                        device.name()
                    );
                    // A hybrid key switch adds less noise than SEAL's, so it may gain more.
                    let may_gain = params.is_hybrid() && name.ends_with("circuit");
                    assert!(ours > theirs - 1.0 && (may_gain || ours < theirs + 1.0));
                }
            }
        }
    }
}

fn bits(values: &[Complex], expected: &[Complex], quantile: f64) -> f64 {
    assert_eq!(values.len(), expected.len());
    let mut errors: Vec<f64> = values.iter().zip(expected).map(|(a, b)| (a - b).norm()).collect();
    errors.sort_by(f64::total_cmp);
    -errors[(quantile * errors.len() as f64) as usize].log2()
}

fn exact_result([x, y, p]: &Inputs) -> Vec<Complex> {
    let u = |slot: usize| x[slot] * (y[slot] + p[slot]);
    (0..x.len()).map(|slot| u(slot) + u((slot + 1) % x.len())).map(|v| v * v + v).collect()
}

fn seals_outputs(params: &Params<Ckks>, inputs: &Inputs) -> Outputs {
    let scratch = tempfile::tempdir().unwrap();
    let inputs = inputs.each_ref().map(|values| to_pairs(values));
    let job = json!({"degree": params.degree(), "primes": params.primes(), "inputs": inputs});
    run_python("precision.py", scratch.path(), &job);
    let outputs: BTreeMap<String, Vec<[f64; 2]>> = read_json(&scratch.path().join("outputs.json"));
    outputs.into_iter().map(|(name, pairs)| (name, from_pairs(pairs))).collect()
}

fn our_outputs(context: &Context<Ckks>, [x, y, p]: &Inputs) -> Result<Outputs> {
    let owner = context.key_holder(&context.generate_secret_key()?)?;
    let keys = owner.evaluation_keys().relinearization().rotations([1]).generate()?;
    let (evaluator, public_key) = (context.evaluator(&keys)?, owner.public_key()?);
    let (x, y, p) = (context.encode(x)?, context.encode(y)?, context.encode(p)?);
    let mut outputs = Outputs::new();
    for (kind, x, y) in [
        ("public", public_key.encrypt(&x)?, public_key.encrypt(&y)?),
        ("symmetric", owner.encrypt(&x)?, owner.encrypt(&y)?),
    ] {
        for (stage, result) in [("circuit", circuit(&evaluator, &x, &y, &p)?), ("fresh", x)] {
            outputs
                .insert(format!("{kind} {stage}"), owner.decrypt_exact(&result)?.decode_complex()?);
        }
    }
    Ok(outputs)
}

fn circuit(
    evaluator: &Evaluator<Ckks>,
    x: &Ciphertext<Ckks>,
    y: &Ciphertext<Ckks>,
    p: &Plaintext<Ckks>,
) -> Result<Ciphertext<Ckks>> {
    let u = evaluator.add(&evaluator.multiply(x, y)?, &evaluator.multiply_plain(x, p)?)?;
    let v = evaluator.add(&u, &evaluator.rotate(&u, 1)?)?;
    evaluator.add(&evaluator.square(&v)?, &v)
}
