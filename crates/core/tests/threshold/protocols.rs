//! What the parties compute together.

use cyclotome_core::{Bfv, Call, Ciphertext, Ckks, Error, PartyError, SecretKey, ValueError};
use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::{Config, TestRunner};

use crate::{Rig, Whole, assert_fails, context, in_every_scheme, toy};

in_every_scheme!(
    any_quorum_of_any_committee_computes_and_decrypts,
    a_switch_serves_only_its_receiver,
    refreshes_give_a_circuit_any_depth,
    hybrid_keys_and_programs_need_no_change,
);

fn any_quorum_of_any_committee_computes_and_decrypts<S: Whole>() {
    for (parties, threshold) in
        (2..=16).flat_map(|parties| (2..=parties).map(move |it| (parties, it)))
    {
        let (rig, quorum) = (Rig::<S>::new(parties, threshold), || {
            subsequence(Vec::from_iter(1..=parties), threshold..=parties)
        });
        let mut runner =
            TestRunner::new(Config { cases: 2, failure_persistence: None, ..Config::default() });
        let cases =
            (quorum(), subsequence(Vec::from_iter(1..=parties), threshold), any::<[u8; 4]>());
        let outcome = runner.run(&cases, |(makers, readers, values)| {
            let [a, b, c, d] = values.map(|it| i32::from(it % 7) - 3);
            let (evaluator, x) = (rig.context.evaluator(&rig.keys(&rig.quorum(&makers), &[1])).unwrap(), rig.encrypt(&[[a, b, c, d]]));
            let y = evaluator.multiply(&x, &evaluator.call(&Call::Rotate(1), &[&x], None).unwrap()[0]).unwrap();
            prop_assert_eq!(rig.decrypt(&rig.quorum(&readers), &y), [[a * b, b * c, c * d, 0]]);

            let request = rig.quorum(&readers).decrypt(&x).unwrap();
            let (party, given) = (readers[0], threshold - 1);
            prop_assert!(matches!(request.combine(&rig.shares(&request)[1..]), Err(Error::Party(PartyError::MissingShare { party: it, .. })) if it == party), "{}", party);
            assert_fails(rig.committee.quorum(readers[1..].to_vec()), &format!("the threshold is {threshold} parties, and the participants are {given}"));
            Ok(())
        });
        outcome.unwrap_or_else(|failure| panic!("{threshold} of {parties}: {failure}"));
    }
}

fn a_switch_serves_only_its_receiver<S: Whole>() {
    for threshold in [2, 3] {
        let (rig, values) = (Rig::<S>::new(3, threshold), [[1, -2, 3, 0], [2, 2, -1, 1]]);
        let [receiver, stranger] = [(); 2].map(|()| {
            rig.context.key_holder(&SecretKey::generate(rig.context.params()).unwrap()).unwrap()
        });
        let x = rig
            .context
            .evaluator_without_keys()
            .unwrap()
            .mod_switch_to(&rig.encrypt(&values), 2)
            .unwrap();
        let y = rig
            .run(rig.quorum(&[3, 1, 2][..threshold]).switch(&x, &receiver.public_key().unwrap()));
        let y = Ciphertext::from_bytes(&rig.context, &y.to_bytes().unwrap()).unwrap();
        assert_eq!(S::decode(&receiver.decrypt(&y).unwrap()).unwrap(), values);
        assert!(matches!(stranger.decrypt(&y), Err(Error::KeyMismatch { .. })));
        assert!(matches!(rig.committee.everyone().decrypt(&y), Err(Error::KeyMismatch { .. })));
    }
}

fn refreshes_give_a_circuit_any_depth<S: Whole>() {
    let rig = Rig::<S>::under(&context(toy(3).decryptions(16)), 2);
    let evaluator = rig.context.evaluator(&rig.keys(&rig.quorum(&[1, 2]), &[])).unwrap();
    let (mut x, top) =
        (rig.encrypt(&[[1, -1, 0, 1], [0, 1, 1, -1]]), rig.context.params().top_level());
    for round in 0..6 {
        let y = evaluator.negate(&evaluator.square(&x).unwrap()).unwrap();
        let y = evaluator.mod_switch_to(&y, 1 + round % 2).unwrap();
        // The estimate of CKKS would take the values to grow.
        let y = evaluator
            .call(&Call::Bound(1.0).or_else::<S>(Call::MultiplyInteger(1)), &[&y], None)
            .unwrap()
            .remove(0);
        x = rig.run(
            rig.quorum(&[[1, 2], [2, 3], [1, 3]][round % 3])
                .refresh(&rig.committee.public_key().rerandomize(&y).unwrap()),
        );
        assert_eq!(x.level(), top);
    }
    assert_eq!(rig.decrypt(&rig.quorum(&[1, 3]), &x), [[-1, -1, 0, -1], [0, -1, -1, -1]]);
}

#[test]
fn a_refresh_renews_the_budget_and_keeps_the_precision() {
    let rig = Rig::<Bfv>::new(16, 16);
    let (fresh, evaluator) =
        (rig.encrypt(&[[1, 2, 3, 4]]), rig.context.evaluator_without_keys().unwrap());
    let x = rig.run(rig.committee.everyone().refresh(&evaluator.compact(&fresh).unwrap()));
    assert!(x.estimated_noise_budget().unwrap() + 6 >= fresh.estimated_noise_budget().unwrap());

    let rig = Rig::<Ckks>::new(16, 16);
    let (fresh, evaluator) =
        (rig.encrypt(&[[1, 2, 3, -3]]), rig.context.evaluator_without_keys().unwrap());
    let x = rig.run(rig.committee.everyone().refresh(&evaluator.mod_switch_to(&fresh, 1).unwrap()));
    assert!(x.estimated_precision(3.0).unwrap() + 1.5 >= fresh.estimated_precision(3.0).unwrap());
    let bits = rig.committee.everyone().estimated_precision(&x).unwrap();
    let slots = rig.run(rig.committee.everyone().decrypt(&x)).decode().unwrap();
    assert!(bits > 10.0 && (slots[2] - 3.0).abs() < (-bits).exp2(), "{bits}");
}

fn hybrid_keys_and_programs_need_no_change<S: Whole>() {
    let rig = Rig::<S>::under(&context(toy(4).prime_bits([60; 7]).hybrid_layout(2, 2)), 3);
    let program = rig
        .context
        .record(1, |evaluator, x| {
            evaluator.call(&Call::Rotate(2), &[&evaluator.square(&x[0])?], None)
        })
        .unwrap();
    let quorum = rig.quorum(&[1, 2, 4]);
    let mut keys = rig.run(quorum.galois_keys(program.galois_elements()));
    keys.extend(&rig.keys(&quorum, &[])).unwrap();
    let y = rig
        .context
        .evaluator(&keys)
        .unwrap()
        .replay(&program, [&rig.encrypt(&[[0, 1, 2, -3]])])
        .unwrap();
    assert_eq!(
        rig.decrypt(&rig.quorum(&[2, 3, 4]), &rig.run(quorum.refresh(&y[0]))),
        [[4, 9, 0, 0]]
    );
}

/// Its checksum is right, so only the result can show it.
#[test]
fn a_wrong_share_gives_an_error_and_no_values() {
    fn spoilt<S: Whole>() -> Error {
        let rig = Rig::<S>::new(3, 2);
        let request = rig.quorum(&[1, 2]).decrypt(&rig.encrypt(&[[1, 2, 3, 0]])).unwrap();
        let mut shares = rig.shares(&request);
        shares[1] = crate::stored::edited(&shares[1], |body| body[200] ^= 1).unwrap();
        request.combine(shares).and_then(|it| S::decode(&it)).unwrap_err()
    }
    assert!(matches!(spoilt::<Bfv>(), Error::Value(ValueError::Undecryptable { .. })));
    assert!(matches!(spoilt::<Ckks>(), Error::Value(ValueError::Overflow { .. })));
}

#[test]
fn a_refresh_restores_any_scale_or_refuses() {
    let rig = Rig::<Ckks>::new(2, 2);
    let (quorum, mut refused) = (rig.committee.everyone(), 0);
    let evaluator = rig.context.evaluator(&rig.keys(&quorum, &[])).unwrap();
    let scale = rig.context.params().scale();
    for gain in [0.7, 1.0, 1.3e3, 1.3e12, 1.3e17, 1e20] {
        let plain = rig.context.encode_at(&[2.0, -3.0], 3, gain * scale).unwrap();
        match quorum.refresh(&rig.committee.public_key().encrypt(&plain).unwrap()) {
            Ok(request) => assert_eq!(rig.decrypt(&quorum, &rig.run(Ok(request))), [[2, -3, 0, 0]]),
            error => {
                assert_fails(error, "`rescale` it");
                refused += 1;
            }
        }
    }
    assert!((2..=4).contains(&refused), "{refused}");
    let square = evaluator.square_no_rescale(&rig.encrypt(&[[2, -3, 0, 0]])).unwrap();
    assert_fails(quorum.refresh(&square), "`rescale` it");
}
