//! Exchanges in CKKS.

use std::collections::BTreeMap;

use cyclotome::{Ckks, Params};
use cyclotome_seal::Compression;

use super::complex_values;
use super::exchange::{Exchange, for_each_device};
use crate::case::read_json;
use crate::scheme::{DECODING_TOLERANCE, assert_close, from_pairs, to_pairs};

#[test]
#[ignore = "needs real SEAL"]
fn seal_works_with_our_ckks_keys_and_ciphertexts() {
    let base = |degree| Params::<Ckks>::builder().degree(degree);
    for (builder, compression) in [
        (base(8192), Compression::Zstd),
        (base(1024).prime_bits([50, 40, 42, 38, 49]).allow_insecure(), Compression::Zlib),
        (base(32).prime_bits([60, 45, 45, 45, 45, 60]).allow_insecure(), Compression::None),
    ] {
        for_each_device(builder, compression, every_operation);
    }
}

#[test]
#[ignore = "needs real SEAL"]
fn seal_works_with_our_ckks_ciphertexts_under_one_prime() {
    let builder = Params::<Ckks>::builder().degree(32).prime_bits([60]).allow_insecure();
    for_each_device(builder, Compression::Zstd, |exchange| {
        put_inputs(exchange);
        exchange.plan_products();
        run(exchange);
    });
}

fn put_inputs(exchange: &mut Exchange<Ckks>) {
    let values = [1, 2, 3].map(|seed| complex_values(seed, exchange.params().slots()));
    let inputs = values.map(|x| (exchange.folder.context.encode(&x).unwrap(), to_pairs(&x)));
    exchange.put_inputs(inputs);
}

fn every_operation(exchange: &mut Exchange<Ckks>) {
    put_inputs(exchange);
    exchange.plan_products();
    exchange.plan([
        "add a.ct b.ct -> sum.ct",
        "sub ab3.ct aa2.ct -> difference.ct",
        "multiply_plain a.ct p.pt -> ap2.ct",
        "rescale_to_next ap2.ct -> ap.ct",
        "rescale_to_next ab3.ct -> rescaled3.ct",
        "rotate_vector ab.ct 1 -> left.ct",
        "rotate_vector a.ct -7 -> composed.ct",
        "complex_conjugate b.ct -> conjugate.ct",
        "mod_switch_to_next a.ct -> low.ct",
    ]);
    plan_plaintexts_at_every_level(exchange);
    run(exchange);

    exchange.assert_fused_products_have_seals_bits();
    let (folder, top) = (&exchange.folder, exchange.params().top_level());
    let (a, p) = (folder.ciphertext("a.ct"), folder.plaintext("p.pt"));
    exchange.assert_is(folder.evaluator().multiply_plain(&a, &p), "ap.ct");

    // SEAL refuses a plaintext from a higher level. We drop its primes, as its user would.
    let aligning = folder.context.evaluator_without_keys().unwrap();
    for level in 0..top {
        let x = folder.ciphertext(&format!("x{level}.ct"));
        exchange.assert_is(aligning.add_plain(&x, &p), &format!("sum{level}.ct"));
    }
}

fn plan_plaintexts_at_every_level(exchange: &mut Exchange<Ckks>) {
    let (context, params) = (exchange.folder.context.clone(), exchange.params());
    let key = exchange.folder.load("public_key.seal", cyclotome_seal::read_public_key);
    let [x, p] = [4, 3].map(|seed| complex_values(seed, params.slots()));
    for level in 0..=params.top_level() {
        let encode = |values: &[_]| context.encode_at(values, level, params.scale()).unwrap();
        let (name, encrypted) = (format!("x{level}.ct"), key.encrypt(&encode(&x)).unwrap());
        exchange.put_ciphertext(&name, &encrypted, to_pairs(&x));
        exchange.put_plaintext(&format!("p{level}.pt"), &encode(&p), to_pairs(&p));
        exchange.plan([
            format!("add_plain {name} p{level}.pt -> sum{level}.ct"),
            format!("sub_plain {name} p{level}.pt -> difference{level}.ct"),
        ]);
        // Level 0 has no room for the scale of a product.
        if level > 0 {
            exchange.plan([format!("multiply_plain {name} p{level}.pt -> product{level}.ct")]);
        }
    }
}

/// Also decodes every file: ours, SEAL's results, and what SEAL encoded and encrypted itself.
fn run(exchange: &Exchange<Ckks>) {
    let (folder, params) = (&exchange.folder, exchange.params());
    // The worst slot after a rotation is off by about n^1.5 over the scale.
    exchange.run_seal(32.0 * (params.degree() as f64).powf(1.5) / params.scale());
    exchange.assert_steps_have_seals_bits();

    let decoded: BTreeMap<String, Vec<[f64; 2]>> = read_json(&folder.path.join("decoded.json"));
    let seals_own = ["p.seal.pt", "p.public.ct", "p.symmetric.ct"];
    assert!(seals_own.iter().all(|&name| decoded.contains_key(name)));
    let owner = folder.key_holder();
    for (name, theirs) in decoded {
        let plain = match name.ends_with(".pt") {
            true => folder.plaintext(&name),
            false => owner.decrypt_exact(&folder.ciphertext(&name)).unwrap(),
        };
        let ours = plain.decode_complex().unwrap();
        assert_close(&ours, &from_pairs(theirs), DECODING_TOLERANCE, &name);
    }
}
