//! Transforms without the encryption: a polynomial product, and values on a coset.

use cyclotome::Result;
use cyclotome::ntt::{Field, Operation, Order, Plan, Strategy};

const N: usize = 1024;

fn main() -> Result<()> {
    let device = cyclotome::open("auto")?;

    // Mod X^N + 1 and 12289, (1 + 2 X^(N - 1)) (3 + X) is 1 + X + 6 X^(N - 1).
    let ring = Plan::builder(Field::prime(12289u32), N).negacyclic().build(&device)?;
    let (mut a, mut b) = ([0; N], [0; N]);
    (a[0], a[N - 1], b[0], b[1]) = (1, 2, 3, 1);
    ring.multiply(&mut a, &b)?;
    assert_eq!((a[0], a[1], a[2], a[N - 1]), (1, 1, 0, 6));

    // The values of 5 + X at 7 ω^j. Bit-reversed order saves a pass; position 1 then has j = N / 2.
    let builder = Plan::builder(Field::GOLDILOCKS, N).shift(7).value_order(Order::BitReversed);
    let coset = builder.tune(&device, 1)?;
    let mut coefficients = [0; N];
    (coefficients[0], coefficients[1]) = (5, 1);
    let mut buffer = coset.upload(&coefficients)?;
    coset.apply(Operation::Forward, &mut buffer)?;
    let p = coset.field().moduli()[0];
    assert_eq!(buffer.to_vec()?[..2], [5 + 7, p + 5 - 7]);

    // The tuned choice is a line of text, from which a later run builds the same plan.
    let saved = coset.strategy(1)?.to_string();
    let rebuilt = builder.strategy(saved.parse::<Strategy>()?).build(&device)?;
    rebuilt.apply(Operation::Inverse, &mut buffer)?;
    assert_eq!(buffer.to_vec()?, coefficients);
    println!("the fastest plan on {} is `{saved}`", device.name());
    Ok(())
}
