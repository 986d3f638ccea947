//! Each scheme from end to end, on the shapes and values that other libraries have got wrong.

use cyclotome::{Ciphertext, Context, Device, EvaluationKeys, Params, PublicKey, SecretKey};
use num_bigint::BigInt;

use crate::model::{self, Batch, Rns, evaluate, pow_mod, smallest_root};
use crate::support::{
    Client, Exact, Slots, TOY_T, assert_same, degrees_from, on_every_device, test_schemes,
    toy_params, toy_params_with, words,
};

test_schemes!(all:
    at_every_degree,
    in_batches_that_do_not_fill_a_block,
    the_same_ciphertext_on_both_sides_acts_as_a_copy,
    objects_cross_to_equal_parameters_built_again_on_another_device,
);
test_schemes!(exact:
    with_the_default_secure_parameters,
    with_a_plain_modulus_of_60_bits_above_the_primes,
    with_one_or_two_primes,
    slots_are_values_at_the_documented_roots,
    signed_values_come_back_centred,
    coefficients_multiply_as_polynomials_under_any_plain_modulus,
    a_constant_negative_or_zero_plaintext_multiplies,
    operands_of_different_levels_and_sizes_are_aligned,
    ciphertexts_of_up_to_16_polynomials_decrypt,
    the_noise_budget_of_each_item_follows_its_largest_noise,
    a_product_costs_each_item_some_noise_budget,
);

/// Encrypts in both ways, then multiplies, rotates and switches down.
fn check_pipeline<S: Slots>(client: &Client<S>, batch: usize) {
    let (evaluator, (a, x), b) =
        (&client.evaluator, client.fresh(batch, 1), client.slots(batch, 2));
    let y = client.owner.public_key().unwrap().encrypt(&client.encode(&b)).unwrap();
    let z = S::ROTATE(evaluator, &evaluator.multiply(&x, &y).unwrap(), 1).unwrap();
    let z = evaluator.sub_plain(&z, &client.encode(&a)).unwrap();
    let expected = client.difference(&client.rotated(&client.product(&a, &b), 1), &a);
    client.assert_holds(&evaluator.mod_switch_to(&z, z.level().saturating_sub(1)), &expected);
}

fn a_product_costs_each_item_some_noise_budget<S: Exact>() {
    on_every_device(|target| {
        for (n, batch) in [(32, 0), (32, 1), (32, 33), (target.scaled(131072, 4096), 2)] {
            let client = Client::<S>::new(&target.device, &toy_params(n, &[60, 50, 60]));
            let (_, x) = client.fresh(batch, 1);
            let square = client.evaluator.square(&x).unwrap();
            let [before, after] = [&x, &square].map(|x| client.owner.noise_budgets(x).unwrap());
            assert_eq!((before.len(), after.len()), (batch, batch));
            let shrinks =
                before.iter().zip(&after).all(|(before, after)| (1..*before).contains(after));
            assert!(shrinks, "budgets {before:?}, then {after:?}");
        }
    });
}

fn at_every_degree<S: Slots>() {
    on_every_device(|target| {
        // An emulator meets the larger degrees operation by operation.
        for n in degrees_from(32).take_while(|&n| n <= target.scaled(131072, 4096)) {
            check_pipeline(&Client::<S>::new(&target.device, &toy_params(n, &[60, 50, 60])), 1);
        }
    });
}

fn with_the_default_secure_parameters<S: Exact>() {
    on_every_device(|target| {
        for &n in target.scaled(&[4096, 8192, 16384, 32768][..], &[4096]) {
            let params = Params::builder().degree(n).plain_modulus(65537).build().unwrap();
            check_pipeline(&Client::<S>::new(&target.device, &params), 1);
        }
    });
}

fn in_batches_that_do_not_fill_a_block<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device.checked());
        for batch in [0, 1, 3, 33] {
            check_pipeline(&client, batch);
        }
    });
}

fn with_a_plain_modulus_of_60_bits_above_the_primes<S: Exact>() {
    on_every_device(|target| {
        let builder = Params::builder().degree(64).prime_bits([40, 50, 50, 50, 45, 50]);
        let params = builder.plain_bits(60).allow_insecure().build().unwrap();
        assert_eq!(params.lowest_level(), 1);
        check_pipeline(&Client::<S>::new(&target.device.checked(), &params), 2);
    });
}

fn with_one_or_two_primes<S: Exact>() {
    on_every_device(|target| {
        for sizes in [&[60][..], &[50], &[60, 60], &[50, 50]] {
            let client =
                Client::<S>::new(&target.device.checked(), &toy_params_with(32, sizes, 193));
            let (evaluator, a) = (&client.evaluator, client.slots(2, 1));
            let x = client.owner.public_key().unwrap().encrypt(&client.encode(&a)).unwrap();
            client.assert_holds(&evaluator.square_no_relin(&x), &client.product(&a, &a));
            if sizes.len() == 2 {
                client.assert_holds(&evaluator.square(&x), &client.product(&a, &a));
                client.assert_holds(&evaluator.rotate_rows(&x, 1), &client.rotated(&a, 1));
                client.assert_holds(&evaluator.rotate_columns(&x), &client.reflected(&a));
            }
        }
    });
}

fn slots_are_values_at_the_documented_roots<S: Exact>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device);
        let (n, t, slots) = (client.n, TOY_T, client.slots(1, 1));
        let (m, root) = (client.encode(&slots).coefficients().unwrap(), smallest_root(n, t));
        let order = 2 * n as u64;
        for i in 0..n / 2 {
            let exponent = pow_mod(3, i as u64, order);
            assert_eq!(evaluate(&m, pow_mod(root, exponent, t), t), slots[i]);
            assert_eq!(evaluate(&m, pow_mod(root, order - exponent, t), t), slots[n / 2 + i]);
        }
    });
}

fn signed_values_come_back_centred<S: Exact>() {
    on_every_device(|target| {
        let context = Context::<S>::new(&toy_params_with(32, &[50], 193), &target.device).unwrap();
        let plain = context.encode(&[-1, 96, -96, 97, -192, 192]).unwrap();
        assert_eq!(plain.decode().unwrap()[..7], [192, 96, 97, 97, 1, 192, 0]);
        assert_eq!(plain.decode_signed().unwrap()[..7], [-1, 96, -96, -96, 1, -1, 0]);
        let context = Context::<S>::new(&toy_params_with(32, &[50], 256), &target.device).unwrap();
        let plain = context.encode_coefficients(&[127, 128, -128, -1]).unwrap();
        assert_eq!(plain.coefficients_signed().unwrap()[..5], [127, -128, -128, -1, 0]);
    });
}

fn coefficients_multiply_as_polynomials_under_any_plain_modulus<S: Exact>() {
    on_every_device(|target| {
        for t in [2, 1 << 16, 1_000_001] {
            let params = toy_params_with(32, &[60, 19, 50, 60], t);
            let client = Client::<S>::new(&target.device.checked(), &params);
            let (a, b) = (client.slots(1, 1), client.slots(1, 2));
            let integers = |values| Batch::from_words(Rns::new(&[t]), 32, 1, values);
            let product =
                integers(&a).zip(&integers(&b), |a, b| vec![model::multiply(&a[0], &b[0])]);
            let [p, q] = [&a, &b].map(|it| client.context.encode_coefficients(it).unwrap());
            let [x, y] = [&p, &q].map(|plain| client.owner.encrypt(plain).unwrap());
            let evaluator = &client.evaluator;
            for (z, expected) in [
                (evaluator.multiply(&x, &y), product.words()),
                (evaluator.multiply_plain(&x, &q), product.words()),
                (evaluator.add_plain(&x, &q), client.sum(&a, &b)),
            ] {
                let found = client.owner.decrypt(&z.unwrap()).unwrap().coefficients().unwrap();
                assert_same(&found, &expected, "the coefficients");
            }
        }
    });
}

fn a_constant_negative_or_zero_plaintext_multiplies<S: Exact>() {
    on_every_device(|target| {
        // The constant is a monomial, which is centred only if t is above some prime.
        for sizes in [[60, 50, 60], [60, 18, 60]] {
            let client = Client::<S>::new(&target.device.checked(), &toy_params(32, &sizes));
            let (a, x) = client.fresh(1, 1);
            for (constant, residue) in [(-3, TOY_T - 3), (0, 0)] {
                let plain = client.context.encode(&[constant; 32]).unwrap();
                let expected = client.product(&a, &[residue; 32]);
                client.assert_holds(&client.evaluator.multiply_plain(&x, &plain), &expected);
            }
        }
    });
}

fn the_same_ciphertext_on_both_sides_acts_as_a_copy<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device);
        let (evaluator, (_, x)) = (&client.evaluator, client.fresh(3, 1));
        let (copy, before) = (x.to_context(&client.context).unwrap(), x.to_words().unwrap());
        assert_eq!(words(evaluator.add(&x, &x)), words(evaluator.add(&x, &copy)));
        assert_eq!(words(evaluator.sub(&x, &x)), vec![0; before.len()]);
        let product = words(evaluator.multiply(&x, &copy));
        assert_eq!(words(evaluator.multiply(&x, &x)), product);
        assert_eq!(words(evaluator.square(&x)), product);
        let product = words(evaluator.multiply_no_rescale(&x, &copy));
        assert_eq!(words(evaluator.square_no_rescale(&x)), product);
        let triple = evaluator.multiply_no_relin(&x, &copy).unwrap();
        assert_eq!(words(evaluator.relinearize(&triple)), product);
        assert_eq!(words(evaluator.multiply_no_relin(&x, &x)), triple.to_words().unwrap());
        assert_eq!(words(evaluator.square_no_relin(&x)), triple.to_words().unwrap());
        assert_eq!(words(Ciphertext::stack([&x, &x])), before.repeat(2));
        assert_eq!(x.to_words().unwrap(), before);
    });
}

fn operands_of_different_levels_and_sizes_are_aligned<S: Exact>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device.checked());
        let (evaluator, (a, x)) = (&client.evaluator, client.fresh(1, 1));
        let (low, square) = (evaluator.mod_switch_to(&x, 1).unwrap(), client.product(&a, &a));
        let triple = evaluator.square_no_relin(&x).unwrap();
        let difference = evaluator.sub(&low, &triple);
        client.assert_holds(&difference, &client.difference(&a, &square));
        assert_eq!(difference.map(|it| (it.level(), it.size())), Ok((1, 3)));
        client.assert_holds(&evaluator.multiply(&triple, &low), &client.product(&square, &a));
        client.assert_holds(&evaluator.rotate_rows(&triple, 1), &client.rotated(&square, 1));
    });
}

fn ciphertexts_of_up_to_16_polynomials_decrypt<S: Exact>() {
    on_every_device(|target| {
        let client =
            Client::<S>::new(&target.device.checked(), &toy_params_with(32, &[60; 6], 193));
        let (a, x) = client.fresh(1, 1);
        let (mut expected, mut power) = (a.clone(), x.clone());
        for size in 3..=16 {
            let next = client.evaluator.multiply_no_relin(&power, &x);
            expected = client.product(&expected, &a);
            client.assert_holds(&next, &expected);
            power = next.unwrap();
            assert_eq!(power.size(), size);
        }
    });
}

fn the_noise_budget_of_each_item_follows_its_largest_noise<S: Exact>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device);
        let rns = Rns::new(&client.context.params().primes()[..3]);
        let over_t = BigInt::from(TOY_T).modinv(&rns.product).unwrap();
        // With c1 = 0 the noise under any key is t c0 in BFV, and c0 in BGV. Q has 160 bits.
        let item = |(at, noise): (usize, BigInt)| {
            let mut polys = vec![vec![BigInt::ZERO; 32]; 2];
            polys[0][at] = noise;
            polys[0] = match S::NAME {
                "BFV" => polys[0].iter().map(|c| c * &over_t).collect(),
                _ => model::forward(&polys[0], &rns),
            };
            polys
        };
        let noises = [(0, 0.into()), (31, BigInt::from(-1) << 99), (7, &rns.product / 2)];
        let items = noises.map(item).to_vec();
        let (words, unit) = (Batch { rns, items }.words(), client.fresh(1, 1).1.factor());
        let x = Ciphertext::from_words(&client.context, 2, 2, unit, &words).unwrap();
        assert_eq!(client.owner.noise_budgets(&x), Ok(vec![159, 59, 0]));
        assert_eq!(client.owner.noise_budget(&x.items(0..2).unwrap()), Ok(59));
    });
}

fn objects_cross_to_equal_parameters_built_again_on_another_device<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&Device::cpu());
        let (a, x) = client.fresh(2, 1);
        let params: Params<S> = toy_params(32, &[60, 50, 50, 60]);
        let [server, twin] = [(); 2].map(|()| Context::new(&params, &target.device).unwrap());
        let mut keys = EvaluationKeys::empty(&server);
        keys.insert_relinearization_words(&client.keys.relinearization_words().unwrap()).unwrap();
        let mut rotation = EvaluationKeys::empty(&client.context);
        rotation.insert_galois_words(3, &client.keys.galois_words(3).unwrap()).unwrap();
        keys.extend(&rotation.to_context(&twin).unwrap()).unwrap();
        let public_words = client.owner.public_key().unwrap().to_words().unwrap();
        let public_key = PublicKey::from_words(&twin, &public_words).unwrap();
        let y = public_key.encrypt(&client.encode(&a).to_context(&server).unwrap()).unwrap();

        let evaluator = server.evaluator(&keys).unwrap();
        let z = evaluator.multiply(&x.to_context(&server).unwrap(), &y).unwrap();
        let z = S::ROTATE(&evaluator, &z, 1).unwrap();
        let expected = client.rotated(&client.product(&a, &a), 1);
        client.assert_holds(&z.to_context(&client.context), &expected);
        let secret = SecretKey::from_words(&params, client.secret.expose_words()).unwrap();
        S::assert_decodes(&twin.key_holder(&secret).unwrap().decrypt(&z).unwrap(), &expected);
    });
}
