//! A replay gives the bits of the calls that were recorded.

mod errors;
mod lifetimes;

use cyclotome::{Ciphertext, Ckks, Device, Evaluator, Plaintext, Program, Result};

use crate::support::{
    Case, Client, KeyLayout, Random, Slots, assert_same, on_every_device, test_schemes, toy_params,
};

test_schemes!(all:
    every_shared_call_replays_with_any_batch,
    random_circuits_replay_in_any_room,
    a_program_serves_other_keys_and_devices,
    alike_inputs_replay_in_a_stack_as_they_do_alone,
);

type Values<S> = Vec<Ciphertext<S>>;

#[track_caller]
fn assert_identical<S: Slots>(found: &[Ciphertext<S>], expected: &[Ciphertext<S>]) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let form = |x: &Ciphertext<S>| (x.batch_len(), x.size(), x.level(), x.factor());
        assert_eq!(form(found), form(expected), "output {index}");
        let words = [found, expected].map(|x| x.to_words().unwrap());
        assert_same(&words[0], &words[1], &format!("output {index}"));
    }
}

/// Holds a replay against the calls themselves.
#[track_caller]
fn assert_replays<S: Slots>(
    evaluator: &Evaluator<S>,
    program: &Program<S>,
    circuit: impl Fn(&Evaluator<S>, &[Ciphertext<S>]) -> Result<Values<S>>,
    inputs: &[Ciphertext<S>],
) {
    let found = evaluator.replay(program, inputs).unwrap();
    assert_identical(&found, &circuit(evaluator, inputs).unwrap());
}

fn shared_calls<S: Slots>(
    evaluator: &Evaluator<S>,
    inputs: &[Ciphertext<S>],
    plain: &Plaintext<S>,
) -> Result<Values<S>> {
    let (x, y) = (&inputs[0], &inputs[1]);
    let (product, triple) = (evaluator.multiply(x, y)?, evaluator.multiply_no_relin(x, y)?);
    let mut outputs = vec![
        y.clone(),
        evaluator.add(&product, x)?,
        evaluator.sub(x, y)?,
        evaluator.negate(x)?,
        evaluator.add_plain(x, &plain.item(0)?)?,
        evaluator.sub_plain(y, &plain.item(1)?)?,
        evaluator.multiply_plain(x, &plain.item(0)?)?,
        evaluator.square(x)?,
        evaluator.multiply_no_rescale(x, y)?,
        evaluator.square_no_rescale(y)?,
        evaluator.square_no_relin(x)?,
        evaluator.multiply_no_relin(&triple, &triple)?,
        evaluator.relinearize(&triple)?,
        evaluator.relinearize(x)?,
        evaluator.mod_switch_to_next(&evaluator.negate(y)?)?,
        evaluator.mod_switch_to(x, 1)?,
        evaluator.apply_galois(y, 3)?,
        S::ROTATE(evaluator, x, 2)?,
        S::REFLECT(evaluator, &triple)?,
        product.clone(),
        product,
    ];
    outputs.extend(S::HOIST(evaluator, x, vec![1, 0, 2])?);
    outputs.extend(evaluator.apply_galois_hoisted(y, [63, 3])?);
    Ok(outputs)
}

fn every_shared_call_replays_with_any_batch<S: Slots>() {
    on_every_device(|target| {
        let hybrid = KeyLayout { digit_size: 2, spare: 0 }.params(32, &[60, 40, 40, 40], 193);
        let seals = toy_params(32, &[60, 40, 40, 40, 60]);
        for (device, params) in [(target.device.clone(), seals), (target.device.checked(), hybrid)]
        {
            let client = Client::<S>::new(&device, &params);
            let plain = client.encode(&client.slots(2, 1));
            let circuit = |evaluator: &_, inputs: &[_]| shared_calls(evaluator, inputs, &plain);
            let (_, all) = client.fresh(5, 2);
            let program = client.evaluator.record([&all, &all], circuit).unwrap();
            for (x, y) in [(0..1, 1..2), (4..5, 3..4), (1..3, 0..1), (2..2, 2..3)] {
                let _case = Case::new(format!("items {x:?} and {y:?}"));
                let inputs = [x, y].map(|items| all.items(items).unwrap());
                assert_replays(&client.evaluator, &program, circuit, &inputs);
            }
        }
    });
}

#[test]
fn the_calls_of_ckks_replay_on_an_input_with_gaps() {
    on_every_device(|target| {
        let client = Client::<Ckks>::new(&target.device, &toy_params(32, &[60, 40, 40, 40, 60]));
        let plain = client.encode(&client.slots(1, 1));
        let circuit = |evaluator: &Evaluator<Ckks>, inputs: &[Ciphertext<Ckks>]| {
            let (x, product) =
                (&inputs[0], evaluator.multiply_plain_no_rescale(&inputs[0], &plain)?);
            Ok(vec![
                evaluator.rescale(&product)?,
                evaluator.add_constant(&x.with_scale(2.0 * x.scale())?, 0.5)?,
                evaluator.sub_constant(x, 0.25)?,
                evaluator.multiply_constant(x, 3.0)?,
                evaluator.multiply_constant(x, 0.3)?,
                product.with_scale(1e9)?,
            ])
        };
        let input = |seed| [client.evaluator.mod_switch_to_next(&client.fresh(2, seed).1).unwrap()];
        let program = client.evaluator.record(&input(2), circuit).unwrap();
        assert_replays(&client.evaluator, &program, circuit, &input(3));
    });
}

/// Noise soon covers the values, but the bits still have to agree. Most values die on the way, so
/// their memory is reused.
fn random_calls<S: Slots>(
    evaluator: &Evaluator<S>,
    inputs: &[Ciphertext<S>],
    seed: u64,
    calls: usize,
) -> Result<Values<S>> {
    let (mut random, mut live) = (Random(seed), [inputs; 4].concat());
    for _ in 0..calls {
        let [x, y, place] = [(); 3].map(|()| random.below(live.len() as u64) as usize);
        let (x, y) = (&live[x], &live[y]);
        let result = match random.below(6) {
            0 => evaluator.multiply(x, y),
            1 => S::ROTATE(evaluator, x, 1),
            2 => evaluator.negate(x),
            3 => evaluator.sub(x, y),
            _ => evaluator.add(x, y),
        };
        // A call that fails, as at the lowest level, leaves no trace in a recording.
        live[place] = result.unwrap_or_else(|_| live[place].clone());
    }
    Ok(live)
}

fn random_circuits_replay_in_any_room<S: Slots>() {
    on_every_device(|target| {
        let (n, calls) = target.scaled((1024, 300), (32, 150));
        let params = toy_params(n, &[60, 50, 50, 60]);
        let mut arenas = Vec::new();
        // In rows. Less room gives fewer branches memory of their own, and at last no graph.
        for (seed, budget) in [(1, 1 << 20), (2, 1 << 20), (1, 1 << 10), (1, 1 << 7)] {
            let _case = Case::new(format!("seed {seed}, a budget of {budget} rows"));
            let client =
                Client::<S>::new(&target.device.with_scratch_budget(8 * n * budget), &params);
            let circuit =
                |evaluator: &_, inputs: &[_]| random_calls(evaluator, inputs, seed, calls);
            let inputs = |round: u64| [0, 1].map(|input| client.fresh(1, 2 * round + input).1);
            let program = client.evaluator.record(&inputs(0), circuit).unwrap();
            let before = target.device.memory().in_use;
            for round in 1..=2 {
                assert_replays(&client.evaluator, &program, circuit, &inputs(round));
            }
            let arena = target.device.memory().in_use - before;
            assert!(arena <= 8 * n * budget / 2, "the graph holds {arena} bytes");
            arenas.push(arena);
        }
        if target.has_driver() {
            assert!(arenas[0] >= arenas[2] && arenas[2] > 0 && arenas[3] == 0, "{arenas:?}");
        }
    });
}

fn a_program_serves_other_keys_and_devices<S: Slots>() {
    on_every_device(|target| {
        let (author, user) =
            (Client::<S>::small(&Device::cpu()), Client::<S>::small(&target.device));
        let (b, (_, example)) = (author.slots(1, 1), author.fresh(1, 2));
        let program = author.evaluator.record([&example], |evaluator, inputs| {
            let shifted =
                evaluator.add_plain(&S::ROTATE(evaluator, &inputs[0], 1)?, &author.encode(&b))?;
            Ok(vec![evaluator.multiply(&shifted, &inputs[0])?])
        });
        let (program, (a, x)) =
            (program.unwrap().to_context(&user.context).unwrap(), user.fresh(2, 3));
        let found = user.evaluator.replay(&program, [&x]).map(|mut outputs| outputs.remove(0));
        user.assert_holds(&found, &user.product(&user.sum(&user.rotated(&a, 1), &b), &a));
    });
}

fn alike_inputs_replay_in_a_stack_as_they_do_alone<S: Slots>() {
    on_every_device(|target| {
        let client = Client::<S>::small(&target.device);
        let (evaluator, (a, x), (b, y)) =
            (&client.evaluator, client.fresh(1, 1), client.fresh(2, 2));
        let unlike = [
            evaluator.add(&x, &x).unwrap(),
            evaluator.mod_switch_to_next(&x).unwrap(),
            evaluator.square_no_relin(&x).unwrap(),
            Client::<S>::small(&target.device).fresh(1, 1).1,
        ];
        assert!(x.is_like(&y) && !unlike.iter().any(|other| x.is_like(other)));

        let record = |plain: Plaintext<S>| {
            let circuit = |it: &Evaluator<S>, x: &[Ciphertext<S>]| {
                Ok(vec![it.square(&it.add_plain(&x[0], &plain)?)?])
            };
            evaluator.record([&x], circuit).unwrap()
        };
        let program = record(client.encode(&a));
        assert!(program.takes_any_batch() && !record(client.encode(&b)).takes_any_batch());
        let replay = |x: &Ciphertext<S>| evaluator.replay(&program, [x]).unwrap().remove(0);
        let joined = replay(&Ciphertext::stack([&x, &y]).unwrap());
        for (items, alone) in [(0..1, &x), (1..3, &y)] {
            let part = joined.items(items).unwrap().to_bytes_unblinded().unwrap();
            assert!(part == replay(alone).to_bytes_unblinded().unwrap());
        }
    });
}

#[test]
fn a_replay_can_be_recorded_in_another_program() {
    on_every_device(|target| {
        let client: Client = Client::small(&target.device);
        let (evaluator, (a, x)) = (&client.evaluator, client.fresh(2, 1));
        let square =
            evaluator.record([&x], |evaluator, x| Ok(vec![evaluator.square(&x[0])?])).unwrap();
        let fourth = evaluator
            .record([&x], |evaluator, x| evaluator.replay(&square, &evaluator.replay(&square, x)?));
        drop(square);
        let found = evaluator.replay(&fourth.unwrap(), [&x]).map(|mut outputs| outputs.remove(0));
        client.assert_holds(&found, &client.power(&a, 4));
    });
}
