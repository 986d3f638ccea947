//! The launches of one ordinary operation, queued as a small graph.
//!
//! Updating a node costs the host a fraction of a launch. The pool hands out the same scratch
//! again, so mostly just the first and the last node change.

use crate::Result;
use crate::cuda::driver::{Driver, GraphHandle, Grid, Kernel, Node, if_room};

/// Behind other work, a chain shorter than this is as quick one launch at a time. On an idle queue
/// even one kernel starts sooner from a graph.
const SHORTEST_GRAPH: usize = 3;

/// Launches that each wait for the one before.
#[derive(Clone, Default)]
pub struct Chain(Vec<Node>);

impl Chain {
    pub fn push(&mut self, kernel: Kernel, grid: Grid, args: &[u8]) {
        let after = self.0.len().checked_sub(1).into_iter().collect();
        self.0.push(Node { kernel, grid, args: args.to_vec(), after });
    }

    pub fn repeated(&self, times: u32) -> Self {
        let mut chain = Self::default();
        for node in (0..times).flat_map(|_| &self.0) {
            chain.push(node.kernel, node.grid, &node.args);
        }
        chain
    }

    pub fn nodes(&self) -> &[Node] {
        &self.0
    }

    pub fn suits_a_graph(&self, is_queue_idle: bool) -> bool {
        self.0.len() >= if is_queue_idle { 1 } else { SHORTEST_GRAPH }
    }

    fn kernels(&self) -> impl Iterator<Item = Kernel> {
        self.0.iter().map(|node| node.kernel)
    }
}

/// One queue's graph for each sequence of kernels that it has run, with the nodes that it holds
/// now.
#[derive(Default)]
pub struct ChainGraphs(Vec<(GraphHandle, Chain)>);

impl ChainGraphs {
    /// A graph that holds just the nodes of `chain`, or none if the card has no room for one. It
    /// lives as long as the driver, and is good until the next call.
    ///
    /// # Safety
    /// The caller meets the conditions of `Driver::launch` for each node.
    pub unsafe fn holding(
        &mut self,
        driver: &dyn Driver,
        chain: &Chain,
    ) -> Result<Option<GraphHandle>> {
        let known = self.0.iter_mut().find(|(_, held)| held.kernels().eq(chain.kernels()));
        // SAFETY: the caller vouches for the nodes, and only this method changes the graph.
        unsafe {
            let Some((graph, held)) = known else {
                let graph = if_room(driver.create_graph(chain.nodes()))?;
                self.0.extend(graph.map(|graph| (graph, chain.clone())));
                return Ok(graph);
            };
            for (index, (held, node)) in held.0.iter_mut().zip(&chain.0).enumerate() {
                if (held.grid, &held.args) != (node.grid, &node.args) {
                    driver.update_graph(*graph, index, node)?;
                    held.grid = node.grid;
                    held.args.clone_from(&node.args);
                }
            }
            Ok(Some(*graph))
        }
    }
}

#[cfg(all(test, feature = "emulator"))]
mod tests {
    use std::sync::Arc;

    use cyclotome_core::backend::{Engine, Op, Secrecy, Shape};
    use cyclotome_core::rns::{Kind, Ring};

    use crate::{Bfv, Context, Device, Params, SecretKey};

    #[test]
    fn one_graph_serves_new_operands_unless_kernels_are_queued() {
        let builder = Params::<Bfv>::builder().degree(32).prime_bits([50, 50]).plain_modulus(193);
        let (params, device) =
            (builder.allow_insecure().build().unwrap(), crate::open("emulator").unwrap());
        let [cpu, gpu] =
            [&Device::cpu(), &device].map(|device| Context::new(&params, device).unwrap());
        let owner = cpu.key_holder(&SecretKey::generate(&params).unwrap()).unwrap();
        let x = owner.encrypt(&cpu.encode_batch(&[[1], [2], [3]]).unwrap()).unwrap();
        let [reference, evaluator] = [&cpu, &gpu].map(|it| it.evaluator_without_keys().unwrap());
        let (expected, x) = (reference.square_no_relin(&x).unwrap(), x.to_context(&gpu).unwrap());
        let (negated, allocations) =
            (|| evaluator.negate(&x), || device.backend().driver_allocations());
        let graphs_made = |is_busy: bool| {
            let (before, _queued) = (allocations(), is_busy.then(|| [negated(), negated()]));
            let items = [0..1, 1..3, 2..3];
            let squares = items.clone().map(|items| evaluator.square_no_relin(&x.items(items)?));
            for (square, items) in squares.into_iter().zip(items) {
                assert_eq!(square.unwrap().to_words(), expected.items(items).unwrap().to_words());
            }
            allocations() - before
        };
        // These fill the pool, and make the graph of a negation that finds the queue idle.
        negated().and_then(|it| it.wait()).unwrap();
        graphs_made(true);
        assert_eq!(graphs_made(true), 0);
        assert!(graphs_made(false) > 0);
        assert_eq!(graphs_made(false), 0);
    }

    #[test]
    fn a_lone_kernel_becomes_a_graph_on_an_idle_queue_unless_it_is_secret() {
        let device = crate::open("emulator").unwrap();
        let ring = Arc::new(Ring::new(Kind::Bfv, 2, &[17], &[], 1, 2));
        let engine = Engine::new(&**device.backend(), &ring).unwrap();
        let shape = Shape { batch: 1, polys: 1, basis: ring.data_basis(1) };
        let graphs_made = |words: [u64; 2], secrecy, is_idle| {
            let x = engine.upload("an operand", &words, shape, secrecy).unwrap();
            // A freed block of the result's size keeps the pool from the driver.
            drop(engine.upload("a spare", &words, shape, Secrecy::Public).unwrap());
            if is_idle {
                engine.download(&x).unwrap();
            }
            let before = device.backend().driver_allocations();
            let negated = engine.run(Op::Negate(x)).unwrap();
            let made = device.backend().driver_allocations() - before;
            assert_eq!(engine.download(&negated).unwrap(), words.map(|word| (17 - word) % 17));
            made
        };
        assert_eq!(graphs_made([1, 0], Secrecy::Public, false), 0);
        assert_eq!(graphs_made([2, 3], Secrecy::Secret, true), 0);
        assert_eq!(graphs_made([4, 5], Secrecy::Public, true), 1);
        assert_eq!(graphs_made([0, 16], Secrecy::Public, true), 0);
    }
}
