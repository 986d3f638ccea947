//! A connection to NATS that rides out the server's absence.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_nats::jetstream::context::GetStreamErrorKind;
use async_nats::jetstream::stream::Stream;
use async_nats::jetstream::{self, ErrorCode};
use async_nats::{Event, ServerError};
use tokio::time::{Instant, sleep};

use crate::error::{Error, Result};
use crate::names::{Name, Namespace};
use crate::settings::Settings;

const PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(crate) struct Connection {
    pub nats: async_nats::Client,
    pub jetstream: jetstream::Context,
    pub namespace: Namespace,
    patience: Duration,
    /// The server denies a permission apart from the request, which then just times out.
    denial: Arc<Mutex<Option<(Instant, String)>>>,
}

/// For `map_err`: a failure that another try may not meet.
pub(crate) fn failed<E: Display>(action: &'static str) -> impl Fn(E) -> Error {
    move |error| Error::Nats { action, reason: error.to_string() }
}

impl Connection {
    pub async fn open(settings: &Settings, tenant: Option<&Name>) -> Result<Self> {
        let namespace = Namespace(Name::new("namespace", &settings.namespace)?);
        let denial = Arc::new(Mutex::new(None));
        let latest = denial.clone();
        let options = settings.options()?.custom_inbox_prefix(namespace.inbox(tenant));
        let options = options.event_callback(move |event| {
            tracing::info!(%event, "NATS");
            if let Event::ServerError(ServerError::Other(text)) = event
                && text.to_lowercase().contains("permissions violation")
            {
                *latest.lock().unwrap_or_else(PoisonError::into_inner) =
                    Some((Instant::now(), text));
            }
            async {}
        });
        let nats = options.connect(settings.addresses()?).await;
        let nats = nats.map_err(|error| Error::Connect { reason: error.to_string() })?;
        let (jetstream, patience) = (jetstream::new(nats.clone()), settings.patience);
        Ok(Self { nats, jetstream, namespace, patience, denial })
    }

    /// Repeats a step, which must be safe to repeat, while it fails with [`Error::Nats`].
    pub async fn patiently<T, F>(&self, step: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let start = Instant::now();
        loop {
            let (action, reason) = match step().await {
                Err(Error::Nats { action, reason }) => (action, reason),
                outcome => return outcome,
            };
            let denial = self.denial.lock().unwrap_or_else(PoisonError::into_inner).clone();
            match denial {
                Some((time, reason)) if time >= start => {
                    return Err(Error::Nats { action, reason });
                }
                _ if start.elapsed() >= self.patience => {
                    return Err(Error::Nats { action, reason });
                }
                _ => sleep(PAUSE).await,
            }
        }
    }

    pub async fn stream(&self, name: &str, what: &str) -> Result<Stream> {
        self.patiently(|| async {
            self.jetstream.get_stream(name).await.map_err(|error| match error.kind() {
                GetStreamErrorKind::JetStream(it)
                    if it.error_code() == ErrorCode::STREAM_NOT_FOUND =>
                {
                    Error::NotSetUp { what: what.into() }
                }
                _ => failed("find a stream")(error),
            })
        })
        .await
    }
}
