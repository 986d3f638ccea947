//! A request and its reply must not give away what the server computed with.

use cyclotome_core::wire::{FormatError, Header};
use cyclotome_core::{
    Bfv, Bgv, Ciphertext, Ckks, Context, Device, Error, EvaluationKeys, Evaluator, IntegerScheme,
    Params, Result, Scheme,
};

use crate::party::{Party, reloaded};

/// The mask of a sum with a plaintext is that of the request, and the mask of a product is a
/// multiple of it. So a saved result must share no word with what was computed, at any level.
#[track_caller]
fn concealed<S: Scheme>(party: &Party<S>, y: &Ciphertext<S>) -> Ciphertext<S> {
    assert!(y.needs_rerandomization());
    let [saved, again] = [0, 1].map(|_| reloaded(y).unwrap());
    let computed = party.evaluator.mod_switch_to(y, saved.level()).unwrap();
    let words = saved.to_words().unwrap();
    for other in [computed, again] {
        assert!(words.iter().zip(other.to_words().unwrap()).filter(|&(&a, b)| a == b).count() < 3);
    }
    assert!(!saved.needs_rerandomization());
    saved
}

#[track_caller]
fn assert_not_saved<S: Scheme>(y: &Ciphertext<S>, remedy: &str) {
    let Err(Error::Format(FormatError::RevealingCiphertext { fix, .. })) = y.to_bytes() else {
        panic!("it was not refused")
    };
    assert!(fix.contains(remedy) && serde_json::to_string(y).is_err(), "{fix}");
}

fn entered<S: IntegerScheme>(it: &Evaluator<S>, x: &Ciphertext<S>) -> Result<Vec<Ciphertext<S>>> {
    let plain = it.context().encode(&[5, 7])?;
    let sum = it.add_plain(x, &plain)?;
    Ok(vec![
        it.sub_plain(x, &plain)?,
        it.multiply_plain(x, &plain)?,
        it.add_constant(x, 5)?,
        it.multiply_constant(x, 5)?,
        it.sub(x, &it.negate(&sum)?)?,
        sum,
    ])
}
const ENTERED: [[i64; 2]; 6] = [[-3, -4], [10, 21], [7, 8], [10, 15], [9, 13], [7, 10]];

fn conceals<S: IntegerScheme>() -> Result<()> {
    let party = Party::<S>::standard(8192, 17);
    let (context, x) = (&party.context, party.encrypt(&[2, 3]));
    let (top, keyless) = (x.level(), context.evaluator_without_keys()?);
    let program = keyless.record([&x], |it, x| entered(it, &x[0]))?;
    let rotations = party.owner.evaluation_keys().rotations([1]).generate()?;
    for (evaluator, level) in [
        (context.evaluator_without_keys()?.with_public_key(&party.public)?, top),
        (context.evaluator(&party.keys)?.strict().with_public_key(&party.public)?, top),
        (context.evaluator(&party.keys)?.strict(), top - 1),
        (context.evaluator(&rotations)?, top - 1),
    ] {
        for results in [entered(&evaluator, &x)?, evaluator.replay(&program, [&x])?] {
            for (y, expected) in results.iter().zip(ENTERED) {
                let saved = concealed(&party, y);
                assert_eq!((party.first(&saved), saved.level()), (expected, level));
            }
        }
    }
    for y in [entered(&keyless, &x)?, keyless.replay(&program, [&x])?].concat() {
        assert_not_saved(&y, "with_public_key");
        assert_not_saved(&Ciphertext::stack([&x, &y])?.item(1)?, "with_public_key");
        assert_not_saved(&Ciphertext::from_bytes(context, &y.to_bytes_unblinded()?)?, "public");
        let reply = party.public.rerandomize(&y)?;
        assert_eq!(reloaded(&reply)?.to_words(), reply.to_words());
        // An evaluator with a key takes it over.
        assert_eq!(concealed(&party, &party.evaluator.compact(&y)?).level(), 0);
    }
    Ok(())
}

#[test]
fn a_result_that_a_plaintext_or_a_constant_entered_is_rerandomised_or_refused() -> Result<()> {
    conceals::<Bfv>().and_then(|()| conceals::<Bgv>())
}

#[test]
fn other_results_save_as_they_are() -> Result<()> {
    let party = Party::<Bfv>::standard(4096, 17);
    let (evaluator, x) = (&party.evaluator, party.encrypt(&[2, 3]));
    let mut results = entered(&party.context.evaluator_without_keys()?.public_plaintexts(), &x)?;
    results.extend([evaluator.square(&x)?, evaluator.rotate_rows(&x, 1)?, evaluator.add(&x, &x)?]);
    for y in results {
        assert_eq!(reloaded(&y)?.to_words(), y.to_words());
        assert_eq!(Header::from_bytes(&y.to_bytes()?)?.version(), 1);
    }
    Ok(())
}

#[test]
fn an_evaluation_key_serves_only_below_its_last_digit() -> Result<()> {
    let under = |bits: &[u32], special, digit_size| -> Result<_> {
        let builder = Params::<Bgv>::builder().degree(256).plain_bits(14).allow_insecure();
        let builder = builder.prime_bits(bits.iter().copied()).hybrid_layout(special, digit_size);
        let party = Party::new(&builder.build()?);
        Ok((party.evaluator.add_constant(&party.encrypt(&[2]), 5)?, party))
    };
    for (digit_size, level) in [(2, 3), (3, 2), (4, 3)] {
        let (y, party) = under(&[40, 40, 40, 40, 40, 55, 55, 55], 3, digit_size)?;
        let saved = concealed(&party, &y);
        assert_eq!((party.first(&saved), saved.level()), ([7], level));
    }
    assert_not_saved(&under(&[40, 40, 45, 45], 2, 2)?.0, "with_public_key");
    assert_not_saved(&under(&[50, 50], 1, 1)?.0, "with_public_key");
    // The level below has no room.
    assert_not_saved(&under(&[20, 50, 50], 1, 1)?.0, "with_public_key");
    Ok(())
}

#[test]
fn a_third_polynomial_a_zeroed_key_and_another_secret_are_refused() -> Result<()> {
    let [party, other] = [0, 1].map(|_| Party::<Bfv>::standard(4096, 17));
    let (context, x) = (&party.context, party.encrypt(&[2]));
    let y = party.evaluator.square_no_relin(&party.evaluator.multiply_constant(&x, 3)?)?;
    assert_not_saved(&y, "relinearize");

    let mut keys = EvaluationKeys::empty(context);
    keys.insert_relinearization_words(&vec![0; party.keys.relinearization_words()?.len()])?;
    let y = context.evaluator(&keys)?.add_constant(&x, 3)?;
    assert_eq!(y.to_bytes(), Err(Error::DegenerateKey));

    let refusal = context.evaluator(&party.keys)?.with_public_key(&other.public);
    assert!(matches!(refusal, Err(Error::KeyMismatch { .. })));
    Ok(())
}

#[test]
fn ckks_drops_a_level_only_if_the_declared_range_fits_there() -> Result<()> {
    let builder = Params::<Ckks>::builder().degree(8192);
    for (params, is_declared) in [(builder.clone().largest_value(10.0), true), (builder, false)] {
        let party = Party::new(&params.build()?);
        let (evaluator, x) = (&party.evaluator, party.encrypt_reals(&[2.0]));
        let plain = party.context.encode(&[3.0])?;
        for y in [evaluator.multiply_plain(&x, &plain)?, evaluator.multiply_constant(&x, 2.99999)?]
        {
            party.assert_precise(&concealed(&party, &y), &[6.0], 10);
        }
        for y in [evaluator.add_plain(&x, &plain)?, evaluator.add_constant(&x, 3.0)?] {
            let elsewhere = y.to_context(&Context::new(party.context.params(), &Device::cpu())?)?;
            match is_declared {
                true => party.assert_precise(&concealed(&party, &elsewhere), &[5.0], 20),
                false => assert_not_saved(&elsewhere, "compact"),
            }
        }
    }
    Ok(())
}

/// The 33 bytes of the estimate follow the header, 7 bytes of shape and the factor.
fn stored_estimate(bytes: Result<Vec<u8>>) -> Vec<u8> {
    bytes.unwrap()[Header::LEN + 15..][..33].to_vec()
}

#[test]
fn no_stored_estimate_gives_a_constant_exactly() -> Result<()> {
    let exact = Party::<Bfv>::standard(4096, 17);
    let x = exact.encrypt(&[1]);
    let [y, z] = [31337, 31339].map(|by| exact.evaluator.multiply_constant(&x, by).unwrap());
    assert!(!y.is_like(&z));
    for save in [
        Ciphertext::to_bytes,
        Ciphertext::to_bytes_unblinded,
        Ciphertext::to_bytes_unblinded_version_1,
    ] {
        assert_eq!(stored_estimate(save(&y)), stored_estimate(save(&z)));
    }

    let real = Party::with_primes(1024, &[60, 40, 60]);
    let (open, x) =
        (real.context.evaluator_without_keys()?.public_plaintexts(), real.encrypt_reals(&[1.0]));
    for call in [Evaluator::<Ckks>::multiply_constant, Evaluator::<Ckks>::add_constant] {
        for constants in [[31337.0, 31339.0], [0.731, 0.732]] {
            let [y, z] = constants.map(|it| call(&open, &x, it).unwrap());
            assert_eq!(stored_estimate(y.to_bytes()), stored_estimate(z.to_bytes()));
            assert_eq!(y.scale(), z.scale());
            // Storing it again loses no more.
            let again = open.rotate(&reloaded(&y)?, 0)?;
            assert_eq!(stored_estimate(again.to_bytes()), stored_estimate(y.to_bytes()));
        }
    }
    Ok(())
}

#[test]
fn a_bound_on_the_inputs_alone_drops_no_level_that_the_result_needs() {
    let builder = Params::<Ckks>::builder().degree(8192).prime_bits([60, 40, 60]);
    let party = Party::new(&builder.largest_input(100.0).build().unwrap());
    let times = |by| party.evaluator.multiply_constant(&party.encrypt_scalar(100.0), by).unwrap();
    party.assert_precise(&reloaded(&times(1000.0)).unwrap(), &[1e5], 10);
    assert!(times(10486.0).to_bytes().is_err());
}

#[test]
fn a_sum_of_products_at_several_levels_holds_no_plaintext() {
    let party = Party::with_primes(4096, &[50, 40, 40, 50]);
    let x = party.encrypt_scalar(0.5);
    let square = party.evaluator.square(&x).unwrap();
    let sum = party.evaluator.sum_of_products([(&x, &x), (&square, &x)]).unwrap();
    assert!(!sum.needs_rerandomization());
}
