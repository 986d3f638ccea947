//! CUDA graphs, built node by node: unlike a stream capture, no other thread can disturb that. Every
//! method of a graph, its drop included, needs the device's context to be current.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUDA_KERNEL_NODE_PARAMS, CUgraph, CUgraphNode, CUresult};

use super::check;
use super::kernels::{Function, Kernels};
use crate::Result;
use crate::cuda::driver::Node;

/// The version from which an edge has a type.
const TYPED_EDGES: u32 = 12_030;
/// A `CUgraphEdgeData` of the programmatic type, from the programmatic port.
const OVERLAPPING_EDGE: [u8; 8] = [1, 0, 1, 0, 0, 0, 0, 0];

type AddTypedEdges = unsafe extern "C" fn(
    graph: CUgraph,
    from: *const CUgraphNode,
    to: *const CUgraphNode,
    types: *const [u8; 8],
    count: usize,
) -> CUresult;

/// Lets a kernel start before the one that it follows ends, where the driver can. The bindings are
/// those of the oldest driver, and lack the function.
#[derive(Clone, Copy)]
pub struct Edges(Option<AddTypedEdges>);

impl Edges {
    pub fn new(driver_version: u32) -> Self {
        let (name, mut function) = (c"cuGraphAddDependencies".as_ptr(), null_mut());
        // SAFETY: it writes one pointer: null, or to the function as that version declares it.
        unsafe {
            if driver_version >= TYPED_EDGES {
                sys::cuGetProcAddress_v2(name, &mut function, TYPED_EDGES as c_int, 0, null_mut());
            }
            Self(std::mem::transmute::<*mut c_void, Option<AddTypedEdges>>(function))
        }
    }
}

pub struct Graph {
    template: CUgraph,
    executable: sys::CUgraphExec,
    nodes: Vec<CUgraphNode>,
}

impl Graph {
    /// # Safety
    /// That of `Driver::create_graph`.
    pub unsafe fn new(kernels: &Kernels, edges: Edges, nodes: &[Node]) -> Result<Self> {
        let mut graph = Self { template: null_mut(), executable: null_mut(), nodes: Vec::new() };
        // SAFETY: each call writes one handle, which `drop` destroys. The caller vouches for the
        // nodes.
        unsafe {
            call!(cuGraphCreate(&mut graph.template, 0))?;
            for node in nodes {
                graph.add(kernels.function(node.kernel)?, edges, node)?;
            }
            call!(cuGraphInstantiateWithFlags(&mut graph.executable, graph.template, 0))?;
        }
        Ok(graph)
    }

    unsafe fn add(&mut self, function: Function, Edges(typed): Edges, node: &Node) -> Result<()> {
        let after: Vec<_> = node.after.iter().map(|&index| self.nodes[index]).collect();
        let overlapping = typed.filter(|_| function.overlaps && after.len() == 1);
        let ordinary = if overlapping.is_some() { 0 } else { after.len() };
        let first = if ordinary == 0 { std::ptr::null() } else { after.as_ptr() };
        let (mut args, mut added) = (node.args.as_ptr().cast_mut().cast(), null_mut());
        let params = params(function, node, &mut args);
        // SAFETY: the caller vouches for the arguments, which the driver copies at once. A function
        // that overlaps waits for its predecessor by itself.
        unsafe {
            call!(cuGraphAddKernelNode_v2(&mut added, self.template, first, ordinary, &params))?;
            if let Some(add_edges) = overlapping {
                let status = add_edges(self.template, after.as_ptr(), &added, &OVERLAPPING_EDGE, 1);
                check("cuGraphAddDependencies", status)?;
            }
        }
        self.nodes.push(added);
        Ok(())
    }

    /// # Safety
    /// That of `Driver::update_graph`.
    pub unsafe fn update(&self, kernels: &Kernels, index: usize, node: &Node) -> Result<()> {
        let mut args = node.args.as_ptr().cast_mut().cast();
        let params = params(kernels.function(node.kernel)?, node, &mut args);
        // SAFETY: the caller vouches for the arguments, which the driver copies at once.
        unsafe {
            call!(cuGraphExecKernelNodeSetParams_v2(self.executable, self.nodes[index], &params))
        }
    }

    /// # Safety
    /// That of `Driver::launch_graph`, and `stream` is alive.
    pub unsafe fn launch(&self, stream: sys::CUstream) -> Result<()> {
        // SAFETY: the caller vouches for all that the nodes touch.
        unsafe { call!(cuGraphLaunch(self.executable, stream)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handles are ours or null, which the driver refuses. It lets queued launches
        // finish.
        unsafe {
            sys::cuGraphExecDestroy(self.executable);
            sys::cuGraphDestroy(self.template);
        }
    }
}

fn params(function: Function, node: &Node, args: &mut *mut c_void) -> CUDA_KERNEL_NODE_PARAMS {
    CUDA_KERNEL_NODE_PARAMS {
        func: function.handle as _,
        gridDimX: node.grid.blocks,
        gridDimY: 1,
        gridDimZ: 1,
        blockDimX: node.grid.threads,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: node.grid.shared_bytes,
        kernelParams: args,
        extra: null_mut(),
        kern: null_mut(),
        ctx: null_mut(),
    }
}
