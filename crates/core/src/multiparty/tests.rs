//! What only a party's own secrets can show.

use super::*;
use crate::backend::{Op, Polys};
use crate::scheme::{Rules, RulesOf};
use crate::{Bfv, Bgv, Call, Ciphertext, Ckks, Context, Device, Params, Scheme};

const N: usize = 256;

fn found<S: Scheme>(parties: usize, threshold: usize) -> (Committee<S>, Vec<Party<S>>) {
    found_with(60, parties, threshold)
}

fn found_with<S: Scheme>(
    special_bits: u32,
    parties: usize,
    threshold: usize,
) -> (Committee<S>, Vec<Party<S>>) {
    let builder = Params::builder()
        .degree(N)
        .prime_bits([60, 60, 60, special_bits])
        .with_plain(65537)
        .allow_insecure();
    let context = Context::new(
        &builder.parties(parties).build().unwrap(),
        &Device::cpu_with_threads(1).unwrap(),
    )
    .unwrap();
    let run = Run::begin(&context, threshold).unwrap();
    let founders = Vec::from_iter((1..=parties).map(|it| Founder::in_memory(&run, it).unwrap()));
    let committee =
        Committee::found(&run, founders.iter().map(|it| it.introduction().unwrap())).unwrap();
    let dealt = Vec::from_iter(founders.iter().flat_map(|it| it.deal(&committee).unwrap()));
    let finish = |it: Founder<S>| {
        let own = Some(it.number());
        it.finish(&committee, dealt.iter().filter(|it| it.receiver() == own)).unwrap()
    };
    (committee.clone(), founders.into_iter().map(finish).collect())
}

fn zero<S: Scheme>(committee: &Committee<S>) -> Ciphertext<S> {
    let (context, zeros) = (committee.context(), crate::scheme::Values::small::<S>(&[0]));
    let at = (context.params().top_level(), context.params().fresh_scale());
    committee.public_key().encrypt(&context.encode_values(&zeros, 1, at).unwrap()).unwrap()
}

/// Polynomial `at` of x, in NTT form.
fn values<S: Scheme>(x: &Ciphertext<S>, at: usize) -> Polys {
    let poly = x.0.polys.polys(at..at + 1);
    if x.context().ring().keeps_values() {
        poly
    } else {
        x.context().engine().run(Op::Forward(poly)).unwrap()
    }
}

/// log2 of the root mean square of the centred coefficients, over the unit of errors.
fn bits<S: Scheme>(context: &Context<S>, values: Polys) -> f64 {
    let (ring, words) = (
        context.ring(),
        context.engine().download(&context.engine().run(Op::Inverse(values)).unwrap()).unwrap(),
    );
    let unit = RulesOf::<S>::error_unit(ring) as f64;
    let coefficients = crate::scheme::residues::compose(
        crate::simd::Path::chosen().unwrap(),
        ring.moduli(),
        N,
        &words,
        unit,
    );
    (coefficients.iter().map(|it| it * it).sum::<f64>() / N as f64).log2() / 2.0
}

/// c1 times the terms that these parties would have among themselves.
fn unmasking<S: Scheme>(x: &Ciphertext<S>, parties: &[&Party<S>], among: Participants) -> Polys {
    let (run, mask) = (|op| x.context().engine().run(op).unwrap(), values(x, 1));
    let product = |it: &&Party<S>| {
        run(Op::Tensor(mask.clone(), it.term_among(among).unwrap().restrict(mask.shape().basis)))
    };
    parties.iter().map(product).reduce(|a, b| run(Op::Add(a, b))).unwrap()
}

fn smudging_is_as_wide_as_stated<S: Scheme>() {
    for (count, threshold) in [(3, 3), (3, 2)] {
        let (committee, parties) = found::<S>(count, threshold);
        let (x, context, parties) =
            (zero(&committee), committee.context(), Vec::from_iter(&parties[..threshold]));
        let (run, quorum) =
            (|op| context.engine().run(op).unwrap(), committee.quorum(1..=threshold).unwrap());
        let error = bits(
            context,
            run(Op::Add(values(&x, 0), unmasking(&x, &parties, quorum.participants))),
        );
        let (kappa, tau) = (
            context.params().statistical_security().unwrap(),
            context.params().decryptions().unwrap(),
        );
        let needed = error
            + ((12 * tau as usize * (count - 1) * N) as f64).log2() / 2.0
            + f64::from(kappa) / 2.0;

        let request = quorum.decrypt(&x).unwrap();
        let excess = |it: &&Party<S>| {
            run(Op::Subtract(
                it.answer(&request).unwrap().parts.remove(0),
                unmasking(&x, &[it], quorum.participants),
            ))
        };
        let excesses = Vec::from_iter(parties.iter().map(excess));
        let total =
            bits(context, excesses.iter().cloned().reduce(|a, b| run(Op::Add(a, b))).unwrap());
        assert!((needed + 0.5..needed + 10.0).contains(&total), "{total} for {needed}");
        for own in excesses.into_iter().map(|it| bits(context, it)) {
            // A dealt share is uniform on its own.
            let expected = if threshold == count { needed..total } else { 150.0..180.0 };
            assert!(expected.contains(&own), "{own} for {needed}");
        }
    }
}

#[test]
fn each_share_has_smudging_that_covers_the_real_noise() {
    smudging_is_as_wide_as_stated::<Bfv>();
    smudging_is_as_wide_as_stated::<Bgv>();
    smudging_is_as_wide_as_stated::<Ckks>();
}

fn the_estimate_holds<S: Scheme>() {
    // Under so small a special prime, the error of a key outweighs all other noise.
    let (committee, parties) =
        found_with::<S>(if RulesOf::<S>::HAS_PLAIN_MODULUS { 20 } else { 35 }, 16, 16);
    let (context, quorum, parties) =
        (committee.context(), committee.everyone(), Vec::from_iter(&parties));
    let first = quorum.relinearization_key().unwrap();
    let second = first.combine(parties.iter().map(|it| it.answer(&first).unwrap())).unwrap();
    let [mut keys, rotation] = [second, quorum.rotation_keys([1]).unwrap()].map(|request| {
        request.combine(parties.iter().map(|it| it.answer(&request).unwrap())).unwrap()
    });
    keys.extend(&rotation).unwrap();
    let (evaluator, x, model) =
        (context.evaluator(&keys).unwrap(), zero(&committee), context.params().noise());
    let unrescaled = Call::SquareNoRescale.or_else::<S>(Call::Square);
    let results = [Call::Negate, Call::Rotate(1), unrescaled]
        .map(|call| evaluator.call(&call, &[&x], None).unwrap().remove(0));
    for y in results {
        let phase = Op::Add(values(&y, 0), unmasking(&y, &parties, quorum.participants));
        let length =
            bits(context, context.engine().run(phase).unwrap()) + f64::from(N.ilog2()) / 2.0;
        let bound = model.smudging_width(y.0.noise).unwrap() - model.sharing.unwrap().bits();
        assert!(length + 1.0 < bound, "{length} for {bound}");
        // So the keys have an error too. The bound of CKKS is for larger values than these.
        assert!(length + 10.0 > bound || !RulesOf::<S>::HAS_PLAIN_MODULUS, "{length} for {bound}");
    }
}

#[test]
fn estimates_cover_the_noise_under_joint_keys() {
    the_estimate_holds::<Bfv>();
    the_estimate_holds::<Bgv>();
    the_estimate_holds::<Ckks>();
}

#[test]
fn the_masks_of_a_refresh_cover_the_values() {
    let (committee, parties) = found::<Ckks>(2, 2);
    let (x, context) = (zero(&committee), committee.context());
    let share =
        parties[0].answer(&committee.everyone().refresh(&x).unwrap()).unwrap().parts.remove(0);
    let mask = context
        .engine()
        .run(Op::Subtract(share, unmasking(&x, &[&parties[0]], Participants::all(2))))
        .unwrap();
    assert!(bits(context, mask) > x.scale().log2() + 15.0 + 4.5);
}

fn only_a_decryption_opens_the_values<S: Scheme>() {
    let (committee, parties) = found::<S>(2, 2);
    let (quorum, [x, y, z]) = (committee.everyone(), [(); 3].map(|()| zero(&committee)));
    let is_opened = |x: &Ciphertext<S>, answer: &dyn Fn(&Party<S>) -> crate::Result<Share<S>>| {
        let [a, b] = [0, 1].map(|at| answer(&parties[at]).unwrap().parts[0].polys(0..1));
        let sum = x.context().engine().run(Op::Add(a, b)).unwrap();
        let plain = quorum.decrypt(x).unwrap().task.conclude(vec![sum]);
        plain.is_ok_and(|it| {
            x.context().engine().download(&it.0.polys).unwrap().iter().all(|&word| word == 0)
        })
    };
    assert!(is_opened(&x, &|it| it.answer(&quorum.decrypt(&x)?)));
    assert!(!is_opened(&y, &|it| it.answer(&quorum.refresh(&y)?)));
    assert!(!is_opened(&z, &|it| it.answer(&quorum.switch(&z, committee.public_key())?)));
}

#[test]
fn the_shares_of_a_switch_or_a_refresh_hide_the_values() {
    only_a_decryption_opens_the_values::<Bfv>();
    only_a_decryption_opens_the_values::<Bgv>();
}

#[test]
fn an_introduction_has_an_error() {
    let context = found::<Bgv>(2, 2).0.context().clone();
    let founder = Founder::in_memory(&Run::begin(&context, 2).unwrap(), 1).unwrap();
    let (secrets, mask) = (&founder.secrets, keys::Mask::of_public_key(&founder.run));
    let masked = secrets.product(&mask.polys(&secrets.engine).unwrap(), &secrets.term().unwrap());
    let error =
        secrets.run(Op::Add(founder.introduction().unwrap().parts.remove(0), masked.unwrap()));
    let deviation = bits(&context, error.unwrap().restrict(context.ring().data_basis(3))).exp2();
    assert!((2.4..4.2).contains(&deviation), "{deviation}");
}

fn too_few_find_nothing<S: Scheme>(count: usize, threshold: usize) {
    let (committee, parties) = found::<S>(count, threshold);
    let x = zero(&committee);
    let phase = |present: usize| {
        let parties = Vec::from_iter(&parties[count - present..]);
        let among = Participants(Participants::all(present).0 << (count - present));
        bits(
            x.context(),
            x.context()
                .engine()
                .run(Op::Add(values(&x, 0), unmasking(&x, &parties, among)))
                .unwrap(),
        )
    };
    assert!(phase(threshold) < 10.0 && phase(threshold - 1) > 150.0, "{threshold} of {count}");
}

#[test]
fn one_party_fewer_than_the_threshold_interpolates_garbage() {
    for count in 2..=16 {
        for threshold in 2..=count {
            [
                too_few_find_nothing::<Bfv>,
                too_few_find_nothing::<Bgv>,
                too_few_find_nothing::<Ckks>,
            ][threshold % 3](count, threshold);
        }
    }
}

/// Party 1 has the Lagrange coefficient 2 beside party 2, and 3/2 beside party 3. So 3 a + 4 b, for its shares a of x
/// and b of -x, would be 3 e + 4 e'. That splits into its terms, and then gives the secret.
#[test]
fn shares_for_related_ciphertexts_in_two_quorums_do_not_cancel() {
    let (committee, parties) = found::<Bgv>(3, 2);
    let (x, context) = (zero(&committee), committee.context());
    let (run, negated) = (
        |op| context.engine().run(op).unwrap(),
        context.evaluator_without_keys().unwrap().negate(&x).unwrap(),
    );
    let combined = |[a, b]: [Polys; 2]| {
        bits(
            context,
            run(Op::Add(
                run(Op::times(context.ring(), a, 3)),
                run(Op::times(context.ring(), b, 4)),
            )),
        )
    };
    let cases =
        [(&x, 2), (&negated, 3)].map(|(x, other)| (x, committee.quorum([1, other]).unwrap()));
    assert_eq!(
        combined(cases.each_ref().map(|(x, quorum)| unmasking(
            x,
            &[&parties[0]],
            quorum.participants
        ))),
        f64::NEG_INFINITY
    );
    assert!(
        combined(cases.map(|(x, quorum)| {
            parties[0].answer(&quorum.decrypt(x).unwrap()).unwrap().parts.remove(0)
        })) > 150.0
    );
}

#[test]
fn a_dealt_share_opens_only_for_its_receiver_and_its_sender() {
    let (secret, other) =
        (crate::backend::Seed::fresh().unwrap(), crate::backend::Seed::fresh().unwrap());
    let sealed = sealing::seal(&sealing::public_key(&secret), &other, b"from 1", &[7; 64]).unwrap();
    assert!(!sealed.windows(8).any(|it| it == [7; 8]));
    assert_eq!(sealing::open(&secret, b"from 1", &sealed).unwrap()[..], [7; 64]);
    assert!(
        sealing::open(&other, b"from 1", &sealed).is_none()
            && sealing::open(&secret, b"from 2", &sealed).is_none()
    );
}

#[test]
fn a_party_that_has_finished_refuses_other_dealt_shares() {
    let (committee, mut parties) = found::<Bfv>(3, 2);
    let founder = parties.remove(0).founder;
    let mut dealt =
        Vec::from_iter(parties.iter().map(|it| it.founder.deal(&committee).unwrap().remove(0)));
    let founder = founder.finish(&committee, &dealt).unwrap().founder;

    // Anyone can seal to a party.
    let binding = founder::binding(&dealt[0].label.subject, 2);
    let (seed, zeros) = (crate::backend::Seed::fresh().unwrap(), [0; 32 + 8 * 4 * N]);
    dealt[0].bytes = sealing::seal(committee.sealing_key(1), &seed, &binding, &zeros).unwrap();
    let error = founder.finish(&committee, &dealt).unwrap_err().to_string();
    assert!(error.contains("party 1 has finished with other dealt shares"), "{error}");
}
