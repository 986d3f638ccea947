//! Streams of products of single ciphertexts, from threads that have an evaluator each.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::thread;

use cyclotome::{Ciphertext, Context, Evaluator};

use super::operation::{Found, Operation};
use super::rig::{Key, Operands, Rig};
use super::{Workload, checked_positions};
use crate::failure::Result;
use crate::model::Model;

pub(super) const CALLS_PER_THREAD: usize = 256;
/// More threads than this gain nothing in a transfer: the bus is full.
const MOST_COPYING_THREADS: usize = 16;

/// A thread for each item multiplies its pair again and again, and waits only at the end.
pub(super) fn threads<S: Model>(rig: Rc<Rig<S>>, operands: Rc<Operands<S>>) -> Result<Workload> {
    let evaluators = evaluators(&rig, operands.x.batch_len())?;
    let pair = |item| Ok((operands.x.item(item)?, operands.y.item(item)?));
    let pairs = (0..evaluators.len()).map(pair).collect::<Result<Vec<_>>>()?;
    let run = move || {
        in_parallel(evaluators.iter().zip(&pairs), |(evaluator, (x, y))| {
            for _ in 1..CALLS_PER_THREAD {
                evaluator.multiply_no_rescale(x, y)?;
            }
            let last = evaluator.multiply_no_rescale(x, y)?;
            last.wait().map(|()| last)
        })
    };
    let products = run()?;
    check(&rig, &operands, |cpu, item| products[item].to_context(cpu))?;
    Ok(Workload::new(run))
}

/// Each pair comes from ordinary host memory, and its product goes back there.
pub(super) fn host_to_host<S: Model>(
    rig: Rc<Rig<S>>,
    operands: Rc<Operands<S>>,
) -> Result<Workload> {
    let evaluators = evaluators(&rig, copying_threads())?;
    let Operands { x, y, .. } = &*operands;
    let (level, factor, left, right) = (x.level(), x.factor(), x.to_words()?, y.to_words()?);
    let product_factor = evaluators[0].multiply_no_rescale(&x.item(0)?, &y.item(0)?)?.factor();
    let item_words = left.len() / x.batch_len();
    let share = x.batch_len().div_ceil(evaluators.len()) * item_words;
    let mut products = vec![0; left.len()];
    let run = move |products: &mut [u64]| {
        let shares = left.chunks(share).zip(right.chunks(share)).zip(products.chunks_mut(share));
        in_parallel(evaluators.iter().zip(shares), |(evaluator, ((left, right), products))| {
            let load = |words| Ciphertext::from_words(evaluator.context(), level, 2, factor, words);
            let pairs = left.chunks(item_words).zip(right.chunks(item_words));
            // The device multiplies one pair while the host stages the next.
            let mut running = None;
            let store = |(product, words): (Ciphertext<S>, _)| product.copy_words_to(words);
            for ((x, y), words) in pairs.zip(products.chunks_mut(item_words)) {
                let (x, y) = (load(x)?, load(y)?);
                running.take().map_or(Ok(()), store)?;
                running = Some((evaluator.multiply_no_rescale(&x, &y)?, words));
            }
            running.map_or(Ok(()), store)
        })
    };
    run(&mut products)?;
    check(&rig, &operands, |cpu, item| {
        let words = &products[item * item_words..][..item_words];
        Ciphertext::from_words(cpu, level, 2, product_factor, words)
    })?;
    let products = RefCell::new(products);
    Ok(Workload::new(move || run(&mut products.borrow_mut())))
}

pub(super) fn copying_threads() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MOST_COPYING_THREADS)
}

pub(super) fn evaluators<S: Model>(rig: &Rig<S>, count: usize) -> Result<Vec<Evaluator<S>>> {
    (0..count).map(|_| rig.timed_evaluator(&[Key::Relinearization])).collect()
}

fn check<S: Model>(
    rig: &Rig<S>,
    operands: &Operands<S>,
    product: impl Fn(&Context<S>, usize) -> cyclotome::Result<Ciphertext<S>>,
) -> Result<()> {
    checked_positions(operands.x.batch_len()).into_iter().try_for_each(|item| {
        let found = Found::Ciphertext(product(rig.reference.owner.context(), item)?);
        Operation::MultiplyRelin.check(rig, operands, item, None, &found)
    })
}

/// Starts a thread for each job.
pub(super) fn in_parallel<Job: Send, T: Send>(
    jobs: impl Iterator<Item = Job>,
    work: impl Fn(Job) -> cyclotome::Result<T> + Sync,
) -> cyclotome::Result<Vec<T>> {
    thread::scope(|scope| {
        let threads: Vec<_> = jobs.map(|job| scope.spawn(|| work(job))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a thread panicked")).collect()
    })
}
