//! The driver refuses each of its calls in turn.

use cyclotome::faults::{self, Cache, Calls, Fault};
use cyclotome::ntt::{Field, Operation, Plan};
use cyclotome::{Bfv, Device, Error, Result};

use crate::awaiting::block_on;
use crate::jobs::{Job, SCHEMES};
use crate::tenant::{SMALL, Tenant};
use crate::{assert_all_returned, driver_names};

/// Each of these takes its own way through the backend, and the others repeat their calls.
const JOBS: [Job; 5] = [Job::Encrypt, Job::Batch, Job::Record, Job::Move, Job::Enrol];

/// An operation may get over a fault, since it retries or takes less. If not, it names it.
#[track_caller]
fn assert_typed(calls: Calls, outcome: &Result<()>) {
    match (calls, outcome) {
        (_, Ok(())) | (Calls::Launches, Err(Error::DeviceFailure { .. })) => {}
        (Calls::Allocations | Calls::Handles, Err(Error::OutOfMemory { .. })) => {}
        (_, Err(error)) => panic!("a fault in {calls:?} gave {error:?}"),
    }
}

/// Strikes the first call of `work`, then the second, and so on to its last. Each run therefore
/// also shows that the device got over the fault before.
fn sweep(device: &Device, driver: &faults::Faults, calls: Calls, work: &dyn Fn() -> Result<()>) {
    let in_use = device.memory().in_use;
    for fault in [Fault::Passing, Fault::Lasting] {
        let mut failures = 0;
        for spared in 0.. {
            driver.inject(calls, fault, spared);
            let (outcome, has_struck) = (work(), driver.clear());
            let memory = device.memory();
            assert_eq!(memory.in_use, in_use, "{fault:?} after {spared} {calls:?}");
            assert_eq!(driver.held(), in_use + memory.cached);
            assert_typed(calls, &outcome);
            failures += usize::from(outcome.is_err());
            if !has_struck {
                println!("  {fault:?}: {failures} of {spared} {calls:?} failed it");
                outcome.unwrap();
                break;
            }
        }
        // One refused allocation is made again.
        assert_eq!(failures == 0, (calls, fault) == (Calls::Allocations, Fault::Passing));
    }
}

fn sweep_every_job(calls: Calls, cache: Cache) {
    // The two emulators differ in their kernels, not in how they fail.
    for name in driver_names().take(1) {
        let (device, driver) = faults::open(&name, cache).unwrap();
        for desk in SCHEMES.map(|open| open(&device, SMALL).unwrap()) {
            for job in JOBS {
                println!("{} {job:?} on {name}", desk.scheme());
                let work = || (desk.run(job, 2, 1), desk.tidy()).0;
                sweep(&device, &driver, calls, &work);
            }
        }
        sweep(&device, &driver, calls, &|| transform_and_back(&device));
        assert_all_returned(&device, Some(&driver));
    }
}

fn transform_and_back(device: &Device) -> Result<()> {
    let plan = Plan::builder(Field::GOLDILOCKS, 64).build(device)?;
    let words: Vec<u64> = (0..128).collect();
    let mut data = plan.upload(&words)?;
    plan.apply(Operation::Forward, &mut data)?;
    plan.apply(Operation::Inverse, &mut data)?;
    block_on(data.ready())?;
    data.to_vec().map(|found| assert_eq!(found, words))
}

#[test]
fn each_allocation_fails_in_turn() {
    sweep_every_job(Calls::Allocations, Cache::Bypassed);
}

#[test]
fn each_launch_fails_in_turn() {
    sweep_every_job(Calls::Launches, Cache::Kept);
}

/// The budget holds the scratch of a few items, so the runs of this batch take two queues in turn.
#[test]
fn each_launch_and_allocation_of_a_cut_batch_fails_in_turn() {
    for name in driver_names().take(1) {
        for (calls, cache) in
            [(Calls::Launches, Cache::Kept), (Calls::Allocations, Cache::Bypassed)]
        {
            let (device, driver) = faults::open(&name, cache).unwrap();
            let tenant =
                Tenant::<Bfv>::new(&device.with_scratch_budget(256 * 8 * SMALL), SMALL).unwrap();
            let (known, evaluator) = (tenant.fresh(11, 1).unwrap(), tenant.evaluator().unwrap());
            let squares = known.map(|a, _| a * a);
            sweep(&device, &driver, calls, &|| {
                tenant.check(&evaluator.square(&known.x)?, &squares)
            });
        }
    }
}

/// Graphs and the second queue of a cut batch only save time.
#[test]
fn calls_do_without_a_graph_or_a_second_queue_that_has_no_room() {
    for name in driver_names() {
        let (device, driver) = faults::open(&name, Cache::Kept).unwrap();
        let tenant =
            Tenant::<Bfv>::new(&device.with_scratch_budget(256 * 8 * SMALL), SMALL).unwrap();
        let evaluator = tenant.evaluator().unwrap();
        // Evaluators that hold on to every idle queue.
        let _others = [(); 4].map(|()| tenant.evaluator().unwrap());
        for (items, is_square) in [(1, false), (1, true), (11, true)] {
            let known = tenant.fresh(items, 1).unwrap();
            evaluator.negate(&known.x).and_then(|it| it.wait()).unwrap();
            driver.inject(Calls::Handles, Fault::Lasting, 0);
            let x = &known.x;
            let result = if is_square { evaluator.square(x) } else { evaluator.add(x, x) };
            assert!(driver.clear(), "{items} items asked for nothing");
            let expected = known.map(|a, _| if is_square { a * a } else { a + a });
            tenant.check(&result.unwrap(), &expected).unwrap();
        }
    }
}

/// A device keeps its streams, events and graphs, so each turn takes a fresh one.
#[test]
fn each_stream_event_and_graph_fails_in_turn() {
    for name in driver_names().take(1) {
        for spared in 0.. {
            let (device, driver) = faults::open(&name, Cache::Kept).unwrap();
            let work = || {
                let desk = SCHEMES[0](&device, SMALL)?;
                [Job::Rotate, Job::Replay].into_iter().try_for_each(|job| desk.run(job, 2, 1))
            };
            driver.inject(Calls::Handles, Fault::Lasting, spared);
            let (outcome, has_struck) = (work(), driver.clear());
            assert_typed(Calls::Handles, &outcome);
            assert_eq!(outcome.is_err(), has_struck);
            work().unwrap();
            assert_all_returned(&device, Some(&driver));
            if !has_struck {
                assert!(spared >= 5, "three streams, a graph and an event are {spared} calls");
                break;
            }
        }
    }
}

#[test]
fn a_lost_device_is_its_own_error_wherever_it_strikes() {
    for name in driver_names().take(1) {
        for spared in (0..).step_by(3) {
            let (device, driver) = faults::open(&name, Cache::Kept).unwrap();
            let desk = SCHEMES[0](&device, SMALL).unwrap();
            driver.inject(Calls::Launches, Fault::Fatal, spared);
            let outcome = desk.run(Job::Replay, 2, 1);
            if !driver.clear() {
                assert!(outcome.is_ok() && spared > 0);
                break;
            }
            // The last calls only wipe what the job has dropped.
            assert!(matches!(outcome, Ok(()) | Err(Error::DeviceLost { .. })), "{outcome:?}");
            for job in Job::ALL {
                assert!(matches!(desk.run(job, 2, 1), Err(Error::DeviceLost { .. })), "{job:?}");
            }
            drop(desk);
            assert_all_returned(&device, None);
        }
    }
}

#[test]
fn a_result_on_a_lost_device_can_be_neither_awaited_nor_read() {
    for name in driver_names() {
        let (device, driver) = faults::open(&name, Cache::Kept).unwrap();
        let tenant = Tenant::<Bfv>::new(&device, SMALL).unwrap();
        let x = tenant.evaluator().unwrap().square(&tenant.fresh(1, 1).unwrap().x).unwrap();
        driver.inject(Calls::Launches, Fault::Fatal, 0);
        for outcome in [block_on(x.ready()), x.wait(), x.to_words().map(drop)] {
            assert!(matches!(outcome, Err(Error::DeviceLost { .. })), "{outcome:?}");
        }
    }
}
