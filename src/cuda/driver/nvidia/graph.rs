//! Building a CUDA graph node by node. Unlike a stream capture, no other thread can disturb it.

use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUgraph, CUgraphNode};

use super::check;
use super::kernels::Kernels;
use crate::Result;
use crate::cuda::driver::{GraphHandle, Node};

/// # Safety
/// That of `Driver::create_graph`, and the device's context is current.
pub unsafe fn create(kernels: &Kernels, nodes: &[Node]) -> Result<GraphHandle> {
    let (mut graph, mut executable) = (null_mut(), null_mut());
    // SAFETY: each call writes one handle, and the executable graph does not need its template.
    unsafe {
        call!(cuGraphCreate(&mut graph, 0))?;
        let built = add_nodes(graph, kernels, nodes)
            .and_then(|()| call!(cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
        sys::cuGraphDestroy(graph);
        built.map(|()| GraphHandle(executable as usize))
    }
}

unsafe fn add_nodes(graph: CUgraph, kernels: &Kernels, nodes: &[Node]) -> Result<()> {
    let mut added: Vec<CUgraphNode> = Vec::with_capacity(nodes.len());
    for Node { kernel, grid, args, after } in nodes {
        let mut arguments = [args.as_ptr().cast_mut().cast()];
        let params = sys::CUDA_KERNEL_NODE_PARAMS {
            func: kernels.function(*kernel)?.handle as _,
            gridDimX: grid.blocks,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: grid.threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: grid.shared_bytes,
            kernelParams: arguments.as_mut_ptr(),
            extra: null_mut(),
            kern: null_mut(),
            ctx: null_mut(),
        };
        let (after, mut node): (Vec<_>, _) =
            (after.iter().map(|&at| added[at]).collect(), null_mut());
        let first = if after.is_empty() { std::ptr::null() } else { after.as_ptr() };
        // SAFETY: the caller vouches for the arguments, which the driver copies at once.
        unsafe { call!(cuGraphAddKernelNode_v2(&mut node, graph, first, after.len(), &params))? };
        added.push(node);
    }
    Ok(())
}
