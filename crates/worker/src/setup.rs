//! Makes the queue and the tenants' stores, or changes their settings.

use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, pull};
use async_nats::jetstream::object_store;
use async_nats::jetstream::stream::{self, RetentionPolicy};

use crate::connection::{Connection, failed};
use crate::error::{Error, Result};
use crate::names::{CONSUMER, Name};
use crate::{store, units};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A tenant whose store to make or change; may be repeated
    #[arg(long, value_name = "NAME", value_parser = |name: &str| Name::new("tenant", name))]
    tenant: Vec<Name>,
    /// How long these tenants' objects last [default for a new store: 1d]
    #[arg(long, value_name = "TIME", value_parser = units::duration, requires = "tenant")]
    expire: Option<Duration>,
    /// The most that each of these stores holds [default for a new store: the server's limit]
    #[arg(long, value_name = "SIZE", value_parser = units::bytes, requires = "tenant")]
    store_size: Option<usize>,
    /// The silence after which a worker's jobs go to another [default for a new queue: 30s]
    #[arg(long, value_name = "TIME", value_parser = units::duration)]
    ack_wait: Option<Duration>,
    /// The servers of a cluster that hold a copy of a new queue or store
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=5))]
    replicas: u8,
}

pub(crate) async fn run(connection: &Connection, arguments: &Arguments) -> Result<()> {
    queue(connection, arguments).await?;
    for tenant in &arguments.tenant {
        store(connection, tenant, arguments).await?;
    }
    Ok(())
}

async fn queue(connection: &Connection, arguments: &Arguments) -> Result<()> {
    // A job never ages out of the queue: if its objects do, it gets an error.
    let queue = stream::Config {
        name: connection.namespace.queue(),
        subjects: vec![connection.namespace.every_job()],
        retention: RetentionPolicy::WorkQueue,
        max_message_size: 4096,
        num_replicas: arguments.replicas.into(),
        ..Default::default()
    };
    let queue = connection.jetstream.get_or_create_stream(queue).await;
    let queue = queue.map_err(failed("make the queue"))?;
    // The workers count deliveries themselves, so that the last leaves a result.
    let consumer = pull::Config {
        durable_name: Some(CONSUMER.into()),
        ack_policy: AckPolicy::Explicit,
        ack_wait: arguments.ack_wait.unwrap_or(Duration::from_secs(30)),
        max_deliver: -1,
        max_ack_pending: -1,
        max_waiting: 4096,
        ..Default::default()
    };
    let made = match arguments.ack_wait {
        Some(_) => queue.create_consumer(consumer).await,
        None => queue.get_or_create_consumer(CONSUMER, consumer).await,
    };
    made.map(drop).map_err(failed("make the queue's consumer"))
}

async fn store(connection: &Connection, tenant: &Name, arguments: &Arguments) -> Result<()> {
    let (jetstream, bucket) = (&connection.jetstream, connection.namespace.bucket(tenant));
    let max_bytes = arguments.store_size.map(|bytes| bytes as i64);
    match connection.stream(&store::stream_name(&bucket), "store").await {
        Ok(stream) => {
            let mut config = stream.cached_info().config.clone();
            config.max_age = arguments.expire.unwrap_or(config.max_age);
            config.duplicate_window = config.duplicate_window.min(config.max_age);
            config.max_bytes = max_bytes.unwrap_or(config.max_bytes);
            jetstream.update_stream(config).await.map(drop).map_err(failed("change a store"))
        }
        Err(Error::NotSetUp { .. }) => {
            let config = object_store::Config {
                bucket,
                max_age: arguments.expire.unwrap_or(Duration::from_secs(86_400)),
                max_bytes: max_bytes.unwrap_or(-1),
                num_replicas: arguments.replicas.into(),
                ..Default::default()
            };
            jetstream.create_object_store(config).await.map(drop).map_err(failed("make a store"))
        }
        Err(error) => Err(error),
    }
}
