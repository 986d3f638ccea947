//! A graph's memory is its own, lasts as long as its work, and is given back.

use std::thread;

use cyclotome::{Bfv, Ciphertext, Evaluator, Program, Result};

use crate::support::{Client, on_every_device, toy_params};

/// (x + b) times x rotated by 1.
fn record(client: &Client, b: &[u64]) -> Program<Bfv> {
    let program = client.evaluator.record([&client.fresh(1, 0).1], |evaluator, inputs| {
        let sum = evaluator.add_plain(&inputs[0], &client.encode(b))?;
        Ok(vec![evaluator.multiply(&sum, &evaluator.rotate_rows(&inputs[0], 1)?)?])
    });
    program.unwrap()
}

fn meaning(client: &Client, a: &[u64], b: &[u64]) -> Vec<u64> {
    client.product(&client.sum(a, b), &client.rotated(a, 1))
}

fn replay(
    evaluator: &Evaluator<Bfv>,
    program: &Program<Bfv>,
    x: &Ciphertext<Bfv>,
) -> Result<Ciphertext<Bfv>> {
    Ok(evaluator.replay(program, [x])?.remove(0))
}

#[test]
fn results_outlive_later_replays_the_program_and_the_evaluator() {
    on_every_device(|target| {
        let client =
            Client::<Bfv>::new(&target.device, &toy_params(target.scaled(4096, 32), &[60, 50, 60]));
        let keys = || client.owner.evaluation_keys().relinearization().rotations([1]).generate();
        let (b, evaluator) =
            (client.slots(1, 0), client.context.evaluator(&keys().unwrap()).unwrap());
        let (program, inputs) = (record(&client, &b), [1, 2, 3].map(|seed| client.fresh(2, seed)));
        let results = inputs.map(|(a, x)| (a, replay(&evaluator, &program, &x)));
        drop((program, evaluator));
        // The streams that made the keys and the plaintext now write to buffers of the same sizes.
        let _others = (keys().unwrap(), client.encode(&client.slots(1, 4)).wait());
        client.assert_holds(&Ok(client.encrypt(&b)), &b);
        for (a, result) in results {
            client.assert_holds(&result, &meaning(&client, &a, &b));
        }
    });
}

#[test]
fn threads_replay_one_program_on_shared_and_own_evaluators() {
    on_every_device(|target| {
        let client =
            Client::<Bfv>::new(&target.device, &toy_params(target.scaled(1024, 32), &[60, 50, 60]));
        let b = client.slots(1, 0);
        let program = record(&client, &b);
        let work = |thread: u64| {
            let own = client.context.evaluator(&client.keys).unwrap();
            let inputs: Vec<_> =
                (0..target.scaled(40, 4)).map(|at| client.fresh(1, 100 * thread + at)).collect();
            for evaluator in [&client.evaluator, &own] {
                let results: Vec<_> =
                    inputs.iter().map(|(_, x)| replay(evaluator, &program, x)).collect();
                for ((a, _), result) in inputs.iter().zip(results) {
                    client.assert_holds(&result, &meaning(&client, a, &b));
                }
            }
        };
        thread::scope(|scope| {
            for thread in 1..=4 {
                scope.spawn(move || work(thread));
            }
        });
    });
}

#[test]
fn graphs_share_the_budget_and_go_with_their_program_or_evaluator() {
    on_every_device(|target| {
        let budget = 1 << 20;
        let client = Client::<Bfv>::small(&target.device.with_scratch_budget(budget));
        let (b, (a, x)) = (client.slots(1, 0), client.fresh(20, 1));
        let (empty, in_use) = (target.device.memory().in_use, || target.device.memory().in_use);
        let (program, other) =
            (record(&client, &b), client.context.evaluator(&client.keys).unwrap());
        let recorded = in_use();
        // More lengths than an evaluator keeps graphs for.
        for len in (1..=20).chain([1]) {
            let result =
                replay(&other, &program, &x.items(0..len).unwrap()).and_then(|y| y.item(len - 1));
            let item = &a[(len - 1) * client.n..][..client.n];
            client.assert_holds(&result, &meaning(&client, item, &b));
            drop(result);
            assert!(in_use() - recorded <= budget);
        }
        assert_eq!(in_use() > recorded, target.has_driver());
        drop(other);
        assert_eq!(in_use(), recorded);
        replay(&client.evaluator, &program, &x.item(0).unwrap()).unwrap();
        drop(program);
        assert_eq!(in_use(), empty);
    });
}
