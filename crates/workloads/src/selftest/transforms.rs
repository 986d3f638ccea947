//! Standalone transforms under plans that between them reach the different kernels. The checked
//! device holds each result against that of the CPU's default plan.

use cyclotome::Device;
use cyclotome::ntt::{Algorithm, Field, Order, Plan, Reduction, Strategy, Tables};

use super::Tally;
use crate::failure::{About, Result};
use crate::residues::{Residue, expect_same_words, largest_primes, uniform};

const LONGEST: usize = 1 << 13;
const INTEGERS: [Reduction; 4] =
    [Reduction::Shoup, Reduction::Barrett, Reduction::Montgomery, Reduction::Plantard];

pub fn narrow(device: &Device) -> Result<usize> {
    check(device, &[(largest_primes::<u32>(&[30], LONGEST)?, &INTEGERS)])
}

pub fn words(device: &Device) -> Result<usize> {
    let fields = [
        (largest_primes(&[50], LONGEST)?, &[Reduction::Doubles][..]),
        (largest_primes(&[60, 40], LONGEST)?, &INTEGERS),
        (Field::GOLDILOCKS, &[]),
    ];
    check(device, &fields)
}

pub fn wide(device: &Device) -> Result<usize> {
    check(device, &[(Field::BLS12_381, &[])])
}

/// Each length enters the FPGA's pipeline at another layer.
pub fn fpga_lengths(device: &Device) -> Result<usize> {
    let tally = Tally::default();
    for n in (10..=18).map(|log_n| 1 << log_n) {
        let bits: &[_] = if n <= LONGEST { &[60, 30] } else { &[60] };
        let builder = Plan::builder(largest_primes::<u64>(bits, n)?, n).negacyclic();
        let plan = builder.value_order(Order::BitReversed).build(device)?;
        check_plan(&tally, &plan, bits.len()).about(format_args!("n = {n}"))?;
    }
    Ok(tally.count())
}

/// The length, the batch, the order of the values, and the strategy.
type Trial = (usize, usize, Order, Strategy);

fn trials(reductions: &[Reduction]) -> Vec<Trial> {
    use Order::{BitReversed, Natural};
    let forcing = |algorithm| Strategy::new().with_algorithm(algorithm);
    let radix_2 = forcing(Algorithm::Radix2).with_passes([3, 1, 4]).with_tables(Tables::Small);
    let mut trials = vec![
        (4, 3, Natural, Strategy::new()),
        (LONGEST, 1, Natural, Strategy::new()),
        (1024, 2, BitReversed, forcing(Algorithm::SingleBlock).with_fusion(true)),
        (1024, 1, BitReversed, forcing(Algorithm::FourStep).with_fusion(false)),
        (256, 3, BitReversed, radix_2.with_fusion(true)),
    ];
    let tiled = |&reduction| forcing(Algorithm::RegisterTiled).with_reduction(reduction);
    trials.extend(reductions.iter().map(|reduction| (512, 1, BitReversed, tiled(reduction))));
    trials
}

/// Returns the number of results that it checked.
fn check<W: Residue>(device: &Device, fields: &[(Field<W>, &[Reduction])]) -> Result<usize> {
    let tally = Tally::default();
    for (field, reductions) in fields {
        for (turn, (n, batch, order, strategy)) in trials(reductions).into_iter().enumerate() {
            let subject = format!("primes {:?}, n = {n}, {strategy}", field.moduli());
            let builder = Plan::builder(field.clone(), n).value_order(order).strategy(strategy);
            let builder = if turn % 2 == 1 { builder.negacyclic() } else { builder };
            let plan = builder.build(device).about(&subject)?;
            check_plan(&tally, &plan, batch).about(&subject)?;
        }
    }
    Ok(tally.count())
}

fn check_plan<W: Residue>(tally: &Tally, plan: &Plan<W>, batch: usize) -> Result<()> {
    let [a, b] = [0, 1].map(|seed| uniform(plan.field(), plan.n(), batch, seed));
    let (mut x, mut y, mut product) = (a.clone(), b.clone(), a);
    tally.check("forward", || Ok(plan.forward(&mut x).and_then(|()| plan.forward(&mut y))?))?;
    tally.check("multiply_pointwise", || Ok(plan.multiply_pointwise(&mut x, &y)?))?;
    tally.check("inverse", || Ok(plan.inverse(&mut x)?))?;
    tally.check("multiply", || {
        plan.multiply(&mut product, &b)?;
        expect_same_words(&product, &x)
    })
}
