//! Calls made on placeholders for ciphertexts, plaintexts and keys, to learn their noise.

use super::{Call, Mode, Program};
use crate::backend::{Scope, Shape};
use crate::noise::Estimate;
use crate::rlwe::Origin;
use crate::rlwe::batch::Batch;
use crate::rns::Kind;
use crate::scheme::rules::{Rules, RulesOf};
use crate::{
    Ciphertext, Context, Device, Evaluator, Params, ParamsError, Plaintext, Result, Scheme,
};

/// What is known of a result.
#[derive(Clone, Copy)]
pub(crate) struct Sketched {
    pub noise: Estimate,
    pub level: usize,
    pub scale: f64,
    /// The bound that CKKS's `compact` was given.
    pub largest: Option<f64>,
}

impl Sketched {
    fn of<S: Scheme>(Ciphertext(x): &Ciphertext<S>, largest: Option<f64>) -> Self {
        Self { noise: x.noise, level: x.level(), scale: x.scale(), largest }
    }
}

impl<S: Scheme> Context<S> {
    /// Stands for a public-key encryption of any plaintext, in CKKS at the default scale.
    pub(super) fn fresh_placeholder(&self) -> Ciphertext<S> {
        let (model, ring) = (self.params().noise(), self.ring());
        let basis = ring.data_basis(ring.data_primes());
        let fresh =
            self.placeholder(Shape { batch: 1, polys: 2, basis }, RulesOf::<S>::fresh(ring));
        let noise = model.encrypted_publicly(model.plain(Estimate::UNKNOWN, fresh.scale()));
        Ciphertext(Batch { noise, ..fresh })
    }

    pub(crate) fn placeholder(&self, shape: Shape, factor: S::Factor) -> Batch<S> {
        Batch { factor, ..Batch::new(self, Scope::default().placeholder(0, shape)) }
    }
}

impl<S: Scheme> Ciphertext<S> {
    /// Stands for any plaintext from slots, in CKKS at the same level and scale.
    pub(crate) fn plain_placeholder(&self) -> Plaintext<S> {
        let context = self.context();
        let (basis, factor, noise) = match RulesOf::<S>::KIND {
            Kind::Ckks => (self.0.shape().basis, self.factor(), Estimate::UNKNOWN),
            _ => {
                (context.ring().plain_basis(), RulesOf::<S>::UNIT, context.params().noise().slots())
            }
        };
        let plain = context.placeholder(Shape { batch: 1, polys: 1, basis }, factor);
        Plaintext(Batch { noise, ..plain }, Origin::Other)
    }
}

impl<S: Scheme> Params<S> {
    /// The result of `calls` in turn on a fresh ciphertext.
    pub(crate) fn sketch_chain(
        &self,
        mut calls: impl Iterator<Item = Call>,
    ) -> Result<Vec<Sketched>> {
        self.sketch_on_fresh(|evaluator, fresh| {
            calls.try_fold(fresh, |x, call| {
                call.apply(evaluator, &[&x], None).map(|mut results| results.remove(0))
            })
        })
    }

    /// The result of `circuit` on a fresh ciphertext.
    pub(crate) fn sketch_on_fresh(
        &self,
        circuit: impl FnOnce(&Evaluator<S>, Ciphertext<S>) -> Result<Ciphertext<S>>,
    ) -> Result<Vec<Sketched>> {
        self.sketch(|evaluator| {
            let result = circuit(evaluator, evaluator.context().fresh_placeholder())?;
            Ok(vec![Sketched::of(&result, None)])
        })
    }

    fn sketch(
        &self,
        work: impl FnOnce(&Evaluator<S>) -> Result<Vec<Sketched>>,
    ) -> Result<Vec<Sketched>> {
        let evaluator =
            Context::new(self, &Device::cpu_with_threads(1)?)?.evaluator_with_any_key()?;
        let mut results = Vec::new();
        evaluator.steps().engine.trace(&[], |engine, _| {
            results = work(&evaluator.stand_in(engine, Mode::Sketching))?;
            Ok(Vec::new())
        })?;
        Ok(results)
    }
}

impl<S: Scheme> Program<S> {
    /// Accepts a program that means the same under other parameters.
    pub(crate) fn check_portable(&self) -> Result<(), ParamsError> {
        let (circuit, params) = (self.circuit(), self.params());
        let fresh = (params.top_level(), 2, RulesOf::<S>::fresh(params.ring()));
        let has_call = |f: fn(&Call) -> bool| circuit.steps.iter().any(|step| f(&step.call));
        let reason = if circuit.inputs.iter().any(|x| (x.level, x.size, x.factor) != fresh) {
            "an input is not a fresh ciphertext at the default scale"
        } else if has_call(|call| matches!(call, Call::ModSwitchTo(_))) {
            "it names a level in `mod_switch_to`"
        } else if has_call(|call| matches!(call, Call::WithScale { .. })) {
            "it names a scale in `with_scale`"
        } else {
            return Ok(());
        };
        Err(ParamsError::ProgramNotPortable { reason })
    }

    /// The largest size of its BFV or BGV constants.
    pub(crate) fn largest_integer(&self) -> u64 {
        let constants = self.circuit().steps.iter().map(|step| match step.call {
            Call::AddInteger(constant) | Call::MultiplyInteger(constant) => constant.unsigned_abs(),
            _ => 0,
        });
        constants.max().unwrap_or(0)
    }

    /// Its outputs, had it been recorded under `params`.
    pub(crate) fn sketch(&self, params: &Params<S>) -> Result<Vec<Sketched>> {
        let circuit = self.circuit();
        params.sketch(|evaluator| {
            let fresh = (evaluator.context().fresh_placeholder(), None);
            let mut values = vec![fresh; circuit.inputs.len()];
            for step in &circuit.steps {
                let operands: Vec<_> = step.values.iter().map(|&value| &values[value].0).collect();
                let plain = step.plaintext.zip(operands.first());
                let plain = plain.map(|(plain, x)| counterpart(&circuit.plaintexts[plain], x));
                // An element belongs to its degree, and any has the same noise.
                let any = params.column_element();
                let (call, largest) = match &step.call {
                    Call::ApplyGalois(_) => (Call::ApplyGalois(any), None),
                    Call::ApplyGaloisHoisted(all) => {
                        (Call::ApplyGaloisHoisted(vec![any; all.len()]), None)
                    }
                    &Call::Compact(largest) => (Call::Compact(largest), Some(largest.abs())),
                    call => (call.clone(), None),
                };
                let results = call.apply(evaluator, &operands, plain.as_ref())?;
                values.extend(results.into_iter().map(|result| (result, largest)));
            }
            let outputs = circuit.outputs.iter().map(|&value| &values[value]);
            Ok(outputs.map(|(x, largest)| Sketched::of(x, *largest)).collect())
        })
    }
}

/// Stands for `plain` under the parameters of the ciphertext that it meets. One that CKKS did not
/// encode in the default way is taken to have the level of that ciphertext, and its scale too
/// unless it has a tiny one, as a whole number may.
fn counterpart<S: Scheme>(
    Plaintext(plain, origin): &Plaintext<S>,
    x: &Ciphertext<S>,
) -> Plaintext<S> {
    let (context, old) = (x.context(), plain.context.params());
    let ring = context.ring();
    let (basis, factor) = if RulesOf::<S>::KIND != Kind::Ckks {
        (ring.plain_basis(), plain.factor)
    } else if plain.scale() < old.degree() as f64 {
        (x.0.shape().basis, plain.factor)
    } else if (plain.level(), plain.factor) == (old.top_level(), RulesOf::<S>::fresh(old.ring())) {
        (ring.data_basis(ring.data_primes()), RulesOf::<S>::fresh(ring))
    } else {
        (x.0.shape().basis, x.factor())
    };
    let shape = Shape { batch: 1, polys: 1, basis };
    let new = context.placeholder(shape, factor);
    let noise = context.params().noise().plain_like(plain.noise, new.scale());
    Plaintext(Batch { noise, ..new }, *origin)
}
