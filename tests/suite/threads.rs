//! Work on one stream is ordered after the work on others that it depends on.

use std::thread;

use cyclotome::{Bfv, Ciphertext, Evaluator};

use crate::support::{Client, Target, on_every_device, toy_params};

/// Rotations in a chain of slow work.
const STEPS: i64 = 12;

/// A client and a batch on which a GPU lags behind the host. An emulator defers all work, so there
/// a small one does.
fn busy_client(target: &Target) -> (Client, Vec<u64>, Ciphertext<Bfv>) {
    let (n, batch) = target.scaled((4096, 8), (64, 2));
    let client = Client::<Bfv>::new(&target.device, &toy_params(n, &[60, 50, 60]));
    let (slots, x) = client.fresh(batch, 1);
    (client, slots, x)
}

fn slow_work(
    evaluator: &Evaluator<Bfv>,
    x: &Ciphertext<Bfv>,
) -> cyclotome::Result<Ciphertext<Bfv>> {
    (0..STEPS).try_fold(x.clone(), |x, _| evaluator.rotate_rows(&x, 1))
}

#[test]
fn an_upload_behind_slow_work_reads_back_at_once() {
    on_every_device(|target| {
        let (client, a, x) = busy_client(target);
        let slow = slow_work(&client.evaluator, &x);
        // Encoding uses the context's stream, and so does public-key encryption.
        let queued = client.owner.public_key().unwrap().encrypt(&client.encode(&a));
        let values = [2, 3, 4].map(|seed| client.slots(1, seed));
        let plains = values.each_ref().map(|values| client.encode(values));
        for (plain, values) in plains.iter().zip(&values).rev() {
            assert!(plain.decode().unwrap() == *values, "other slots came back");
        }
        client.assert_holds(&slow, &client.rotated(&a, STEPS));
        client.assert_holds(&queued, &a);
    });
}

#[test]
fn a_key_and_an_operand_may_be_freed_while_another_stream_reads_them() {
    on_every_device(|target| {
        let (client, a, x) = busy_client(target);
        let generate = |step| client.owner.evaluation_keys().rotations([step]).generate().unwrap();
        let evaluator = client.context.evaluator(&generate(1)).unwrap();
        let slow = slow_work(&evaluator, &x);
        drop((evaluator, x));
        // The stream that made them now asks for buffers of the same sizes, and writes to them.
        let (_keys, (b, y)) = (generate(2), client.fresh(a.len() / client.n, 2));
        client.assert_holds(&Ok(y), &b);
        client.assert_holds(&slow, &client.rotated(&a, STEPS));
    });
}

#[test]
fn unfinished_results_pass_from_thread_to_thread() {
    on_every_device(|target| {
        let (client, a, mut x) = busy_client(target);
        for _ in 0..2 {
            let (context, keys) = (client.context.clone(), client.keys.clone());
            let work = move || slow_work(&context.evaluator(&keys)?, &x);
            x = thread::spawn(work).join().unwrap().unwrap();
        }
        client.assert_holds(&Ok(x), &client.rotated(&a, 2 * STEPS));
    });
}

#[test]
fn threads_share_a_context_a_key_holder_and_an_evaluator() {
    on_every_device(|target| {
        let client =
            Client::<Bfv>::new(&target.device, &toy_params(target.scaled(1024, 32), &[60, 50, 60]));
        let (a, x) = client.fresh(1, 0);
        let work = |thread: u64| {
            let own = client.context.evaluator(&client.keys).unwrap();
            for round in 0..target.scaled(25, 5) {
                let (b, y) = client.fresh(2, 100 * thread + round);
                let z = own.rotate_rows(&client.evaluator.multiply(&x, &y).unwrap(), 1);
                client.assert_holds(&z, &client.rotated(&client.product(&a, &b), 1));
            }
        };
        thread::scope(|scope| {
            for thread in 1..=4 {
                scope.spawn(move || work(thread));
            }
        });
    });
}
