//! What results and keys must not give away to those who may see them.

use cyclotome_core::wire::FormatError;
use cyclotome_core::{
    Bfv, Ciphertext, Ckks, Context, Error, Needs, Params, Plaintext, PublicKey, Result,
};

use crate::party::Party;

/// How many words of the secret come from solving c0 + c1 s = plain under the first prime.
fn recovered(party: &Party<Ckks>, x: &Ciphertext<Ckks>, plain: &Plaintext<Ckks>) -> Result<usize> {
    let (params, words, plain) = (party.context.params(), x.to_words()?, plain.to_words()?);
    let (q, (body, mask)) = (u128::from(params.primes()[0]), words.split_at(words.len() / 2));
    let solves = |&at: &usize| {
        let product = u128::from(mask[at]) * u128::from(party.secret.expose_words()[at]);
        (u128::from(body[at]) + product) % q == plain[at].into()
    };
    Ok((0..params.degree()).filter(solves).count())
}

#[test]
fn a_ckks_decryption_is_no_equation_for_the_key() -> Result<()> {
    let party = Party::with_primes(4096, &[60, 40, 60]);
    let x = party.evaluator.square(&party.encrypt_reals(&[1.5]))?;
    let (exact, noisy) = (party.owner.decrypt_exact(&x)?, party.owner.decrypt(&x)?);
    assert_eq!([recovered(&party, &x, &exact)?, recovered(&party, &x, &noisy)?], [4096, 0]);

    // Each coefficient gets a fresh error of deviation 3.24, and a slot sums n of them.
    let added = exact.decode_complex()?.into_iter().zip(noisy.decode_complex()?);
    let mean_square = added.map(|(a, b)| (a - b).norm_sqr()).sum::<f64>() / 2048.0;
    assert!((3.0..3.5).contains(&((mean_square / 4096.0).sqrt() * x.scale())));
    assert_ne!(party.owner.decrypt(&x)?.to_words()?, noisy.to_words()?);
    Ok(())
}

/// What the key's holder reads from the slots that a mask has cleared, by dividing out its known
/// error, where all of them held one value.
fn read_through(context: &Context<Ckks>, level: usize, scale: f64, slots: &[f64]) -> Result<f64> {
    let mask = context.encode_at(&[1.0], level, scale)?.decode()?;
    let pairs = mask.iter().zip(slots).skip(1);
    let (dot, norm) = pairs.fold((0.0, 0.0), |(dot, norm), (e, v)| (dot + e * v, norm + e * e));
    Ok(dot / norm)
}

#[test]
fn a_ckks_sum_leaves_its_inputs_unreadable() -> Result<()> {
    let party = Party::with_primes(8192, &[60, 40, 40, 60]);
    let (Party { context, evaluator, .. }, x) = (&party, party.encrypt_reals(&[13_000.0; 4096]));
    let sums = evaluator.sum_slots_no_mask(&x, 4)?;
    let once = evaluator.multiply_plain(&sums, &context.encode(&[1.0])?)?;
    let read = |y, level, scale| read_through(context, level, scale, &party.reals(y)?);
    assert!((read(&once, 2, x.scale())? - 52_000.0).abs() < 100.0);

    let sum = evaluator.sum_slots(&x, 4)?;
    party.assert_precise(&sum, &[52_000.0, 0.0], 12);
    for (level, scale) in [(2, x.scale()), (1, once.scale())] {
        assert!(read(&sum, level, scale)?.abs() < 100.0);
    }
    assert!(party.reals(&sum)?[1..].iter().all(|value| value.abs() < 3e-8));
    Ok(())
}

#[test]
fn a_ckks_sum_at_the_last_level_is_saved_only_after_flooding() -> Result<()> {
    let party = Party::with_primes(8192, &[60, 40, 60]);
    let (evaluator, x) = (&party.evaluator, party.encrypt_reals(&[1.0, 2.0]));
    let program = evaluator.record([&x], |it, x| Ok(vec![it.sum_slots(&x[0], 2)?]))?;
    let program = cyclotome_core::Program::from_bytes(&party.context, &program.to_bytes()?)?;
    for sum in [evaluator.sum_slots(&x, 2)?, evaluator.replay(&program, [&x])?.remove(0)] {
        let bits = sum.estimated_precision(2.0).unwrap() as i32;
        assert!(bits >= 14, "{bits}");
        party.assert_precise(&sum, &[3.0, 0.0], bits);
        let refusal = party.public.rerandomize(&sum)?.to_bytes();
        assert!(matches!(refusal, Err(Error::Format(FormatError::RevealingCiphertext { .. }))));
        party.public.rerandomize_with_flooding(&sum, 1e-2)?.to_bytes()?;
    }

    // Chosen parameters have both levels.
    let intent = Params::<Ckks>::intent().needs(&Needs::sum_slots(2)).largest_value(1e5);
    let party = Party::new(&intent.precision(4).choose()?);
    party.evaluator.sum_slots(&party.encrypt_reals(&[52_000.0]), 2)?.to_bytes().map(drop)
}

#[test]
fn any_slots_can_be_kept() -> Result<()> {
    let party = Party::<Bfv>::standard(4096, 17);
    let x = party.encrypt(&[7; 4096]);
    let slots = party.owner.decrypt(&party.evaluator.keep_slots(&x, [4095, 1])?)?.decode()?;
    assert_eq!((slots[1], slots[4095], slots.iter().sum()), (7, 7, 14u64));
    assert_eq!(party.first(&party.evaluator.keep_slots(&x, [])?), [0]);
    assert!(matches!(party.evaluator.keep_slots(&x, [4096]), Err(Error::Block(_))));
    Ok(())
}

#[test]
fn a_degenerate_public_key_is_refused() -> Result<()> {
    let party = Party::with_primes(256, &[40, 40, 50]);
    let (context, honest, n) = (&party.context, party.public.to_words()?, 256);
    let half = honest.len() / 2;
    // A small polynomial looks random as values.
    let small = party.secret.expose_words();
    let edited = |start: usize, words: &[u64]| {
        let mut key = honest.clone();
        key[start..][..words.len()].copy_from_slice(words);
        key
    };
    let mut keys = vec![vec![0; 2 * half], vec![1; 2 * half], edited(0, &honest[half..])];
    for start in [0, half] {
        keys.extend([edited(start, &vec![0; half]), edited(start, small)]);
        keys.extend([edited(start + n, &vec![0; n / 2]), edited(start + 2 * n, &vec![12345; n])]);
    }
    for key in keys {
        assert_eq!(PublicKey::from_words(context, &key).unwrap_err(), Error::DegenerateKey);
    }

    // The stored form of a key without a seed ends in its mask, and a checksum.
    let mut stored = PublicKey::from_words(context, &honest)?.to_bytes()?;
    let end = stored.len() - 4;
    stored[end - 130 * n / 8..end].fill(0);
    let checksum = crc32fast::hash(&stored[64..end]);
    stored[end..].copy_from_slice(&checksum.to_le_bytes());
    assert_eq!(PublicKey::from_bytes(context, &stored).unwrap_err(), Error::DegenerateKey);
    Ok(())
}

#[test]
fn no_honest_public_key_is_taken_for_degenerate() -> Result<()> {
    for (degree, bits) in [(32, [12, 13]), (64, [20, 60]), (512, [30, 30])] {
        let party = Party::with_primes(degree, &bits);
        for _ in 0..300 {
            PublicKey::from_words(&party.context, &party.owner.public_key()?.to_words()?)?;
        }
    }
    Ok(())
}
