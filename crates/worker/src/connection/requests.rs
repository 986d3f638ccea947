//! Repeats requests that fail or get lost, and waits for those that are only slow.
//!
//! No deadline suits every size and link. But a connection keeps its order, so a request counts as
//! lost only once a probe that set out after it has come back.

use std::time::Duration;

use async_nats::Request;
use async_nats::connection::State;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep, timeout};

use super::Connection;
use crate::error::{Error, Result};

const BEFORE_A_REPEAT: Duration = Duration::from_millis(250);
const BEFORE_A_PROBE: Duration = Duration::from_secs(2);
/// For the server's own work on a request that has reached it.
const GRACE: Duration = Duration::from_secs(3);

impl Connection {
    /// Repeats one request, which must be safe to repeat, while it fails with [`Error::Nats`].
    pub async fn request<T, F>(&self, action: &'static str, send: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        self.transfer(action, 0, send).await
    }

    /// [`Self::request`] for one that carries up to so many bytes, either way.
    pub async fn transfer<T, F>(
        &self,
        action: &'static str,
        bytes: usize,
        send: impl Fn() -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let (start, mut first_failure) = (Instant::now(), None);
        let nats = |reason| Error::Nats { action, reason };
        loop {
            let share = tokio::select! {
                biased;
                share = self.window.share(bytes) => share,
                reason = self.silence(start) => return Err(nats(reason)),
            };
            let reason = tokio::select! {
                biased;
                outcome = send() => match outcome {
                    Err(Error::Nats { reason, .. }) => reason,
                    outcome => return outcome.inspect(|_| share.finish()),
                },
                lost = self.loss(start) => lost.map(|()| "no answer came".into()).map_err(nats)?,
            };
            drop(share);
            if let Some(denial) = self.denial_since(start) {
                return Err(nats(denial));
            }
            if first_failure.get_or_insert_with(Instant::now).elapsed() >= self.patience {
                return Err(nats(reason));
            }
            sleep(BEFORE_A_REPEAT).await;
        }
    }

    /// Ends when a request that was just sent should have had its answer.
    async fn loss(&self, start: Instant) -> Result<(), String> {
        self.round_trip(start).await?;
        sleep(GRACE).await;
        Ok(())
    }

    async fn silence(&self, start: Instant) -> String {
        loop {
            if let Err(reason) = self.round_trip(start).await {
                return reason;
            }
        }
    }

    /// Any answer to any probe will do. It fails where a repeat would be in vain.
    async fn round_trip(&self, start: Instant) -> Result<(), String> {
        let mut probes = FuturesUnordered::new();
        let answer = async {
            loop {
                tokio::select! {
                    Some(_) = probes.next() => return Ok(()),
                    () = sleep(BEFORE_A_PROBE) => {}
                }
                if let Some(denial) = self.denial_since(start) {
                    return Err(denial);
                }
                if self.nats.connection_state() == State::Connected {
                    let request = Request::new().timeout(None);
                    probes.push(self.nats.send_request(self.probe.clone(), request));
                }
            }
        };
        let most = self.patience.max(BEFORE_A_PROBE + GRACE);
        let silent = |_| Err(format!("the server was silent for {} s", most.as_secs()));
        timeout(most, answer).await.unwrap_or_else(silent)
    }
}
