//! Takes jobs from the queue while it has room for them.

mod batch;
mod cache;
mod delivery;
mod evaluation;
mod fault;
mod outputs;
mod signals;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::consumer::PullConsumer;
use futures_util::StreamExt;
use tokio::task::{JoinError, JoinSet};
use tracing::{info, warn};

use self::delivery::Worker;
use self::evaluation::Evaluation;
use self::signals::Signals;
use crate::connection::{Connection, failed};
use crate::names::CONSUMER;
use crate::units;

/// How long one request for jobs stays open, and so how long a signal may go unheeded.
const PULL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// cuda, cuda:N, cpu, auto or checked:DEVICE
    #[arg(long, default_value = "cuda")]
    device: String,
    /// The device's memory for keys, programs and jobs
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = units::bytes)]
    memory_cap: usize,
    /// The most jobs that it holds at once
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..))]
    jobs: u16,
    /// The most that a job's inputs, or its outputs, take in the store
    #[arg(long, value_name = "SIZE", default_value = "64MiB", value_parser = units::bytes)]
    job_size: usize,
    /// The deliveries of a job after which it gets an error
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    attempts: u16,
    /// Take parameters below 128-bit security
    #[arg(long)]
    allow_insecure: bool,
}

pub(crate) async fn run(
    connection: Connection,
    arguments: Arguments,
) -> Result<(), Box<dyn Error>> {
    let device = cyclotome::open(&arguments.device)?;
    let queue = connection.stream(&connection.namespace.queue(), "queue").await?;
    let consumer: PullConsumer =
        queue.get_consumer(CONSUMER).await.map_err(failed("join the queue"))?;
    let signals = Signals::listen()?;
    info!(%device, "ready");

    let evaluation = Evaluation::new(device, &arguments);
    let ack_wait = consumer.cached_info().config.ack_wait;
    let worker = Arc::new(Worker::new(connection, evaluation, ack_wait, arguments.attempts));
    tokio::select! {
        outcome = serve(&worker, &consumer, arguments.jobs.into(), &signals) => Ok(outcome?),
        () = signals.second() => Err("stopped by a second signal; its jobs go to other workers".into()),
    }
}

async fn serve(
    worker: &Arc<Worker>,
    consumer: &PullConsumer,
    most: usize,
    signals: &Signals,
) -> cyclotome::Result<()> {
    let mut held = JoinSet::new();
    while !signals.has_come() {
        while let Some(ended) = held.try_join_next() {
            check(ended)?;
        }
        if held.len() == most {
            held.join_next().await.map_or(Ok(()), check)?;
        } else if let Err(error) = pull(worker, consumer, most - held.len(), &mut held).await {
            warn!(%error, "cannot take jobs");
            tokio::time::sleep(PULL).await;
        }
    }
    info!(jobs = held.len(), "draining");
    while let Some(ended) = held.join_next().await {
        check(ended)?;
    }
    info!("drained");
    Ok(())
}

/// A request always runs to its end, since a job that arrived unseen would wait out its silence.
async fn pull(
    worker: &Arc<Worker>,
    consumer: &PullConsumer,
    room: usize,
    held: &mut JoinSet<cyclotome::Result<()>>,
) -> Result<(), async_nats::Error> {
    let mut jobs = consumer.batch().max_messages(room).expires(PULL).messages().await?;
    while let Some(message) = jobs.next().await {
        held.spawn(worker.clone().handle(message?));
    }
    Ok(())
}

/// A job that panicked is not acknowledged, so it comes back until it is out of attempts.
fn check(ended: Result<cyclotome::Result<()>, JoinError>) -> cyclotome::Result<()> {
    ended.inspect_err(|error| warn!(%error, "a job broke off")).unwrap_or(Ok(()))
}
