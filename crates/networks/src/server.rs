//! The party with the model.

use std::fmt;
use std::io::{Read, Write};

use cyclotome_core::{Ciphertext, Ckks, Context, Device};

use crate::envelope::{Envelope, Message, REPLY_SCALE};
use crate::error::{Error, Result, malformed};
use crate::keys::Keys;
use crate::layer::{Layer, Network, Parts};
use crate::model::Model;
use crate::plan::{Blocks, FLOOD, Layout, Plan, weight_bytes};
use crate::sentinel::Sentinel;

/// So many groups of inputs share each reading of the keys and the weights.
const GROUPS_AT_ONCE: usize = 8;
/// A CPU encodes larger weights afresh for each layer.
const KEPT_ON_A_CPU: u64 = 4 << 30;

/// Evaluates one model on the queries of any number of clients, without any secret key. Threads may share it.
///
/// Its first query also encodes the weights.
pub struct Server {
    network: Network,
    context: Context<Ckks>,
    layers: Vec<Layer>,
}

impl Server {
    /// `plan` was compiled from `model`.
    pub fn new(model: &Model, plan: &Plan, device: &Device) -> Result<Self> {
        if plan.private.model != model.fingerprint
            || plan.private.stages.len() != model.layers.len()
        {
            return Err(Error::ModelMismatch);
        }
        let (params, layouts) = (plan.schema.params(), Layout::of_layers(model));
        let blocks =
            Blocks::of_layers(model, &layouts, plan.schema.packing(), &plan.private.stages)?;
        let keeps = device.name() != "cpu"
            || weight_bytes(params, &blocks, &plan.private.stages) <= KEPT_ON_A_CPU;
        let layer = |(index, blocks): (usize, Option<_>)| {
            Some(Layer::new(blocks?, plan.private.stages[index].clone()?, keeps))
        };
        let layers = blocks.into_iter().enumerate().filter_map(layer).collect::<Result<_>>()?;
        let network = Network { model: model.clone(), plan: plan.clone(), layouts };
        Ok(Self { context: Context::new(params, device)?, network, layers })
    }

    /// Validates what [`Client::write_keys`](crate::Client::write_keys) wrote, and puts it on the device. It
    /// takes no byte after the keys.
    pub fn read_keys(&self, keys: impl Read) -> Result<Keys> {
        Keys::read(&self.network.plan.schema, &self.context, keys)
    }

    /// Answers a query, and flushes. It takes no byte after the query. If it fails, discard what it wrote.
    pub fn evaluate(&self, keys: &Keys, query: impl Read, reply: impl Write) -> Result<()> {
        self.evaluate_with_progress(keys, query, reply, |_| {})
    }

    /// [`evaluate`](Self::evaluate), which tells `progress` the share of the work that is done, from 0 to 1.
    pub fn evaluate_with_progress(
        &self,
        keys: &Keys,
        mut query: impl Read,
        mut reply: impl Write,
        mut progress: impl FnMut(f64),
    ) -> Result<()> {
        let schema = &self.network.plan.schema;
        if keys.schema != schema.fingerprint {
            return Err(Error::SchemaMismatch);
        }
        let envelope = Envelope::read(Message::Query, schema, &mut query)?;
        envelope.check_key(keys.public.key_fingerprint())?;
        Envelope { message: Message::Reply, ..envelope }.write(schema, &mut reply)?;
        let (mut groups, mut done) = (envelope.groups().peekable(), 0.0);
        while groups.peek().is_some() {
            let counts = Vec::from_iter(groups.by_ref().take(GROUPS_AT_ONCE));
            let share = counts.iter().sum::<usize>() as f64
                / envelope.inputs as f64
                / self.layers.len() as f64;
            let (mut values, mut sentinel) =
                (vec![Parts::new(); self.network.model.layers.len()], Sentinel::default());
            values[0] = self.receive(envelope, counts.len(), &mut query)?;
            for (at, layer) in self.layers.iter().enumerate() {
                values[layer.blocks.layer] =
                    layer.evaluate(&self.network, &keys.evaluator, &values, &mut sentinel)?;
                let is_read_later = |source| {
                    self.layers[at + 1..]
                        .iter()
                        .any(|it| it.blocks.sources().any(|it| it == source))
                };
                layer
                    .blocks
                    .sources()
                    .filter(|&it| !is_read_later(it))
                    .for_each(|it| values[it].clear());
                done += share;
                progress(f64::min(done, 1.0));
            }
            self.send(keys, &values[values.len() - 1], sentinel, &counts, &mut reply)?;
        }
        progress(1.0);
        reply.flush().map_err(Error::Io)
    }

    fn receive(&self, envelope: Envelope, groups: usize, query: &mut impl Read) -> Result<Parts> {
        let schema = &self.network.plan.schema;
        let (parts, mut all) = (schema.input_parts(), Vec::new());
        for _ in 0..groups * parts {
            let x = envelope.receive(&self.context, schema.fields.input_level, &mut *query)?;
            if x.scale() != schema.params().scale() {
                return Err(malformed(
                    "message",
                    "a ciphertext has another scale than the schema's",
                ));
            }
            all.push(x);
        }
        (0..parts).map(|part| Ok(Ciphertext::stack(all[part..].iter().step_by(parts))?)).collect()
    }

    /// Clears all but the real parts of the outputs of each group's inputs, adds the sentinel, and floods.
    fn send(
        &self,
        keys: &Keys,
        outputs: &Parts,
        sentinel: Sentinel,
        counts: &[usize],
        reply: &mut impl Write,
    ) -> Result<()> {
        let (schema, evaluator) = (&self.network.plan.schema, &keys.evaluator);
        let (slots, lanes, sentinel) =
            (schema.params().slots(), schema.fields.lanes, sentinel.finish(evaluator)?);
        let doubled = outputs
            .iter()
            .map(|x| evaluator.add(x, &evaluator.conjugate(x)?))
            .collect::<Result<Parts, _>>()?;
        for (item, &count) in counts.iter().enumerate() {
            let mut mask = vec![0.0; outputs.len() * slots];
            schema
                .fields
                .output_positions
                .iter()
                .for_each(|&it| mask[it as usize * lanes..][..count].fill(0.5));
            for (x, mask) in doubled.iter().zip(mask.chunks(slots)) {
                let scale = REPLY_SCALE / x.scale() * schema.params().primes()[x.level()] as f64;
                let cleared = evaluator.multiply_plain(
                    &x.item(item)?,
                    &self.context.encode_at(mask, x.level(), scale)?,
                )?;
                let add = |sum, it: &Ciphertext<Ckks>| {
                    evaluator.add(&sum, &it.item(item)?.with_scale(REPLY_SCALE)?)
                };
                let sum = sentinel
                    .iter()
                    .try_fold(cleared.with_scale(REPLY_SCALE)?, add)?
                    .assume_precision(1.0 - FLOOD.log2())?;
                keys.public.rerandomize_with_flooding(&sum, FLOOD)?.write_to(&mut *reply)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("schema", &self.network.plan.schema).finish_non_exhaustive()
    }
}
