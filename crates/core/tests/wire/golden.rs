//! Files that every release must open. They are never changed: a new version adds a folder.

use cyclotome_core::wire::{Header, Limits, ObjectKind, SchemeKind};
use cyclotome_core::{Bfv, Bgv, Ciphertext, Ckks, Context, Device, Params, Program, Result};

use crate::rig::sample::{Sample, every_call};
use crate::rig::{FILES, Rig, VERSION_2_FILES, golden_folder, targets};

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
fn golden_files_of_version_2_keep_their_range_and_their_notes() -> Result<()> {
    check_version_2::<Bfv>("bfv")?;
    check_version_2::<Bgv>("bgv")?;
    check_version_2::<Ckks>("ckks")?;
    check_version_2::<Bgv>("bgv_hybrid")
}

fn check_version_2<S: Sample>(set: &'static str) -> Result<()> {
    let rig = Rig::<S>::open(set);
    let [params, result, program] = VERSION_2_FILES.map(|name| rig.version_2_file(name));
    assert_eq!([Header::verify(&params)?.version(), Header::verify(&result)?.version()], [2, 2]);
    let params = Params::<S>::from_bytes_with(&params, Limits::new().allow_insecure())?;
    let context = Context::new(&params, rig.context.device())?;
    assert!(S::encode(&context, &[[50; 3]]).is_ok() && S::encode(&context, &[[51; 3]]).is_err());

    let result = Ciphertext::from_bytes(&context, &result)?;
    assert!(result.needs_rerandomization());
    assert_eq!(S::decode(&rig.owner.decrypt(&result)?)?, [[2, 2, 12], [20, 30, 30]]);
    let replayed =
        rig.evaluator.replay(&Program::from_bytes(&context, &program)?, [&rig.fresh; 2])?;
    let direct = S::own_calls(&rig.evaluator, &rig.fresh, &rig.plaintext);
    assert_eq!(replayed.len(), direct.len());
    for (replayed, direct) in replayed.iter().zip(direct) {
        assert_eq!(replayed.to_words(), direct?.to_words());
    }
    Ok(())
}

#[test]
#[ignore = "writes to the source tree"]
fn write_the_sets_that_are_missing() -> Result<()> {
    write::<Bfv>("bfv")?;
    write::<Bgv>("bgv")?;
    write::<Ckks>("ckks")?;
    write::<Bgv>("bgv_hybrid")
}

fn write<S: Sample>(set: &'static str) -> Result<()> {
    let (folder, rig) = (golden_folder(2, set), Rig::<S>::open(set));
    if folder.exists() {
        return Ok(());
    }
    let old = rig.context.params();
    let builder = S::builder(193).degree(32).primes(old.primes().iter().copied());
    let builder = builder.hybrid_layout(old.special_primes(), old.digit_size()).allow_insecure();
    let params = S::declare(builder, 50).build()?;
    let context = Context::new(&params, &Device::cpu())?;
    let (evaluator, plain) = (context.evaluator(&rig.keys)?, S::encode(&context, &VALUES)?);
    let x = context.key_holder(&rig.secret)?.encrypt(&plain)?;
    let result = evaluator.add_plain(&evaluator.square_no_rescale(&x)?, &plain)?;
    let program = evaluator.record([&x, &x], |evaluator, inputs| {
        S::own_calls(evaluator, &inputs[0], &plain).into_iter().collect()
    })?;
    let files = [params.to_bytes()?, result.to_bytes_unblinded()?, program.to_bytes()?];
    std::fs::create_dir_all(&folder).unwrap();
    for (name, file) in VERSION_2_FILES.into_iter().zip(files) {
        std::fs::write(folder.join(name).with_extension("bin"), file).unwrap();
    }
    Ok(())
}
