//! Small pieces of a service's work. Each checks its own result.

use std::sync::{Arc, Mutex};

use cyclotome::{Bfv, Bgv, Ciphertext, Ckks, Context, Device, Evaluator, Program, Result};

use crate::awaiting::block_on;
use crate::tenant::{Known, Rows, Tenant, circuit};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    /// With the public key.
    Encrypt,
    /// On the shared evaluator.
    Multiply,
    /// On an evaluator of its own, and awaited.
    Rotate,
    /// Slices, stacks and broadcasts.
    Batch,
    /// The shared program, on the shared evaluator.
    Replay,
    /// A program and an evaluator of its own.
    Record,
    /// Keys and a ciphertext go to the host and come back.
    Move,
    /// Replaces all that is shared but the keys, while others still use it.
    Renew,
    /// A new context, secret and keys.
    Enrol,
}

impl Job {
    pub const ALL: [Self; 9] = [
        Self::Encrypt,
        Self::Multiply,
        Self::Rotate,
        Self::Batch,
        Self::Replay,
        Self::Record,
        Self::Move,
        Self::Renew,
        Self::Enrol,
    ];
}

/// A [`Desk`] of any scheme.
pub trait Work: Sync {
    fn scheme(&self) -> &'static str;

    fn run(&self, job: Job, items: usize, seed: u64) -> Result<()>;

    /// Drops all that jobs have left for one another.
    fn tidy(&self);
}

pub type Open = fn(&Device, usize) -> Result<Box<dyn Work>>;

/// Each opens a desk on a device, at a degree.
pub const SCHEMES: [Open; 3] = [Desk::<Bfv>::open, Desk::<Bgv>::open, Desk::<Ckks>::open];

struct Desk<S: Rows> {
    tenant: Tenant<S>,
    host: Context<S>,
    shared: Mutex<Option<Arc<Shared<S>>>>,
}

struct Shared<S: Rows> {
    evaluator: Evaluator<S>,
    program: Program<S>,
    /// One item, which may not be computed yet.
    operand: Known<S>,
}

impl<S: Rows> Desk<S> {
    fn open(device: &Device, n: usize) -> Result<Box<dyn Work>> {
        let tenant = Tenant::<S>::new(device, n)?;
        let host = Context::new(tenant.context.params(), &Device::cpu())?;
        Ok(Box::new(Self { tenant, host, shared: Mutex::default() }))
    }

    fn shared(&self, seed: u64) -> Result<Arc<Shared<S>>> {
        let current = self.shared.lock().unwrap().clone();
        current.map_or_else(|| self.renew(seed), Ok)
    }

    fn renew(&self, seed: u64) -> Result<Arc<Shared<S>>> {
        let (evaluator, fresh) = (self.tenant.evaluator()?, self.tenant.fresh(1, !seed)?);
        let operand = Known { x: evaluator.negate(&fresh.x)?, rows: fresh.map(|a, _| -a) };
        let program = self.tenant.record(&evaluator, &operand.x)?;
        let shared = Arc::new(Shared { evaluator, program, operand });
        let _previous = self.shared.lock().unwrap().replace(shared.clone());
        Ok(shared)
    }
}

impl<S: Rows> Work for Desk<S> {
    fn scheme(&self) -> &'static str {
        S::NAME
    }

    fn run(&self, job: Job, items: usize, seed: u64) -> Result<()> {
        let (tenant, context) = (&self.tenant, &self.tenant.context);
        let fresh = || tenant.fresh(items, seed);
        match job {
            Job::Encrypt => {
                let rows = tenant.rows(items, seed);
                tenant.check(&tenant.public.encrypt(&S::encode(context, &rows)?)?, &rows)
            }
            Job::Multiply => {
                let (shared, Known { x, rows }) = (self.shared(seed)?, fresh()?);
                let product = shared.evaluator.multiply(&x, &shared.operand.x)?;
                let factor = shared.operand.rows[0].clone();
                drop((shared, x));
                let times = |row: &Vec<i32>| row.iter().zip(&factor).map(|(a, b)| a * b).collect();
                tenant.check(&product, &rows.iter().map(times).collect::<Vec<_>>())
            }
            Job::Rotate => {
                let known = fresh()?;
                let rotated = S::rotate(&tenant.evaluator()?, &known.x)?;
                block_on(rotated.ready())?;
                tenant.check(&rotated, &known.map(|_, neighbour| neighbour))
            }
            Job::Batch => {
                let (shared, known) = (self.shared(seed)?, fresh()?);
                let (last, Shared { evaluator, operand, .. }) =
                    (known.x.item(items - 1)?, &*shared);
                let x = Ciphertext::stack([&last, &operand.x, &known.x])?;
                let rows = [&known.rows[items - 1..], &operand.rows, &known.rows].concat();
                let sum = evaluator.add(&evaluator.square(&x)?, &x)?;
                tenant.check(&sum, &Known { x, rows }.map(|a, _| a * a + a))
            }
            Job::Replay => {
                let (shared, known) = (self.shared(seed)?, fresh()?);
                let outputs = shared.evaluator.replay(&shared.program, [&known.x])?;
                drop(shared);
                tenant.check(&outputs[0], &known.map(circuit))
            }
            Job::Record => {
                let (evaluator, known) = (tenant.evaluator()?, fresh()?);
                let outputs =
                    evaluator.replay(&tenant.record(&evaluator, &known.x)?, [&known.x])?;
                drop(evaluator);
                tenant.check(&outputs[0], &known.map(circuit))
            }
            Job::Move => {
                let (keys, known) = (tenant.keys.to_context(&self.host)?, fresh()?);
                let x = known.x.to_context(&self.host)?.to_context(context)?;
                let rotated = S::rotate(&context.evaluator(&keys.to_context(context)?)?, &x)?;
                tenant.check(&rotated, &known.map(|_, neighbour| neighbour))
            }
            Job::Renew => {
                let shared = self.renew(seed)?;
                tenant.check(&shared.operand.x, &shared.operand.rows)
            }
            Job::Enrol => {
                let tenant = Tenant::under(Context::new(context.params(), context.device())?)?;
                let known = tenant.fresh(items, seed)?;
                tenant.check(&tenant.evaluator()?.square(&known.x)?, &known.map(|a, _| a * a))
            }
        }
    }

    fn tidy(&self) {
        self.shared.lock().unwrap().take();
    }
}
