//! Waits until the server and its queue are there.

use std::time::Duration;

use async_nats::jetstream::consumer::PullConsumer;
use tokio::time::{Instant, sleep};
use tracing::warn;

use crate::connection::{Connection, NotConnected, failed};
use crate::error::{Error, Result};
use crate::names::CONSUMER;
use crate::settings::Settings;

const PAUSE: Duration = Duration::from_millis(500);

/// It fails on what waiting cannot mend. That includes a server without the queue, unless that
/// server has only just come, or the worker `has_other_queues` that one tenant must not hold up.
pub(super) async fn join(
    settings: &Settings,
    has_other_queues: bool,
) -> Result<(Connection, PullConsumer)> {
    let mut latest = None;
    let connection = loop {
        match Connection::open(settings, None).await {
            Ok(connection) => break connection,
            Err(NotConnected { error, may_pass: true }) => wait(error, &mut latest).await,
            Err(NotConnected { error, .. }) => return Err(error),
        }
    };
    let (start, awaits_setup) = (Instant::now(), has_other_queues || latest.is_some());
    loop {
        match consumer(&connection).await {
            Ok(consumer) => return Ok((connection, consumer)),
            Err(error @ Error::NotSetUp { .. }) if !awaits_setup => return Err(error),
            Err(error) if connection.denial_since(start).is_some() => return Err(error),
            Err(error) => wait(error, &mut latest).await,
        }
    }
}

async fn wait(error: Error, latest: &mut Option<Error>) {
    if latest.as_ref() != Some(&error) {
        warn!(%error, "waiting");
    }
    *latest = Some(error);
    sleep(PAUSE).await;
}

async fn consumer(connection: &Connection) -> Result<PullConsumer> {
    let queue = connection.stream(&connection.namespace.queue(), "queue").await?;
    let action = "join the queue";
    // Each try is the caller's to report.
    let get = || async { Ok(queue.get_consumer(CONSUMER).await.map_err(failed(action))) };
    connection.request(action, get).await?
}
