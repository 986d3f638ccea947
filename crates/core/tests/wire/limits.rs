//! What an object may cost.

use std::io::{Cursor, Read, repeat};

use cyclotome_core::wire::Limits;
use cyclotome_core::{Bfv, Ciphertext, Ckks, EvaluationKeys, Params, Result, SecretKey};
use cyclotome_seal::{self as seal, Compression, Format};

use crate::cause;
use crate::rig::edit::{patched, with_header_checksum};
use crate::rig::{Rig, with_peak};

#[test]
fn the_stored_size_is_limited() {
    let rig = Rig::<Bfv>::open("bfv");
    let file = rig.file("fresh");
    let load = |len| Ciphertext::from_bytes_with(&rig.context, &file, Limits::new().max_bytes(len));
    assert!(load(file.len() as u64).is_ok());
    assert_eq!(cause(load(file.len() as u64 - 1)), "max_bytes");
}

#[test]
fn memory_counts_every_key_with_its_seed_expanded() -> Result<()> {
    let rig = Rig::<Bfv>::open("bfv");
    let expanded = 3 * 8 * rig.keys.relinearization_words()?.len() as u64;
    let load = |bytes| {
        let limits = Limits::new().max_memory(bytes);
        EvaluationKeys::from_bytes_with(&rig.context, &rig.file("keys"), limits)
    };
    assert!(load(expanded).is_ok());
    assert_eq!(cause(load(expanded - 1)), "max_memory");
    let (params, limits) = (rig.context.params(), Limits::new().max_memory(1000));
    assert_eq!(
        cause(SecretKey::from_bytes_with(params, &rig.file("secret"), limits)),
        "max_memory"
    );
    Ok(())
}

#[test]
fn the_largest_parameters_load_without_their_tables_which_still_count() -> Result<()> {
    let params = Params::<Ckks>::builder().degree(131072).prime_bits([55; 64]).build()?;
    let file = params.to_bytes()?;
    let (loaded, peak) = with_peak(|| Params::from_bytes(&file));
    assert_eq!(loaded?, params);
    assert!(peak < 1 << 20, "{peak}");
    let limited = Params::<Ckks>::from_bytes_with(&file, Limits::new().max_memory(128 << 20));
    assert_eq!(cause(limited), "max_memory");
    Ok(())
}

#[test]
fn small_objects_cannot_keep_a_stream_busy() {
    let file = patched(Rig::<Bfv>::open("bfv").file("params"), 16, &(1u64 << 30).to_le_bytes());
    let endless = Cursor::new(with_header_checksum(file)).chain(repeat(0));
    assert_eq!(cause(Params::<Bfv>::read_from(endless)), "declared size");
}

#[test]
fn seal_objects_that_inflate_like_no_real_one_are_refused() -> Result<()> {
    let Rig { context, keys, .. } = Rig::<Bfv>::open("bfv");
    let mut zeros = EvaluationKeys::empty(&context);
    zeros.insert_relinearization_words(&vec![0; keys.relinearization_words()?.len()])?;
    let ones = Ciphertext::from_words(&context, 3, 16, (), &[1; 16 * 4 * 32])?;
    for compression in [Compression::None, Compression::Zlib, Compression::Zstd] {
        let format = Format::new(3, compression);
        let key = seal::read_relin_keys(&context, &seal::write_relin_keys(&zeros, format).unwrap());
        let x = seal::read_ciphertext(&context, &seal::write_ciphertext(&ones, format).unwrap());
        for result in [key.map(drop), x.map(drop)] {
            match compression {
                Compression::None => assert_eq!(result, Ok(())),
                _ => assert!(matches!(result, Err(seal::Error::DecompressionBomb { .. }))),
            }
        }
    }
    Ok(())
}
