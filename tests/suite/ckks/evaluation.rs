//! The levels, scales and bits that CKKS's own steps give.

use cyclotome::{Ciphertext, Ckks, Complex, Params};

use crate::support::{
    Client, KeyLayout, assert_near, assert_same, on_every_device, toy_params, words,
};

#[test]
fn multiply_is_the_exact_steps_in_one() {
    on_every_device(|target| {
        let client = Client::<Ckks>::small(&target.device);
        let (strict, (_, x), (b, y)) = (client.strict(), client.fresh(2, 1), client.fresh(2, 2));
        let scale = x.scale() * y.scale() / client.params().primes()[2] as f64;
        let plain = client.encode(&b);
        for (fused, unscaled) in [
            (
                strict.multiply(&x, &y),
                strict.relinearize(&strict.multiply_no_relin(&x, &y).unwrap()),
            ),
            (strict.square(&x), strict.square_no_rescale(&x)),
            (strict.multiply_plain(&x, &plain), strict.multiply_plain_no_rescale(&x, &plain)),
        ] {
            let (fused, stepwise) = (fused.unwrap(), strict.rescale(&unscaled.unwrap()).unwrap());
            assert_eq!((fused.level(), fused.scale(), stepwise.scale()), (1, scale, scale));
            assert_same(&fused.to_words().unwrap(), &stepwise.to_words().unwrap(), "the words");
        }
    });
}

#[test]
fn a_constant_acts_as_its_plaintext_and_a_whole_one_costs_no_level() {
    on_every_device(|target| {
        let client = Client::<Ckks>::small(&target.device);
        let (strict, (a, x)) = (client.strict(), client.fresh(2, 1));
        for constant in [0.3, -1e-3, 12_345.678] {
            let plain = client.context.encode_scalar(constant).unwrap();
            assert_eq!(
                words(strict.add_constant(&x, constant)),
                words(strict.add_plain(&x, &plain))
            );
            assert_eq!(
                words(strict.sub_constant(&x, constant)),
                words(strict.sub_plain(&x, &plain))
            );
            let product = words(strict.multiply_plain(&x, &plain));
            assert_eq!(words(strict.multiply_constant(&x, constant)), product);
        }
        for constant in [0.0, 1.0, -3.0, 1e25] {
            let product = strict.multiply_constant(&x, constant).unwrap();
            assert_eq!((product.level(), product.scale()), (x.level(), x.scale()));
            let expected: Vec<_> = a.iter().map(|a| a * constant).collect();
            let found = client.owner.decrypt_exact(&product).unwrap().decode_complex().unwrap();
            assert_near(&found, &expected, 1e-12 * constant.abs());
        }
    });
}

#[test]
fn a_new_scale_divides_the_values() {
    on_every_device(|target| {
        let client = Client::<Ckks>::small(&target.device);
        let (a, x) = client.fresh(1, 1);
        let expected: Vec<_> = a.iter().map(|a| a / 2.5).collect();
        client.assert_holds(&x.with_scale(2.5 * x.scale()), &expected);
    });
}

#[test]
fn both_keys_encrypt_at_the_level_and_scale_of_the_plaintext() {
    on_every_device(|target| {
        for layout in [KeyLayout::SEAL, KeyLayout { digit_size: 2, spare: 0 }] {
            let params = layout.params(32, &[60, 40, 40], 0);
            let client = Client::<Ckks>::new(&target.device.checked(), &params);
            let (public_key, a) = (client.owner.public_key().unwrap(), client.slots(2, 1));
            for level in 0..=2 {
                let plain = client.encode_at(&a, level, 1e14);
                for x in
                    [client.owner.encrypt(&plain).unwrap(), public_key.encrypt(&plain).unwrap()]
                {
                    assert_eq!((x.level(), x.scale()), (level, 1e14));
                    let words = x.to_words().unwrap();
                    let copy = Ciphertext::from_words(&client.context, level, 2, 1e14, &words);
                    assert_near(&client.decrypt(&copy.unwrap()), &a, 1e-11);
                }
            }
        }
    });
}

#[test]
fn a_lone_data_prime_has_room_for_one_product() {
    on_every_device(|target| {
        for sizes in [&[60][..], &[60, 60]] {
            let client = Client::<Ckks>::new(&target.device.checked(), &toy_params(32, sizes));
            let a = client.slots(2, 1);
            let x = client.owner.public_key().unwrap().encrypt(&client.encode(&a)).unwrap();
            client.assert_holds(&client.evaluator.square_no_relin(&x), &client.product(&a, &a));
        }
    });
}

#[test]
fn the_default_parameters_give_the_squared_modulus_to_20_bits() {
    on_every_device(|target| {
        let params = Params::<Ckks>::builder().degree(8192).build().unwrap();
        let client = Client::new(&target.device, &params);
        let keys =
            client.owner.evaluation_keys().relinearization().conjugation().generate().unwrap();
        let (evaluator, (a, x)) = (client.context.evaluator(&keys).unwrap(), client.fresh(1, 1));
        let norm = evaluator.multiply(&x, &evaluator.conjugate(&x).unwrap()).unwrap();
        let expected: Vec<Complex> = a.iter().map(|a| a.norm_sqr().into()).collect();
        assert!(client.precision(&norm, &expected) > 20.0);
    });
}
