//! A tenant with its keys, and jobs with the answers of local evaluation.

use std::time::{Duration, Instant};

use cyclotome::{Bfv, Ciphertext, Context, Device, EvaluationKeys, KeyHolder, Params, Program};
use cyclotome::{Scheme, SecretKey};
use cyclotome_worker::{Client, Concealment, Error, Failure, JobId, Result};
use cyclotome_worker::{StoredKeys, StoredProgram, StoredPublicKey};

use crate::processes::DEADLINE;

pub struct Tenant<S: Scheme> {
    pub client: Client,
    pub context: Context<S>,
    pub secret: SecretKey<S>,
    pub owner: KeyHolder<S>,
    pub keys: EvaluationKeys<S>,
    pub stored_keys: StoredKeys<S>,
}

pub struct Task<S: Scheme> {
    pub program: Program<S>,
    pub stored: StoredProgram<S>,
}

pub struct Job {
    pub id: JobId,
    expected: cyclotome::Result<Vec<Vec<u8>>>,
}

fn stored_forms<S: Scheme>(outputs: Vec<Ciphertext<S>>) -> Vec<Vec<u8>> {
    outputs.iter().map(|output| output.to_bytes_unblinded().unwrap()).collect()
}

impl<S: Scheme> Tenant<S> {
    pub async fn new(client: Client, params: Params<S>) -> Self {
        let context = Context::new(&params, &Device::cpu()).unwrap();
        let secret = SecretKey::generate(&params).unwrap();
        let owner = context.key_holder(&secret).unwrap();
        let keys = owner.evaluation_keys().relinearization().rotations([1]).generate().unwrap();
        let stored_keys = client.store_keys(&keys).await.unwrap();
        Self { client, context, secret, owner, keys, stored_keys }
    }

    pub async fn store(&self, program: Program<S>) -> Task<S> {
        Task { stored: self.client.store_program(&program).await.unwrap(), program }
    }

    /// x y + x, rotated, and x + y, with so many more products that change neither.
    fn circuit(&self, idle_products: usize) -> Program<S> {
        let program = self.context.record(2, |evaluator, inputs| {
            let (x, y) = (&inputs[0], &inputs[1]);
            let product = evaluator.multiply(x, y)?;
            let mut sum = evaluator.add(&product, x)?;
            for _ in 0..idle_products {
                sum = evaluator.sub(&evaluator.add(&sum, &evaluator.multiply(x, y)?)?, &product)?;
            }
            Ok(vec![evaluator.apply_galois(&sum, 3)?, evaluator.add(x, y)?])
        });
        program.unwrap()
    }

    pub async fn task(&self, idle_products: usize) -> Task<S> {
        self.store(self.circuit(idle_products)).await
    }

    pub async fn submit(&self, task: &Task<S>, inputs: &[Ciphertext<S>]) -> Job {
        let evaluator = self.context.evaluator(&self.keys).unwrap();
        // Storing rounds the estimate of a computed input, and must change no word of an output.
        let load = |bytes: &Vec<u8>| Ciphertext::from_bytes(&self.context, bytes).unwrap();
        let loaded: Vec<_> = stored_forms(inputs.to_vec()).iter().map(load).collect();
        let outputs = evaluator.replay(&task.program, &loaded);
        if !loaded.iter().zip(inputs).all(|(x, y)| x.is_like(y)) {
            let words = |all: Vec<Ciphertext<S>>| Vec::from_iter(all.iter().map(|x| x.to_words()));
            let direct = evaluator.replay(&task.program, inputs);
            assert!(direct.map(words) == outputs.clone().map(words));
        }
        let id = self.client.submit(&task.stored, &self.stored_keys, inputs).await.unwrap();
        Job { id, expected: outputs.map(stored_forms) }
    }

    pub async fn store_public_key(&self) -> StoredPublicKey<S> {
        self.client.store_public_key(&self.owner.public_key().unwrap()).await.unwrap()
    }

    pub async fn conceal(&self, task: &Task<S>, how: &Concealment<S>, x: &Ciphertext<S>) -> JobId {
        self.client.submit_concealed(&task.stored, &self.stored_keys, how, [x]).await.unwrap()
    }

    pub async fn wait(&self, job: &JobId) -> Result<Vec<Ciphertext<S>>> {
        tokio::time::timeout(DEADLINE, self.client.wait(job, &self.context)).await.unwrap()
    }

    /// Its outputs have the bytes of local evaluation, noise estimates and all.
    pub async fn check(&self, job: &Job) {
        let outputs = stored_forms(self.wait(&job.id).await.unwrap());
        assert!(&outputs == job.expected.as_ref().unwrap(), "job {} differs", job.id);
    }

    pub async fn failure(&self, job: &JobId) -> Failure {
        match self.wait(job).await {
            Err(Error::Job(failure)) => failure,
            other => panic!("expected a failed job, and got {other:?}"),
        }
    }
}

impl Tenant<Bfv> {
    pub async fn small(client: Client) -> Self {
        Self::new(client, Params::<Bfv>::builder().degree(4096).plain_bits(16).build().unwrap())
            .await
    }

    pub fn encrypt(&self, value: u64, items: usize) -> Ciphertext<Bfv> {
        let values: Vec<_> = (0..items as u64).map(|item| [value, item]).collect();
        self.owner.encrypt(&self.context.encode_batch(&values).unwrap()).unwrap()
    }

    pub async fn job(&self, task: &Task<Bfv>, value: u64) -> Job {
        self.submit(task, &[self.encrypt(value, 1), self.encrypt(2, 1)]).await
    }

    /// A job that takes this machine's CPU at least half of `time`, and mostly all.
    pub async fn slow_job(&self, time: Duration) -> Job {
        let (evaluator, x) = (self.context.evaluator(&self.keys).unwrap(), self.encrypt(1, 16));
        let product = |_| {
            let start = Instant::now();
            evaluator.multiply(&x, &x).map(|_| start.elapsed()).unwrap()
        };
        let quickest = (0..20).map(product).min().unwrap();
        let task = self.task(time.div_duration_f64(quickest) as usize).await;
        let inputs = [x.clone(), self.encrypt(2, 16)];
        let id = self.client.submit(&task.stored, &self.stored_keys, &inputs).await.unwrap();
        Job { id, expected: evaluator.replay(&task.program, &inputs).map(stored_forms) }
    }
}
