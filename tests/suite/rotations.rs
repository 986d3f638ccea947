//! Rotations with their own key, and composed from others.

use cyclotome::wire::Header;
use cyclotome::{Error, EvaluationKeys, EvaluationKeysBuilder, Evaluator};
use cyclotome_core::literal;

use crate::model::{Batch, Rns, substitute};
use crate::support::{
    Case, Client, Exact, Slots, TOY_T, assert_same, on_every_device, test_schemes, toy_builder,
    toy_params, words,
};

test_schemes!(all:
    the_default_keys_give_every_step_even_in_strict_mode,
    a_composed_step_takes_its_non_adjacent_form_lowest_digit_first,
    any_keys_compose_except_in_strict_mode,
    a_key_missing_midway_names_the_step_and_spares_the_operand,
    a_rotation_gives_the_same_bits_every_time,
    a_smaller_key_serves_up_to_its_level,
);
test_schemes!(exact:
    every_galois_element_substitutes_in_the_plaintext,
);

fn evaluator<S: Slots>(client: &Client<S>, keys: EvaluationKeysBuilder<S>) -> Evaluator<S> {
    client.context.evaluator(&keys.generate().unwrap()).unwrap()
}

fn the_default_keys_give_every_step_even_in_strict_mode<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device.checked());
        let evaluator = evaluator(&client, client.owner.evaluation_keys().all_rotations()).strict();
        let (a, x) = client.fresh(2, 1);
        for step in -15..=15 {
            let _case = Case::new(format!("step {step}"));
            client.assert_holds(&S::ROTATE(&evaluator, &x, step), &client.rotated(&a, step));
        }
        client.assert_holds(&S::REFLECT(&evaluator, &x), &client.reflected(&a));
    });
}

fn a_composed_step_takes_its_non_adjacent_form_lowest_digit_first<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::new(&target.device, &toy_params(64, &[50, 50]));
        let evaluator = evaluator(&client, client.owner.evaluation_keys().all_rotations());
        let (_, x) = client.fresh(1, 1);
        // 27 is -1 - 4 + 32, and 32 is a whole row.
        for (step, route) in [(0, &[][..]), (-7, &[1, -8]), (11, &[-1, -4, 16]), (27, &[-1, -4])] {
            let by_hand = route.iter().try_fold(x.clone(), |x, &it| S::ROTATE(&evaluator, &x, it));
            assert_eq!(words(S::ROTATE(&evaluator, &x, step)), words(by_hand), "step {step}");
        }
    });
}

fn any_keys_compose_except_in_strict_mode<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device);
        let evaluator = evaluator(&client, client.owner.evaluation_keys().rotations([3, -5]));
        let (a, x) = client.fresh(1, 1);
        for step in 1..16 {
            let _case = Case::new(format!("step {step}"));
            client.assert_holds(&S::ROTATE(&evaluator, &x, step), &client.rotated(&a, step));
        }
        let strict = evaluator.strict();
        client.assert_holds(&S::ROTATE(&strict, &x, -5), &client.rotated(&a, -5));
        assert_eq!(
            S::ROTATE(&strict, &x, 6).unwrap_err(),
            literal!(Error::MissingRotationKey { step: 6 })
        );
        let element = client.context.params().rotation_element(6).unwrap();
        assert_eq!(
            strict.apply_galois(&x, element).unwrap_err(),
            literal!(Error::MissingGaloisKey { element })
        );
    });
}

fn every_galois_element_substitutes_in_the_plaintext<S: Exact>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device);
        let keys = client.owner.evaluation_keys().galois_elements([3, 43, 63]);
        let (evaluator, m) = (evaluator(&client, keys), client.slots(1, 1));
        let x = client.owner.encrypt(&client.context.encode_coefficients(&m).unwrap()).unwrap();
        let m = Batch::from_words(Rns::new(&[TOY_T]), client.n, 1, &m);
        for element in (1..64).step_by(2) {
            let y = client.owner.decrypt(&evaluator.apply_galois(&x, element).unwrap()).unwrap();
            let expected = m.map_polys(|m| substitute(m, element)).words();
            assert_same(&y.coefficients().unwrap(), &expected, &format!("element {element}"));
        }
    });
}

fn a_key_missing_midway_names_the_step_and_spares_the_operand<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device);
        // 6 is -2 + 8, and no number of steps by -2 reaches an odd step.
        let evaluator = evaluator(&client, client.owner.evaluation_keys().rotations([-2]));
        let (_, x) = client.fresh(1, 1);
        let before = x.to_words().unwrap();
        assert_eq!(
            S::ROTATE(&evaluator, &x, 5).unwrap_err(),
            literal!(Error::MissingRotationKey { step: 5 })
        );
        assert_eq!(
            S::REFLECT(&evaluator, &x).unwrap_err(),
            literal!(Error::MissingGaloisKey { element: 63 })
        );
        let error = S::ROTATE(&evaluator.strict(), &x, 6).unwrap_err();
        assert_eq!(error, literal!(Error::MissingRotationKey { step: 6 }));
        assert_eq!(x.to_words().unwrap(), before);
    });
}

/// A permutation done in place would race. An emulator shuffles its threads, and so needs few runs.
fn a_rotation_gives_the_same_bits_every_time<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::new(&target.device, &toy_params(8192, &[60, 40, 60]));
        let (a, x) = client.fresh(1, 1);
        let first = S::ROTATE(&client.evaluator, &x, 1);
        client.assert_holds(&first, &client.rotated(&a, 1));
        let first = words(first);
        for run in 0..target.scaled(1000, 8) {
            assert_same(&words(S::ROTATE(&client.evaluator, &x, 1)), &first, &format!("run {run}"));
        }
    });
}

fn a_smaller_key_serves_up_to_its_level<S: Slots>() {
    on_every_device(|target| {
        let hybrid =
            toy_builder::<S>(32, &[60, 50, 50, 60, 60]).hybrid_layout(2, 2).build().unwrap();
        for client in [Client::<S>::small(&target.device), Client::new(&target.device, &hybrid)] {
            let wanted = || {
                client.owner.evaluation_keys().rotations_up_to(1, [1, 2]).rotations_up_to(0, [2, 3])
            };
            let (mut stored, elements) =
                (Vec::new(), [1, 2, 3].map(|it| client.params().rotation_element(it).unwrap()));
            wanted().write_to(&mut stored).unwrap();
            let mut keys = EvaluationKeys::from_bytes(&client.context, &stored).unwrap();
            assert!(
                keys.to_bytes().unwrap() == stored
                    && Header::verify(&stored).unwrap().version() == 2
            );
            assert_eq!(elements.map(|it| keys.galois_level(it)), [1, 1, 0].map(Some));

            let (evaluator, (a, top)) =
                (client.context.evaluator(&keys).unwrap(), client.fresh(2, 1));
            let x = evaluator.mod_switch_to(&top, 1).unwrap();
            client.assert_holds(&S::ROTATE(&evaluator, &x, 2), &client.rotated(&a, 2));
            client.assert_holds(
                &evaluator
                    .apply_galois_hoisted(&x, [elements[0], elements[1]])
                    .map(|mut it| it.remove(0)),
                &client.rotated(&a, 1),
            );
            assert!(matches!(
                S::ROTATE(&evaluator, &x, 3),
                Err(Error::KeyLevel { level: 1, highest: 0, .. })
            ));
            assert!(matches!(
                keys.galois_words(elements[0]),
                Err(Error::KeyLevel { level: 2, highest: 1, .. })
            ));

            // Neither a second request nor a union makes a key smaller.
            keys.extend(&client.keys).unwrap();
            keys.extend(&wanted().generate().unwrap()).unwrap();
            for keys in [keys, wanted().rotations([1]).generate().unwrap()] {
                assert_eq!(keys.galois_level(elements[0]), Some(2));
            }
            assert!(matches!(
                wanted().rotations_up_to(3, [1]).generate(),
                Err(Error::InvalidLevel { .. })
            ));
        }
    });
}
