//! The timed operations, and the checks of their results.

use std::rc::Rc;

use cyclotome::{Call, Ciphertext, Evaluator, Params, Plaintext};

use super::rig::{Key, Messages, Operands, Party, Rig};
use super::{Workload, checked_positions};
use crate::failure::{About, Result, expect_equal, expect_identical};
use crate::model::{Model, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    MultiplyRelinRescale,
    MultiplyRelin,
    SquareRelin,
    Multiply,
    Rotate,
    Rotate16,
    Rotate16Hoisted,
    MultiplyPlain,
    Add,
    Encrypt,
    Decrypt,
}

enum Output<S: Model> {
    Ciphertext(Ciphertext<S>),
    /// One for each step.
    Rotations(Vec<Ciphertext<S>>),
    Plaintext(Plaintext<S>),
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::MultiplyRelinRescale => "multiply_relin_rescale",
            Self::MultiplyRelin => "multiply_relin",
            Self::SquareRelin => "square_relin",
            Self::Multiply => "multiply",
            Self::Rotate => "rotate",
            Self::Rotate16 => "rotate_16",
            Self::Rotate16Hoisted => "rotate_16_hoisted",
            Self::MultiplyPlain => "multiply_plain",
            Self::Add => "add",
            Self::Encrypt => "encrypt",
            Self::Decrypt => "decrypt",
        }
    }

    /// Each call takes the next `batch_len` items of the operands, and then they start again.
    pub fn prepare<S: Model>(
        self,
        rig: Rc<Rig<S>>,
        operands: Rc<Operands<S>>,
        batch_len: usize,
    ) -> Result<Workload> {
        let steps = self.steps();
        let evaluator = rig.timed_evaluator(&self.keys(&steps))?;
        let sets = operands.sets_of(batch_len)?;
        // The last set is checked after the first has run, so that a graph has had its update.
        self.run(&rig.timed, &evaluator, &sets[0], &steps)?;
        let last = sets.len() - 1;
        let output = self.run(&rig.timed, &evaluator, &sets[last], &steps)?;
        for item in checked_positions(batch_len) {
            for position in checked_positions(steps.len().max(1)) {
                let (found, step) = (output.on_cpu(&rig, position, item)?, steps.get(position));
                self.check(&rig, &operands, last * batch_len + item, step.copied(), &found)?;
            }
        }
        Ok(Workload::in_turn(sets, move |set| self.run(&rig.timed, &evaluator, set, &steps)))
    }

    /// Holds the result for one item against the CPU's, and against plain arithmetic.
    pub fn check<S: Model>(
        self,
        rig: &Rig<S>,
        operands: &Operands<S>,
        item: usize,
        step: Option<i64>,
        found: &Found<S>,
    ) -> Result<()> {
        let operands = operands.item_in(rig.reference.owner.context(), item)?;
        let subject = step.map_or(String::new(), |step| format!(", rotated by {step},"));
        let subject = format!("item {item}{subject}");
        self.compare(rig, &operands, step, found)
            .about(format_args!("{subject} differs from the CPU's"))?;
        self.decrypt(&rig.reference, item, step, found)
            .about(format_args!("{subject} decrypts wrongly"))
    }

    fn steps(self) -> Vec<i64> {
        match self {
            Self::Rotate => vec![1],
            Self::Rotate16 | Self::Rotate16Hoisted => (1..=16).collect(),
            _ => Vec::new(),
        }
    }

    fn keys(self, steps: &[i64]) -> Vec<Key> {
        match self {
            Self::MultiplyRelinRescale | Self::MultiplyRelin | Self::SquareRelin => {
                vec![Key::Relinearization]
            }
            _ => steps.iter().copied().map(Key::Rotation).collect(),
        }
    }

    /// The calls, and the wait for their results.
    fn run<S: Model>(
        self,
        party: &Party<S>,
        evaluator: &Evaluator<S>,
        Operands { x, y, plain }: &Operands<S>,
        steps: &[i64],
    ) -> cyclotome::Result<Output<S>> {
        use Output::{Ciphertext, Plaintext, Rotations};
        let output = match self {
            Self::MultiplyRelinRescale => Ciphertext(evaluator.multiply(x, y)?),
            Self::MultiplyRelin => Ciphertext(evaluator.multiply_no_rescale(x, y)?),
            Self::SquareRelin => Ciphertext(evaluator.square_no_rescale(x)?),
            Self::Multiply => Ciphertext(evaluator.multiply_no_relin(x, y)?),
            Self::Rotate | Self::Rotate16 => {
                let rotations = steps.iter().map(|&step| S::rotate(evaluator, x, step));
                Rotations(rotations.collect::<cyclotome::Result<_>>()?)
            }
            Self::Rotate16Hoisted => {
                Rotations(evaluator.call(&Call::RotateHoisted(steps.to_vec()), &[x], None)?)
            }
            Self::MultiplyPlain => {
                Ciphertext(evaluator.call(&S::multiply_plain(), &[x], Some(plain))?.remove(0))
            }
            Self::Add => Ciphertext(evaluator.add(x, y)?),
            Self::Encrypt => Ciphertext(party.public.encrypt(plain)?),
            Self::Decrypt => Plaintext(S::decrypt_exact(&party.owner, x)?),
        };
        match &output {
            Ciphertext(result) => result.wait()?,
            Rotations(results) => results.iter().try_for_each(|result| result.wait())?,
            Plaintext(result) => result.wait()?,
        }
        Ok(output)
    }

    fn compare<S: Model>(
        self,
        rig: &Rig<S>,
        operands: &Operands<S>,
        step: Option<i64>,
        found: &Found<S>,
    ) -> Result<()> {
        // Encryption is random, so the CPU cannot repeat it.
        if self == Self::Encrypt {
            return Ok(());
        }
        let evaluator = rig.reference_evaluator(&self.keys(step.as_slice()))?;
        let expected = self.run(&rig.reference, &evaluator, operands, step.as_slice())?;
        match (found, expected.on_cpu(rig, 0, 0)?) {
            (Found::Ciphertext(found), Found::Ciphertext(expected)) => {
                expect_identical(found, &expected)
            }
            (Found::Plaintext(found), Found::Plaintext(expected)) => {
                expect_equal(&S::plain_words(found)?, &S::plain_words(&expected)?)
            }
            _ => unreachable!("an operation has one kind of result"),
        }
    }

    pub fn decrypt<S: Model>(
        self,
        cpu: &Party<S>,
        item: usize,
        step: Option<i64>,
        found: &Found<S>,
    ) -> Result<()> {
        let expected = self.meaning(cpu.owner.context().params(), item, step.unwrap_or(0));
        match found {
            Found::Ciphertext(found) => S::expect_values(&cpu.owner.decrypt(found)?, &expected),
            Found::Plaintext(found) => S::expect_values(found, &expected),
        }
    }

    fn meaning<S: Model>(self, params: &Params<S>, item: usize, step: i64) -> Values<S> {
        let Messages { x, y, plain } = Messages::new(params, item);
        match self {
            Self::MultiplyRelinRescale | Self::MultiplyRelin | Self::Multiply => {
                S::product(params, &x, &y)
            }
            Self::SquareRelin => S::product(params, &x, &x),
            Self::Rotate | Self::Rotate16 | Self::Rotate16Hoisted => S::rotation(params, &x, step),
            Self::MultiplyPlain => S::product(params, &x, &plain),
            Self::Add => S::sum(params, &x, &y),
            Self::Encrypt => plain,
            Self::Decrypt => x,
        }
    }
}

/// One item of one result, on the CPU.
pub(super) enum Found<S: Model> {
    Ciphertext(Ciphertext<S>),
    Plaintext(Plaintext<S>),
}

impl<S: Model> Output<S> {
    fn on_cpu(&self, rig: &Rig<S>, position: usize, item: usize) -> Result<Found<S>> {
        let cpu = rig.reference.owner.context();
        Ok(match self {
            Self::Ciphertext(batch) => Found::Ciphertext(batch.item(item)?.to_context(cpu)?),
            Self::Rotations(all) => Found::Ciphertext(all[position].item(item)?.to_context(cpu)?),
            Self::Plaintext(batch) => Found::Plaintext(batch.item(item)?.to_context(cpu)?),
        })
    }
}
