//! BFV and BGV, from values to ciphertexts and back.

use cyclotome_core::{IntegerScheme, Params, Result};

use crate::keys::Keys;
use crate::memcheck::{assert_secret, classify, reveal};

pub fn check<S: IntegerScheme>(params: &Params<S>) -> Result<()> {
    let keys = Keys::generate(params)?;
    let (owner, context) = (&keys.owner, keys.owner.context());
    let evaluator = context.evaluator_without_keys()?;

    let expected: Vec<i64> = (0..params.degree() as i64).map(|i| i % 201 - 100).collect();
    let mut signed = expected.clone();
    classify(&mut signed[..]);
    let narrow: Vec<_> = signed.iter().map(|&value| value as u8).collect();
    assert_secret(&context.encode_coefficients(&narrow)?.coefficients()?);

    for x in keys.encrypt(&context.encode_coefficients(&signed)?)? {
        let lower = evaluator.mod_switch_to(&x, x.level().min(2))?;
        let flooded = keys.public.rerandomize_with_flooding(&x, 0)?;
        // Its decryption measures the noise.
        let stated = x.assume_noise_budget(1);
        for x in [&x, &stated, &keys.public.rerandomize(&lower)?, &flooded] {
            assert_eq!(reveal(&owner.decrypt(x)?.coefficients_signed()?), expected);
            assert!(reveal(&[owner.noise_budget(x)?])[0] > 0);
        }
    }
    if params.supports_batching() {
        let [x, _] = keys.encrypt(&context.encode(&signed)?)?;
        assert_eq!(reveal(&owner.decrypt(&x)?.decode_signed()?), expected);
        // Three polynomials, and in BGV a correction factor.
        let square = evaluator.mod_switch_to_next(&evaluator.square_no_relin(&x)?)?;
        assert_secret(&owner.decrypt(&square)?.decode()?);
    }
    Ok(())
}
