//! What we write against what SEAL wrote.

use std::io::Read;

use cyclotome::{Bfv, Bgv, Ckks, Device, IntegerScheme};
use cyclotome_seal::{self as seal, Compression, Format};

use crate::case::{Record, for_each_case_on};
use crate::folder::{Folder, assert_same};
use crate::scheme::Tested;

case_tests!(
    written_objects_are_seals_byte_for_byte,
    twins_load_to_the_same_object,
    files_hold_what_their_record_says;
    integers: the_plain_modulus_is_the_records
);

/// The object with its body inflated and its header to match, without the crate under test.
pub fn uncompressed(object: &[u8]) -> Vec<u8> {
    assert_eq!(object[8..16], (object.len() as u64).to_le_bytes());
    let (mut plain, mut body) = (object[..16].to_vec(), &object[16..]);
    match object[5] {
        0 => body.read_to_end(&mut plain),
        1 => flate2::read::ZlibDecoder::new(body).read_to_end(&mut plain),
        _ => zstd::Decoder::new(body).unwrap().read_to_end(&mut plain),
    }
    .unwrap();
    let size = plain.len() as u64;
    plain[5] = 0;
    plain[8..16].copy_from_slice(&size.to_le_bytes());
    plain
}

/// Reads the file `name`, and writes the object again.
fn rewrite<S: Tested>(folder: &Folder<S>, name: &str, compression: Compression) -> Vec<u8> {
    let format = Format::new(Format::of(&folder.bytes(name)).unwrap().minor(), compression);
    let written = folder.load(name, |context, bytes| match name.split('.').next().unwrap() {
        "params" => seal::write_params(context.params(), format),
        "secret_key" => {
            let secret = seal::read_secret_key(context.params(), bytes)?;
            Ok(seal::write_secret_key(&secret, format)?.to_vec())
        }
        "public_key" => seal::write_public_key(&seal::read_public_key(context, bytes)?, format),
        "relin_keys" => seal::write_relin_keys(&seal::read_relin_keys(context, bytes)?, format),
        "galois_keys" => seal::write_galois_keys(&seal::read_galois_keys(context, bytes)?, format),
        "p" | "monomial" => seal::write_plaintext(&seal::read_plaintext(context, bytes)?, format),
        _ => seal::write_ciphertext(&seal::read_ciphertext(context, bytes)?, format),
    });
    assert_eq!(Format::of(&written), Ok(format), "{name}");
    written
}

/// The files that SEAL wrote without a seed, which are the ones that we can reproduce.
fn unseeded_files(record: &Record) -> impl Iterator<Item = &str> {
    let expanded = record.twins.iter().map(|twin| &twin.same_as);
    let outputs = record.steps.iter().map(|answered| &answered.step.output);
    let listed = record.inputs.keys().chain(expanded).chain(outputs).map(String::as_str);
    ["params.seal", "secret_key.seal", "public_key.seal"].into_iter().chain(listed)
}

fn check_rewriting<S: Tested>(folder: &Folder<S>, record: &Record, compression: Compression) {
    for name in unseeded_files(record) {
        let ours = uncompressed(&rewrite(folder, name, compression));
        assert_same(&ours, &uncompressed(&folder.bytes(name)), name);
    }
}

fn written_objects_are_seals_byte_for_byte<S: Tested>(folder: &Folder<S>, record: &Record) {
    check_rewriting(folder, record, Compression::None);
}

#[test]
fn compressed_objects_inflate_to_seals_bytes() {
    fn check<S: Tested>(folder: &Folder<S>, record: &Record) {
        check_rewriting(folder, record, Compression::Zlib);
        check_rewriting(folder, record, Compression::Zstd);
    }
    for_each_case_on(&Device::cpu(), check::<Bfv>);
    for_each_case_on(&Device::cpu(), check::<Bgv>);
    for_each_case_on(&Device::cpu(), check::<Ckks>);
}

fn twins_load_to_the_same_object<S: Tested>(folder: &Folder<S>, record: &Record) {
    assert!(!record.twins.is_empty());
    for twin in &record.twins {
        let ours = rewrite(folder, &twin.file, Compression::None);
        assert_same(&ours, &uncompressed(&folder.bytes(&twin.same_as)), &twin.file);
    }
}

fn files_hold_what_their_record_says<S: Tested>(folder: &Folder<S>, record: &Record) {
    let params = folder.context.params();
    assert_eq!(params.degree(), record.n);
    assert_eq!(params.primes(), record.coeff_modulus);

    let minor = Format::of(&folder.bytes("params.seal")).unwrap().minor();
    assert_eq!(format!("4.{minor}"), record.seal_version);

    let mut elements = record.galois_elements.clone();
    elements.sort_unstable();
    elements.dedup();
    let keys = folder.load("galois_keys.seal", seal::read_galois_keys);
    assert_eq!(keys.galois_elements().collect::<Vec<_>>(), elements);
}

fn the_plain_modulus_is_the_records<S: Tested + IntegerScheme>(
    folder: &Folder<S>,
    record: &Record,
) {
    assert_eq!(folder.context.params().plain_modulus(), record.plain_modulus);
    assert_eq!(folder.context.params().supports_batching(), record.batching);
}
