//! A joint refresh. The parties decrypt x less a mask from each, and encrypt those masks at the top level.

use num_bigint::BigUint;

use super::decryption::{Target, check_room, unsuitable};
use super::keys::Mask;
use super::request::Task;
use super::secrets::Secrets;
use super::{Digest, Hasher, Quorum, Request, Round};
use crate::backend::{Conversion, Engine, Op, Polys, Secrecy, Shape};
use crate::noise::Estimate;
use crate::rlwe::batch::Batch;
use crate::rns::product_of;
use crate::scheme::{Message, Rules, RulesOf, scale_plain};
use crate::{Ciphertext, Result, Scheme};

impl<S: Scheme> Quorum<S> {
    /// The values of x at the top level, which no one sees on the way. BFV and BGV get fresh noise.
    ///
    /// CKKS keeps its error, and loses no precision. Its masks hide the values, so the modulus of x must be about
    /// 2^25 times as large as they are with their scale. That usually takes one level above the lowest.
    pub fn refresh(&self, x: &Ciphertext<S>) -> Result<Request<S, Ciphertext<S>>> {
        let (target, ring) = (Target::new(self, Round::Refresh, x, None)?, self.context().ring());
        let id = Hasher::new("refresh").bytes(&target.label.subject).finish();
        let mask = |basis| Mask { id, shape: Shape { batch: x.batch_len(), polys: 1, basis } };
        if RulesOf::<S>::HAS_PLAIN_MODULUS {
            let mask = mask(ring.data_basis(ring.data_primes()));
            return target
                .check_smudging()
                .map(|()| target.request(|target| Exact { target, mask }));
        }
        let (params, mask) = (self.context().params(), mask(ring.key_basis(ring.data_primes())));
        params.check_key_switching()?;
        let masked =
            params.noise().declared_bounds(target.smudged()).map_or(f64::INFINITY, |it| it.1);
        // The estimate bounds slots, which are the root of n times as large as coefficients.
        check_room(
            masked - f64::from(ring.n().ilog2()) / 2.0 + 1.0 - params.noise().room(x.level()),
        )?;
        let (ratio, special) =
            (params.fresh_scale() / x.0.scale(), params.primes()[ring.data_primes()]);
        let factor = special as f64 * ratio;
        let drift = (factor.round() - factor).abs() / factor;
        if params
            .noise()
            .declared_bounds(target.x.noise)
            .is_none_or(|(size, error)| drift.log2() > error - size)
        {
            return Err(unsuitable(
                "its scale is too large to restore without a loss; `rescale` it",
            ));
        }
        let noise = params.noise().refreshed(target.x.noise, ratio, drift);
        Ok(target.request(|target| Approximate { target, mask, factor, noise }))
    }
}

/// A ciphertext under the committee's key.
fn refreshed<S: Scheme>(target: &Target<S>, polys: Polys, noise: Estimate) -> Ciphertext<S> {
    let (context, mut history) = (&target.x.context, target.x.history);
    history.has_exact_estimate = true;
    Ciphertext(Batch {
        factor: context.params().fresh_factor(),
        noise,
        history,
        key: target.x.key,
        ..Batch::new(context, polys)
    })
}

/// The masks are uniform mod t, and smudging hides the noise.
struct Exact<S: Scheme> {
    target: Target<S>,
    mask: Mask,
}

impl<S: Scheme> Exact<S> {
    /// A plaintext as a part of the phase under so many primes, in NTT form.
    fn embedded(engine: &Engine, plain: Polys, primes: usize) -> Result<Polys> {
        engine.run_secret(Op::Forward(match RulesOf::<S>::message(engine, plain)? {
            Message::Unscaled(plain) => engine.run_secret(scale_plain(plain, primes))?,
            Message::Coefficients(it) | Message::Values(it) => {
                it.restrict(engine.ring().data_basis(primes))
            }
        }))
    }
}

impl<S: Scheme> Task<Ciphertext<S>> for Exact<S> {
    fn shapes(&self) -> Vec<Shape> {
        vec![self.target.shape(), self.mask.shape]
    }

    fn contribute(&self, secrets: &Secrets, term: &Polys) -> Result<Vec<(Digest, Polys)>> {
        let (target, engine, ring) = (&self.target, &secrets.engine, secrets.engine.ring());
        let plain = secrets.uniform(
            secrets.seed("plain", &self.mask.id),
            Shape { basis: ring.plain_basis(), ..self.mask.shape },
        )?;
        let corrected = secrets.run(Op::times(
            ring,
            plain.clone(),
            RulesOf::<S>::to_bits(target.x.factor) as i64,
        ))?;
        let low = Op::Subtract(
            target.opened(secrets, term)?,
            Self::embedded(engine, corrected, target.x.level() + 1)?,
        );
        let high = self.mask.encrypt::<S>(
            secrets,
            term,
            Some(Self::embedded(engine, plain, ring.data_primes())?),
        )?;
        Ok(vec![(target.label.subject, secrets.run(low)?), (self.mask.id, high)])
    }

    fn conclude(&self, sums: Vec<Polys>) -> Result<Ciphertext<S>> {
        let (target, context) = (&self.target, &self.target.x.context);
        let (engine, model) = (context.engine(), context.params().noise());
        let rest = Self::embedded(
            engine,
            target.decrypted(sums[0].clone())?.0.polys,
            context.ring().data_primes(),
        )?;
        let pairs = self.mask.pair(context, engine.run(Op::Add(sums[1].clone(), rest))?)?;
        let each = model.encrypted(model.plain(Estimate::UNKNOWN, 1.0));
        let noise = target.quorum.participants().fold(each, |sum, _| model.sum(sum, each));
        Ok(refreshed(target, target.in_ciphertext_form(pairs.polys)?, noise))
    }
}

/// The masks are Gaussians that hide the values and their error alike, and that cancel exactly. They are encrypted
/// times the special primes and times the change of scale, and a division by those primes ends it.
struct Approximate<S: Scheme> {
    target: Target<S>,
    mask: Mask,
    /// The first special prime times the change of scale. It is rounded to an integer.
    factor: f64,
    noise: Estimate,
}

impl<S: Scheme> Approximate<S> {
    fn raised(&self, engine: &Engine, polys: Polys) -> Result<Polys> {
        let ring = engine.ring();
        let others = self.mask.shape.basis.tail().skip(1).map(|it| ring.moduli()[it].value());
        engine.run_secret(Op::affine(ring, polys, |q| {
            (q.mul(q.reduce_float(self.factor), q.product(others.clone())), 0)
        }))
    }

    /// The same centred coefficients under every prime. They are masked, so no secret.
    fn lifted(&self, engine: &Engine, values: Polys) -> Result<Polys> {
        let (ring, n, primes) = (engine.ring(), engine.ring().n(), self.target.x.level() + 1);
        let (low, moduli) = (
            engine.download(&engine.run(Op::Inverse(values))?)?,
            &ring.moduli()[..self.mask.shape.basis.rows()],
        );
        let whole = product_of(&Vec::from_iter(moduli[..primes].iter().map(|q| q.value())));
        let word = |x: BigUint| x.iter_u64_digits().next().unwrap_or(0);
        let weights = Vec::from_iter(moduli[..primes].iter().map(|q| {
            let others = &whole / q.value();
            q.inverse(word(&others % q.value())).expect("the primes are distinct") * others
        }));
        let (half, mut words) = (&whole >> 1, vec![0; self.mask.shape.rows() * n]);
        for (low, high) in low.chunks(primes * n).zip(words.chunks_mut(moduli.len() * n)) {
            for at in 0..n {
                let x = weights
                    .iter()
                    .zip(low.chunks(n))
                    .map(|(weight, row)| weight * row[at])
                    .sum::<BigUint>()
                    % &whole;
                let (is_negative, size) = if x > half { (true, &whole - x) } else { (false, x) };
                for (q, row) in moduli.iter().zip(high.chunks_mut(n)) {
                    let residue = word(&size % q.value());
                    row[at] = if is_negative { q.neg(residue) } else { residue };
                }
            }
        }
        engine.run(Op::Forward(engine.upload(
            "masked values",
            &words,
            self.mask.shape,
            Secrecy::Public,
        )?))
    }
}

impl<S: Scheme> Task<Ciphertext<S>> for Approximate<S> {
    fn shapes(&self) -> Vec<Shape> {
        vec![self.target.shape(), self.mask.shape]
    }

    fn contribute(&self, secrets: &Secrets, term: &Polys) -> Result<Vec<(Digest, Polys)>> {
        let (target, masks) = (&self.target, self.target.gaussians(secrets, self.mask.shape)?);
        let low = Op::Subtract(target.masked(secrets, term)?, masks.restrict(target.shape().basis));
        let high =
            self.mask.encrypt::<S>(secrets, term, Some(self.raised(&secrets.engine, masks)?))?;
        Ok(vec![(target.label.subject, secrets.run(low)?), (self.mask.id, high)])
    }

    fn conclude(&self, sums: Vec<Polys>) -> Result<Ciphertext<S>> {
        let (target, context, engine) =
            (&self.target, &self.target.x.context, self.target.x.context.engine());
        let rest =
            self.lifted(engine, engine.run(Op::Add(target.x.polys.polys(0..1), sums[0].clone()))?)?;
        let pairs = self
            .mask
            .pair(context, engine.run(Op::Add(sums[1].clone(), self.raised(engine, rest)?))?)?;
        let polys =
            engine.run(Op::Divide { input: pairs.polys, conversion: Conversion::ModDown })?;
        Ok(refreshed(target, polys, self.noise))
    }
}
