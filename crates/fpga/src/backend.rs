//! The kernel as a `Backend`, and the plans that it takes.

use std::sync::Arc;

use cyclotome_core::backend::{Backend, Buffer, Memory, Stream, Transforms};
use cyclotome_core::rns::Ring;
use cyclotome_core::transform::{Algorithm, Reduction, Spec, Strategy, Tables, Width};
use cyclotome_core::{Device, Result, literal};

use crate::card::Card;
use crate::plan::Plan;
use crate::registers::{LOG_LENGTHS, PRIME_BITS};
use crate::transport::Transport;

struct Fpga {
    name: String,
    description: String,
    card: Arc<Card>,
}

pub fn device(name: String, transport: Box<dyn Transport>) -> Result<Device> {
    let (description, card) = (transport.description(), Arc::new(Card::new(transport)?));
    Ok(Device::from_backend(Arc::new(Fpga { name, description, card })))
}

impl Backend for Fpga {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn description(&self) -> String {
        self.description.clone()
    }

    fn stream(&self, _ring: &Arc<Ring>) -> Result<Box<dyn Stream>> {
        Err(literal!(FpgaError::TransformsOnly { device: self.name() }).into())
    }

    fn transforms(&self, spec: &Spec) -> Result<Box<dyn Transforms>> {
        let (bits, word_bits) = (spec.modulus_bits(), 8 * spec.width.bytes());
        if spec.width != Width::Bits64 || bits > PRIME_BITS {
            let takes = format!("primes below 2^{PRIME_BITS} in 64-bit words");
            return refuse(takes, format!("a {bits}-bit prime in {word_bits}-bit words"));
        }
        if !LOG_LENGTHS.contains(&spec.log_n) {
            let takes = format!("n from 2^{} to 2^{}", LOG_LENGTHS.start(), LOG_LENGTHS.end());
            return refuse(takes, format!("2^{}", spec.log_n));
        }
        Ok(Box::new(Plan::new(&self.card, spec, strategy(spec)?)?))
    }

    fn owns(&self, _buffer: &dyn Buffer) -> bool {
        false
    }

    fn memory(&self) -> Memory {
        self.card.memory()
    }

    fn set_memory_cap(&self, cap: Option<usize>) {
        self.card.set_memory_cap(cap);
    }
}

/// The kernel has one strategy, of which a plan may force any part.
fn strategy(spec: &Spec) -> Result<Strategy> {
    fn agree<T: PartialEq>(forced: Option<T>, ours: Option<T>) -> bool {
        forced.is_none() || forced == ours
    }
    let forced = &spec.strategy;
    let ours = Strategy::new()
        .with_algorithm(Algorithm::Radix2)
        .with_reduction(Reduction::Montgomery)
        .with_tables(Tables::Fast)
        .with_tile(spec.n())
        .with_passes([spec.log_n])
        .with_fusion(false);
    let is_ours = agree(forced.algorithm(), ours.algorithm())
        && agree(forced.reduction(), ours.reduction())
        && agree(forced.tables(), ours.tables())
        && agree(forced.tile(), ours.tile())
        && agree(forced.passes(), ours.passes())
        && agree(forced.fusion(), ours.fusion());
    if is_ours { Ok(ours) } else { refuse(format!("the strategy `{ours}`"), format!("`{forced}`")) }
}

fn refuse<T>(takes: String, given: String) -> Result<T> {
    Err(literal!(FpgaError::UnsupportedPlan { takes: takes, given: given }).into())
}
