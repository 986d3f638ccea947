//! A circuit of 50 calls, made one by one or replayed.
//!
//! It sums the squared distances between y and ten shifts of x, sums those over a window of 32
//! slots, and adds a plaintext: 15 rotations, 10 products and 25 sums and differences.

use std::ops::RangeInclusive;
use std::rc::Rc;

use cyclotome::{Ciphertext, Evaluator, Params};

use super::Workload;
use super::rig::{Key, Messages, Operands, Rig};
use crate::failure::{About, Result, expect_identical};
use crate::model::{Model, Values};

const SHIFTS: RangeInclusive<i64> = 1..=10;
const WINDOW_STEPS: [i64; 5] = [1, 2, 4, 8, 16];

pub(super) fn calls<S: Model>(rig: Rc<Rig<S>>, operands: Rc<Operands<S>>) -> Result<Workload> {
    let evaluator = rig.timed_evaluator(&keys())?;
    checked(&rig, operands, move |operands| circuit(&evaluator, operands))
}

pub(super) fn replay<S: Model>(rig: Rc<Rig<S>>, operands: Rc<Operands<S>>) -> Result<Workload> {
    let evaluator = rig.timed_evaluator(&keys())?;
    let first = operands.item_in(evaluator.context(), 0)?;
    let program = evaluator.record([&first.x, &first.y], |evaluator, inputs| {
        let (x, y, plain) = (inputs[0].clone(), inputs[1].clone(), first.plain.clone());
        Ok(vec![circuit(evaluator, &Operands { x, y, plain })?])
    })?;
    checked(&rig, operands, move |Operands { x, y, .. }| {
        Ok(evaluator.replay(&program, [x, y])?.remove(0))
    })
}

fn keys() -> Vec<Key> {
    SHIFTS.chain(WINDOW_STEPS).map(Key::Rotation).chain([Key::Relinearization]).collect()
}

fn circuit<S: Model>(
    evaluator: &Evaluator<S>,
    Operands { x, y, plain }: &Operands<S>,
) -> cyclotome::Result<Ciphertext<S>> {
    let distance = |shift| evaluator.square(&evaluator.sub(&S::rotate(evaluator, x, shift)?, y)?);
    let mut sum = distance(*SHIFTS.start())?;
    for shift in SHIFTS.skip(1) {
        sum = evaluator.add(&sum, &distance(shift)?)?;
    }
    for step in WINDOW_STEPS {
        sum = evaluator.add(&sum, &S::rotate(evaluator, &sum, step)?)?;
    }
    evaluator.add_plain(&sum, plain)
}

fn meaning<S: Model>(params: &Params<S>) -> Values<S> {
    let Messages { x, y, plain } = Messages::new(params, 0);
    let distance = |shift| {
        let difference = S::difference(params, &S::rotation(params, &x, shift), &y);
        S::product(params, &difference, &difference)
    };
    let first = distance(*SHIFTS.start());
    let sum = SHIFTS.skip(1).fold(first, |sum, shift| S::sum(params, &sum, &distance(shift)));
    let widen = |sum: Values<S>, step| S::sum(params, &sum, &S::rotation(params, &sum, step));
    S::sum(params, &WINDOW_STEPS.into_iter().fold(sum, widen), &plain)
}

fn checked<S: Model>(
    rig: &Rig<S>,
    operands: Rc<Operands<S>>,
    run: impl Fn(&Operands<S>) -> cyclotome::Result<Ciphertext<S>> + 'static,
) -> Result<Workload> {
    let (cpu, sets) = (rig.reference.owner.context(), operands.sets_of(1)?);
    // A graph has had an update by the time that it is checked.
    run(&sets[1])?;
    let found = run(&sets[0])?.to_context(cpu)?;
    let expected = circuit(&rig.reference_evaluator(&keys())?, &operands.item_in(cpu, 0)?)?;
    expect_identical(&found, &expected).about("the result differs from the CPU's")?;
    S::expect_values(&rig.reference.owner.decrypt(&found)?, &meaning(cpu.params()))
        .about("the result decrypts wrongly")?;
    Ok(Workload::in_turn(sets, move |set| {
        run(set).and_then(|result| result.wait().map(|()| result))
    }))
}
