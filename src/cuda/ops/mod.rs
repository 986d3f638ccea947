//! From the schemes' operations to kernel launches. `kernels/ops/x.cu` has the kernels that `x.rs`
//! launches.
//!
//! Other work is fused into the two passes of a transform. Base conversions, automorphisms and sums
//! join the column pass, and tensor and key products join the tile pass. Between launches rows are
//! *partial*: half transformed, and lazily reduced in their prime's own arithmetic.

mod chunks;
mod convert;
mod diagonal_sums;
mod divide;
mod few_sums;
mod forward_columns;
mod inverse_columns;
mod key_product;
mod key_switch;
mod mod_up;
mod multiply;
mod noise;
mod pointwise;
mod sample;
mod stream;
mod switch_digits;
mod tables;
mod target;
mod tiles;
mod view;
mod weighted_sum;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use bytemuck::Pod;
use cyclotome_core::backend::{Buffer, Op, Polys, Secrecy, Shape, Task, lower};
use cyclotome_core::rns::Ring;
use cyclotome_core::transform::odd_inverse;

use self::diagonal_sums::Factors;
pub use self::stream::CudaStream;
pub use self::target::{Space, Target};
use self::view::{View, check_basis};
use super::args::{Extent, Rows};
use super::driver::{Card, Grid, Kernel};
use super::geometry::Split;
use super::memory::Budget;
use super::queue::Chain;
use crate::Result;

pub fn run(target: &dyn Target, task: &Task) -> Result<Arc<dyn Buffer>> {
    let budget = Budget::new(target.stream().gpu.driver.card(), task.scratch_budget());
    run_within(target, task, budget).map(|(buffer, _)| buffer)
}

/// Gathers public polynomials at `address`.
///
/// # Safety
/// There is room for the polynomials at `address`, which only this stream's queue uses.
pub unsafe fn copy_to(stream: &CudaStream, from: &Polys, address: u64) -> Result<()> {
    let to = View::dense(address, stream.tables.ring.n(), from.shape());
    Launcher::for_copies(stream).copy(View::of(stream, from)?, to)
}

/// A copy of the public polynomials at `address`.
///
/// # Safety
/// The polynomials are at `address`, and only this stream's queue writes them.
pub unsafe fn copy_from(
    stream: &CudaStream,
    address: u64,
    shape: Shape,
) -> Result<Arc<dyn Buffer>> {
    let n = stream.tables.ring.n();
    let output = stream.allocate(shape.rows() * n, Secrecy::Public)?;
    let [from, to] = [address, output.address()].map(|address| View::dense(address, n, shape));
    Launcher::for_copies(stream).copy(from, to).map(|()| output.into_buffer())
}

/// The result, and what its scratch would leave of the budget.
fn run_within(
    target: &dyn Target,
    task: &Task,
    budget: Budget,
) -> Result<(Arc<dyn Buffer>, Budget)> {
    let launcher = Launcher::new(target, task.scratch_secrecy(), budget);
    let ring = launcher.ring;
    // Validation sees only that bases agree; one from another ring would overrun the tables.
    check_basis(ring, task.output().basis)?;
    let op = task.op().try_map(|polys, _| View::of(target, polys))?;
    let output = target.allocate(task.output().rows() * ring.n(), task.secrecy())?;
    let out = View::dense(output.address(), ring.n(), task.output());
    match op {
        Op::Forward(x) => launcher.forward(x, out),
        Op::Inverse(x) => launcher.inverse(x, out),
        Op::Negate(x) => launcher.combine(None, Some(x), true, out),
        Op::Add(x, y) => launcher.combine(Some(x), Some(y), false, out),
        Op::Subtract(x, y) => launcher.combine(Some(x), Some(y), true, out),
        Op::Tensor(x, y) => launcher.tensor(x, y, out),
        Op::Automorphism { input, element } => {
            launcher.map_rows("automorphism", input, launcher.inverse_element(Some(element)), out)
        }
        Op::Permute { input, element } => launcher.map_rows("permute", input, element, out),
        Op::Affine { input, maps } => launcher.affine(input, &maps, out),
        Op::Convert { input, conversion, primes } => {
            launcher.convert(input, conversion, primes, out)
        }
        Op::Decompose(x) => launcher.decompose(x, out),
        Op::KeyProduct { digits, key } => launcher.key_product(digits, key, out),
        Op::Gadget(x) => launcher.map_rows("gadget", x, ring.digit_size() as u32, out),
        Op::NoiseBits(x) => launcher.noise_bits(x, out),
        Op::Sample { distribution, seed, .. } => launcher.sample(distribution, &seed, out),
        Op::Join { parts, axis } => launcher.join(&parts, axis, out),
        Op::DiagonalSums { input, digits, babies, diagonals, log_repeats, sums } => {
            let factors = Factors { input, digits, diagonals, log_repeats };
            launcher.diagonal_sums(factors, &babies, &sums, out)
        }
        Op::WeightedSum { terms, products, offsets } => {
            launcher.weighted_sum(&terms, &products, &offsets, out)
        }
        Op::RelinRescale { input, key } => launcher.switch_key(input, key, None, out),
        Op::Divide { input, conversion } => launcher.divide(input, conversion, out),
        Op::Digits(x) => launcher.digits(x, out),
        Op::SwitchDigits { digits, addend, keys } => {
            launcher.switch_digits(digits, addend, &keys, out)
        }
        Op::GiantStep { input, key, element, addend } => {
            launcher.giant_step(input, key, element, addend, out)
        }
        Op::TensorRelin { left, right, key, .. } => launcher.tensor_relin(left, right, key, out),
        Op::SwitchKey { input, key, element } => launcher.switch_key(input, key, element, out),
        Op::KeyedSum { input, key, addend, conversion, message } => {
            launcher.keyed_sum(input, key, addend, conversion, message, out)
        }
        Op::MultiplyPlain { input, plain } => launcher.multiply_plain(input, plain, out),
        Op::BfvMultiply { left, right, key } if multiply::is_fused(left, right) => {
            launcher.bfv_multiply(left, right, key, out)
        }
        Op::BfvMultiply { .. } => launcher.lowered(task, out),
    }?;
    Ok((output.into_buffer(), launcher.left.get()))
}

/// Queues the kernels of one validated task.
struct Launcher<'a> {
    target: &'a dyn Target,
    stream: &'a CudaStream,
    ring: &'a Ring,
    split: Split,
    /// The secrecy of intermediate values.
    secrecy: Secrecy,
    budget: Budget,
    /// The budget beside the scratch that was taken last.
    left: Cell<Budget>,
    /// The chain that collects launches during `collect`.
    chain: RefCell<Option<Chain>>,
}

impl<'a> Launcher<'a> {
    fn new(target: &'a dyn Target, secrecy: Secrecy, budget: Budget) -> Self {
        let stream = target.stream();
        let ring = &*stream.tables.ring;
        let split = Split::new(stream.gpu.driver.card(), ring.n());
        Self {
            target,
            stream,
            ring,
            split,
            secrecy,
            budget,
            left: Cell::new(budget),
            chain: RefCell::default(),
        }
    }

    fn for_copies(stream: &'a CudaStream) -> Self {
        Self::new(stream, Secrecy::Public, Budget::new(stream.gpu.driver.card(), Some(0)))
    }

    fn copy(&self, from: View, to: View) -> Result<()> {
        self.combine(Some(from), None, false, to)
    }

    fn card(&self) -> &Card {
        self.stream.gpu.driver.card()
    }

    fn extent(&self, Shape { batch, polys, basis }: Shape) -> Extent {
        Extent {
            primes: self.stream.tables.index.primes,
            log_n: self.ring.n().ilog2(),
            batch: batch as u32,
            polys: polys as u32,
            rows: basis.rows() as u32,
            head: basis.head() as u32,
            tail_start: basis.tail().start as u32,
        }
    }

    fn launch(&self, kernel: Kernel, grid: Grid, args: &impl Pod) -> Result<()> {
        let args = bytemuck::bytes_of(args);
        if let Some(chain) = &mut *self.chain.borrow_mut() {
            chain.push(kernel, grid, args);
            return Ok(());
        }
        // SAFETY: the callers in this module pair each kernel with its struct and grid. Addresses
        // come from the tables and from views of a validated task's operands, output and scratch.
        unsafe {
            if self.may_keep_arguments() && self.stream.queue.is_idle() {
                let mut chain = Chain::default();
                chain.push(kernel, grid, args);
                return self.target.launch_chain(chain);
            }
            self.target.launch(kernel, grid, args)
        }
    }

    /// A graph keeps its arguments, and those of secret work may hold a seed.
    fn may_keep_arguments(&self) -> bool {
        self.secrecy == Secrecy::Public
    }

    /// May queue the launches of `work` in one step, so all their memory has to outlive this call.
    fn chained(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.may_keep_arguments() || !self.stream.queue.takes_graphs() {
            return work();
        }
        // SAFETY: `launch` made each node, and the nodes' memory outlives this call.
        self.collect(work).and_then(|chain| unsafe { self.target.launch_chain(chain) })
    }

    /// The launches of `work`, none of which is queued.
    fn collect(&self, work: impl FnOnce() -> Result<()>) -> Result<Chain> {
        assert!(self.chain.replace(Some(Chain::default())).is_none(), "runs do not nest");
        let (result, chain) = (work(), self.chain.take().unwrap_or_default());
        result.map(|()| chain)
    }

    /// Runs a fused operation that has no kernels of its own as the steps of its lowering.
    fn lowered(&self, task: &Task, out: View) -> Result<()> {
        (0..out.shape.batch).try_for_each(|item| {
            // The result and the scratch of every step count: the pool keeps blocks of each size.
            self.left.set(self.budget);
            let step = |op| {
                let step = Task::new(self.ring, op, self.secrecy)?;
                let budget = self.left.get().beside(step.output().rows() * self.ring.n())?;
                let (buffer, left) = run_within(self.target, &step, budget)?;
                self.left.set(left);
                Ok(Polys::new(buffer, step.output(), self.secrecy))
            };
            let part = lower(self.ring, task.items(item..item + 1).op(), &step)?;
            self.copy(View::of(self.target, &part)?, out.items(&(item..item + 1)))
        })
    }

    /// The inverse mod 2n of a Galois element, with which kernels gather.
    fn inverse_element(&self, element: Option<u32>) -> u32 {
        odd_inverse(element.unwrap_or(1).into()) as u32 % (2 * self.ring.n() as u32)
    }
}

fn rows_of(view: Option<View>) -> Rows {
    view.map(|view| view.rows()).unwrap_or_default()
}

/// Scratch of `shape`, or none.
fn only_if(needed: bool, shape: Shape) -> Shape {
    Shape { polys: shape.polys * usize::from(needed), ..shape }
}
