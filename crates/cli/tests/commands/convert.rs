use cyclotome_seal::{Compression, Format};

use crate::{Folder, OWN, SECRET, row};

#[test]
fn the_files_of_seal_survive_the_way_there_and_back() {
    let convert = "convert --params params.seal --allow-insecure";
    for scheme in ["bfv", "bgv", "ckks"] {
        let folder = Folder::of(scheme);
        for name in [
            "params.seal",
            "secret_key.seal",
            "relin_keys.seal",
            "galois_keys.seal",
            "p.pt",
            "multiply.ct",
            "low_b.ct",
        ] {
            let [own, back, again] = ["own", "back", "again"].map(|end| format!("{name}.{end}"));
            folder.succeeds(&format!("{convert} {name} --output {own}"));
            folder.succeeds(&format!("{convert} {own} --output {back}"));
            folder.succeeds(&format!("{convert} {back} --output {again}"));
            assert!(Format::of(&folder.read(&own)).is_err(), "{scheme} {name}");
            assert_eq!(Format::of(&folder.read(&back)), Format::of(&folder.read("params.seal")));
            assert!(folder.read(&own) == folder.read(&again), "{scheme} {name}");
        }
        let decrypt = |end| {
            folder.succeeds(&format!("decrypt --allow-insecure --params params.seal{end} --secret-key secret_key.seal{end} multiply.ct{end}"))
        };
        assert_eq!(decrypt(""), decrypt(".own"));
    }
}

#[test]
fn converted_keys_work() {
    for scheme in ["bfv", "bgv", "ckks"] {
        let folder = Folder::with_keys(scheme);
        folder.succeeds(&format!(
            "convert {OWN} public --seal-version 4.1 --compression zlib --output public.seal"
        ));
        assert_eq!(Format::of(&folder.read("public.seal")), Ok(Format::new(1, Compression::Zlib)));
        folder.succeeds(&format!("convert {OWN} public.seal --output public.own"));
        folder.succeeds(&format!("convert {OWN} keys --kind relin-keys --output relin"));
        folder.succeeds(&format!("convert {OWN} keys --kind galois-keys --output galois"));
        for key in ["public.seal", "public.own"] {
            folder.succeeds(&format!("encrypt {OWN} --public-key {key} x.txt --output y"));
            for call in ["square", "relinearize", "apply_galois --arg=9"] {
                folder.succeeds(&format!(
                    "eval {call} {OWN} --relin-keys relin --galois-keys galois y --output y"
                ));
            }
            assert_eq!(folder.decrypted("y", 2), "9 0", "{scheme}");
        }
    }
}

#[test]
fn what_seal_splits_or_lacks_is_never_dropped() {
    let folder = Folder::with_keys("bfv");
    folder.record_program();
    folder.write("many.txt", ("0\n".repeat(64) + "7").as_bytes());
    folder.succeeds(&format!("encrypt {SECRET} many.txt --first-row data --output batch"));
    for (call, cause) in [
        ("batch", "batch: it has 2 items"),
        ("batch --item 2", "item 2 is outside a batch of 2"),
        ("public --item 0", "--item is for batches"),
        ("keys", "keys: SEAL keeps these keys in two files"),
        ("x --kind relin-keys", "x: expected evaluation keys, but found a ciphertext"),
        ("program", "program: SEAL has no format for a program"),
    ] {
        folder.fails(&format!("convert {OWN} {call} --output out"), cause);
    }
    folder.fails("convert x --output out", "x: converting a ciphertext needs --params");
    folder.succeeds(&format!("convert {OWN} batch --item 1 --output out"));
    assert_eq!(folder.decrypted("out", 2), "7 0");
    folder.fails(
        &format!("convert {OWN} out --compression zstd --output y"),
        "SEAL's format already",
    );
}

#[test]
fn under_one_prime_the_kind_of_a_seal_file_is_asked_for() {
    let folder = Folder::empty();
    folder.succeeds("params --scheme bgv --degree 2048 --plain-bits 17 --output params");
    folder.succeeds(&format!("keygen {SECRET} --public-key public"));
    folder.succeeds(&format!("convert {OWN} public --output public.seal"));
    folder.fails(&format!("convert {OWN} public.seal --output back"), "--kind public-key");
    folder.succeeds(&format!("convert {OWN} public.seal --kind public-key --output back"));
    assert_eq!(row(&folder.succeeds("inspect back"), "holds"), "a public key");
}
