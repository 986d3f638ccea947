//! Parameters for several parties, and estimates under their keys.

use cyclotome_core::{
    Bfv, Bgv, Call, Ckks, Context, Device, IntegerScheme, Params, Samples, Scheme, SecretKey,
};

use crate::{Rig, Whole, assert_fails, context, toy};

fn rig<S: Scheme>(params: &Params<S>, threshold: usize) -> Rig<S> {
    Rig::under(&Context::new(params, &Device::cpu()).unwrap(), threshold)
}

fn chosen_parameters_hold<S: Whole + IntegerScheme>(parties: usize, depth: u32) {
    let params = Params::<S>::intent()
        .depth(depth)
        .with_rotations()
        .largest_value(100)
        .parties(parties)
        .choose()
        .unwrap();
    let (rig, quorum) = (rig(&params, 2), [1, parties]);
    let evaluator = rig.context.evaluator(&rig.keys(&rig.quorum(&quorum), &[1])).unwrap();
    let rotated = |x| evaluator.rotate_rows(&x, 1).unwrap();
    let y = (0..depth)
        .fold(rig.encrypt(&[[0, 0, 0, 2]]), |x, _| evaluator.square(&rotated(x)).unwrap());
    let y =
        rig.committee.public_key().rerandomize(&evaluator.compact(&rotated(y)).unwrap()).unwrap();
    assert_eq!(rig.decrypt(&rig.quorum(&quorum), &y)[0][2 - depth as usize], 2i32.pow(1 << depth));
}

#[test]
fn the_planner_leaves_room_to_compact_and_smudge() {
    for (parties, depth) in [(2, 0), (3, 2), (6, 1)] {
        chosen_parameters_hold::<Bfv>(parties, depth);
        chosen_parameters_hold::<Bgv>(parties, depth);
    }
    let alone = Params::<Bfv>::intent().largest_value(100).choose().unwrap();
    let builder = Params::<Bfv>::builder()
        .degree(alone.degree())
        .primes(alone.primes().to_vec())
        .plain_modulus(alone.plain_modulus());
    let rig = Rig::under(&context(builder.parties(3)), 3);
    assert_fails(rig.committee.everyone().decrypt(&rig.encrypt(&[[1; 4]])), "bits of room");
}

#[test]
fn ckks_keeps_the_precision_that_was_asked_for() {
    let params =
        Params::<Ckks>::intent().depth(1).parties(3).decryptions(4).precision(9).choose().unwrap();
    let (rig, values) =
        (rig(&params, 3), Vec::from_iter((0..params.slots()).map(|it| (it as f64).sin())));
    let (quorum, x) = (
        rig.committee.everyone(),
        rig.committee.public_key().encrypt(&rig.context.encode(&values).unwrap()).unwrap(),
    );
    let y = rig.context.evaluator(&rig.keys(&quorum, &[])).unwrap().square(&x).unwrap();
    let slots = rig.run(quorum.decrypt(&y)).decode().unwrap();
    let worst = slots.iter().zip(values).map(|(y, x)| (y - x * x).abs()).fold(0.0, f64::max);
    assert!((9.0..-worst.log2()).contains(&quorum.estimated_precision(&y).unwrap()), "{worst}");
    let many = Params::<Ckks>::intent().depth(2).parties(16);
    assert_fails(many.clone().choose(), "to 4");
    assert!(many.precision(4).choose().is_ok());
    assert_fails(Params::<Ckks>::intent().depth(2).parties(3).precision(8).choose(), "to 7");

    // A sum needs no rescale, so its scale may be larger than a prime.
    let plain = rig.context.encode_at(&[0.5], params.top_level(), 2f64.powi(80)).unwrap();
    let x = rig.committee.public_key().encrypt(&plain).unwrap();
    let bits = quorum.estimated_precision(&x).unwrap();
    let error = rig.run(quorum.decrypt(&x)).decode().unwrap()[0] - 0.5;
    assert!((16.0..-error.abs().log2()).contains(&bits), "{bits}");
    assert_fails(Params::<Ckks>::intent().parties(3).precision(20).choose(), "precision");
}

fn the_estimate_holds<S: Whole + IntegerScheme>() {
    let rig = Rig::<S>::under(&context(toy(16).degree(256)), 16);
    let (quorum, owner) = (
        rig.committee.everyone(),
        rig.context.key_holder(&SecretKey::generate(rig.context.params()).unwrap()).unwrap(),
    );
    let evaluator = rig.context.evaluator(&rig.keys(&quorum, &[1])).unwrap();
    let x = evaluator
        .call(&Call::Rotate(1), &[&evaluator.square(&rig.encrypt(&[[1, 2, 3, 4]])).unwrap()], None)
        .unwrap()
        .remove(0);
    let y = rig.run(quorum.switch(&x, &owner.public_key().unwrap()));
    assert!((0..4).contains(
        &(owner.noise_budget(&y).unwrap() as i32 - y.estimated_noise_budget().unwrap() as i32)
    ));
}

#[test]
fn the_estimate_of_a_switched_result_is_tight() {
    the_estimate_holds::<Bfv>();
    the_estimate_holds::<Bgv>();
}

#[test]
fn the_sharing_is_part_of_a_set() {
    let sets = [toy::<Ckks>(2), toy(3), toy(2).decryptions(5), toy(2).statistical_security(31)]
        .map(|it| it.build().unwrap());
    for (at, set) in sets.iter().enumerate() {
        assert!(
            sets[..at].iter().all(|other| other != set && other.fingerprint() != set.fingerprint())
        );
    }
    assert_eq!(
        (sets[2].parties(), sets[2].decryptions(), sets[2].statistical_security()),
        (2, Some(5), Some(30))
    );
    assert_eq!(toy::<Bfv>(2).build().unwrap().statistical_security(), Some(40));

    let program = context(toy::<Bfv>(5).decryptions(7))
        .record(1, |evaluator, x| Ok(vec![evaluator.square(&x[0])?]))
        .unwrap();
    let chosen = Params::intent().program(&program).largest_value(100).choose().unwrap();
    assert_eq!((chosen.parties(), chosen.decryptions()), (5, Some(7)));

    for parties in [0, 1, 65] {
        assert_fails(toy::<Bfv>(parties).build(), "2 to 64 parties");
        assert_fails(Params::<Ckks>::intent().parties(parties).choose(), "2 to 64 parties");
    }
    assert_fails(toy::<Bfv>(2).statistical_security(29).build(), "30 to 128 bits");
    assert_fails(toy::<Bfv>(2).decryptions(0).build(), "at least one decryption");
    assert_fails(Params::<Ckks>::intent().decryptions(9).choose(), "`parties`");
    assert_fails(
        Params::<Ckks>::intent().bootstrapping().depth(5).parties(2).choose(),
        "a joint refresh restores the levels",
    );
    assert_fails(
        Params::intent().parties(2).plan(&Samples::new(&[[1.0]]), |_, x| Ok(x.to_vec())),
        "use `choose`",
    );
}

#[test]
fn a_required_precision_is_that_of_the_joint_decryption() {
    let choose = |bits| {
        let draft = context(toy::<Ckks>(3).largest_input(1.0).decryptions(4).degree(256));
        let program = draft.record(1, |evaluator, x| {
            Ok(vec![evaluator.require_precision(&evaluator.square(&x[0])?, bits)?])
        })?;
        Params::intent().program(&program).choose()
    };
    let rig = rig(&choose(9.0).unwrap(), 3);
    let quorum = rig.committee.everyone();
    let evaluator = rig.context.evaluator(&rig.keys(&quorum, &[])).unwrap();
    let y = evaluator.square(&rig.encrypt(&[[1, 0, -1, 0]])).unwrap();
    let y = evaluator.require_precision(&y, 9.0).unwrap();
    assert!(quorum.estimated_precision(&y).unwrap() >= 9.0);
    assert!((rig.run(quorum.decrypt(&y)).decode().unwrap()[2] - 1.0).abs() < 2f64.powi(-9));
    assert!(y.estimated_precision(1.0).unwrap() > 20.0);
    assert_fails(evaluator.require_precision(&y, 20.0), "20");
    assert!(choose(20.0).is_err());
}

#[test]
fn small_values_are_not_left_to_drown_in_the_smudging() {
    let intent = Params::<Ckks>::intent().parties(2).decryptions(1);
    let rig = rig(&intent.clone().largest_value(0.06).choose().unwrap(), 2);
    let x = rig.committee.public_key().encrypt(&rig.context.encode(&[0.06]).unwrap()).unwrap();
    assert!(rig.committee.everyone().estimated_precision(&x).unwrap() > 6.0 - 0.06f64.log2());
    assert_fails(intent.clone().largest_value(1e-6).choose(), "scale them up");
    let draft = context(toy::<Ckks>(2).largest_input(0.9).prime_bits([60; 42])).record(
        1,
        |evaluator, x| {
            Ok(vec![(0..40).try_fold(x[0].clone(), |y, _| evaluator.multiply(&y, &x[0]))?])
        },
    );
    assert_fails(Params::intent().program(&draft.unwrap()).choose(), "make it shallower");

    // What the planner grants, the parties take.
    let rig = self::rig(&intent.precision(0).choose().unwrap(), 2);
    let (quorum, x) = (rig.committee.everyone(), rig.encrypt(&[[1, 0, 0, 0]]));
    assert!((rig.run(quorum.decrypt(&x)).decode().unwrap()[0] - 1.0).abs() < 0.125);

    for range in [1.0, 0.001] {
        let rig = Rig::under(&context(toy::<Ckks>(2).largest_input(range)), 2);
        let (quorum, top) = (rig.committee.everyone(), rig.context.params().top_level());
        let taken = Vec::from_iter((30..60).map(|bits| {
            let plain = rig.context.encode_at(&[range], top, 2f64.powi(bits)).unwrap();
            let x = rig.committee.public_key().encrypt(&plain).unwrap();
            let share = (-quorum.estimated_precision(&x).unwrap()).exp2() / range;
            assert_eq!(quorum.decrypt(&x).is_ok(), share <= 0.125, "{share}");
            share <= 0.125
        }));
        assert!(taken.contains(&true) && taken.contains(&false));
    }
}
