//! Sixteen threads run mixed jobs on shared keys, while objects are dropped and made again.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use cyclotome::Error;

use crate::jobs::{Job, SCHEMES};
use crate::tenant::{SMALL, next_random};
use crate::{assert_all_returned, common, open_watched};

const THREADS: usize = 16;

struct Soak {
    n: usize,
    most_items: usize,
    /// Each thread runs so many jobs, and goes on until the time is up.
    jobs: usize,
    time: Duration,
    /// What the cap leaves beside the keys.
    room: Option<usize>,
}

const SHORT: Soak = Soak { n: SMALL, most_items: 3, jobs: 14, time: Duration::ZERO, room: None };

impl Soak {
    /// Returns how many jobs found no room.
    fn run(&self, name: &str) -> usize {
        let (device, driver) = open_watched(name);
        let desks = SCHEMES.map(|open| open(&device, self.n).unwrap());
        let cap = self.room.map(|room| device.memory().in_use + room);
        device.set_memory_cap(cap);
        let (before, start) = (device.memory(), Instant::now());
        let (done, refused) = (Mutex::new(BTreeMap::new()), Mutex::new(0));
        let work = |thread: usize| {
            let mut state = thread as u64;
            for round in (0..).take_while(|&at| at < self.jobs || start.elapsed() < self.time) {
                // Every job of every scheme takes its turn, and the threads start at different ones.
                let turn = round + 5 * thread;
                let desk = &desks[turn / Job::ALL.len() % desks.len()];
                let job = Job::ALL[turn % Job::ALL.len()];
                match desk.run(job, 1 + next_random(&mut state) % self.most_items, state) {
                    Ok(()) => *done.lock().unwrap().entry((desk.scheme(), job)).or_insert(0) += 1,
                    Err(Error::OutOfMemory { .. }) => *refused.lock().unwrap() += 1,
                    Err(error) => panic!("{} {job:?} on {name}: {error}", desk.scheme()),
                }
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|at| _ = scope.spawn(move || work(at))));
        desks.iter().for_each(|desk| desk.tidy());

        let (done, refused) = (done.into_inner().unwrap(), refused.into_inner().unwrap());
        let (after, total) = (device.memory(), done.values().sum::<usize>());
        println!("{device}: n = {}, {THREADS} threads, {:.1?}", self.n, start.elapsed());
        done.iter().for_each(|((scheme, job), count)| println!("  {scheme} {job:?}: {count}"));
        println!("  {total} jobs were right, and {refused} found no room");
        println!("  before: {before:?}\n  after:  {after:?}");
        assert_eq!(after.in_use, before.in_use);
        assert!(after.peak <= cap.unwrap_or(usize::MAX));
        if let Some(driver) = &driver {
            println!("  the driver holds {}, and held up to {}", driver.held(), driver.most_held());
            assert_eq!(driver.held(), after.in_use + after.cached);
            assert!(driver.most_held() <= cap.unwrap_or(usize::MAX));
            device.set_memory_cap(Some(after.in_use));
            println!("  without the cache it holds {}", driver.held());
            assert_eq!(driver.held(), before.in_use);
            device.set_memory_cap(cap);
        }
        desks.iter().for_each(|desk| desk.run(Job::Multiply, 1, 0).unwrap());
        drop(desks);
        println!("  without the keys: {:?}", device.memory());
        assert_all_returned(&device, driver.as_ref());
        refused
    }
}

#[test]
fn every_result_is_right_and_memory_ends_where_it_began() {
    common::device_names().iter().for_each(|name| assert_eq!(SHORT.run(name), 0));
}

#[test]
fn threads_that_compete_for_memory_never_pass_the_cap() {
    // There is room for a few small jobs, and never for the largest.
    let soak = Soak { most_items: 40, room: Some(192 << 10), ..SHORT };
    common::device_names().iter().for_each(|name| assert!(soak.run(name) > 0));
}

#[test]
#[ignore = "takes a minute on each device"]
fn for_a_minute() {
    for name in common::device_names() {
        let n = if common::is_emulator(&name) { SMALL } else { 8192 };
        let soak = Soak { n, most_items: 8, time: Duration::from_secs(60), ..SHORT };
        assert_eq!(soak.run(&name), 0);
    }
}
