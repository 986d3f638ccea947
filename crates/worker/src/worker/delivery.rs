//! One delivery of a job, from its arrival to its acknowledgement.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_nats::jetstream::{AckKind, Message};
use tracing::{Instrument, info, info_span, warn};

use super::PULL;
use super::evaluation::Evaluation;
use super::fault::Fault;
use crate::connection::Connection;
use crate::error::{Error, Failure, FailureKind};
use crate::messages::{Outcome, Version, to_line};
use crate::names::{JobId, Name, owner_and_job};
use crate::store::Store;

/// Before a job comes back, for each delivery that it has had.
const BACKOFF: Duration = Duration::from_secs(1);

pub(super) struct Worker {
    connection: Connection,
    evaluation: Evaluation,
    stores: Mutex<HashMap<Name, Arc<Store>>>,
    ack_wait: Duration,
    attempts: u32,
}

impl Worker {
    pub fn new(
        connection: Connection,
        evaluation: Evaluation,
        ack_wait: Duration,
        attempts: u16,
    ) -> Self {
        Self {
            connection,
            evaluation,
            stores: Mutex::default(),
            ack_wait,
            attempts: attempts.into(),
        }
    }

    /// It fails only if the device can do no more work.
    pub async fn handle(self: Arc<Self>, message: Message) -> cyclotome::Result<()> {
        let delivery =
            message.info().map_or(1, |info| info.delivered.try_into().unwrap_or(u32::MAX));
        let span = info_span!("job", subject = ?message.subject.as_str(), delivery);
        async {
            info!("taken");
            let outcome = tokio::select! {
                outcome = self.answer(&message, delivery) => outcome,
                never = self.keep_alive(&message) => never,
            };
            let (reply, verdict) = match outcome {
                Ok(()) => (AckKind::Ack, Ok(())),
                // At once, it would spend its attempts on this worker's open request.
                Err(Fault::Fatal(error)) => (AckKind::Nak(Some(3 * PULL)), Err(error)),
                Err(Fault::Passing(reason)) if delivery < 2 * self.attempts => {
                    warn!(reason, "put back");
                    (AckKind::Nak(Some(BACKOFF * delivery)), Ok(()))
                }
                // Not even an error can be stored.
                Err(fault) => {
                    warn!(?fault, "dropped");
                    (AckKind::Ack, Ok(()))
                }
            };
            if let Err(error) = message.double_ack_with(reply).await {
                warn!(%error, "not acknowledged, so it will come back");
            }
            verdict
        }
        .instrument(span)
        .await
    }

    async fn keep_alive<T>(&self, message: &Message) -> T {
        loop {
            tokio::time::sleep(self.ack_wait / 4).await;
            // If these are lost, another worker repeats the job, and either result will do.
            let _ = message.ack_with(AckKind::Progress).await;
        }
    }

    /// Returns once the job has a result in the store.
    async fn answer(&self, message: &Message, delivery: u32) -> Result<(), Fault> {
        let malformed = |error| Fault::job(FailureKind::Malformed, error);
        let (tenant, job) = owner_and_job(&message.subject).map_err(malformed)?;
        let store = self.store(&tenant, delivery).await?;
        if delivery > 1 && store.has(&job.result()).await? {
            return Ok(());
        }
        let outcome = match delivery <= self.attempts {
            true => self.evaluation.run(&tenant, &store, &job, &message.payload).await,
            false => {
                let message = format!("{} deliveries of the job left no result", self.attempts);
                Err(Fault::job(FailureKind::Abandoned, message))
            }
        };
        match outcome {
            Ok(result) => store.put(&job.result(), &result).await.map(|()| info!("done"))?,
            Err(Fault::Job(failure) | Fault::NoRoom(failure)) => {
                // Every client reads version 1.
                let version = Version::of(&message.payload).unwrap_or(Version::One);
                fail(&store, &job, version, failure).await?
            }
            Err(fault) => return Err(fault),
        }
        // A client that misses the notice finds the result by itself.
        let done = self.connection.namespace.done(&tenant, &job);
        let _ = self.connection.nats.publish(done, Default::default()).await;
        Ok(())
    }

    /// A job that comes back looks for its store again, in case that was deleted.
    async fn store(&self, tenant: &Name, delivery: u32) -> Result<Arc<Store>, Fault> {
        let stores = || self.stores.lock().unwrap_or_else(PoisonError::into_inner);
        if delivery > 1 {
            stores().remove(tenant);
        } else if let Some(store) = stores().get(tenant) {
            return Ok(store.clone());
        }
        let store = match Store::open(&self.connection, tenant).await {
            Err(error @ Error::NotSetUp { .. }) => Err(Fault::job(FailureKind::Missing, error))?,
            store => Arc::new(store?),
        };
        stores().insert(tenant.clone(), store.clone());
        Ok(store)
    }
}

async fn fail(store: &Store, job: &JobId, version: Version, failure: Failure) -> crate::Result<()> {
    warn!(kind = ?failure.kind, reason = failure.message, "failed");
    // Another worker may have finished this job meanwhile.
    match store.has(&job.result()).await? {
        true => Ok(()),
        false => store.put(&job.result(), &to_line(version, &Outcome::Error(failure))).await,
    }
}
