//! Joint public, Galois and relinearization keys.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::request::{Slots, Task};
use super::secrets::Secrets;
use super::{Digest, Hasher, Quorum, Request, Round, Run};
use crate::backend::{Axis, Distribution, Engine, Op, Polys, Seed, Shape};
use crate::error::bounded;
use crate::rlwe::batch::Batch;
use crate::rlwe::{KeyLayout, Purpose, SwitchingKey};
use crate::{Context, EvaluationKeys, Result, Scheme};

/// Uniform polynomials that all parties derive alike, with an item for each digit.
#[derive(Clone, Copy)]
pub(super) struct Mask {
    pub id: Digest,
    pub shape: Shape,
}

impl Mask {
    pub fn of_public_key<S: Scheme>(run: &Run<S>) -> Self {
        let ring = run.context().ring();
        Self {
            id: Hasher::new("public key").bytes(&run.digest()).finish(),
            shape: KeyLayout::one_digit(ring).shape(ring, 1),
        }
    }

    fn of_key<S: Scheme>(quorum: &Quorum<S>, round: Round, element: u32) -> Self {
        let ring = quorum.context().ring();
        Self {
            id: quorum.hasher(round).bytes(b"mask").number(element.into()).finish(),
            shape: KeyLayout::whole(ring).shape(ring, 1),
        }
    }

    pub fn polys(&self, engine: &Engine) -> Result<Polys> {
        engine.run(Op::Sample {
            distribution: Distribution::Uniform,
            seed: Seed::from_bytes(self.id),
            shape: self.shape,
        })
    }

    /// message - a secret - e. A mask serves one call.
    pub fn encrypt<S: Scheme>(
        &self,
        secrets: &Secrets,
        secret: &Polys,
        message: Option<Polys>,
    ) -> Result<Polys> {
        let masked = secrets.noisy::<S>(
            secrets.product(&self.polys(&secrets.engine)?, secret)?,
            "error",
            &self.id,
        )?;
        secrets.run(match message {
            Some(message) => Op::Subtract(message, masked),
            None => Op::Negate(masked),
        })
    }

    /// The pairs (body, a).
    pub fn pair<S: Scheme>(&self, context: &Context<S>, body: Polys) -> Result<Batch<S>> {
        let polys = context.engine().run(Op::Join {
            parts: vec![body, self.polys(context.engine())?],
            axis: Axis::Polys,
        })?;
        Ok(Batch { mask_seed: Some(Seed::from_bytes(self.id)), ..Batch::new(context, polys) })
    }
}

impl<S: Scheme> Quorum<S> {
    /// A key for each of these rotations: left, or right if negative.
    pub fn rotation_keys(
        &self,
        steps: impl IntoIterator<Item = i64>,
    ) -> Result<Request<S, EvaluationKeys<S>>> {
        let steps = bounded::collect("rotations", steps)?.into_iter().filter(|&it| it != 0);
        self.galois_keys(
            steps
                .map(|it| self.context().params().rotation_element(it))
                .collect::<Result<Vec<_>>>()?,
        )
    }

    /// A key for each of these Galois elements, such as those of a [`Program`](crate::Program::galois_elements).
    pub fn galois_keys(
        &self,
        elements: impl IntoIterator<Item = u32>,
    ) -> Result<Request<S, EvaluationKeys<S>>> {
        let (params, round) = (self.context().params(), Round::GaloisKeys);
        let elements = BTreeSet::from_iter(bounded::collect("Galois elements", elements)?);
        elements
            .iter()
            .try_for_each(|&it| params.check_element(it).and(params.check_key_switching()))?;
        let masks =
            Vec::from_iter(elements.into_iter().map(|it| (it, Mask::of_key(self, round, it))));
        let label =
            self.label(round, masks.iter().fold(self.hasher(round), |all, it| all.bytes(&it.1.id)));
        let slots = Slots::Keys(masks.iter().map(|it| it.1.id).collect());
        Ok(Request {
            quorum: self.clone(),
            label,
            slots,
            task: Arc::new(Galois { quorum: self.clone(), masks }),
        })
    }

    /// The key that products need, in two rounds. Each participant combines the shares of the first, and so has
    /// the request of the second. [`extend`](EvaluationKeys::extend) joins the result with other keys.
    pub fn relinearization_key(&self) -> Result<Request<S, Request<S, EvaluationKeys<S>>>> {
        self.context().params().check_key_switching()?;
        let round = Round::RelinearizationFirst;
        let (mask, label) = (Mask::of_key(self, round, 0), self.label(round, self.hasher(round)));
        Ok(Request {
            quorum: self.clone(),
            label,
            slots: Slots::Keys(vec![mask.id]),
            task: Arc::new(FirstRound { quorum: self.clone(), mask }),
        })
    }

    fn keys(
        &self,
        keys: impl Iterator<Item = Result<(Purpose, Batch<S>)>>,
    ) -> Result<EvaluationKeys<S>> {
        let (key, mut set) =
            (Some(self.committee().key_fingerprint()), EvaluationKeys::empty(self.context()));
        set.by_purpose = keys
            .map(|it| it.map(|(purpose, batch)| (purpose, SwitchingKey(Batch { key, ..batch }))))
            .collect::<Result<_>>()?;
        set.key = key;
        Ok(set)
    }
}

struct Galois<S: Scheme> {
    quorum: Quorum<S>,
    masks: Vec<(u32, Mask)>,
}

impl<S: Scheme> Task<EvaluationKeys<S>> for Galois<S> {
    fn shapes(&self) -> Vec<Shape> {
        self.masks.iter().map(|it| it.1.shape).collect()
    }

    fn contribute(&self, secrets: &Secrets, term: &Polys) -> Result<Vec<(Digest, Polys)>> {
        let part = |&(element, mask): &(u32, Mask)| {
            let message = secrets
                .run(Op::Gadget(secrets.run(Op::Permute { input: term.clone(), element })?))?;
            Ok((mask.id, mask.encrypt::<S>(secrets, term, Some(message))?))
        };
        self.masks.iter().map(part).collect()
    }

    fn conclude(&self, sums: Vec<Polys>) -> Result<EvaluationKeys<S>> {
        let key = |(&(element, mask), body): (&(u32, Mask), _)| {
            Ok((Some(element), mask.pair(self.quorum.context(), body)?))
        };
        self.quorum.keys(self.masks.iter().zip(sums).map(key))
    }
}

/// With a second secret u, the shares add up to (g s - u a, s a), and errors.
struct FirstRound<S: Scheme> {
    quorum: Quorum<S>,
    mask: Mask,
}

impl<S: Scheme> Task<Request<S, EvaluationKeys<S>>> for FirstRound<S> {
    fn shapes(&self) -> Vec<Shape> {
        vec![Shape { polys: 2, ..self.mask.shape }]
    }

    fn contribute(&self, secrets: &Secrets, term: &Polys) -> Result<Vec<(Digest, Polys)>> {
        let (id, message) = (self.mask.id, secrets.run(Op::Gadget(term.clone()))?);
        let first =
            self.mask.encrypt::<S>(secrets, &secrets.ternary("ephemeral", &id)?, Some(message))?;
        let second = secrets.noisy::<S>(
            secrets.product(&self.mask.polys(&secrets.engine)?, term)?,
            "second error",
            &id,
        )?;
        Ok(vec![(id, secrets.run(Op::Join { parts: vec![first, second], axis: Axis::Polys })?)])
    }

    fn conclude(&self, mut sums: Vec<Polys>) -> Result<Request<S, EvaluationKeys<S>>> {
        let (quorum, round, sum) =
            (self.quorum.clone(), Round::RelinearizationSecond, sums.remove(0));
        let label =
            quorum.label(round, quorum.hasher(round).polys(quorum.context().engine(), &sum)?);
        // The slot does not cover the sum, so u meets only one.
        let slots = Slots::Keys(vec![quorum.hasher(round).finish()]);
        let task =
            SecondRound { quorum: quorum.clone(), first_id: self.mask.id, id: label.subject, sum };
        Ok(Request { quorum, label, slots, task: Arc::new(task) })
    }
}

/// For the sum (h0, h1) of the first round, the shares add up to s h0 + (u - s) h1, which is g s^2 - s h1.
struct SecondRound<S: Scheme> {
    quorum: Quorum<S>,
    first_id: Digest,
    id: Digest,
    sum: Polys,
}

impl<S: Scheme> Task<EvaluationKeys<S>> for SecondRound<S> {
    fn shapes(&self) -> Vec<Shape> {
        vec![Shape { polys: 1, ..self.sum.shape() }]
    }

    fn contribute(&self, secrets: &Secrets, term: &Polys) -> Result<Vec<(Digest, Polys)>> {
        let gap = secrets
            .run(Op::Subtract(secrets.ternary("ephemeral", &self.first_id)?, term.clone()))?;
        let sum = Op::Add(
            secrets.product(&self.sum.polys(0..1), term)?,
            secrets.product(&self.sum.polys(1..2), &gap)?,
        );
        Ok(vec![(self.id, secrets.noisy::<S>(secrets.run(sum)?, "error", &self.id)?)])
    }

    fn conclude(&self, mut sums: Vec<Polys>) -> Result<EvaluationKeys<S>> {
        let (context, parts) = (self.quorum.context(), vec![sums.remove(0), self.sum.polys(1..2)]);
        let key = context.engine().run(Op::Join { parts, axis: Axis::Polys });
        self.quorum.keys([key.map(|polys| (None, Batch::new(context, polys)))].into_iter())
    }
}
