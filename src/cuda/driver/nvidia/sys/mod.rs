//! What we use of `cuda.h`, under its names. `tests/header.rs` has a C++ compiler compare the two.
//!
//! Every enum is an integer, because a newer driver writes values that are not listed here. The
//! declarations are our own, because a crate of bindings fixes one CUDA version for the whole build.
#![allow(non_camel_case_types, non_snake_case)]

#[macro_use]
mod declare;
mod library;

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ulonglong, c_void};

pub use self::library::load;
#[cfg(test)]
pub use self::library::open;

/// The version from which an edge of a graph has a type.
pub const TYPED_EDGES: u32 = 12_030;

handles! {
    CUcontext => CUctx_st;
    CUevent => CUevent_st;
    CUfunction => CUfunc_st;
    CUgraph => CUgraph_st;
    CUgraphExec => CUgraphExec_st;
    CUgraphNode => CUgraphNode_st;
    CUkernel => CUkern_st;
    CUmodule => CUmod_st;
    CUstream => CUstream_st;
}

integers! {
    CUdevice = c_int;
    CUdevice_attribute = c_uint;
    CUdeviceptr = c_ulonglong;
    CUfunction_attribute = c_uint;
    CUlaunchAttributeID = c_uint;
    CUresult = c_uint;
}

constants! {
    CUDA_SUCCESS: CUresult = 0;
    CUDA_ERROR_OUT_OF_MEMORY: CUresult = 2;
    CUDA_ERROR_NOT_INITIALIZED: CUresult = 3;
    CUDA_ERROR_DEINITIALIZED: CUresult = 4;
    CUDA_ERROR_STUB_LIBRARY: CUresult = 34;
    CUDA_ERROR_NO_DEVICE: CUresult = 100;
    CUDA_ERROR_INVALID_IMAGE: CUresult = 200;
    CUDA_ERROR_NO_BINARY_FOR_GPU: CUresult = 209;
    CUDA_ERROR_ECC_UNCORRECTABLE: CUresult = 214;
    CUDA_ERROR_INVALID_PTX: CUresult = 218;
    CUDA_ERROR_NVLINK_UNCORRECTABLE: CUresult = 220;
    CUDA_ERROR_UNSUPPORTED_PTX_VERSION: CUresult = 222;
    CUDA_ERROR_CONTAINED: CUresult = 226, since 12_080;
    CUDA_ERROR_NOT_READY: CUresult = 600;
    CUDA_ERROR_ILLEGAL_ADDRESS: CUresult = 700;
    CUDA_ERROR_LAUNCH_TIMEOUT: CUresult = 702;
    CUDA_ERROR_CONTEXT_IS_DESTROYED: CUresult = 709;
    CUDA_ERROR_ASSERT: CUresult = 710;
    CUDA_ERROR_HARDWARE_STACK_ERROR: CUresult = 714;
    CUDA_ERROR_ILLEGAL_INSTRUCTION: CUresult = 715;
    CUDA_ERROR_MISALIGNED_ADDRESS: CUresult = 716;
    CUDA_ERROR_INVALID_ADDRESS_SPACE: CUresult = 717;
    CUDA_ERROR_INVALID_PC: CUresult = 718;
    CUDA_ERROR_LAUNCH_FAILED: CUresult = 719;
    CUDA_ERROR_TENSOR_MEMORY_LEAK: CUresult = 721, since 12_080;
    CUDA_ERROR_MPS_RPC_FAILURE: CUresult = 806;
    CUDA_ERROR_MPS_CLIENT_TERMINATED: CUresult = 810;
    CUDA_ERROR_EXTERNAL_DEVICE: CUresult = 911;
    CUDA_ERROR_UNKNOWN: CUresult = 999;

    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: CUdevice_attribute = 16;
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: CUdevice_attribute = 75;
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: CUdevice_attribute = 76;
    CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: CUdevice_attribute = 87;
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: CUdevice_attribute = 97;
    CU_FUNC_ATTRIBUTE_PTX_VERSION: CUfunction_attribute = 5;
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: CUfunction_attribute = 8;
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: CUfunction_attribute = 11;
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: CUfunction_attribute = 14;
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: CUlaunchAttributeID = 6;

    CU_EVENT_DEFAULT: c_uint = 0;
    CU_EVENT_BLOCKING_SYNC: c_uint = 1;
    CU_EVENT_DISABLE_TIMING: c_uint = 2;
    CU_STREAM_NON_BLOCKING: c_uint = 1;
    CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC: c_uchar = 1, since TYPED_EDGES;
    CU_GRAPH_KERNEL_NODE_PORT_DEFAULT: c_uchar = 0, since TYPED_EDGES;
    CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC: c_uchar = 1, since TYPED_EDGES;
}

/// A union of 64 bytes, as the one member of it that we set.
#[repr(C, align(8))]
pub struct CUlaunchAttributeValue {
    pub programmaticStreamSerializationAllowed: c_int,
    pub rest: [u8; 60],
}

structs! {
    CUlaunchAttribute { id: CUlaunchAttributeID, pad: [c_char; 4], value: CUlaunchAttributeValue };
    CUlaunchConfig {
        gridDimX: c_uint,
        gridDimY: c_uint,
        gridDimZ: c_uint,
        blockDimX: c_uint,
        blockDimY: c_uint,
        blockDimZ: c_uint,
        sharedMemBytes: c_uint,
        hStream: CUstream,
        attrs: *mut CUlaunchAttribute,
        numAttrs: c_uint
    };
    CUDA_KERNEL_NODE_PARAMS_v2 {
        func: CUfunction,
        gridDimX: c_uint,
        gridDimY: c_uint,
        gridDimZ: c_uint,
        blockDimX: c_uint,
        blockDimY: c_uint,
        blockDimZ: c_uint,
        sharedMemBytes: c_uint,
        kernelParams: *mut *mut c_void,
        extra: *mut *mut c_void,
        kern: CUkernel,
        ctx: CUcontext
    };
    CUgraphEdgeData {
        from_port: c_uchar,
        to_port: c_uchar,
        r#type: c_uchar,
        reserved: [c_uchar; 5]
    }, since TYPED_EDGES;
}

// Each name is the library's symbol. We never use the default stream, so none ends in `_ptsz`.
functions! {
    cuInit(flags: c_uint);
    cuGetErrorName(status: CUresult, name: *mut *const c_char);
    cuDriverGetVersion(version: *mut c_int);

    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, index: c_int);
    cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    cuCtxPushCurrent_v2(context: CUcontext);
    cuCtxPopCurrent_v2(context: *mut CUcontext);

    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemHostAlloc(host: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemFreeHost(host: *mut c_void);
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemsetD8Async(to: CUdeviceptr, value: c_uchar, bytes: usize, stream: CUstream);

    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventDestroy_v2(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventQuery(event: CUevent);
    cuEventSynchronize(event: CUevent);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

    cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    cuModuleUnload(module: CUmodule);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
    cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
    cuOccupancyMaxActiveClusters(
        count: *mut c_int,
        function: CUfunction,
        config: *const CUlaunchConfig
    );
    cuLaunchKernelEx(
        config: *const CUlaunchConfig,
        function: CUfunction,
        params: *mut *mut c_void,
        extra: *mut *mut c_void
    );

    cuGraphCreate(graph: *mut CUgraph, flags: c_uint);
    cuGraphDestroy(graph: CUgraph);
    cuGraphAddKernelNode_v2(
        node: *mut CUgraphNode,
        graph: CUgraph,
        after: *const CUgraphNode,
        count: usize,
        params: *const CUDA_KERNEL_NODE_PARAMS_v2
    );
    cuGraphAddDependencies_v2(
        graph: CUgraph,
        from: *const CUgraphNode,
        to: *const CUgraphNode,
        edges: *const CUgraphEdgeData,
        count: usize
    ), since TYPED_EDGES;
    cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: c_ulonglong);
    cuGraphExecKernelNodeSetParams_v2(
        executable: CUgraphExec,
        node: CUgraphNode,
        params: *const CUDA_KERNEL_NODE_PARAMS_v2
    );
    cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
    cuGraphExecDestroy(executable: CUgraphExec);
}
