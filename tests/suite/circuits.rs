//! Random circuits through the public API, against plain arithmetic.

use cyclotome::{Bfv, Ciphertext};
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::sample::{Index, select};

use crate::support::{Case, Client, for_all, on_every_device, toy_params_with};

const N: usize = 32;
const T: u64 = 193;
const BATCH: usize = 3;

/// Bits of budget that a product, of ciphertexts or with a plaintext, can cost: t n^1.5 and more.
const PRODUCT_COST: u32 = 17;
/// Bits of a level's modulus that t and the noise of a key switch or a rounding can take.
const LEVEL_COST: u32 = 22;

#[derive(Debug, Clone, Copy)]
enum Gate {
    Add,
    Subtract,
    Negate,
    AddPlain,
    SubtractPlain,
    MultiplyPlain,
    Multiply,
    Square,
    MultiplyNoRelin,
    Relinearize,
    RotateRows,
    RotateColumns,
    SwitchDown,
    TakeItem,
}

const GATES: &[Gate] = &[
    Gate::Add,
    Gate::Subtract,
    Gate::Negate,
    Gate::AddPlain,
    Gate::SubtractPlain,
    Gate::MultiplyPlain,
    Gate::Multiply,
    Gate::Square,
    Gate::MultiplyNoRelin,
    Gate::Relinearize,
    Gate::RotateRows,
    Gate::RotateColumns,
    Gate::SwitchDown,
    Gate::TakeItem,
];

struct Wire {
    x: Ciphertext<Bfv>,
    slots: Vec<u64>,
    /// A lower bound, counted and not measured: a wrong result would measure as out of budget.
    budget: u32,
}

fn level_budget(client: &Client, level: usize) -> u32 {
    client.context.params().primes()[..=level].iter().map(|q| q.ilog2()).sum::<u32>() - LEVEL_COST
}

/// `None` if the gate does not apply to its inputs, or might exhaust their budget.
fn apply(client: &Client, gate: Gate, left: &Wire, right: &Wire, step: i64) -> Option<Wire> {
    let (evaluator, x, y, a, b) = (&client.evaluator, &left.x, &right.x, &left.slots, &right.slots);
    let plain = || client.encode(b);
    let (result, slots, cost) = match gate {
        Gate::Add => (evaluator.add(x, y), client.sum(a, b), 0),
        Gate::Subtract => (evaluator.sub(x, y), client.difference(a, b), 0),
        Gate::Negate => (evaluator.negate(x), client.negated(a), 0),
        Gate::AddPlain => (evaluator.add_plain(x, &plain()), client.sum(a, b), 0),
        Gate::SubtractPlain => (evaluator.sub_plain(x, &plain()), client.difference(a, b), 0),
        Gate::MultiplyPlain => {
            (evaluator.multiply_plain(x, &plain()), client.product(a, b), PRODUCT_COST)
        }
        Gate::Multiply => (evaluator.multiply(x, y), client.product(a, b), PRODUCT_COST),
        Gate::Square => (evaluator.square(x), client.product(a, a), PRODUCT_COST),
        Gate::MultiplyNoRelin if x.size() + y.size() == 4 => {
            (evaluator.multiply_no_relin(x, y), client.product(a, b), PRODUCT_COST)
        }
        Gate::Relinearize => (evaluator.relinearize(x), a.clone(), 0),
        Gate::RotateRows => (evaluator.rotate_rows(x, step), client.rotated(a, step), 1),
        Gate::RotateColumns => (evaluator.rotate_columns(x), client.swapped(a), 0),
        Gate::SwitchDown if x.level() > 0 => (evaluator.mod_switch_to_next(x), a.clone(), 0),
        Gate::TakeItem => (x.item(x.batch_len() - 1), a[a.len() - N..].to_vec(), 0),
        Gate::MultiplyNoRelin | Gate::SwitchDown => return None,
    };
    let room = level_budget(client, result.as_ref().unwrap().level());
    let budget = left.budget.min(right.budget).min(room).checked_sub(cost + 2)?;
    client.assert_holds(&result, &slots);
    Some(Wire { x: result.unwrap(), slots, budget })
}

#[test]
fn random_circuits_match_plain_arithmetic() {
    let chains = select(vec![&[50, 45, 50, 48, 50][..], &[60, 55, 60, 60], &[50, 60, 30, 60]]);
    let gate = (select(GATES), any::<Index>(), any::<Index>(), 0..4i64);
    let circuits = (chains, any::<u64>(), vec(gate, 15..30));
    on_every_device(|target| {
        for_all(target.scaled(100, 15), &circuits, |(sizes, seed, gates)| {
            let client = Client::new(&target.device.checked(), &toy_params_with(N, sizes, T));
            let top = client.context.params().top_level();
            let public_key = client.owner.public_key().unwrap();
            let (a, x) = client.fresh(1, seed);
            let b = client.slots(BATCH, !seed);
            let y = public_key.encrypt(&client.encode(&b)).unwrap();
            let level = seed as usize % (top + 1);
            let low = client.evaluator.mod_switch_to(&y, level).unwrap();
            let wire = |x: Ciphertext<Bfv>, slots| Wire {
                budget: level_budget(&client, x.level()),
                x,
                slots,
            };
            let mut wires = vec![wire(x, a), wire(y, b.clone()), wire(low, b)];
            for (index, (gate, left, right, step)) in gates.into_iter().enumerate() {
                let _case = Case::new(format!("gate {index}, {gate:?}"));
                wires.extend(apply(&client, gate, left.get(&wires), right.get(&wires), step));
            }
        });
    });
}

#[test]
fn every_gate_works_at_every_level_and_with_either_side_broadcast() {
    on_every_device(|target| {
        let params = toy_params_with(N, &[50, 60, 30, 45, 60], T);
        let client = Client::new(&target.device.checked(), &params);
        for level in 0..=params.top_level() {
            let [one, many] = [1, BATCH].map(|batch| {
                let (slots, x) = client.fresh(batch, batch as u64);
                let x = client.evaluator.mod_switch_to(&x, level).unwrap();
                Wire { x, slots, budget: level_budget(&client, level) }
            });
            for &gate in GATES {
                for (left, right) in [(&one, &many), (&many, &one)] {
                    let _case = Case::new(format!("{gate:?} at level {level}"));
                    let lowest = level == 0 && matches!(gate, Gate::SwitchDown);
                    assert_eq!(apply(&client, gate, left, right, 1).is_some(), !lowest);
                }
            }
        }
    });
}
