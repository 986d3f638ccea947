//! The other direction: real SEAL works with our keys and ciphertexts. `real_seal.py` is its side.

use std::fs;
use std::process::Command;

use cyclotome::{Bfv, Params};
use cyclotome_seal::{self as seal, Compression, Format};
use serde_json::json;

use crate::case::{Folder, Step, assert_same, assert_same_bits};
use crate::common::devices;

/// That of the SEAL in tenseal 0.3.18.
const MINOR: u8 = 3;

#[test]
#[ignore = "needs a python3 with tenseal 0.3.18; .ci/seal-checks runs it"]
fn real_seal_works_with_our_keys_and_ciphertexts() {
    let base = |degree| Params::<Bfv>::builder().degree(degree).plain_bits(17);
    let sets = [
        (base(8192), Compression::Zstd),
        (base(4096), Compression::None),
        (base(1024).prime_bits([60, 50, 30, 50]).allow_insecure(), Compression::Zlib),
        // One prime, so no special one and no key switching.
        (base(2048).prime_bits([60]).allow_insecure(), Compression::Zstd),
    ];
    for device in devices() {
        for (builder, compression) in sets.clone() {
            let (params, scratch) = (builder.build().unwrap(), tempfile::tempdir().unwrap());
            println!("{params:?}, {compression:?}, on {}", device.name());
            let folder = Folder::new(scratch.path().into(), &params, &device);
            exchange(&folder, Format::new(MINOR, compression));
        }
    }
}

fn exchange(folder: &Folder, format: Format) {
    let params = folder.context.params();
    let (n, t) = (params.degree() as u64, params.plain_modulus());
    let [a, b, p] = [3, 5, 7].map(|c| (0..n).map(|i| (c * i * i + t - 1) % t).collect::<Vec<_>>());
    write_keys(folder, format);
    write_inputs(folder, format, [&a, &b, &p]);
    let steps = steps(params.supports_key_switching());
    let job = json!({"slots": {"a.ct": a, "b.ct": b, "p.pt": p}, "steps": steps});
    fs::write(folder.path.join("job.json"), job.to_string()).unwrap();

    let status = Command::new("python3").arg("tests/seal/real_seal.py").arg(&folder.path).status();
    assert!(status.expect("cannot start python3").success(), "SEAL's side failed");

    let (evaluator, owner) = (folder.evaluator(), folder.key_holder());
    for step in &steps {
        let ours = folder.run(&evaluator, step);
        assert_same_bits(&ours, &folder.ciphertext(&step.output), &step.output);
    }
    if params.supports_key_switching() {
        let [a, b] = ["a.ct", "b.ct"].map(|name| folder.ciphertext(name));
        let fused = [(evaluator.multiply(&a, &b), "ab.ct"), (evaluator.square(&a), "aa.ct")];
        for (ours, name) in fused {
            assert_same_bits(&ours.unwrap(), &folder.ciphertext(name), name);
        }
    }

    for name in ["p.public.ct", "p.symmetric.ct"] {
        let x = folder.ciphertext(name);
        assert_same(&owner.decrypt(&x).unwrap().decode().unwrap(), &p, name);
    }
}

fn save(folder: &Folder, name: &str, bytes: seal::Result<impl AsRef<[u8]>>) {
    fs::write(folder.path.join(name), bytes.unwrap()).unwrap();
}

fn write_keys(folder: &Folder, format: Format) {
    let (context, params) = (&folder.context, folder.context.params());
    let secret = context.generate_secret_key().unwrap();
    let owner = context.key_holder(&secret).unwrap();
    save(folder, "params.seal", seal::write_params(params, format));
    save(folder, "secret_key.seal", seal::write_secret_key(&secret, format));
    save(folder, "public_key.seal", seal::write_public_key(&owner.public_key().unwrap(), format));
    if params.supports_key_switching() {
        let keys = owner.evaluation_keys().relinearization().rotations([1, -8]).column_rotation();
        let keys = keys.generate().unwrap();
        save(folder, "relin_keys.seal", seal::write_relin_keys(&keys, format));
        save(folder, "galois_keys.seal", seal::write_galois_keys(&keys, format));
    }
}

fn write_inputs(folder: &Folder, format: Format, values: [&[u64]; 3]) {
    let [a, b, p] = values.map(|values| folder.context.encode(values).unwrap());
    let a = folder.load("public_key.seal", seal::read_public_key).encrypt(&a).unwrap();
    let b = folder.key_holder().encrypt(&b).unwrap();
    save(folder, "a.ct", seal::write_ciphertext(&a, format));
    save(folder, "b.ct", seal::write_ciphertext(&b, format));
    save(folder, "p.pt", seal::write_plaintext(&p, format));
}

fn steps(key_switching: bool) -> Vec<Step> {
    let step = |op: &str, inputs: &[&str], arg, output: &str| {
        let inputs = inputs.iter().map(|&name| name.into()).collect();
        Step { op: op.into(), inputs, arg, output: output.into() }
    };
    let mut steps = vec![
        step("add", &["a.ct", "b.ct"], None, "sum.ct"),
        step("add_plain", &["b.ct", "p.pt"], None, "plain_sum.ct"),
        step("multiply_plain", &["a.ct", "p.pt"], None, "plain_product.ct"),
        step("multiply", &["a.ct", "b.ct"], None, "product.ct"),
        step("square", &["a.ct"], None, "square.ct"),
    ];
    if key_switching {
        steps.extend([
            step("relinearize", &["product.ct"], None, "ab.ct"),
            step("relinearize", &["square.ct"], None, "aa.ct"),
            step("rotate_rows", &["ab.ct"], Some(1), "left.ct"),
            step("rotate_rows", &["a.ct"], Some(-7), "composed.ct"),
            step("rotate_columns", &["b.ct"], None, "swapped.ct"),
            step("mod_switch_to_next", &["a.ct"], None, "low.ct"),
            step("rotate_rows", &["low.ct"], Some(-8), "low_right.ct"),
        ]);
    }
    steps
}
