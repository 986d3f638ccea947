//! Approximate arithmetic on real numbers with CKKS: x² + x in every slot.

use cyclotome::{Ckks, Context, Params, Result, SecretKey};

fn main() -> Result<()> {
    // One product drops the middle prime, whose size sets the precision. The last is for the keys.
    let builder = Params::<Ckks>::builder().degree(8192).prime_bits([60, 50, 60]);
    // An input past the range is refused, and so is a result that may have overflowed.
    let params = builder.largest_input(4.0).build()?;
    let context = Context::new(&params, &cyclotome::open("auto")?)?;
    let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    let keys = owner.evaluation_keys().relinearization().generate()?;

    let values = [0.5, -1.25, 3.0, 0.125];
    let x = owner.encrypt(&context.encode(&values)?)?;

    // The square is a level lower and has another scale. The evaluator brings x to both.
    let evaluator = context.evaluator(&keys)?;
    let y = evaluator.add(&evaluator.square(&x)?, &x)?;

    // Keep this to yourself: the errors of many such results, with their ciphertexts, reveal the key.
    let private = owner.decrypt(&y)?.decode()?;
    // For a result that others will see, bury that error, near 1e-12 here, under far more noise.
    // docs/security.md says how much it takes.
    let deviation = 1e-3;
    let shared = owner.decrypt_with_noise(&y, deviation)?.decode()?;

    for (slot, x) in values.into_iter().enumerate() {
        let expected: f64 = x * x + x;
        assert!((private[slot] - expected).abs() < 1e-9);
        assert!((shared[slot] - expected).abs() < 8.0 * deviation);
        println!("x = {x:6}: x² + x is {:.12}, shared as {:.4}", private[slot], shared[slot]);
    }
    Ok(())
}
