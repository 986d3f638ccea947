//! Real parameters, from a client to a server and back, and the sizes on the way.

use cyclotome_core::wire::{Header, Limits};
use cyclotome_core::{
    Bfv, Bgv, Ciphertext, Ckks, Context, Device, Error, EvaluationKeys, Params, ParamsBuilder,
    Plaintext, Program, PublicKey, Result, SecretKey,
};

use crate::golden::VALUES;
use crate::rig::Rig;
use crate::rig::sample::Sample;

const PLAIN_20_BITS: u64 = 1032193;

/// The sizes of one fresh ciphertext and of one compacted reply.
fn exchange<S: Sample>(builder: ParamsBuilder<S>) -> Result<(usize, usize)> {
    let params = builder.degree(8192).build()?;
    let (client, secret) = (Context::new(&params, &Device::cpu())?, SecretKey::generate(&params)?);
    let owner = client.key_holder(&secret)?;
    let keys = owner.evaluation_keys().relinearization().rotations([1, -1]).generate()?;
    let (public, plain) = (owner.public_key()?, S::encode(&client, &VALUES)?);
    let x = owner.encrypt(&plain)?;
    let program = client.evaluator(&keys)?.record([&x], |evaluator, inputs| {
        let sum = evaluator.add_plain(&evaluator.square(&inputs[0])?, &plain)?;
        S::own_calls(evaluator, &sum, &plain).pop().into_iter().collect()
    })?;

    let server = Context::new(&Params::from_bytes(&params.to_bytes()?)?, &Device::cpu())?;
    let their_keys = EvaluationKeys::from_bytes(&server, &keys.to_bytes()?)?;
    for (has_relinearization, steps) in [(true, &[1, -1][..]), (false, &[2]), (false, &[])] {
        let (mut bytes, set) = (Vec::new(), || {
            let set = owner.evaluation_keys().rotations(steps.iter().copied());
            if has_relinearization { set.relinearization() } else { set }
        });
        set().write_to(&mut bytes)?;
        assert_eq!(Header::verify(&bytes)?, Header::verify(&set().generate()?.to_bytes()?)?);
        assert!(EvaluationKeys::from_bytes(&server, &bytes)?.to_bytes()? == bytes);
    }
    let their_public = PublicKey::from_bytes(&server, &public.to_bytes()?)?;
    let their_plain = Plaintext::from_bytes(&server, &plain.to_bytes()?)?;
    let their_x = Ciphertext::from_bytes(&server, &x.to_bytes()?)?;
    let their_program = Program::from_bytes(&server, &program.to_bytes()?)?;
    assert_eq!(server.params(), &params);
    assert!(their_keys.relinearization_words()? == keys.relinearization_words()?);
    assert!(their_keys.galois_elements().eq(keys.galois_elements()));
    assert!(keys.galois_elements().all(|it| their_keys.galois_words(it) == keys.galois_words(it)));
    assert!(their_public.to_words()? == public.to_words()?);
    assert!(their_x.to_words()? == x.to_words()?);
    assert_eq!(S::decode(&their_plain)?, VALUES);
    let key = Some(secret.key_fingerprint());
    assert_eq!(
        [their_keys.key_fingerprint(), their_public.key_fingerprint(), their_x.key_fingerprint()],
        [key; 3]
    );
    let reply = server.evaluator(&their_keys)?.replay(&their_program, [&their_x])?.remove(0);

    let restored = SecretKey::from_bytes(&params, &secret.to_bytes()?)?;
    assert!(restored.expose_words() == secret.expose_words());
    let y = Ciphertext::from_bytes(&client, &reply.to_bytes()?)?;
    assert_eq!(S::decode(&client.key_holder(&restored)?.decrypt(&y)?)?, [[2, 2, 12], [20, 30, 30]]);
    let hidden = their_public.rerandomize(&reply)?;
    assert_eq!((y.factor(), S::estimate(&y)), (reply.factor(), S::estimate(&hidden)));
    assert!(S::estimate(&y).is_some());
    let fresh = owner.encrypt(&plain.item(0)?)?;
    Ok((fresh.to_bytes()?.len(), reply.item(0)?.to_bytes()?.len()))
}

#[test]
fn in_bfv_a_request_is_at_most_200_kb_and_a_reply_92() -> Result<()> {
    let (request, reply) = exchange(Bfv::builder(PLAIN_20_BITS))?;
    assert!(request <= 200_000 && reply <= 92_000, "{request}, {reply}");
    Ok(())
}

#[test]
fn in_bgv_a_request_is_at_most_200_kb_and_a_reply_92() -> Result<()> {
    let (request, reply) = exchange(Bgv::builder(PLAIN_20_BITS))?;
    assert!(request <= 200_000 && reply <= 92_000, "{request}, {reply}");
    Ok(())
}

#[test]
fn in_ckks_a_reply_takes_two_rows_of_the_first_prime() -> Result<()> {
    assert_eq!(exchange(Params::<Ckks>::builder())?, (140 * 1024 + 159, 2 * 60 * 1024 + 127));
    let (request, reply) = exchange(Params::<Ckks>::builder().prime_bits([44, 34, 34, 44]))?;
    assert!(request <= 200_000 && reply <= 92_000, "{request}, {reply}");
    Ok(())
}

#[test]
fn hybrid_layouts_round_trip() -> Result<()> {
    fn hybrid<S: Sample>() -> ParamsBuilder<S> {
        S::builder(65537).prime_bits([42, 32, 32, 32, 38, 38]).hybrid_layout(2, 2)
    }
    exchange::<Bfv>(hybrid())
        .and(exchange::<Bgv>(hybrid()))
        .and(exchange::<Ckks>(hybrid()))
        .map(drop)
}

#[test]
fn batches_of_any_length_and_their_slices_round_trip() -> Result<()> {
    let Rig { context, owner, .. } = Rig::<Bgv>::open("bgv");
    for len in [0, 1, 3, 33] {
        let values: Vec<_> = (0..len).map(|item| [item, -item, 7]).collect();
        let plain = Plaintext::from_bytes(&context, &Bgv::encode(&context, &values)?.to_bytes()?)?;
        let (x, half) = (owner.encrypt(&plain)?, values.len() / 2);
        for range in [0..half, half..values.len(), 0..values.len()] {
            let file = x.items(range.clone())?.to_bytes()?;
            assert_eq!(Header::from_bytes(&file)?.is_seeded(), range.contains(&0));
            let loaded = Ciphertext::from_bytes(&context, &file)?;
            assert_eq!(Bgv::decode(&owner.decrypt(&loaded)?)?, values[range]);
        }
    }
    Ok(())
}

#[test]
fn objects_from_words_stay_unseeded_and_without_key_or_estimate() -> Result<()> {
    let Rig { context, fresh, public, keys, .. } = Rig::<Bfv>::open("bfv");
    let x = Ciphertext::from_words(&context, 3, 2, (), &fresh.to_words()?)?;
    let x = Ciphertext::from_bytes(&context, &x.to_bytes()?)?;
    assert_eq!(x.to_words()?, fresh.to_words()?);
    assert_eq!((x.key_fingerprint(), x.estimated_noise_budget()), (None, None));

    let file = PublicKey::from_words(&context, &public.to_words()?)?.to_bytes()?;
    assert_eq!(PublicKey::from_bytes(&context, &file)?.to_words()?, public.to_words()?);

    let mut mixed = keys.clone();
    mixed.insert_relinearization_words(&keys.relinearization_words()?)?;
    let file = mixed.to_bytes()?;
    assert!(!Header::from_bytes(&file)?.is_seeded());
    let loaded = EvaluationKeys::from_bytes(&context, &file)?;
    assert_eq!(loaded.relinearization_words()?, keys.relinearization_words()?);
    assert_eq!(loaded.galois_words(3)?, keys.galois_words(3)?);
    Ok(())
}

#[test]
fn one_prime_and_the_smallest_plain_modulus_round_trip() -> Result<()> {
    let params = Bfv::builder(2).degree(32).prime_bits([60]).allow_insecure().build()?;
    let loaded = Params::from_bytes_with(&params.to_bytes()?, Limits::new().allow_insecure())?;
    let context = Context::<Bfv>::new(&loaded, &Device::cpu())?;
    let secret = SecretKey::from_bytes(&loaded, &SecretKey::generate(&params)?.to_bytes()?)?;
    let owner = context.key_holder(&secret)?;
    let file = context.encode_coefficients(&[1, 0, 1])?.to_bytes()?;
    let x = owner.encrypt(&Plaintext::from_bytes(&context, &file)?)?;
    let x = Ciphertext::from_bytes(&context, &x.to_bytes()?)?;
    assert_eq!(owner.decrypt(&x)?.coefficients()?[..4], [1, 0, 1, 0]);
    let none = EvaluationKeys::from_bytes(&context, &EvaluationKeys::empty(&context).to_bytes()?)?;
    assert!(!none.has_relinearization() && none.galois_elements().next().is_none());
    Ok(())
}

#[test]
fn a_value_in_a_recording_cannot_be_saved() {
    let Rig { evaluator, fresh, .. } = Rig::<Bfv>::open("bfv");
    let recorded = evaluator.record([&fresh], |_, inputs| inputs[0].to_bytes().map(|_| vec![]));
    assert_eq!(recorded.unwrap_err(), Error::RecordedValue);
}
