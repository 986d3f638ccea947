//! What node-seal and TenSEAL put around SEAL's objects.

use cyclotome_core::{Bfv, Context, Device};
use cyclotome_seal::{self as seal, Class, Error, Format};

use crate::fixture::{Fixture, KINDS, Kind, data};

#[track_caller]
fn assert_every_reader_gives(bytes: &[u8], expected: &Error) {
    let fixture = Fixture::new();
    for kind in KINDS {
        assert_eq!(fixture.read(kind, bytes).as_ref(), Err(expected), "{kind:?}");
    }
    assert_eq!(Class::of(bytes).as_ref(), Err(expected));
    assert_eq!(Format::of(bytes).as_ref(), Err(expected));
}

#[test]
fn base64_is_named() {
    for name in ["base64/params", "base64/secret", "base64/x"] {
        assert_every_reader_gives(&data(name), &Error::Base64);
        assert_every_reader_gives(&[b"\"", &data(name)[..], b"\"\n"].concat(), &Error::Base64);
    }
}

#[test]
fn tenseals_containers_are_named_and_hold_objects_that_load() {
    check_tenseal(|name| data(&format!("tenseal/{name}")));
}

#[test]
#[ignore = "needs a python3 with tenseal"]
fn the_same_holds_for_the_installed_tenseal() {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("tenseal");
    let mut python = std::process::Command::new("python3");
    assert!(python.arg("tests/data/containers.py").arg(&folder).status().unwrap().success());
    check_tenseal(|name| std::fs::read(folder.join(name)).unwrap());
}

fn check_tenseal(file: impl Fn(&str) -> Vec<u8>) {
    assert_every_reader_gives(&file("context"), &Error::TenSealContext);
    for name in ["vector", "tensor", "batched_tensor"] {
        assert_every_reader_gives(&file(name), &Error::TenSealTensor);
    }

    let params = seal::read_params::<Bfv>(&file("params.seal")).unwrap().build().unwrap();
    let context = Context::new(&params, &Device::cpu()).unwrap();
    let secret = seal::read_secret_key(&params, &file("secret.seal")).unwrap();
    let x = seal::read_ciphertext(&context, &file("vector.seal")).unwrap();
    let plain = context.key_holder(&secret).unwrap().decrypt(&x).unwrap();
    assert_eq!(plain.decode().unwrap()[..3], [1, 2, 3]);
}

#[test]
fn other_bytes_are_not_taken_for_a_wrapper() {
    let endless_length = [&[0x0A][..], &[0xFF; 40]].concat();
    let huge_length = [&[0x0A][..], &[0xFF; 9], &[1, 0x12]].concat();
    for bytes in [&b"\n1\n2\n3\n"[..], b"\x0a\x01\x03\x12\x03abc", b"SGVsbG8=", &endless_length] {
        assert_every_reader_gives(bytes, &Error::BadHeader);
    }
    assert_every_reader_gives(&huge_length, &Error::BadHeader);
    // In the place of the first prime's header.
    assert_eq!(Fixture::new().refusal(Kind::Params, 33, b"XqEQ"), Error::BadHeader);
}
