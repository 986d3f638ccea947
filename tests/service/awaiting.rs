//! Futures leave their executor free, whichever it is. No test here is timed: each would hang.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, RwLock, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use cyclotome::faults::{self, Cache};
use cyclotome::{Bfv, Device, Error, Result};
use tokio::sync::oneshot;

use crate::tenant::{Rows, SMALL, Tenant};
use crate::{common, driver_names, on_every_device};

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// The smallest executor.
pub fn block_on<F: Future>(future: F) -> F::Output {
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

/// The work cannot end until a second task has run, on the one thread that also awaits it.
#[tokio::test(flavor = "current_thread")]
async fn three_multiplications_do_not_stall_the_executor() {
    for device in common::devices() {
        let tenant = Tenant::<Bfv>::new(&device, SMALL).unwrap();
        let (known, evaluator) = (tenant.fresh(1, 1).unwrap(), tenant.evaluator().unwrap());
        let ((begun, has_begun), (ticked, has_ticked)) = (oneshot::channel(), mpsc::channel());
        let ticker = tokio::spawn(async move { has_begun.await.map(|()| ticked.send(())) });

        let x = known.x.clone();
        let work = move || {
            let square = evaluator.square(&x)?;
            begun.send(()).unwrap();
            has_ticked.recv_timeout(PATIENCE).expect("the executor is stalled");
            evaluator.multiply(&square, &evaluator.multiply(&x, &x)?)
        };
        let request = tokio::spawn(async move {
            let y = device.spawn(work).await?;
            y.ready().await.map(|()| y)
        });
        tenant.check(&request.await.unwrap().unwrap(), &known.map(|a, _| a.pow(4))).unwrap();
        ticker.await.unwrap().unwrap().unwrap();
    }
}

/// The GPU finishes nothing until a second task has run, on the one thread that also awaits it.
#[tokio::test(flavor = "current_thread")]
async fn awaiting_a_gpu_does_not_stall_the_executor() {
    for name in driver_names() {
        let (device, driver) = faults::open(&name, Cache::Kept).unwrap();
        let tenant = Tenant::<Bfv>::new(&device, SMALL).unwrap();
        let known = tenant.fresh(1, 1).unwrap();
        let y = tenant.evaluator().unwrap().square(&known.x).unwrap();
        driver.set_stalled(true);
        let mut ready = pin!(y.ready());
        let first_poll = ready.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let other_task = tokio::spawn(async move { driver.set_stalled(false) });
        assert_eq!((first_poll, ready.await), (Poll::Pending, Ok(())));
        assert!(other_task.is_finished());
        tenant.check(&y, &known.map(|a, _| a * a)).unwrap();
    }
}

#[test]
fn many_futures_await_one_result_and_later_ones_are_ready_at_once() {
    on_every_device(|device| {
        let tenant = Tenant::<Bfv>::new(device, SMALL).unwrap();
        let (known, evaluator) = (tenant.fresh(8, 1).unwrap(), tenant.evaluator().unwrap());
        let y = evaluator.square(&known.x).unwrap();
        let plain = tenant.owner.decrypt(&y).unwrap();
        // More futures than there are threads to wait, and some are given up.
        let futures: Vec<_> = (0..200).map(|_| y.ready()).collect();
        futures.into_iter().step_by(2).for_each(|future| block_on(future).unwrap());
        block_on(plain.ready()).unwrap();

        let again = pin!(y.ready()).poll(&mut Context::from_waker(Waker::noop()));
        assert_eq!(again, Poll::Ready(Ok(())));
        assert!(Bfv::decode(&plain).unwrap() == known.map(|a, _| a * a));
    });
}

#[test]
fn a_future_outlives_its_ciphertext_and_its_device() {
    for name in common::device_names() {
        let tenant = Tenant::<Bfv>::new(&common::open(&name), SMALL).unwrap();
        let future = tenant.fresh(1, 1).unwrap().x.ready();
        drop(tenant);
        thread::spawn(|| block_on(future)).join().unwrap().unwrap();
    }
}

#[test]
fn an_error_or_a_panic_reaches_the_awaiter_and_spares_the_threads() {
    let device = Device::cpu();
    assert_eq!(
        block_on(device.spawn(|| Err::<(), _>(Error::LowestLevel))),
        Err(Error::LowestLevel)
    );
    for _ in 0..=cores() {
        let future = device.spawn(|| -> Result<()> { std::panic::resume_unwind(Box::new(7)) });
        let panic = thread::spawn(|| block_on(future)).join().unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&7));
    }
    assert_eq!(block_on(device.spawn(|| Ok(8))), Ok(8));
}

#[test]
fn with_every_thread_busy_waits_go_on_and_dropped_work_is_skipped() {
    on_every_device(|device| {
        let tenant = Tenant::<Bfv>::new(device, SMALL).unwrap();
        let (gate, has_run) = (Arc::new(RwLock::new(())), Arc::new(AtomicBool::new(false)));
        let closed = gate.write().unwrap();
        let block = |gate: Arc<RwLock<()>>| device.spawn(move || Ok(gate.read().is_ok()));
        let busy: Vec<_> = (0..cores()).map(|_| block(gate.clone())).collect();

        let flag = has_run.clone();
        drop(device.spawn(move || Ok(flag.swap(true, SeqCst))));
        block_on(tenant.fresh(1, 1).unwrap().x.ready()).unwrap();
        drop(closed);
        busy.into_iter().for_each(|future| assert_eq!(block_on(future), Ok(true)));
        while Arc::strong_count(&has_run) > 1 {
            thread::yield_now();
        }
        assert!(!has_run.load(SeqCst));
    });
}

fn cores() -> usize {
    thread::available_parallelism().unwrap().get()
}
