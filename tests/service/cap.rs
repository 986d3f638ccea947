//! A device stays under its memory cap, and works on after running out.

use cyclotome::{Bfv, Error, Memory};

use crate::jobs::{Job, SCHEMES};
use crate::tenant::{SMALL, Tenant};
use crate::{common, driver_names, on_every_device};

#[test]
fn a_job_fails_cleanly_under_every_cap_that_is_too_small() {
    on_every_device(|device| {
        for desk in SCHEMES.map(|open| open(device, SMALL).unwrap()) {
            for job in [Job::Batch, Job::Record] {
                let in_use = device.memory().in_use;
                let fits = |&room: &usize| {
                    device.set_memory_cap(Some(in_use + room));
                    let (outcome, ()) = (desk.run(job, 2, 1), desk.tidy());
                    assert!(matches!(outcome, Ok(()) | Err(Error::OutOfMemory { .. })));
                    let memory = device.memory();
                    assert!(memory.in_use == in_use && memory.cached <= room, "{memory:?}");
                    outcome.is_ok()
                };
                assert!((0..1 << 20).step_by(2048).find(fits).unwrap() > 0);
            }
        }
    });
}

#[test]
fn the_statistics_follow_the_objects() {
    on_every_device(|device| {
        assert_eq!(device.memory(), Memory::default());
        let tenant = Tenant::<Bfv>::new(device, SMALL).unwrap();
        let before = device.memory();
        let x = tenant.fresh(100, 1).unwrap().x;
        let (bytes, during) = (8 * x.to_words().unwrap().len(), device.memory());
        // A GPU rounds a block up by at most an eighth.
        assert!((bytes..=bytes + bytes / 8).contains(&(during.in_use - before.in_use)));
        assert!(during.peak > during.in_use && during.in_use > before.peak);
        drop(x);
        let after = device.memory();
        assert_eq!((after.in_use, after.peak, after.cap), (before.in_use, during.peak, None));
    });
}

#[test]
fn a_cap_below_what_is_in_use_empties_the_cache_and_spares_the_objects() {
    on_every_device(|device| {
        let tenant = Tenant::<Bfv>::new(device, SMALL).unwrap();
        let (known, evaluator) = (tenant.fresh(2, 1).unwrap(), tenant.evaluator().unwrap());
        let (words, before) = (known.x.to_words().unwrap(), device.memory());
        assert!(before.cached > 0);

        device.clone().set_memory_cap(Some(1));
        let Memory { in_use, cached, cap, .. } = device.memory();
        assert_eq!((in_use, cached, cap), (before.in_use, 0, Some(1)));
        assert!(matches!(evaluator.square(&known.x), Err(Error::OutOfMemory { .. })));
        assert_eq!(known.x.to_words().unwrap(), words);

        device.set_memory_cap(None);
        tenant.check(&evaluator.square(&known.x).unwrap(), &known.map(|a, _| a * a)).unwrap();
    });
}

#[test]
fn a_gpu_takes_less_scratch_under_a_cap() {
    for name in driver_names() {
        let device = &common::open(&name);
        let tenant = Tenant::<Bfv>::new(device, SMALL).unwrap();
        let (known, evaluator) = (tenant.fresh(200, 1).unwrap(), tenant.evaluator().unwrap());
        // The scratch of the whole batch is several times its result.
        let bytes = 8 * known.x.to_words().unwrap().len();
        device.set_memory_cap(Some(device.memory().in_use + 2 * bytes));
        let square = evaluator.square(&known.x).unwrap();
        device.set_memory_cap(None);
        tenant.check(&square, &known.map(|a, _| a * a)).unwrap();
    }
}
