//! Joint decryption, in the open or for one receiver.

use std::collections::HashSet;
use std::sync::Arc;

use super::request::{Slots, Task};
use super::secrets::Secrets;
use super::{Digest, Hasher, Label, Quorum, Request, Round};
use crate::backend::{Axis, Op, Polys, Shape};
use crate::noise::Estimate;
use crate::rlwe::batch::Batch;
use crate::rlwe::{Exposure, check_looks_random};
use crate::scheme::gaussian::gaussian_noise;
use crate::scheme::{Operand, Origin, Phase, Rules, RulesOf};
use crate::{Ciphertext, Error, Fingerprint, PartyError, Plaintext, PublicKey, Result, Scheme};

/// log2 of the widest Gaussian that doubles hold.
const WIDEST: f64 = 1000.0;

/// A ciphertext that the parties may answer for.
pub(super) struct Target<S: Scheme> {
    pub quorum: Quorum<S>,
    /// With the estimate that it has once it is saved, on which all parties agree.
    pub x: Batch<S>,
    /// log2 of the deviation that each party adds.
    pub width: f64,
    pub label: Label,
    items: Vec<Digest>,
}

pub(super) fn unsuitable(reason: &'static str) -> Error {
    PartyError::UnsuitableCiphertext { reason }.into()
}

/// Accepts a shortfall of no bits.
pub(super) fn check_room(missing: f64) -> Result<()> {
    (missing <= 0.0)
        .then_some(())
        .ok_or(PartyError::NoRoomToSmudge { bits: missing.ceil() as u32 }.into())
}

impl<S: Scheme> Target<S> {
    pub fn new(
        quorum: &Quorum<S>,
        round: Round,
        x: &Ciphertext<S>,
        receiver: Option<&PublicKey<S>>,
    ) -> Result<Self> {
        let (context, engine) = (quorum.context(), quorum.context().engine());
        let (model, polys) = (context.params().noise(), x.0.operand(context)?.polys);
        Fingerprint::join(Some(quorum.committee().key_fingerprint()), x.key_fingerprint())?;
        let noise = x.0.noise.published(x.0.scale());
        let noise = if x.0.history.has_exact_estimate { noise.rounded() } else { noise };
        let hides_values = round == Round::Refresh && !RulesOf::<S>::HAS_PLAIN_MODULUS;
        let width =
            if hides_values { model.masking_width(noise) } else { model.smudging_width(noise) };
        let width =
            width.ok_or(unsuitable("its noise is unknown, so no smudging is sure to cover it"))?;
        let faults = [
            (x.batch_len() == 0, "it has no item"),
            (x.size() != 2, "it has more than two polynomials; `relinearize` it"),
            (
                !x.0.is_verified(),
                "its noise is only a claim, as after a `switch` or an `assume_` call, or no fingerprint shows its key",
            ),
            (
                x.0.history.exposure == Exposure::ClearedSlots,
                "slots were cleared at the last level, where one mask leaves them readable; leave two levels for `sum_slots` or `keep_slots`",
            ),
            (
                x.needs_rerandomization(),
                "a plaintext has entered it, so each saved copy differs; `rerandomize` it, and give all parties that one",
            ),
            (
                !RulesOf::<S>::HAS_PLAIN_MODULUS && context.params().range().is_none(),
                "without a declared range its error has no bound",
            ),
            (width > WIDEST, "its noise is too wide to sample; `compact` it"),
        ];
        faults.into_iter().find(|it| it.0).map_or(Ok(()), |it| Err(unsuitable(it.1)))?;

        // The first row stays when CKKS drops primes.
        let masks = polys.polys(1..2).restrict(context.ring().data_basis(1));
        let item = |at: usize| {
            check_looks_random(&x.0.item(at)?).map_err(|error| match error {
                Error::DegenerateKey => {
                    unsuitable("its words do not look random, so a share would show the secret")
                }
                error => error,
            })?;
            Ok(Hasher::new("item").polys(engine, &masks.items(at..at + 1))?.finish())
        };
        let items = (0..x.batch_len()).map(item).collect::<Result<Vec<_>>>()?;
        if HashSet::<_>::from_iter(&items).len() < items.len() {
            return Err(unsuitable(
                "two of its items have the same mask, which gets only one share",
            ));
        }
        let subject = quorum
            .hasher(round)
            .number(x.batch_len() as u64)
            .number(RulesOf::<S>::to_bits(x.0.factor));
        let subject = subject.number(width as u64).polys(engine, &polys)?;
        let subject = receiver.iter().try_fold(subject, |subject, key| {
            subject.polys(engine, &key.0.operand(context)?.polys)
        })?;
        Ok(Self {
            quorum: quorum.clone(),
            x: Batch { noise, ..x.0.with(context, polys) },
            width,
            label: quorum.label(round, subject),
            items,
        })
    }

    pub fn request<T, K: Task<T> + 'static>(self, task: impl FnOnce(Self) -> K) -> Request<S, T> {
        let (quorum, label, slots) =
            (self.quorum.clone(), self.label, Slots::Items(self.items.clone()));
        Request { quorum, label, slots, task: Arc::new(task(self)) }
    }

    /// One polynomial for each item.
    pub fn shape(&self) -> Shape {
        Shape { polys: 1, ..self.x.shape() }
    }

    /// The estimate with the Gaussians of all participants.
    pub fn smudged(&self) -> Estimate {
        self.x.context.params().noise().with_gaussians(
            self.x.noise,
            self.width,
            self.quorum.participants.len(),
        )
    }

    /// Accepts smudging under which the result is still right, or in CKKS still has its leading digits.
    pub fn check_smudging(&self) -> Result<()> {
        let (model, level, noise) =
            (self.x.context.params().noise(), self.x.level(), self.smudged());
        check_room(match model.declared_bounds(noise) {
            None => 1.0 - model.budget(noise, level).unwrap_or(0.0),
            Some((size, error)) => {
                let scale = self.x.scale().log2();
                let least = self.x.context.params().least_joint_precision((size - scale).exp2());
                error - (scale - least).min(model.room(level) - 2.0)
            }
        })
    }

    /// c1 times a participant's term, in NTT form.
    pub fn masked(&self, secrets: &Secrets, term: &Polys) -> Result<Polys> {
        secrets.product(&in_values(secrets, self.x.polys.polys(1..2))?, term)
    }

    pub fn gaussians(&self, secrets: &Secrets, shape: Shape) -> Result<Polys> {
        // A power of two is exact on every platform.
        gaussian_noise(
            &secrets.engine,
            &secrets.seed("smudging", &self.label.subject),
            shape,
            libm::ldexp(1.0, self.width as i32),
        )
    }

    /// [`masked`](Self::masked), with smudging.
    pub fn opened(&self, secrets: &Secrets, term: &Polys) -> Result<Polys> {
        let (ring, noise) = (secrets.engine.ring(), self.gaussians(secrets, self.shape())?);
        let noise = secrets.run(Op::times(ring, noise, RulesOf::<S>::error_unit(ring) as i64))?;
        secrets.run(Op::Add(self.masked(secrets, term)?, noise))
    }

    /// A sum of shares in the form of a ciphertext.
    pub fn in_ciphertext_form(&self, values: Polys) -> Result<Polys> {
        let context = &self.x.context;
        if context.ring().keeps_values() {
            Ok(values)
        } else {
            context.engine().run(Op::Inverse(values))
        }
    }

    /// The message of c0 + `sum`. BFV and BGV measure it, since a wrong share would leave garbage.
    pub fn decrypted(&self, sum: Polys) -> Result<(Operand<S::Factor>, Origin)> {
        let (context, engine) = (&self.x.context, self.x.context.engine());
        // That is the phase of (c0, sum) under the secret 1.
        let powers = engine.run(Op::affine(context.ring(), sum.items(0..1), |_| (0, 1)))?;
        let parts = vec![self.x.polys.polys(0..1), self.in_ciphertext_form(sum)?];
        let ciphertext = engine.run_secret(Op::Join { parts, axis: Axis::Polys })?;
        let phase = Phase {
            engine,
            setting: context.params().setting(),
            ciphertext,
            noise: self.smudged(),
            powers,
        };
        match RulesOf::<S>::HAS_PLAIN_MODULUS {
            true => RulesOf::<S>::decrypt_safely(&phase, self.x.factor, false),
            false => RulesOf::<S>::decrypt(&phase, self.x.factor),
        }
    }
}

fn in_values(secrets: &Secrets, polys: Polys) -> Result<Polys> {
    if secrets.engine.ring().keeps_values() { Ok(polys) } else { secrets.run(Op::Forward(polys)) }
}

/// Each takes a pair under the committee's key, of known noise and with room for the smudging. Each item counts
/// as one of the [`decryptions`](crate::Params::decryptions).
impl<S: Scheme> Quorum<S> {
    /// Decrypts x for **anyone who sees all the shares**.
    pub fn decrypt(&self, x: &Ciphertext<S>) -> Result<Request<S, Plaintext<S>>> {
        let target = Target::new(self, Round::Decryption, x, None)?;
        target.check_smudging().map(|()| target.request(Decryption))
    }

    /// Encrypts the values of x for one receiver alone. Its key is an ordinary one, under the same parameters.
    pub fn switch(
        &self,
        x: &Ciphertext<S>,
        receiver: &PublicKey<S>,
    ) -> Result<Request<S, Ciphertext<S>>> {
        let target = Target::new(self, Round::Switch, x, Some(receiver))?;
        target
            .check_smudging()
            .map(|()| target.request(|target| Switch { target, receiver: receiver.clone() }))
    }
}

#[cfg(feature = "ckks")]
impl Quorum<crate::Ckks> {
    /// The bits after the binary point that are right in every slot of [`decrypt`](Self::decrypt), at the least.
    pub fn estimated_precision(&self, x: &Ciphertext<crate::Ckks>) -> Result<f64> {
        let (target, model) =
            (Target::new(self, Round::Decryption, x, None)?, self.context().params().noise());
        let error = model
            .declared_bounds(model.decrypted(target.smudged()))
            .map_or(f64::INFINITY, |it| it.1);
        Ok(x.scale().log2() - error)
    }
}

struct Decryption<S: Scheme>(Target<S>);

impl<S: Scheme> Task<Plaintext<S>> for Decryption<S> {
    fn shapes(&self) -> Vec<Shape> {
        vec![self.0.shape()]
    }

    fn contribute(&self, secrets: &Secrets, term: &Polys) -> Result<Vec<(Digest, Polys)>> {
        Ok(vec![(self.0.label.subject, self.0.opened(secrets, term)?)])
    }

    fn conclude(&self, mut sums: Vec<Polys>) -> Result<Plaintext<S>> {
        Ok(Plaintext::new(&self.0.x.context, self.0.decrypted(sums.remove(0))?))
    }
}

/// Each share of a decryption is inside an encryption of zero.
struct Switch<S: Scheme> {
    target: Target<S>,
    receiver: PublicKey<S>,
}

impl<S: Scheme> Task<Ciphertext<S>> for Switch<S> {
    fn shapes(&self) -> Vec<Shape> {
        vec![self.target.x.shape()]
    }

    fn contribute(&self, secrets: &Secrets, term: &Polys) -> Result<Vec<(Digest, Polys)>> {
        let (target, id) = (&self.target, self.target.label.subject);
        let zeros = in_values(
            secrets,
            self.receiver.encrypt_zeros(secrets.seed("zero", &id), target.shape())?,
        )?;
        Ok(vec![(id, secrets.run(Op::Add(zeros, target.opened(secrets, term)?))?)])
    }

    fn conclude(&self, mut sums: Vec<Polys>) -> Result<Ciphertext<S>> {
        let (target, x) = (&self.target, &self.target.x);
        let polys = x
            .context
            .engine()
            .run(Op::Add(target.in_ciphertext_form(sums.remove(0))?, x.polys.polys(0..1)))?;
        let noise = target
            .quorum
            .participants()
            .fold(target.smudged(), |sum, _| x.context.params().noise().encrypted_publicly(sum));
        let mut switched = Batch {
            noise,
            key: self.receiver.key_fingerprint(),
            blinder: None,
            ..x.with(&x.context, polys)
        };
        // The receiver's decryption then measures it, and so sees a wrong share.
        switched.history.is_unverified = switched.key.is_some();
        Ok(Ciphertext(switched))
    }
}
