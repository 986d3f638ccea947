//! From a job's payload to the bytes of its result, within the memory cap.

use std::sync::Arc;

use cyclotome::wire::Limits;
use cyclotome::{
    Bfv, Bgv, Ciphertext, Ckks, Context, Device, EvaluationKeys, Params, Program, Scheme,
};
use tokio::sync::{RwLock, Semaphore};
use tracing::info;

use super::Arguments;
use super::batch::Lane;
use super::cache::Cache;
use super::fault::Fault;
use crate::error::FailureKind::{Malformed, Missing, Refused, TooLarge};
use crate::messages::{Job, Outcome, from_line, next_object, read_ciphertexts, to_line};
use crate::names::{Digest, JobId, Name};
use crate::store::{Fetched, Store};

/// The keys and programs that are fetched at once. Each takes up to the memory cap on the host.
const LOADS: usize = 2;

pub(super) struct Evaluation {
    device: Device,
    cache: Cache,
    limits: Limits,
    memory_cap: usize,
    job_size: usize,
    /// Jobs share it. One that has found no room takes it alone.
    room: RwLock<()>,
    loads: Semaphore,
}

struct Request<'a> {
    tenant: &'a Name,
    store: &'a Store,
    job: Job,
    inputs: Arc<Vec<u8>>,
}

impl Evaluation {
    pub fn new(device: Device, arguments: &Arguments) -> Self {
        let Arguments { memory_cap, job_size, allow_insecure, .. } = *arguments;
        device.set_memory_cap(Some(memory_cap));
        let limits = Limits::new().max_memory(memory_cap as u64);
        let limits = if allow_insecure { limits.allow_insecure() } else { limits };
        let cache = Cache::new(device.clone(), memory_cap / 2);
        let (room, loads) = (RwLock::default(), Semaphore::new(LOADS));
        Self { device, cache, limits, memory_cap, job_size, room, loads }
    }

    pub async fn run(
        &self,
        tenant: &Name,
        store: &Store,
        id: &JobId,
        payload: &[u8],
    ) -> Result<Vec<u8>, Fault> {
        let job =
            from_line(payload).map_err(|it| Fault::job(Malformed, format!("the job: {it}")))?;
        let inputs = Arc::new(fetch(store, &id.inputs(), self.job_size).await?);
        let request = Request { tenant, store, job, inputs };
        let shared = self.room.read().await;
        match self.in_its_scheme(&request).await {
            Err(Fault::NoRoom(_)) => drop(shared),
            outcome => return outcome,
        }
        let _alone = self.room.write().await;
        match self.in_its_scheme(&request).await {
            Err(Fault::NoRoom(_)) => self.cache.clear(),
            outcome => return outcome,
        }
        self.in_its_scheme(&request).await
    }

    async fn in_its_scheme(&self, request: &Request<'_>) -> Result<Vec<u8>, Fault> {
        match request.job.scheme.as_str() {
            Bfv::NAME => self.evaluate::<Bfv>(request).await,
            Bgv::NAME => self.evaluate::<Bgv>(request).await,
            Ckks::NAME => self.evaluate::<Ckks>(request).await,
            other => Err(Fault::job(Malformed, format!("the job: unknown scheme {other:?}"))),
        }
    }

    async fn evaluate<S: Scheme>(&self, request: &Request<'_>) -> Result<Vec<u8>, Fault> {
        let (Job { program, keys, .. }, limits) = (&request.job, self.limits);
        let device = self.device.clone();
        let load = move |mut bytes: &[u8]| {
            let params = Params::<S>::from_bytes_with(next_object(&mut bytes)?, limits)?;
            let context = Context::new(&params, &device)?;
            Ok((Arc::new(Program::from_bytes_with(&context, bytes, limits)?), context))
        };
        let loaded = self.cached(request, "the program", program, program.program(), load).await?;
        let (program, context) = &*loaded;

        let own = context.clone();
        let load = move |bytes: &[u8]| {
            own.evaluator(&EvaluationKeys::from_bytes_with(&own, bytes, limits)?).map(Lane::new)
        };
        let lane = self.cached(request, "the keys", keys, keys.keys(), load).await?;

        let (context, bytes) = (context.clone(), request.inputs.clone());
        let inputs = self.device.spawn(move || read_ciphertexts(&context, &bytes, limits)).await;
        let inputs = inputs.map_err(Fault::in_step(Malformed, "the inputs"))?;
        let (outputs, most) = (lane.replay(program, inputs).await?, self.job_size);
        let result = self.device.spawn(move || save(&outputs, most)).await;
        result.map_err(Fault::in_step(Refused, "the outputs"))?.ok_or_else(|| {
            Fault::job(TooLarge, format!("the outputs take over {most} bytes, the worker's limit"))
        })
    }

    async fn cached<T: Send + Sync + 'static>(
        &self,
        request: &Request<'_>,
        what: &'static str,
        digest: &Digest,
        name: String,
        load: impl FnOnce(&[u8]) -> cyclotome::Result<T> + Send + 'static,
    ) -> Result<Arc<T>, Fault> {
        let fill = async {
            let _permit = self.loads.acquire().await;
            let (bytes, digest) =
                (fetch(request.store, &name, self.memory_cap).await?, digest.clone());
            let load = move || (Digest::of(&bytes) == digest).then(|| load(&bytes)).transpose();
            let object = self.device.spawn(load).await.map_err(Fault::in_step(Malformed, what))?;
            let object =
                object.ok_or_else(|| Fault::job(Malformed, format!("{name} has another digest")));
            object.inspect(|_| info!(name, "loaded"))
        };
        self.cache.get(request.tenant, &name, fill).await
    }
}

async fn fetch(store: &Store, name: &str, most: usize) -> Result<Vec<u8>, Fault> {
    match store.get(name, most).await? {
        Fetched::Bytes(bytes) => Ok(bytes),
        Fetched::Missing => {
            Err(Fault::job(Missing, format!("{name} has expired, or was never stored")))
        }
        Fetched::TooLarge(len) => Err(Fault::job(
            TooLarge,
            format!("{name} has {len} bytes; the worker's limit is {most}"),
        )),
    }
}

/// `None` beyond `most` bytes: a program may name one value as any number of outputs.
fn save<S: Scheme>(outputs: &[Ciphertext<S>], most: usize) -> cyclotome::Result<Option<Vec<u8>>> {
    let mut result = to_line(&Outcome::Outputs(outputs.len()));
    for output in outputs {
        output.write_to(&mut result)?;
        if result.len() > most {
            return Ok(None);
        }
    }
    Ok(Some(result))
}
