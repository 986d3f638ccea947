//! Resets and failing memory give an error, lose no data, and leave the kernel right.

use cyclotome_core::Error;
use cyclotome_core::ntt::Operation;
use cyclotome_fpga::sim::{Conditions, Mishap, Simulator, Stalls};
use fastrand::Rng;

use crate::*;

fn with(mishap: Mishap) -> Conditions {
    Conditions { mishap: Some(mishap), ..Conditions::default() }
}

#[track_caller]
fn assert_fails(twins: &Twins, call: Call, data: &[u64], cause: &str) {
    let mut words = data.to_vec();
    let error = call(&twins.tested, &mut words, data).unwrap_err();
    assert!(
        matches!(&error, Error::DeviceFailure { reason, .. } if reason.contains(cause)),
        "{error}"
    );
    assert!(words == data);
}

/// The other plan's table is being replaced when the early resets come, so it must be loaded again.
#[test]
fn after_a_reset_at_any_moment_the_next_calls_are_right() {
    let ((simulator, device), mut random) = (Simulator::open(1).unwrap(), Rng::with_seed(1));
    let [twins, other] =
        [60, 50].map(|it| Twins::new(&negacyclic(&[largest_prime(it, 11)], 11), &device));
    let data = twins.uniform(4, &mut random);
    for (turn, cycle) in (4..12).chain((20..2300).step_by(67)).enumerate() {
        let (call, stalls) =
            (COMMANDS[turn % 3], Stalls { chance: (turn % 2) as f64 / 50.0, longest: 30 });
        other.agree_on_uniform(FORWARD, 1, &mut random);
        simulator.set_conditions(Conditions { stalls, ..with(Mishap::Reset(cycle)) });
        assert_fails(&twins, call, &data, "reset");
        simulator.set_conditions(Conditions::default());
        let next = if turn % 4 < 2 { &other } else { &twins };
        next.agree_on_uniform(COMMANDS[turn / 4 % 2], 1, &mut random);
    }
}

#[test]
fn a_failed_burst_is_an_error_and_a_failed_table_is_not_kept() {
    let ((simulator, device), mut random) = (Simulator::open(2).unwrap(), Rng::with_seed(2));
    let twins = Twins::new(&negacyclic(&[12289], 10), &device);
    let data = twins.uniform(2, &mut random);
    let cycles = |conditions, call: &dyn Fn()| {
        let start = simulator.cycles();
        simulator.set_conditions(conditions);
        call();
        simulator.cycles() - start
    };
    let succeeds = || twins.agree(FORWARD, &data, &data);

    // A table has 8 bursts, and so have the two rows.
    cycles(with(Mishap::FailedRead(7)), &|| assert_fails(&twins, FORWARD, &data, "a read"));
    assert!(
        cycles(Conditions::default(), &succeeds) > cycles(Conditions::default(), &succeeds) + 256
    );
    for (call, burst) in COMMANDS.into_iter().flat_map(|call| [(call, 0), (call, 7)]) {
        cycles(with(Mishap::FailedRead(burst)), &|| assert_fails(&twins, call, &data, "a read"));
        cycles(with(Mishap::FailedWrite(burst)), &|| assert_fails(&twins, call, &data, "a write"));
        cycles(Conditions::default(), &succeeds);
    }
}

#[test]
fn a_buffer_that_a_failure_left_half_done_cannot_be_read_or_used() {
    let (simulator, device) = Simulator::open(3).unwrap();
    let plan = negacyclic(&[12289], 10).build(&device).unwrap();
    let [mut spoiled, mut whole] = [1, 2].map(|word| plan.upload(&[word; 8192]).unwrap());
    simulator.set_conditions(with(Mishap::Reset(1500)));
    plan.apply(Operation::Forward, &mut spoiled).unwrap_err();
    simulator.set_conditions(Conditions::default());

    assert!(matches!(spoiled.to_vec(), Err(Error::DeviceFailure { .. })));
    plan.apply(Operation::Inverse, &mut spoiled).unwrap_err();
    plan.apply(Operation::MultiplyPointwise(&spoiled), &mut whole).unwrap_err();
    assert_eq!(whole.to_vec().unwrap(), [2; 8192]);
}
