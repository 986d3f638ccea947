//! An `ntt::Plan` as runs of the kernel, one prime at a time.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use cyclotome_core::Result;
use cyclotome_core::arith::Modulus;
use cyclotome_core::backend::{Resident, Transforms};
use cyclotome_core::transform::{Domain, Order, Spec, Strategy, Work, odd_inverse};

use crate::card::Card;
use crate::registers::{BEAT_WORDS, BURST_BEATS, Command, Scalars};
use crate::rows::{Placement, Rows};
use crate::table::{LOG_R, Table, as_words};

pub struct Plan {
    card: Arc<Card>,
    log_n: u32,
    primes: Vec<Prime>,
    /// How the plan's orders lie against the kernel's.
    coefficients: Placement,
    values: Placement,
    strategy: Strategy,
}

struct Prime {
    modulus: Modulus,
    forward: Table,
    /// A negacyclic table serves both directions.
    inverse: Option<Table>,
}

impl Plan {
    /// Takes a field and a length that the kernel has.
    pub fn new(card: &Arc<Card>, spec: &Spec, strategy: Strategy) -> Result<Self> {
        let table = |domain: &Domain| Table::upload(card, domain, spec.log_n);
        let prime = |domain: &Domain| {
            let inverse = (!domain.is_negacyclic()).then(|| table(&domain.mirror())).transpose()?;
            Ok(Prime {
                modulus: Modulus::new(as_words(domain)[0]),
                forward: table(domain)?,
                inverse,
            })
        };
        let placement = |order: Order, kernels: Order| {
            if order == kernels { Placement::Same } else { Placement::BitReversed(spec.n()) }
        };
        Ok(Self {
            card: card.clone(),
            log_n: spec.log_n,
            primes: spec.domains.iter().map(prime).collect::<Result<_>>()?,
            coefficients: placement(spec.coefficient_order, Order::Natural),
            values: placement(spec.value_order, Order::BitReversed),
            strategy,
        })
    }

    /// The placements of the operands and of the result.
    fn placements<T>(&self, work: &Work<T>) -> [Placement; 2] {
        match work {
            Work::Forward => [self.coefficients, self.values],
            Work::Inverse => [self.values, self.coefficients],
            Work::Product(_) => [self.coefficients; 2],
            Work::Pointwise(_) => [Placement::Same; 2],
        }
    }

    /// Works in the kernel's orders. All steps under a prime come together, to load its table once.
    fn compute(&self, work: &mut Work<Rows>, data: &mut Rows) -> Result<()> {
        let mut primes = 0..self.primes.len();
        match work {
            Work::Forward => primes.try_for_each(|row| self.forward(row, data)),
            Work::Inverse => primes.try_for_each(|row| self.inverse(row, data)),
            Work::Pointwise(factor) => self.pointwise_all(data, factor),
            Work::Product(factor) => primes.try_for_each(|row| {
                self.forward(row, factor)?;
                self.forward(row, data)?;
                self.pointwise(row, data, factor)?;
                self.inverse(row, data)
            }),
        }
    }

    fn forward(&self, row: usize, data: &mut Rows) -> Result<()> {
        let table = &self.primes[row].forward;
        data.run(&self.scalars(Command::Forward, row, data, table.id), &table.rows)
    }

    fn inverse(&self, row: usize, data: &mut Rows) -> Result<()> {
        let Prime { forward, inverse, .. } = &self.primes[row];
        let table = inverse.as_ref().unwrap_or(forward);
        data.run(&self.scalars(Command::Inverse, row, data, table.id), &table.rows)
    }

    fn pointwise(&self, row: usize, data: &mut Rows, factor: &Rows) -> Result<()> {
        data.run(&self.scalars(Command::Pointwise, row, data, 0), factor)
    }

    fn pointwise_all(&self, data: &mut Rows, factor: &Rows) -> Result<()> {
        (0..self.primes.len()).try_for_each(|row| self.pointwise(row, data, factor))
    }

    /// For this row of each item.
    fn scalars(&self, command: Command, row: usize, data: &Rows, table_id: u64) -> Scalars {
        let (q, n) = (self.primes[row].modulus, 1 << self.log_n);
        let (bursts, half) = (n / (BEAT_WORDS * BURST_BEATS), q.value().div_ceil(2));
        let log_scale = match command {
            Command::Forward => LOG_R,
            Command::Inverse => LOG_R - u64::from(self.log_n),
            Command::Pointwise => 2 * LOG_R,
        };
        Scalars {
            command,
            log_n: self.log_n,
            rows: data.len() / (n * self.primes.len()),
            offset: row * bursts,
            stride: self.primes.len() * bursts,
            table_id,
            prime: q.value(),
            minus_inverse: odd_inverse(q.value().into()).wrapping_neg() as u64,
            fold: q.centred(q.pow(half, 17)),
            scale: q.pow(2, log_scale),
        }
    }
}

impl Transforms for Plan {
    fn strategy(&self, _items: usize) -> Result<Strategy> {
        Ok(self.strategy.clone())
    }

    fn table_bytes(&self) -> usize {
        let tables = self.primes.iter().flat_map(|it| it.inverse.iter().chain([&it.forward]));
        tables.map(|table| 8 * table.rows.len()).sum()
    }

    fn upload(&self, data: &[u8]) -> Result<Box<dyn Resident>> {
        Ok(Box::new(Rows::upload(&self.card, cast_slice(data), Placement::Same)?))
    }

    fn run(&self, work: Work<&dyn Resident>, data: &mut dyn Resident) -> Result<()> {
        let data = data.own_mut::<Rows>()?;
        data.check(&self.card)?;
        let work =
            work.try_map(|it| it.own::<Rows>().and_then(|it| it.check(&self.card).map(|()| it)))?;
        if let Work::Pointwise(factor) = work {
            return data.change(|data| self.pointwise_all(data, factor));
        }
        let [before, after] = self.placements(&work);
        let mut work = work.try_map(|factor| factor.duplicate(before))?;
        data.change(|data| {
            data.reorder(before)?;
            self.compute(&mut work, data)?;
            data.reorder(after)
        })
    }

    fn run_on_host(&self, work: Work<&[u8]>, data: &mut [u8]) -> Result<()> {
        let [before, after] = self.placements(&work);
        let upload = |bytes: &[u8]| Rows::upload(&self.card, cast_slice(bytes), before);
        let (mut rows, mut work) = (upload(data)?, work.try_map(upload)?);
        self.compute(&mut work, &mut rows)?;
        rows.download(cast_slice_mut(data), after)
    }
}
