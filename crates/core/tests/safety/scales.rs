//! CKKS's own steps must cost no precision, whatever the scales and the primes.

use cyclotome_core::{Ciphertext, Ckks, Params};

use crate::party::{Party, assert_refused, imported, reloaded};

fn encrypt_at(party: &Party<Ckks>, values: &[f64], bits: i32) -> Ciphertext<Ckks> {
    let plain =
        party.context.encode_at(values, party.context.params().top_level(), 2f64.powi(bits));
    party.owner.encrypt(&plain.unwrap()).unwrap()
}

#[test]
fn compact_rescales_nothing_but_a_product() {
    let (party, values) = (Party::with_primes(16384, &[60, 58, 58, 20, 60]), [0.75, -0.5, 0.3]);
    let x = party.encrypt_reals(&values);
    for x in [imported(&x), reloaded(&x).unwrap(), x] {
        party.assert_precise(&party.evaluator.compact(&x, 1.0).unwrap(), &values, 19);
    }

    let party = Party::with_primes(1024, &[60, 40, 40, 60]);
    let (evaluator, x) = (&party.evaluator, party.encrypt_reals(&values));
    let product = evaluator.rotate(&evaluator.square_no_rescale(&x).unwrap(), 1).unwrap();
    let product = evaluator.negate(&evaluator.add_constant(&product, 1.0).unwrap()).unwrap();
    for product in [reloaded(&party.public.rerandomize(&product).unwrap()).unwrap(), product] {
        let small = evaluator.compact(&product, 2.0).unwrap();
        assert_eq!((small.level(), small.scale().log2().round()), (0, 40.0));
        party.assert_precise(&small, &[-1.25, -1.09], 25);
    }
    // An exact factor at a small scale leaves too little to rescale.
    let three = party.context.encode_scalar_at(3.0, 2, 2f64.powi(22)).unwrap();
    let product = evaluator.multiply_plain_no_rescale(&x, &three).unwrap();
    party.assert_precise(&evaluator.compact(&product, 3.0).unwrap(), &[2.25], 25);
}

#[test]
fn compact_keeps_a_tiny_product() {
    let party = Party::with_primes(8192, &[60, 40, 40, 60]);
    let square = party.evaluator.square_no_rescale(&party.encrypt_reals(&[2e-5; 64])).unwrap();
    party.assert_precise(&party.evaluator.compact(&square, 1e-9).unwrap(), &[4e-10; 64], 35);
}

#[test]
fn a_scale_of_two_primes_is_not_taken_for_a_product() {
    let party = Party::with_primes(16384, &[60, 26, 26, 26, 26, 60]);
    let (evaluator, x) = (&party.evaluator, encrypt_at(&party, &[0.9, -0.7, 1.0], 52));
    for x in [imported(&x), x] {
        let square = evaluator.rescale(&evaluator.square(&x).unwrap()).unwrap();
        party.assert_precise(&evaluator.multiply(&square, &x).unwrap(), &[0.729, -0.343, 1.0], 33);
    }
}

#[test]
fn a_replay_aligns_each_input_by_what_is_known_of_it() {
    let party = Party::with_primes(1024, &[60, 40, 40, 60]);
    let evaluator = &party.evaluator;
    let product = evaluator.square_no_rescale(&party.encrypt_reals(&[0.5])).unwrap();
    let fresh = party.context.encode_at(&[0.25], 2, product.scale()).unwrap();
    let fresh = party.owner.encrypt(&fresh).unwrap();
    let program = evaluator.record([&product], |it, x| Ok(vec![it.compact(&x[0], 1.0)?])).unwrap();
    for (x, level) in [(&product, 0), (&fresh, 1), (&product, 0)] {
        let (replayed, direct) = (evaluator.replay(&program, [x]), evaluator.compact(x, 1.0));
        let (replayed, direct) = (replayed.unwrap().remove(0), direct.unwrap());
        assert_eq!((replayed.level(), replayed.to_words()), (level, direct.to_words()));
    }
}

#[test]
fn a_plaintext_at_a_lower_level_does_not_drag_the_scale_down() {
    let party = Party::with_primes(8192, &[60, 30, 30, 30, 60]);
    let x = encrypt_at(&party, &[0.3, -0.9], 44);
    let half = party.context.encode_scalar_at(0.5, 2, 2f64.powi(30)).unwrap();
    party.assert_precise(&party.evaluator.multiply_plain(&x, &half).unwrap(), &[0.15, -0.45], 26);
    party.assert_precise(&party.evaluator.add_plain(&x, &half).unwrap(), &[0.8, -0.4], 26);
}

#[test]
fn constants_keep_a_scale_below_the_primes() {
    let party = Party::with_primes(8192, &[60, 49, 49, 60]);
    let (evaluator, x) = (&party.evaluator, encrypt_at(&party, &[0.7, -0.2], 40));
    let half = evaluator.multiply_constant(&x, 0.5).unwrap();
    party.assert_precise(&evaluator.multiply_constant(&half, 0.5).unwrap(), &[0.175, -0.05], 22);
    let sum = evaluator.add(&half, &evaluator.square(&x).unwrap()).unwrap();
    assert_eq!(sum.level(), half.level());
}

#[test]
fn a_large_factor_is_judged_by_its_result() {
    let party = Party::with_primes(8192, &[60, 40, 40, 60]);
    let times = |values: &[f64], level, by| {
        let x = party.evaluator.mod_switch_to(&party.encrypt_reals(values), level).unwrap();
        party.evaluator.multiply_constant(&x, by).unwrap()
    };
    party.assert_precise(&times(&[0.001], 0, 1e6), &[1000.0], 5);
    party.assert_precise(&times(&[0.001], 1, 1e6 + 0.5), &[1000.0], 5);
    assert_refused!(party.reals(&times(&[1.0; 4096], 0, 1e6)), Overflow { .. });
}

#[test]
fn a_fresh_ciphertext_that_noise_covers_is_refused() {
    let party =
        Party::new(&Params::<Ckks>::builder().degree(1024).prime_bits([27]).build().unwrap());
    assert_refused!(party.reals(&party.encrypt_reals(&[0.5; 512])), Imprecise { item: 0, .. });
    let complex = party.context.encode(&[cyclotome_core::Complex::I]).unwrap();
    assert_refused!(party.reals(&party.public.encrypt(&complex).unwrap()), Imprecise { .. });
    party.assert_precise(&party.encrypt_reals(&[1000.0; 512]), &[1000.0; 512], -4);
}

#[test]
fn a_recorded_change_of_scale_keeps_its_ratio() {
    let party = Party::with_primes(4096, &[60, 40, 40, 40, 60]);
    let evaluator = &party.evaluator;
    let product = evaluator.square_no_rescale(&party.encrypt_scalar(3.0)).unwrap();
    let halve = evaluator.record([&product], |evaluator, x| {
        let small = evaluator.compact(&x[0], 100.0)?;
        Ok(vec![small.with_scale(2.0 * small.scale())?])
    });
    let halve = halve.unwrap().to_bytes().unwrap();
    let halve = cyclotome_core::Program::from_bytes(&party.context, &halve).unwrap();
    // An import is not known to be a product, so `compact` leaves its scale.
    for x in [crate::party::imported(&product), product] {
        party.assert_precise(&evaluator.replay(&halve, [&x]).unwrap()[0], &[4.5], 20);
    }
}
