//! Ciphertexts and keys that come with no estimate and no fingerprint.

use cyclotome_core::{
    Bfv, Bgv, Ciphertext, Ckks, Error, EvaluationKeys, IntegerScheme, Params, PublicKey,
};

use crate::party::{Party, assert_refused, imported, reloaded};

fn measures<S: IntegerScheme>() {
    let [own, other] = [0, 1].map(|_| Party::<S>::standard(4096, 20));
    let x = imported(&own.encrypt(&[3]));
    assert_eq!(own.first(&own.evaluator.square(&x).unwrap()), [9]);
    assert_refused!(other.owner.decrypt(&x), Undecryptable { item: 0, .. });

    let spent = (0..3).try_fold(x.clone(), |x, _| own.evaluator.square(&x)).unwrap();
    let low = own.evaluator.mod_switch_to(&x, spent.level()).unwrap();
    let like = |y: &Ciphertext<S>| {
        let words = y.to_words().unwrap();
        Ciphertext::from_words(&own.context, low.level(), 2, low.factor(), &words).unwrap()
    };
    let batch = Ciphertext::stack([&low, &like(&spent)]).unwrap();
    assert_refused!(own.owner.decrypt(&batch), Undecryptable { item: 1, .. });
    assert_ne!(own.owner.decrypt_unchecked(&spent).unwrap().decode().unwrap()[0], 6561);
}

#[test]
fn another_key_and_spent_noise_are_measured() {
    measures::<Bfv>();
    measures::<Bgv>();
}

fn sees_garbage_that_has_one_bit_of_budget<S: IntegerScheme>() {
    // These primes are just above 2^35.
    let primes = [34359754753, 34359771137, 34359795713];
    let params = Params::<S>::builder().degree(4096).primes(primes).plain_bits(17).build().unwrap();
    let [own, other] = [0, 1].map(|_| Party::new(&params));
    let fresh = || imported(&own.encrypt(&[3]));
    let mut all = std::iter::repeat_with(fresh).take(40);
    let x = all.find(|x| other.owner.noise_budget(x).unwrap() == 1).unwrap();
    assert_refused!(other.owner.decrypt(&x), Undecryptable { .. });
    assert_eq!(own.first(&x), [3]);
}

#[test]
fn another_key_is_seen_under_a_modulus_just_above_a_power_of_two() {
    sees_garbage_that_has_one_bit_of_budget::<Bfv>();
    sees_garbage_that_has_one_bit_of_budget::<Bgv>();
}

#[test]
fn a_fingerprint_does_not_vouch_for_what_an_imported_key_did() {
    let [own, other] = [0, 1].map(|_| Party::<Bfv>::standard(4096, 17));
    let x = own.encrypt(&[3]);
    let public = PublicKey::from_words(&own.context, &other.public.to_words().unwrap()).unwrap();
    let stranger = public.encrypt(&own.context.encode(&[1]).unwrap()).unwrap();
    let mut results = vec![own.evaluator.add(&x, &stranger), public.rerandomize(&x)];
    for mut keys in [EvaluationKeys::empty(&own.context), own.keys.clone()] {
        keys.insert_relinearization_words(&other.keys.relinearization_words().unwrap()).unwrap();
        let keys = EvaluationKeys::from_bytes(&own.context, &keys.to_bytes().unwrap()).unwrap();
        results.push(own.context.evaluator(&keys).unwrap().square(&x));
    }
    for y in results.into_iter().map(Result::unwrap) {
        assert!(y.key_fingerprint().is_some() && y.estimated_noise_budget().is_some());
        for y in [reloaded(&y).unwrap(), own.evaluator.negate(&y).unwrap(), y] {
            assert_refused!(own.owner.decrypt(&y), Undecryptable { .. });
        }
    }
}

#[test]
fn ckks_refuses_another_key_and_an_overflow() {
    let [own, other] = [0, 1].map(|_| Party::with_primes(1024, &[60, 40, 60]));
    let values: Vec<_> = (0..512).map(|slot| f64::from(slot * slot % 509)).collect();
    let x = imported(&own.encrypt_reals(&values));
    for x in [own.evaluator.mod_switch_to_next(&x).unwrap(), x.clone()] {
        own.assert_precise(&x, &values, 20);
        assert_refused!(other.reals(&x), Overflow { item: 0, .. });
    }
    let square = own.evaluator.square(&x).unwrap();
    own.assert_precise(&square, &[0.0, 1.0, 16.0], 10);
    let large = own.evaluator.multiply_constant(&square, 1000.0).unwrap();
    assert_refused!(own.reals(&large), Overflow { .. });
    assert!(own.owner.decrypt(&large).unwrap().decode_unchecked().is_ok());
}

fn floods_once_stated<S: IntegerScheme>() {
    let party = Party::<S>::standard(8192, 20);
    let x = imported(&party.encrypt(&[7]));
    let flood = |x: &Ciphertext<S>| party.public.rerandomize_with_flooding(x, 40);
    assert!(matches!(flood(&x), Err(Error::UnknownNoise { .. })));
    assert!(matches!(flood(&x.assume_noise_budget(50)), Err(Error::NoRoomToFlood { .. })));

    let measured = party.owner.noise_budget(&x).unwrap();
    let stated = x.assume_noise_budget(measured);
    assert!((measured - 2..=measured).contains(&stated.estimated_noise_budget().unwrap()));
    assert_eq!(party.first(&flood(&stated).unwrap()), [7]);

    let reckless = party.context.evaluator(&party.keys).unwrap().ignore_noise();
    let spent = (0..6).try_fold(party.encrypt(&[7]), |x, _| reckless.square(&x)).unwrap();
    assert_refused!(party.owner.decrypt(&spent.assume_noise_budget(20)), Undecryptable { .. });
}

#[test]
fn unknown_noise_is_flooded_only_once_it_is_stated() {
    floods_once_stated::<Bfv>();
    floods_once_stated::<Bgv>();

    let party = Party::new(&Params::<Ckks>::builder().degree(8192).build().unwrap());
    let x = imported(&party.encrypt_reals(&[2.0]));
    let flood = |x: &Ciphertext<Ckks>| party.public.rerandomize_with_flooding(x, 1e-3);
    assert!(matches!(flood(&x), Err(Error::UnknownNoise { .. })));
    let refusal = flood(&x.assume_precision(5.0).unwrap());
    assert!(matches!(refusal, Err(Error::InvalidDeviation { .. })));
    party.assert_precise(&flood(&x.assume_precision(22.0).unwrap()).unwrap(), &[2.0], 6);
    assert!([f64::NAN, f64::INFINITY, -1e9].iter().all(|&it| x.assume_precision(it).is_err()));
}
