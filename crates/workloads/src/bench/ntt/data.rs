//! The operands of one size, the CPU's results for them, and the timing of a plan.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use cyclotome::Device;
use cyclotome::ntt::{Buffer, Field, Operation, Order, Plan, PlanBuilder, Strategy};
use rayon::prelude::*;

use super::{Call, Modulus, Size};
use crate::bench::{Devices, Workload};
use crate::failure::{About, Result};
use crate::residues::{Residue, expect_same_words, largest_primes, uniform};

/// Long enough that the launch of the graph hardly counts.
const SAMPLE_TIME: Duration = Duration::from_millis(2);
const MOST_REPEATS: u32 = 200;

pub trait Data {
    /// Builds the plan, and holds one result against the CPU's.
    fn prepare(&self, devices: &Devices, call: Call, strategy: &Strategy) -> Result<Workload>;
}

pub fn new(size: Size) -> Result<Box<dyn Data>> {
    let Size(modulus, log_n, _) = size;
    Ok(match modulus {
        Modulus::Bits(bits @ ..=30) => boxed(largest_primes::<u32>(&[bits], 1 << log_n)?, size),
        Modulus::Bits(bits) => boxed(largest_primes::<u64>(&[bits], 1 << log_n)?, size),
        Modulus::Goldilocks => boxed(Field::GOLDILOCKS, size),
        Modulus::Bls12_377 => boxed(Field::BLS12_377, size),
    })
}

fn boxed<W: Residue>(field: Field<W>, size: Size) -> Box<dyn Data> {
    let input = uniform(&field, 1 << size.1, size.2, 0);
    Box::new(Operands { field, size, input, results: RefCell::default() })
}

struct Operands<W: Residue> {
    field: Field<W>,
    size: Size,
    input: Vec<W>,
    results: RefCell<Vec<(Call, Rc<Vec<W>>)>>,
}

impl<W: Residue> Operands<W> {
    fn builder(&self, call: Call) -> PlanBuilder<W> {
        let Size(modulus, log_n, _) = self.size;
        let builder = Plan::builder(self.field.clone(), 1 << log_n).value_order(match call {
            Call::Forward(order) | Call::Inverse(order) => order,
            Call::Multiply => Order::BitReversed,
        });
        if matches!(modulus, Modulus::Bits(_)) { builder.negacyclic() } else { builder }
    }

    fn factor(&self) -> Vec<W> {
        uniform(&self.field, 1 << self.size.1, self.size.2, 1)
    }

    /// On all cores, as touching gigabytes of fresh pages is slow.
    fn copy_of_input(&self) -> Vec<W> {
        self.input.par_iter().copied().collect()
    }

    fn expected(&self, reference: &Device, call: Call) -> Result<Rc<Vec<W>>> {
        if let Some((_, known)) = self.results.borrow().iter().find(|(it, _)| *it == call) {
            return Ok(known.clone());
        }
        let (plan, mut words) = (self.builder(call).build(reference)?, self.copy_of_input());
        match call {
            Call::Forward(_) => plan.forward(&mut words)?,
            Call::Inverse(_) => plan.inverse(&mut words)?,
            Call::Multiply => plan.multiply(&mut words, &self.factor())?,
        }
        let words = Rc::new(words);
        self.results.borrow_mut().push((call, words.clone()));
        Ok(words)
    }
}

impl<W: Residue> Data for Operands<W> {
    fn prepare(&self, devices: &Devices, call: Call, strategy: &Strategy) -> Result<Workload> {
        let plan = self.builder(call).strategy(strategy.clone()).build(&devices.timed)?;
        let expected = self.expected(&devices.reference, call)?;

        let factor =
            plan.upload(&if call == Call::Multiply { self.factor() } else { Vec::new() })?;
        let (mut data, mut found) = (plan.upload(&self.input)?, self.copy_of_input());
        plan.apply(operation(call, &factor), &mut data)?;
        data.download(&mut found)?;
        expect_same_words(&found, &expected).about("the result is not the CPU's")?;

        // Results are uniform too, so each repeat works on the one before.
        let rough = plan.time(operation(call, &factor), &mut data, 2)?;
        let repeats = (SAMPLE_TIME.div_duration_f64(rough) as u32).clamp(1, MOST_REPEATS);
        let (strategy, data) = (Some(plan.strategy(self.size.2)?), RefCell::new(data));
        let time =
            move || Ok(plan.time(operation(call, &factor), &mut data.borrow_mut(), repeats)?);
        Ok(Workload { time: Box::new(time), strategy, sent: None })
    }
}

fn operation<W: Residue>(call: Call, factor: &Buffer<W>) -> Operation<'_, W> {
    match call {
        Call::Forward(_) => Operation::Forward,
        Call::Inverse(_) => Operation::Inverse,
        Call::Multiply => Operation::Multiply(factor),
    }
}
