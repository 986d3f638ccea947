//! The plans of [`crate::ntt`] on the CPU.

mod butterflies;
mod choices;
mod products;
mod resident;
mod reversal;
mod row;
#[cfg(test)]
mod tests;
mod thread_group;
mod tile;
mod tree;
mod twist;

use bytemuck::{cast_slice, cast_slice_mut};

use self::choices::Choices;
use self::resident::Words;
use self::row::Row;
use self::thread_group::ThreadGroup;
use super::pool::Tenancy;
use super::{Cpu, Threads};
use crate::Result;
use crate::backend::{Resident, Secrecy, Transforms};
use crate::transform::{
    Arithmetic, Spec, Strategy, Twiddles, WithArithmetic, Work, with_arithmetic,
};

/// Waking threads for less data costs more than it saves. Each then takes about this much at once.
const SHARED_BYTES: usize = 1 << 18;
const PORTION_BYTES: usize = 1 << 15;

pub(super) fn plan(cpu: &Cpu, spec: &Spec) -> Result<Box<dyn Transforms>> {
    let choices = Choices::new(spec, cpu.path.clone()?)?;
    let twiddles = Twiddles::new(spec, choices.reduction)?;
    Ok(with_arithmetic(spec.width, choices.reduction, Build { cpu, spec, choices, twiddles }))
}

struct Build<'a> {
    cpu: &'a Cpu,
    spec: &'a Spec,
    choices: Choices,
    twiddles: Twiddles,
}

impl WithArithmetic for Build<'_> {
    type Output = Box<dyn Transforms>;

    fn with<A: Arithmetic>(self) -> Self::Output {
        let Self { cpu, spec, choices, twiddles } = self;
        Box::new(Plan {
            spec: spec.clone(),
            primes: spec.domains.iter().map(|domain| A::new(&domain.modulus)).collect(),
            twiddles,
            choices,
            threads: cpu.threads.clone(),
            tenancy: Tenancy::new(&cpu.pool),
        })
    }
}

struct Plan<A> {
    spec: Spec,
    choices: Choices,
    primes: Vec<A>,
    twiddles: Twiddles,
    threads: Threads,
    tenancy: Tenancy,
}

impl<A: Arithmetic> Plan<A> {
    /// It takes its scratch first, so that a failure leaves the data as they were.
    fn work(&self, work: Work<&[u8]>, data: &mut [u8], secrecy: Secrecy) -> Result<()> {
        let (work, data) = (work.map(cast_slice::<_, A::Word>), cast_slice_mut::<_, A::Word>(data));
        if data.is_empty() {
            return Ok(());
        }
        let (n, is_large) = (self.spec.n(), size_of_val(data) >= SHARED_BYTES);
        let (rows, threads) = (data.len() / n, if is_large { self.threads.count() } else { 1 });
        let shares_tiles = self.choices.shape.passes.len() > 1 && rows < 4 * threads;
        let (groups, members) = if shares_tiles { (1, threads) } else { (threads.min(rows), 1) };
        let copy_len = if let Work::Product(_) = work { self.spec.row_bytes() / 8 } else { 0 };
        let len = groups * (copy_len + members * Row::new(self, 0).scratch_len());
        let take = || self.tenancy.pool().take(len, secrecy).map(|it| it.poisoned());
        let mut scratch = (len > 0).then(take).transpose()?;
        let mut group = ThreadGroup::new(groups, scratch.as_deref_mut().unwrap_or_default());

        let portion = PORTION_BYTES.div_ceil(self.spec.row_bytes());
        let portions = data.chunks_mut(portion * n).enumerate();
        let run = || {
            group.share(portions, |(number, rows), scratch| {
                let (copy, scratch) = scratch.split_at_mut(copy_len);
                let (copy, mut group) = (cast_slice_mut(copy), ThreadGroup::new(members, scratch));
                for (index, row) in (number * portion..).zip(rows.chunks_exact_mut(n)) {
                    let work = work.map(|factor| &factor[index * n..][..n]);
                    Row::new(self, index % self.primes.len()).run(work, row, copy, &mut group);
                }
            });
        };
        if groups * members > 1 {
            return self.threads.install(run);
        }
        run();
        Ok(())
    }
}

impl<A: Arithmetic> Transforms for Plan<A> {
    fn strategy(&self, _: usize) -> Result<Strategy> {
        Ok(self.choices.pin(&self.spec))
    }

    fn table_bytes(&self) -> usize {
        size_of_val(&self.twiddles.words[..])
    }

    fn upload(&self, data: &[u8]) -> Result<Box<dyn Resident>> {
        Ok(Box::new(Words::new(self.tenancy.pool(), data, self.spec.secrecy())?))
    }

    fn run(&self, work: Work<&dyn Resident>, data: &mut dyn Resident) -> Result<()> {
        let (work, data) = (work.try_map(|it| it.own::<Words>())?, data.own_mut::<Words>()?);
        data.raise_secrecy(self.spec.secrecy());
        if let Work::Product(factor) | Work::Pointwise(factor) = work {
            data.raise_secrecy(factor.secrecy());
        }
        let secrecy = data.secrecy();
        self.work(work.map(Words::bytes), data.bytes_mut(), secrecy)
    }

    fn run_on_host(&self, work: Work<&[u8]>, data: &mut [u8]) -> Result<()> {
        self.work(work, data, self.spec.secrecy())
    }
}
