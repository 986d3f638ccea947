//! The known ways to leak a share, and messages that are out of place.

use std::collections::HashSet;

use cyclotome_core::multiparty::{Committee, Founder, Run, Share};
use cyclotome_core::{Bfv, Bgv, Ciphertext, Ckks, Params, Plaintext, Samples, SecretKey};

use crate::stored::edited;
use crate::{Rig, Whole, assert_fails, context, in_every_scheme, toy};

in_every_scheme!(
    a_repeated_request_gets_the_same_bytes,
    a_ciphertext_gets_one_share_whatever_else_is_asked,
    a_share_that_is_out_of_place_names_its_party,
    a_ciphertext_that_cannot_be_smudged_is_refused,
);

const VALUES: [[i32; 4]; 1] = [[1, 2, 3, 0]];
const SECOND: &str = "party 1 has issued another share";

fn a_repeated_request_gets_the_same_bytes<S: Whole>() {
    let rig = Rig::<S>::new(3, 2);
    let (quorum, party, [x, y, z]) =
        (rig.quorum(&[1, 2]), &rig.parties[0], [(); 3].map(|()| rig.encrypt(&VALUES)));
    let copy =
        |x: &Ciphertext<S>| Ciphertext::from_bytes(&rig.context, &x.to_bytes().unwrap()).unwrap();
    let [first, second] =
        [[&x, &y, &z].map(Clone::clone), [&x, &y, &z].map(copy)].map(|[x, y, z]| {
            let shares = [
                party.answer(&quorum.decrypt(&x).unwrap()),
                party.answer(&quorum.switch(&y, rig.committee.public_key()).unwrap()),
                party.answer(&quorum.refresh(&z).unwrap()),
                party.answer(&quorum.rotation_keys([1, 2]).unwrap()),
                party.answer(&rig.run(quorum.relinearization_key())),
            ];
            shares.map(|it| it.unwrap().to_bytes().unwrap())
        });
    assert!(first == second);
    assert_eq!(party.decryptions_left().unwrap(), 61);

    // One key is the same in any set.
    let key = |steps: &[i64]| {
        rig.run(quorum.rotation_keys(steps.iter().copied())).galois_words(3).unwrap()
    };
    assert!(key(&[1]) == key(&[5, 1]));
}

fn a_ciphertext_gets_one_share_whatever_else_is_asked<S: Whole>() {
    let rig = Rig::<S>::new(3, 2);
    let (quorum, party, [x, y]) =
        (rig.quorum(&[1, 2]), &rig.parties[0], [(); 2].map(|()| rig.encrypt(&VALUES)));
    party.answer(&quorum.decrypt(&x).unwrap()).unwrap();
    for others in [&[1, 3][..], &[1, 2, 3]] {
        assert_fails(
            party.answer(&rig.quorum(others).decrypt(&x).unwrap()),
            "party 1 has answered for this ciphertext with the participants [1, 2]",
        );
    }
    assert_fails(party.answer(&quorum.refresh(&x).unwrap()), SECOND);
    assert_fails(party.answer(&quorum.switch(&x, rig.committee.public_key()).unwrap()), SECOND);
    assert_fails(
        party.answer(&quorum.decrypt(&Ciphertext::stack([&y, &x]).unwrap()).unwrap()),
        SECOND,
    );
    let evaluator = rig.context.evaluator_without_keys().unwrap().public_plaintexts();
    assert_fails(
        party.answer(
            &quorum
                .decrypt(&evaluator.add_plain(&x, &S::encode(&rig.context, &VALUES)).unwrap())
                .unwrap(),
        ),
        SECOND,
    );
    assert_fails(
        quorum.decrypt(&Ciphertext::stack([&y, &y]).unwrap()),
        "two of its items have the same mask",
    );
    // A refusal records nothing.
    assert_eq!(rig.decrypt(&rig.quorum(&[1, 3]), &y), VALUES);
    assert_fails(
        rig.parties[2].answer(&quorum.decrypt(&x).unwrap()),
        "party 3 is not among the participants",
    );
}

#[test]
fn dropping_primes_does_not_make_a_new_ciphertext() {
    let rig = Rig::<Ckks>::new(2, 2);
    let (x, quorum) = (rig.encrypt(&VALUES), rig.committee.everyone());
    rig.run(quorum.decrypt(&x));
    let lower = rig.context.evaluator_without_keys().unwrap().mod_switch_to(&x, 2).unwrap();
    assert_fails(rig.parties[0].answer(&quorum.decrypt(&lower).unwrap()), SECOND);
}

#[test]
fn the_second_round_of_a_key_follows_only_one_first() {
    let rig = Rig::<Bfv>::new(2, 2);
    let first = rig.committee.everyone().relinearization_key().unwrap();
    let mut shares = rig.shares(&first);
    let honest = rig.shares(&first.combine(&shares).unwrap());
    shares[1] = edited(&shares[1], |body| body[200] ^= 1).unwrap();
    let other = first.combine(&shares).unwrap();
    assert_fails(rig.parties[0].answer(&other), SECOND);
    assert_fails(other.combine(honest), "the share of party 1 follows another first round");
}

#[test]
fn every_run_quorum_key_and_digit_has_a_mask_of_its_own() {
    let (context, mut masks) = (context(toy::<Bfv>(3)), Vec::new());
    for rig in [(); 2].map(|()| Rig::under(&context, 2)) {
        let mut keys = vec![rig.committee.public_key().to_words().unwrap()];
        for quorum in [[1, 2], [1, 3]].map(|it| rig.keys(&rig.quorum(&it), &[1, 2])) {
            keys.extend(quorum.galois_elements().map(|it| quorum.galois_words(it).unwrap()));
        }
        masks.extend(keys.iter().flat_map(|words| {
            words.chunks(6 * 32).skip(1).step_by(2).map(|mask| mask[..32].to_vec())
        }));
    }
    assert_eq!((masks.len(), HashSet::<_>::from_iter(&masks).len()), (42, 42));
}

fn a_share_that_is_out_of_place_names_its_party<S: Whole>() {
    let rig = Rig::<S>::new(4, 2);
    let (stranger, quorum, [x, y, z]) =
        (Rig::under(&rig.context, 2), rig.quorum(&[1, 3]), [(); 3].map(|()| rig.encrypt(&VALUES)));
    let request = quorum.decrypt(&x).unwrap();
    let shares = rig.shares(&request);
    let with = |other: Share<S>| request.combine([&shares[0], &other]);
    assert_fails(with(shares[0].clone()), "party 1 occurs twice");
    assert_fails(request.combine(&shares[..1]), "the share of party 3 is missing");
    assert_fails(
        with(rig.shares(&quorum.decrypt(&y).unwrap()).remove(1)),
        "the share of party 3 is for another ciphertext",
    );
    assert_fails(
        with(rig.shares(&quorum.refresh(&z).unwrap()).remove(1)),
        "the share of party 3 belongs to another round",
    );
    assert_fails(
        with(rig.shares(&rig.quorum(&[2, 4]).decrypt(&x).unwrap()).remove(1)),
        "the share of party 4 is for other participants",
    );
    let theirs = stranger.quorum(&[1, 3]).decrypt(&stranger.encrypt(&VALUES)).unwrap();
    assert_fails(
        with(stranger.shares(&theirs).remove(1)),
        "the share of party 3 belongs to another run",
    );
    assert_fails(rig.parties[0].answer(&theirs), "party 1 does not belong to the committee");
    assert_fails(
        quorum.rotation_keys([1]).unwrap().combine(rig.shares(&quorum.rotation_keys([2]).unwrap())),
        "party 1 is for other keys",
    );
    assert_eq!(S::decode(&with(shares[1].clone()).unwrap()).unwrap(), VALUES);
}

#[test]
fn there_is_no_party_0_and_none_twice() {
    let rig = Rig::<Bfv>::new(3, 2);
    for party in [0, 4, 65, usize::MAX] {
        assert_fails(
            Founder::in_memory(rig.committee.run(), party),
            &format!("there is no party {party}"),
        );
        assert_fails(rig.committee.quorum([1, party]), &format!("there is no party {party}"));
    }
    assert_fails(rig.committee.quorum([2, 2]), "party 2 occurs twice");
    for threshold in [0, 1, 4] {
        assert_fails(Run::begin(&rig.context, threshold), "the choice is 2 to 3");
    }
    assert_fails(
        Run::begin(&context(Params::<Bfv>::builder().degree(4096).plain_bits(17)), 2),
        "the parameters are for one owner",
    );
}

#[test]
fn a_founder_serves_one_committee_and_takes_only_its_own_shares() {
    let run = Run::begin(&context(toy::<Bgv>(3)), 2).unwrap();
    let [a, b, c, impostor] = [1, 2, 3, 3].map(|it| Founder::in_memory(&run, it).unwrap());
    let found = |founders: &[&Founder<Bgv>]| {
        Committee::found(&run, founders.iter().map(|it| it.introduction().unwrap()))
    };
    assert_fails(found(&[&a, &b]), "the share of party 3 is missing");
    assert_fails(found(&[&a, &b, &c, &impostor]), "party 3 occurs twice");
    let (honest, forged) = (found(&[&a, &b, &c]).unwrap(), found(&[&a, &b, &impostor]).unwrap());
    assert_fails(c.deal(&forged), "party 3 does not belong to the committee");
    let [from_a, from_b, from_c] = [&a, &b, &c].map(|it| it.deal(&honest).unwrap());
    assert!(a.deal(&honest).unwrap()[1].to_bytes().unwrap() == from_a[1].to_bytes().unwrap());
    assert_fails(a.deal(&forged), "party 1 does not belong to the committee");

    let wrong = [
        (from_c[1].clone(), "party 3 was dealt to another party"),
        (impostor.deal(&forged).unwrap().remove(0), "party 3 belongs to another committee"),
        (edited(&from_c[0], |body| body[1500] ^= 1).unwrap(), "party 3 does not open"),
        (edited(&from_b[0], |body| body[1] = 3).unwrap(), "party 3 does not open"),
    ];
    let a = wrong.into_iter().fold(a, |a, (share, cause)| {
        let unfinished = a.finish(&honest, [&from_b[0], &share]).unwrap_err();
        assert_fails(Err::<(), _>(unfinished.error), cause);
        *unfinished.founder
    });
    a.finish(&honest, [&from_b[0], &from_c[0]]).unwrap();
}

fn a_ciphertext_that_cannot_be_smudged_is_refused<S: Whole>() {
    let rig = Rig::<S>::new(2, 2);
    let (quorum, x, evaluator) = (
        rig.committee.everyone(),
        rig.encrypt(&VALUES),
        rig.context.evaluator_without_keys().unwrap(),
    );
    let refused = |x: &Ciphertext<S>, cause| {
        assert_fails(quorum.decrypt(x), cause);
        assert_fails(quorum.switch(x, rig.committee.public_key()), cause);
        assert_fails(quorum.refresh(x), cause);
    };
    let plain =
        Ciphertext::from_bytes(&rig.context, &x.to_bytes_unblinded_version_1().unwrap()).unwrap();
    refused(
        &crate::stored::edited_ciphertext(&plain, |body| body[15..48].fill(0)).unwrap(),
        "its noise is unknown",
    );
    refused(&evaluator.multiply_no_relin(&x, &x).unwrap(), "`relinearize` it");
    refused(
        &evaluator.add_plain(&x, &S::encode(&rig.context, &VALUES)).unwrap(),
        "`rerandomize` it",
    );
    refused(&x.items(0..0).unwrap(), "it has no item");
    let owner =
        rig.context.key_holder(&SecretKey::generate(rig.context.params()).unwrap()).unwrap();
    refused(&owner.encrypt(&S::encode(&rig.context, &VALUES)).unwrap(), "key");

    let rig = Rig::<S>::under(&context(toy(2).statistical_security(128).prime_bits([40; 3])), 2);
    let (quorum, x) = (rig.committee.everyone(), rig.encrypt(&VALUES));
    assert_fails(quorum.decrypt(&x), "bits of room for the parties' smudging");
    assert_fails(quorum.refresh(&x), "bits of room for the parties' smudging");
}

/// With c1 = 2^58, a share would be 2^58 times the secret, far above any smudging.
#[test]
fn a_mask_that_was_chosen_to_show_the_secret_is_refused() {
    let rig = Rig::<Bfv>::new(2, 2);
    let forged = crate::stored::edited_ciphertext(&rig.encrypt(&VALUES), |body| {
        let at = body.len() - 5 * 240;
        body[at..].fill(0);
        body[at..].chunks_mut(240).for_each(|row| row[7] = 4);
    });
    assert_fails(
        rig.committee.everyone().decrypt(&forged.unwrap()),
        "its words do not look random",
    );
}

#[test]
fn without_a_range_ckks_has_no_bound_to_smudge() {
    let params = toy::<Ckks>(2).build().unwrap().without_range();
    let params = Params::from_bytes_with(
        &params.to_bytes().unwrap(),
        cyclotome_core::wire::Limits::new().allow_insecure(),
    )
    .unwrap();
    let rig = Rig::<Ckks>::under(
        &cyclotome_core::Context::new(&params, &cyclotome_core::Device::cpu()).unwrap(),
        2,
    );
    assert_fails(
        rig.committee.everyone().decrypt(&rig.encrypt(&VALUES)),
        "without a declared range",
    );
}

#[test]
fn a_party_stops_at_the_stated_number_of_decryptions() {
    let rig = Rig::<Bgv>::under(&context(toy(2).decryptions(3)), 2);
    let (quorum, x) = (rig.committee.everyone(), rig.encrypt(&[VALUES[0]; 2]));
    rig.run(quorum.refresh(&x));
    assert_fails(
        rig.parties[1].answer(&quorum.decrypt(&rig.encrypt(&[VALUES[0]; 2])).unwrap()),
        "party 2 has answered for 2 ciphertexts, and 2 more would pass the 3",
    );
    assert_eq!(rig.decrypt(&quorum, &rig.encrypt(&VALUES)), VALUES);
    rig.run(quorum.refresh(&x));
    rig.keys(&quorum, &[1]);
}

#[test]
fn a_claim_does_not_narrow_the_smudging() {
    let rig = Rig::<Ckks>::new(2, 2);
    let x = rig.encrypt(&VALUES).assume_precision(60.0).unwrap();
    let x = Ciphertext::from_bytes(&rig.context, &x.to_bytes().unwrap()).unwrap();
    assert_fails(rig.committee.everyone().decrypt(&x), "only a claim");
    let rig = Rig::<Bfv>::new(2, 2);
    let x = rig.encrypt(&VALUES).assume_noise_budget(200);
    assert_fails(rig.committee.everyone().refresh(&x), "only a claim");
    let x = Ciphertext::from_bytes(&rig.context, &x.to_bytes_unblinded_version_1().unwrap());
    assert_fails(rig.committee.everyone().refresh(&x.unwrap()), "its noise is unknown");
}

#[test]
fn samples_do_not_narrow_the_smudging() {
    let rig = Rig::<Ckks>::new(2, 2);
    let (quorum, x) = (rig.committee.everyone(), rig.encrypt(&VALUES));
    let evaluator = rig.context.evaluator(&rig.keys(&quorum, &[])).unwrap();
    let program = rig.context.record(1, |evaluator, x| Ok(vec![evaluator.square(&x[0])?])).unwrap();
    let calibrated = program.calibrate(&Samples::new(&[[0.001]])).unwrap();
    let [plain, calibrated] = [program, calibrated].map(|program| {
        let y = evaluator.replay(&program, [&x]).unwrap().remove(0);
        [y.estimated_precision(4.0).unwrap(), quorum.estimated_precision(&y).unwrap()]
    });
    assert_eq!(plain, calibrated);
}

/// The estimate of a product counts on the range of inputs.
#[test]
fn a_plaintext_that_was_not_encoded_keeps_to_the_range() {
    let rig = Rig::<Ckks>::new(2, 2);
    let (quorum, x) = (rig.committee.everyone(), rig.encrypt(&[[2, 1, 0, 0]]));
    let evaluator = rig.context.evaluator_without_keys().unwrap().public_plaintexts();
    let copies = |opened: Plaintext<Ckks>| {
        let words = opened.to_words().unwrap();
        let raw =
            Plaintext::<Ckks>::from_words(&rig.context, opened.level(), opened.scale(), &words);
        [Plaintext::from_bytes(&rig.context, &opened.to_bytes().unwrap()), raw, Ok(opened)]
            .map(Result::unwrap)
    };
    let product = |plain: &Plaintext<Ckks>| {
        rig.context.record(1, |evaluator, x| Ok(vec![evaluator.multiply_plain(&x[0], plain)?]))
    };
    let past = copies(rig.run(quorum.decrypt(&evaluator.add(&x, &x).unwrap())));
    assert_fails(product(&past[0]), "largest_input");
    for plain in past {
        assert_fails(evaluator.multiply_plain(&x, &plain), "largest_input");
        assert_fails(rig.committee.public_key().encrypt(&plain), "largest_input");
    }
    let within = copies(rig.run(quorum.decrypt(&x)));
    let replayed = evaluator.replay(&product(&within[0]).unwrap(), [&rig.encrypt(&VALUES)]);
    assert_eq!(rig.decrypt(&quorum, &replayed.unwrap()[0]), [[2, 2, 0, 0]]);
    for plain in within {
        let y = evaluator.multiply_plain(&rig.encrypt(&VALUES), &plain).unwrap();
        assert_eq!(rig.decrypt(&quorum, &y), [[2, 2, 0, 0]]);
    }
}

#[test]
fn slots_that_one_mask_has_cleared_are_refused_with_the_fix() {
    let rig = Rig::<Ckks>::new(2, 2);
    let evaluator = rig.context.evaluator_without_keys().unwrap();
    let x = evaluator.mod_switch_to(&rig.encrypt(&VALUES), 1).unwrap();
    let y = rig.committee.public_key().rerandomize(&evaluator.keep_slots(&x, 0..1).unwrap());
    let y = y.unwrap();
    assert_fails(rig.committee.everyone().decrypt(&y), "leave two levels");
    let y = Ciphertext::from_bytes(&rig.context, &y.to_bytes_unblinded_version_1().unwrap());
    assert_fails(rig.committee.everyone().decrypt(&y.unwrap()), "its noise is unknown");
}

#[test]
fn inputs_under_a_wider_range_do_not_reach_the_parties() {
    let rig = Rig::<Ckks>::new(2, 2);
    let key = rig.committee.public_key().to_bytes().unwrap();
    for params in [rig.context.params().without_range(), toy(2).largest_input(1e9).build().unwrap()]
    {
        let wider = cyclotome_core::Context::new(&params, rig.context.device()).unwrap();
        assert_fails(cyclotome_core::PublicKey::from_bytes(&wider, &key), "parameters");
        assert!(rig.committee.public_key().encrypt(&wider.encode(&[1e9]).unwrap()).is_err());
    }
}
