//! Exact integer arithmetic with BGV: x³ + x in every slot, then the sum of the slots.

use cyclotome::{Bgv, Context, Params, Result, SecretKey};

fn main() -> Result<()> {
    // Arithmetic is mod a 20-bit prime. A result past the declared size is an error.
    let params =
        Params::<Bgv>::builder().degree(8192).plain_bits(20).largest_value(30_000).build()?;
    let context = Context::new(&params, &cyclotome::open("auto")?)?;
    let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    let keys = owner.evaluation_keys().relinearization().rotations([1, 2]).generate()?;

    let values = [3, -7, 12, 20];
    let x = owner.encrypt(&context.encode(&values)?)?;

    // A product drops a level, and noise with it. The evaluator brings x down to match.
    let evaluator = context.evaluator(&keys)?;
    let cube = evaluator.multiply(&evaluator.square(&x)?, &x)?;
    let terms = evaluator.add(&cube, &x)?;
    let mut sum = terms.clone();
    for step in [1, 2] {
        sum = evaluator.add(&sum, &evaluator.rotate_rows(&sum, step)?)?;
    }

    let expected = values.map(|x: i64| x.pow(3) + x);
    assert_eq!(owner.decrypt(&terms)?.decode_signed()?[..4], expected);
    let total = owner.decrypt(&sum)?.decode_signed()?[0];
    assert_eq!(total, expected.iter().sum());
    println!("the sum of x³ + x over {values:?} is {total}");
    println!("level {}, noise budget {} bits", sum.level(), owner.noise_budget(&sum)?);
    Ok(())
}
