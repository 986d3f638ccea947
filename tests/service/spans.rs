//! Spans name the work and its size, and hold nothing of a key or a message.

use std::cell::RefCell;
use std::fmt::{Debug, Write};
use std::sync::Once;

use cyclotome::{Bfv, Ckks, Device};
use tracing::span::{Attributes, Id};
use tracing::{Event, Metadata, Subscriber, field::Field, subscriber::Interest};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::awaiting::block_on;
use crate::jobs::{Job, SCHEMES};
use crate::tenant::{SMALL, Tenant};
use crate::{common, on_every_device};

thread_local! {
    /// What this thread has traced, while it listens.
    static LINES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

struct Listener;

impl Listener {
    fn note(&self, metadata: &Metadata, record: impl FnOnce(&mut dyn tracing::field::Visit)) {
        let mut line = format!("{}::{}", metadata.target(), metadata.name());
        record(&mut |field: &Field, value: &dyn Debug| write!(line, " {field}={value:?}").unwrap());
        LINES.with_borrow_mut(|lines| lines.as_mut().map(|lines| lines.push(line)));
    }
}

impl<S: Subscriber> Layer<S> for Listener {
    fn register_callsite(&self, _: &'static Metadata<'static>) -> Interest {
        Interest::sometimes()
    }

    fn enabled(&self, _: &Metadata, _: Context<S>) -> bool {
        LINES.with_borrow(Option::is_some)
    }

    fn on_new_span(&self, span: &Attributes, _: &Id, _: Context<S>) {
        self.note(span.metadata(), |visitor| span.record(visitor));
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        self.note(event.metadata(), |visitor| event.record(visitor));
    }
}

/// The subscriber is global, because a scoped one would race with other tests for the call sites.
fn traced(work: impl FnOnce()) -> Vec<String> {
    static INSTALL: Once = Once::new();
    let subscriber = || tracing_subscriber::registry().with(Listener);
    INSTALL.call_once(|| tracing::subscriber::set_global_default(subscriber()).unwrap());
    LINES.set(Some(Vec::new()));
    work();
    LINES.take().unwrap()
}

#[test]
fn operations_transfers_and_replays_have_spans() {
    on_every_device(|device| {
        let tenant = Tenant::<Bfv>::new(device, SMALL).unwrap();
        let (x, evaluator) = (tenant.fresh(2, 1).unwrap().x, tenant.evaluator().unwrap());
        let program = tenant.record(&evaluator, &x).unwrap();
        let lines = traced(|| {
            evaluator.negate(&x).unwrap().to_context(&tenant.context).unwrap();
            evaluator.replay(&program, [&x]).unwrap();
        });
        for expected in [
            r#"cyclotome::operation name="negate" items=2 primes=3"#,
            "cyclotome::download bytes=3072",
            r#"cyclotome::upload object="a copy" bytes=3072"#,
            "cyclotome::compile",
            "cyclotome::replay graph=",
        ] {
            assert!(lines.iter().any(|line| line.contains(expected)), "{expected}: {lines:#?}");
        }
    });
}

#[test]
fn other_keys_and_other_messages_leave_the_same_trace() {
    for name in common::device_names() {
        for open in SCHEMES {
            let [first, second] = [1, 2].map(|seed| {
                let mut lines = traced(|| {
                    let desk = open(&common::open(&name), SMALL).unwrap();
                    desk.run(Job::Encrypt, 2, seed).and(desk.run(Job::Replay, 2, seed)).unwrap();
                });
                // What a pool holds depends on how far a GPU lags behind the host.
                lines.retain(|line| !line.contains("::allocate") && !line.contains("::release"));
                lines
            });
            assert!(first.len() > 20);
            assert_eq!(first, second);
        }
    }
}

#[test]
fn spawned_work_runs_in_the_span_of_its_caller() {
    let device = Device::cpu();
    let tenant = Tenant::<Ckks>::new(&device, SMALL).unwrap();
    traced(|| {
        let request = tracing::info_span!("request").entered();
        let work = move || tenant.fresh(1, 1).map(|_| tracing::Span::current().id());
        assert_eq!(block_on(device.spawn(work)).unwrap(), Some(request.id().unwrap()));
    });
}
