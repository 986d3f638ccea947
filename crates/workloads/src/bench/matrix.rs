//! A CKKS matrix of 64 full diagonals: as one product, and as separate rotations and products.

use std::rc::Rc;

use cyclotome::{Ciphertext, Ckks, Complex, Evaluator, Matrix, Params};

use super::Workload;
use super::rig::{Key, Messages, Operands, Rig};
use crate::failure::{About, Result, expect_identical};
use crate::model::Model;

const DIAGONALS: usize = 64;

type Product = Box<dyn Fn(&Ciphertext<Ckks>) -> cyclotome::Result<Ciphertext<Ckks>>>;

fn diagonals(params: &Params<Ckks>) -> Vec<Vec<Complex>> {
    (0..DIAGONALS).map(|offset| Ckks::scattered(params, "diagonal", offset)).collect()
}

pub(super) fn whole(rig: Rc<Rig<Ckks>>, operands: Rc<Operands<Ckks>>) -> Result<Workload> {
    let params = operands.x.context().params();
    let matrix = Matrix::from_diagonals(params.slots(), (0..).zip(diagonals(params)))?;
    checked(&rig, &operands, matrix.needs().rotations(params)?, |evaluator| {
        let encoded = evaluator.context().encode_matrix(&matrix)?;
        Ok(Box::new(move |x| evaluator.multiply_matrix(&encoded, x)))
    })
}

pub(super) fn separately(rig: Rc<Rig<Ckks>>, operands: Rc<Operands<Ckks>>) -> Result<Workload> {
    checked(&rig, &operands, (1..DIAGONALS as i64).collect(), |evaluator| {
        let (context, all) = (evaluator.context(), diagonals(evaluator.context().params()));
        let all = all.iter().map(|it| context.encode(it)).collect::<cyclotome::Result<Vec<_>>>()?;
        Ok(Box::new(move |x| {
            let term = |step: usize| {
                evaluator.multiply_plain_no_rescale(&evaluator.rotate(x, step as i64)?, &all[step])
            };
            evaluator.rescale(
                &(1..DIAGONALS)
                    .try_fold(term(0)?, |sum, step| evaluator.add(&sum, &term(step)?))?,
            )
        }))
    })
}

/// The first product also encodes, and is the one that is checked.
fn checked(
    rig: &Rig<Ckks>,
    operands: &Operands<Ckks>,
    steps: Vec<i64>,
    prepare: impl Fn(Evaluator<Ckks>) -> Result<Product>,
) -> Result<Workload> {
    let (keys, sets) = (Vec::from_iter(steps.into_iter().map(Key::Rotation)), operands.sets_of(1)?);
    let (product, cpu) = (prepare(rig.timed_evaluator(&keys)?)?, rig.reference.owner.context());
    let found = product(&sets[0].x)?.to_context(cpu)?;
    let expected = prepare(rig.reference_evaluator(&keys)?)?(&sets[0].x.to_context(cpu)?)?;
    expect_identical(&found, &expected).about("the result differs from the CPU's")?;

    let (params, values) = (cpu.params(), Messages::new(cpu.params(), 0).x);
    let term = |(step, diagonal): (i64, Vec<Complex>)| {
        Ckks::product(params, &Ckks::rotation(params, &values, step), &diagonal)
    };
    let sum = (0..).zip(diagonals(params)).map(term).reduce(|sum, it| Ckks::sum(params, &sum, &it));
    Ckks::expect_values(&rig.reference.owner.decrypt(&found)?, &sum.unwrap_or_default())
        .about("the result decrypts wrongly")?;
    Ok(Workload::in_turn(sets, move |set| {
        product(&set.x).and_then(|result| result.wait().map(|()| result))
    }))
}
