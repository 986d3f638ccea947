//! One tenant's bucket of the JetStream object store.

use std::sync::{Mutex, PoisonError};

use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::object_store::{InfoErrorKind, ObjectInfo, ObjectStore};
use async_nats::jetstream::stream::{DirectGetErrorKind, Stream};
use base64::prelude::{BASE64_URL_SAFE, Engine};
use ring::digest::{SHA256, digest};
use serde_json::json;

use crate::connection::{Connection, failed};
use crate::error::{Error, Result};
use crate::names::{Name, random_hex};

/// Each chunk costs a round trip. A server with a lower `max_payload` gets smaller ones.
const CHUNK_BYTES: usize = 1 << 20;

pub(crate) struct Store {
    connection: Connection,
    bucket: String,
    objects: ObjectStore,
    stream: Stream,
}

pub(crate) enum Fetched {
    Bytes(Vec<u8>),
    Missing,
    TooLarge(usize),
}

pub(crate) fn stream_name(bucket: &str) -> String {
    format!("OBJ_{bucket}")
}

/// Neither a link nor a marker of deletion, and without a wildcard in the subject of its chunks.
fn is_object(info: &ObjectInfo) -> bool {
    let is_link = info.options.as_ref().is_some_and(|it| it.link.is_some());
    let is_token = !info.nuid.is_empty() && info.nuid.bytes().all(|it| it.is_ascii_alphanumeric());
    is_token && !is_link && !info.deleted
}

impl Store {
    pub async fn open(connection: &Connection, tenant: &Name) -> Result<Self> {
        let bucket = connection.namespace.bucket(tenant);
        let what = format!("store for the tenant {tenant}");
        let stream = connection.stream(&stream_name(&bucket), &what).await?;
        let open = || async {
            connection.jetstream.get_object_store(&bucket).await.map_err(failed("open the store"))
        };
        let objects = connection.patiently(open).await?;
        Ok(Self { connection: connection.clone(), bucket, objects, stream })
    }

    /// `ObjectStore::put` would leave the chunks of a failed try, which nobody can then find, to
    /// fill the store until they expire.
    pub async fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let unnamed = Mutex::new(Vec::new());
        let unnamed = || unnamed.lock().unwrap_or_else(PoisonError::into_inner);
        let digest = format!("SHA-256={}", BASE64_URL_SAFE.encode(digest(&SHA256, bytes)));
        let put = || async {
            let (nuid, earlier) = (random_hex()?, self.info(name).await?);
            unnamed().push(nuid.clone());
            // A chunk comes back with headers, which count towards the limit.
            let room = self.connection.nats.server_info().max_payload.min(CHUNK_BYTES);
            let chunks = bytes.chunks((room - room / 16).max(1));
            let description = json!({
                "name": name, "bucket": self.bucket, "nuid": nuid,
                "size": bytes.len(), "chunks": chunks.len(), "digest": digest,
            });
            for chunk in chunks {
                let message = PublishMessage::build().payload(chunk.to_vec().into());
                self.publish(self.chunk_subject(&nuid), message).await?;
            }
            let message = PublishMessage::build().payload(description.to_string().into());
            let stored =
                self.publish(self.info_subject(name), message.header("Nats-Rollup", "sub"));
            let stored = stored.await;
            // After a silence, the description may be there all the same.
            if stored != Err(Error::StoreFull) {
                unnamed().pop();
            }
            stored.map(|()| unnamed().extend(earlier.map(|it| it.nuid)))
        };
        let outcome = self.connection.patiently(put).await;
        if !matches!(outcome, Err(Error::Nats { .. })) {
            let nuids = std::mem::take(&mut *unnamed());
            for nuid in nuids {
                // What this misses will expire.
                let _ = self.purge(self.chunk_subject(&nuid)).await;
            }
        }
        outcome
    }

    pub async fn has(&self, name: &str) -> Result<bool> {
        Ok(self.connection.patiently(|| self.info(name)).await?.is_some())
    }

    pub async fn get(&self, name: &str, most_bytes: usize) -> Result<Fetched> {
        let get = || async {
            let Some(info) = self.info(name).await? else { return Ok(Fetched::Missing) };
            if info.size > most_bytes {
                return Ok(Fetched::TooLarge(info.size));
            }
            if let Some(bytes) = self.chunks(&info).await? {
                return Ok(Fetched::Bytes(bytes));
            }
            match self.info(name).await? {
                Some(now) if now.nuid != info.nuid => {
                    Err(failed("read")("the object was replaced"))
                }
                _ => Ok(Fetched::Missing),
            }
        };
        self.connection.patiently(get).await
    }

    /// `ObjectStore::delete` would store a marker, for which a full store has no room.
    pub async fn remove(&self, name: &str) -> Result<()> {
        let Some(info) = self.connection.patiently(|| self.info(name)).await? else {
            return Ok(());
        };
        for subject in [self.info_subject(name), self.chunk_subject(&info.nuid)] {
            self.connection.patiently(|| self.purge(subject.clone())).await?;
        }
        Ok(())
    }

    fn info_subject(&self, name: &str) -> String {
        format!("$O.{}.M.{}", self.bucket, BASE64_URL_SAFE.encode(name))
    }

    fn chunk_subject(&self, nuid: &str) -> String {
        format!("$O.{}.C.{nuid}", self.bucket)
    }

    async fn publish(&self, subject: String, message: PublishMessage) -> Result<()> {
        let publish =
            async { self.connection.jetstream.send_publish(subject, message).await?.await };
        publish.await.map(drop).map_err(|error| match error.to_string() {
            // The server's code for a full stream also stands for its other failures to store.
            it if it.contains("maximum bytes") || it.contains("insufficient") => Error::StoreFull,
            reason => Error::Nats { action: "store an object", reason },
        })
    }

    async fn purge(&self, subject: String) -> Result<()> {
        self.stream.purge().filter(subject).await.map(drop).map_err(failed("remove an object"))
    }

    async fn info(&self, name: &str) -> Result<Option<ObjectInfo>> {
        match self.objects.info(name).await {
            Ok(info) => Ok(Some(info).filter(is_object)),
            Err(error) if error.kind() == InfoErrorKind::NotFound => Ok(None),
            // Whoever wrote this description wrote no object.
            Err(error) if error.to_string().contains("failed to decode") => Ok(None),
            Err(error) => Err(failed("look for an object")(error)),
        }
    }

    /// `None` unless the chunks are all there. `ObjectStore::get` would follow a link into another
    /// tenant's bucket, hang on expired chunks, and leave a consumer on the server for each read.
    async fn chunks(&self, info: &ObjectInfo) -> Result<Option<Vec<u8>>> {
        let subject = self.chunk_subject(&info.nuid);
        let (mut bytes, mut next) = (Vec::new(), None);
        while bytes.len() < info.size {
            let chunk = match self.stream.direct_get_next_for_subject(&subject, next).await {
                Ok(chunk) if !chunk.payload.is_empty() => chunk,
                Err(error) if error.kind() != DirectGetErrorKind::NotFound => {
                    return Err(failed("read an object")(error));
                }
                _ => return Ok(None),
            };
            bytes.extend_from_slice(&chunk.payload);
            next = Some(chunk.sequence + 1);
        }
        Ok((bytes.len() == info.size).then_some(bytes))
    }
}
