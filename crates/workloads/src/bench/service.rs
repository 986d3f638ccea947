//! What a service does for a request, from its bytes to the reply's, and the same traffic on the bus.

use std::rc::Rc;
use std::sync::Arc;

use cyclotome::{Ciphertext, Evaluator};
use cyclotome_core::backend::{Secrecy, Stream};
use cyclotome_core::rns::{Kind, Ring};

use super::operation::{Found, Operation};
use super::rig::{Operands, Rig};
use super::streams::{copying_threads, evaluators, in_parallel};
use super::{Workload, checked_positions};
use crate::failure::Result;
use crate::model::Model;

/// Each thread takes requests in turn. It loads two ciphertexts with every check, multiplies them,
/// re-randomises the product and saves it.
pub(super) fn requests<S: Model>(rig: Rc<Rig<S>>, operands: Rc<Operands<S>>) -> Result<Workload> {
    let evaluators = evaluators(&rig, copying_threads())?;
    let public = |evaluator: &Evaluator<S>| rig.timed.public.to_context(evaluator.context());
    let keys = evaluators.iter().map(public).collect::<cyclotome::Result<Vec<_>>>()?;
    let request =
        |item| Ok([operands.x.item(item)?.to_bytes()?, operands.y.item(item)?.to_bytes()?]);
    let requests = (0..operands.x.batch_len()).map(request).collect::<Result<Vec<_>>>()?;
    let share = requests.len().div_ceil(evaluators.len());
    let run = move |send: &(dyn Fn(usize, Vec<u8>) + Sync)| {
        let jobs = evaluators.iter().zip(&keys).zip(requests.chunks(share)).enumerate();
        in_parallel(jobs, |(thread, ((evaluator, key), requests))| {
            // The device works on one request while the host loads the next.
            let mut running = None;
            let save =
                |(item, reply): (_, Ciphertext<S>)| reply.to_bytes().map(|it| send(item, it));
            for (item, [x, y]) in (thread * share..).zip(requests) {
                let load = |bytes| Ciphertext::from_bytes(evaluator.context(), bytes);
                let (x, y) = (load(x)?, load(y)?);
                running.take().map_or(Ok(()), save)?;
                running = Some((item, key.rerandomize(&evaluator.multiply_no_rescale(&x, &y)?)?));
            }
            running.map_or(Ok(()), save)
        })
    };

    let (checked, (sender, replies)) =
        (checked_positions(operands.x.batch_len()), std::sync::mpsc::channel());
    run(&|item, reply| _ = checked.contains(&item).then(|| sender.send((item, reply))))?;
    drop(sender);
    for (item, reply) in replies {
        let found =
            Found::Ciphertext(Ciphertext::from_bytes(rig.reference.owner.context(), &reply)?);
        Operation::MultiplyRelin.decrypt(&rig.reference, item, None, &found)?;
    }
    Ok(Workload::new(move || run(&|_, reply| drop(std::hint::black_box(reply)))))
}

/// The words of those requests and replies between pinned memory and the device. The host does not
/// touch them.
pub(super) fn transfers<S: Model>(rig: Rc<Rig<S>>, operands: Rc<Operands<S>>) -> Result<Workload> {
    let (words, threads) = (operands.x.item(0)?.to_words()?.len(), copying_threads());
    // Copies need no tables, so any ring will do.
    let ring = Arc::new(Ring::new(Kind::Bfv, 2, &[17], &[], 1, 2));
    let open = |_| rig.timed.owner.context().device().backend().stream(&ring);
    let streams = (0..threads).map(open).collect::<cyclotome::Result<Vec<Box<dyn Stream>>>>()?;
    let (requests, share) = (operands.x.batch_len(), operands.x.batch_len().div_ceil(threads));
    Ok(Workload::new(move || {
        in_parallel(streams.iter().zip((0..requests).step_by(share)), |(stream, first)| {
            (first..requests.min(first + share)).try_for_each(|_| {
                let upload = || stream.upload_with(words, Secrecy::Public, &mut |_, _| Ok(()));
                let (_x, y) = (upload()?, upload()?);
                y.read_with(0, words, &mut |_, _| {})
            })
        })
    }))
}
