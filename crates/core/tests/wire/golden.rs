//! Files that every release must open. They are never changed: a new version adds a folder.

use cyclotome_core::wire::{Header, ObjectKind, SchemeKind};
use cyclotome_core::{Bfv, Bgv, Ciphertext, Ckks, Context, Device, Result, SecretKey};

use crate::rig::sample::{Sample, every_call};
use crate::rig::{FILES, Rig, golden_folder, targets};

pub const VALUES: [[i32; 3]; 2] = [[1, -2, 3], [4, 5, -6]];
const SQUARES: [[i32; 3]; 2] = [[1, 4, 9], [16, 25, 36]];

#[test]
fn golden_files_decrypt_and_run() -> Result<()> {
    check::<Bfv>("bfv")?;
    check::<Bgv>("bgv")?;
    check::<Ckks>("ckks")?;
    check::<Bgv>("bgv_hybrid")
}

fn check<S: Sample>(set: &'static str) -> Result<()> {
    let rig = Rig::<S>::open(set);
    let Rig { context, owner, evaluator, plaintext, fresh, .. } = &rig;
    let decrypted = |x: &Ciphertext<S>| S::decode(&owner.decrypt(x)?);
    let product = Ciphertext::from_bytes(context, &rig.file("product"))?;
    assert_eq!(S::decode(plaintext)?, VALUES);
    assert_eq!(decrypted(fresh)?, VALUES);
    assert_eq!(decrypted(&rig.public.encrypt(plaintext)?)?, VALUES);
    assert_eq!(decrypted(&product)?, SQUARES);
    assert_eq!(decrypted(&evaluator.relinearize(&product)?)?, SQUARES);
    assert_eq!(decrypted(&evaluator.apply_galois(fresh, 3)?)?, [[-2, 3, 0], [5, -6, 0]]);
    assert!(S::estimate(&product).unwrap() < S::estimate(fresh).unwrap());

    let inputs = [fresh, &fresh.item(1)?];
    let replayed = evaluator.replay(&rig.program, inputs)?;
    assert_eq!(decrypted(&replayed[0])?, [[5, -12, -15], [20, 30, 30]]);
    let direct = every_call(evaluator, inputs, plaintext);
    assert_eq!(replayed.len(), direct.len());
    for (replayed, direct) in replayed.iter().zip(direct) {
        let direct = direct?;
        assert_eq!(
            (replayed.to_words()?, replayed.factor()),
            (direct.to_words()?, direct.factor())
        );
    }
    Ok(())
}

#[test]
fn golden_files_are_rewritten_to_the_same_bytes() {
    for target in targets() {
        target.files().iter().for_each(|file| target.load(file).unwrap().assert_saves_as(file));
    }
}

#[test]
fn a_header_describes_its_object_without_a_context() -> Result<()> {
    let rig = Rig::<Ckks>::open("ckks");
    let key = Some(rig.secret.key_fingerprint());
    let expected = [
        (ObjectKind::Params, 1, None, None, None, false),
        (ObjectKind::Plaintext, 2, None, Some(3), None, false),
        (ObjectKind::Ciphertext, 2, key, Some(3), Some(2), true),
        (ObjectKind::Ciphertext, 2, key, Some(2), Some(3), false),
        (ObjectKind::SecretKey, 1, key, None, None, false),
        (ObjectKind::PublicKey, 1, key, None, None, true),
        (ObjectKind::EvaluationKeys, 3, key, None, None, true),
        (ObjectKind::Program, 25, None, None, None, false),
    ];
    for (name, expected) in FILES.into_iter().zip(expected) {
        let file = rig.file(name);
        let it = Header::from_bytes(&file[..Header::LEN])?;
        assert_eq!((Header::verify(&file)?, Header::read_from(&file[..])?), (it, it));
        assert_eq!((it.version(), it.scheme(), it.degree()), (1, SchemeKind::Ckks, 32));
        assert_eq!(it.stored_len(), file.len() as u64);
        assert_eq!(it.params_fingerprint(), rig.context.params().fingerprint());
        assert_eq!(it.has_relinearization(), name == "keys");
        let key = it.key_fingerprint();
        assert_eq!((it.kind(), it.count(), key, it.level(), it.size(), it.is_seeded()), expected);
    }
    Ok(())
}

#[test]
#[ignore = "writes to the source tree"]
fn write_the_sets_that_are_missing() -> Result<()> {
    write::<Bfv>("bfv", &[50], 1)?;
    write::<Bgv>("bgv", &[50], 1)?;
    write::<Ckks>("ckks", &[50], 1)?;
    write::<Bgv>("bgv_hybrid", &[45, 46], 2)
}

fn write<S: Sample>(set: &str, special_bits: &[u32], digit_size: usize) -> Result<()> {
    let folder = golden_folder(set);
    if folder.exists() {
        return Ok(());
    }
    let builder = S::builder(193).degree(32).prime_bits([&[49, 31, 31, 31], special_bits].concat());
    let params = builder.hybrid_layout(special_bits.len(), digit_size).allow_insecure().build()?;
    let (context, secret) = (Context::new(&params, &Device::cpu())?, SecretKey::generate(&params)?);
    let owner = context.key_holder(&secret)?;
    let keys = owner.evaluation_keys().relinearization().rotations([1, -1]).generate()?;
    let (evaluator, plaintext) = (context.evaluator(&keys)?, S::encode(&context, &VALUES)?);
    let fresh = owner.encrypt(&plaintext)?;
    let product = evaluator.square_no_relin(&evaluator.mod_switch_to_next(&fresh)?)?;
    let program = evaluator.record([&fresh, &fresh], |evaluator, inputs| {
        every_call(evaluator, [&inputs[0], &inputs[1]], &plaintext).into_iter().collect()
    })?;
    let files = [
        params.to_bytes()?,
        plaintext.to_bytes()?,
        fresh.to_bytes()?,
        product.to_bytes()?,
        secret.to_bytes()?.to_vec(),
        owner.public_key()?.to_bytes()?,
        keys.to_bytes()?,
        program.to_bytes()?,
    ];
    std::fs::create_dir_all(&folder).unwrap();
    for (name, file) in FILES.into_iter().zip(files) {
        std::fs::write(folder.join(name).with_extension("bin"), file).unwrap();
    }
    Ok(())
}
