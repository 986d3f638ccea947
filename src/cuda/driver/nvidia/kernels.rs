//! Loading and launching kernels. Every method needs the device's context to be current.

use cyclotome_core::literal;
use std::collections::{BTreeMap, HashMap};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError, RwLock};

use super::sys::{self, CUresult};
use super::{check, dotted};
use crate::cuda::driver::{Grid, Kernel, images, lock};
use crate::{Error, Result};

/// Code for this architecture or a later one waits for the previous kernel by itself.
const OVERLAPPING_ARCH: c_int = 90;

pub struct Kernels {
    driver_version: u32,
    arch: u32,
    shared_bytes: usize,
    modules: Mutex<HashMap<&'static str, usize>>,
    functions: RwLock<BTreeMap<Key, Function>>,
}

/// A kernel by the addresses and lengths of its names, which compare faster than their text. Two
/// copies of a name only make two entries for one function.
type Key = ([(usize, usize); 2], Option<u32>);

fn key_of(Kernel { family, name, variant }: Kernel) -> Key {
    ([name, family].map(|text| (text.as_ptr().addr(), text.len())), variant)
}

#[derive(Clone, Copy)]
pub struct Function {
    pub handle: usize,
    /// Whether it may start before the previous kernel ends.
    pub overlaps: bool,
}

impl Kernels {
    pub fn new(driver_version: u32, arch: u32, shared_bytes: usize) -> Self {
        let (modules, functions) = Default::default();
        Self { driver_version, arch, shared_bytes, modules, functions }
    }

    pub fn module(&self, family: &'static str) -> Result<usize> {
        let mut modules = lock(&self.modules);
        if let Some(&module) = modules.get(family) {
            return Ok(module);
        }
        let (image, mut module) = (images::image(family).ok_or(Error::KernelsMissing)?, null_mut());
        // SAFETY: the image is a whole, aligned fat binary that lives forever.
        let status = unsafe { sys::cuModuleLoadData(&mut module, image.as_ptr().cast()) };
        let toolkit = images::toolkit_version().unwrap_or_default();
        check_load(status, toolkit, self.driver_version, self.arch)?;
        modules.insert(family, module as usize);
        Ok(module as usize)
    }

    pub fn function(&self, kernel: Kernel) -> Result<Function> {
        let key = key_of(kernel);
        let known = self.functions.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(&function) = known.get(&key) {
            return Ok(function);
        }
        drop(known);
        let (module, mut handle, mut arch) = (self.module(kernel.family)?, null_mut(), 0);
        let limit = sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the module is loaded, the name ends in a zero byte, and each writes one value.
        unsafe {
            call!(cuModuleGetFunction(&mut handle, module as _, kernel.symbol().as_ptr()))?;
            call!(cuFuncSetAttribute(handle, limit, self.shared_bytes as c_int))?;
            call!(cuFuncGetAttribute(&mut arch, sys::CU_FUNC_ATTRIBUTE_PTX_VERSION, handle))?;
        }
        if arch >= OVERLAPPING_ARCH {
            // SAFETY: the function is loaded.
            unsafe { allow_any_cluster(handle) }?;
        }
        let function = Function { handle: handle as usize, overlaps: arch >= OVERLAPPING_ARCH };
        self.functions.write().unwrap_or_else(PoisonError::into_inner).insert(key, function);
        Ok(function)
    }

    /// How many of the kernel's clusters the card holds at once.
    pub fn resident_clusters(&self, kernel: Kernel, grid: Grid) -> Result<c_int> {
        let (function, mut count) = (self.function(kernel)?.handle as _, 0);
        // SAFETY: the function is loaded, and the call writes one integer.
        unsafe { call!(cuOccupancyMaxActiveClusters(&mut count, function, &config(grid))) }?;
        Ok(count)
    }

    /// # Safety
    /// The caller meets the conditions of `Driver::launch`, and `stream` is alive.
    pub unsafe fn launch(
        &self,
        stream: sys::CUstream,
        kernel: Kernel,
        grid: Grid,
        args: &[u8],
    ) -> Result<()> {
        let function = self.function(kernel)?;
        let mut overlap = sys::CUlaunchAttribute {
            id: sys::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue {
                programmaticStreamSerializationAllowed: 1,
                rest: [0; 60],
            },
        };
        let (attrs, count) = (&raw mut overlap, function.overlaps.into());
        let config =
            sys::CUlaunchConfig { hStream: stream, attrs, numAttrs: count, ..config(grid) };
        let mut params = [args.as_ptr().cast_mut().cast()];
        // SAFETY: the caller vouches for the arguments, which the driver copies at once.
        let status = unsafe {
            sys::cuLaunchKernelEx(&config, function.handle as _, params.as_mut_ptr(), null_mut())
        };
        check(kernel.name, status)
    }

    /// # Safety
    /// No kernel is launched afterwards.
    pub unsafe fn unload(&self) -> Result<()> {
        let modules = lock(&self.modules);
        // SAFETY: the modules are ours, and the driver lets queued work finish.
        modules.values().try_for_each(|&module| unsafe { call!(cuModuleUnload(module as _)) })
    }
}

fn config(grid: Grid) -> sys::CUlaunchConfig {
    sys::CUlaunchConfig {
        gridDimX: grid.blocks,
        gridDimY: 1,
        gridDimZ: 1,
        blockDimX: grid.threads,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: grid.shared_bytes,
        hStream: null_mut(),
        attrs: null_mut(),
        numAttrs: 0,
    }
}

/// A cluster of more than eight blocks needs leave, since not every card can run it.
///
/// # Safety
/// The function is loaded.
unsafe fn allow_any_cluster(function: sys::CUfunction) -> Result<()> {
    let (mut blocks, leave) = (0, sys::CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
    let width = sys::CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
    // SAFETY: the caller vouches for the function, and the first call writes one integer.
    unsafe {
        call!(cuFuncGetAttribute(&mut blocks, width, function))?;
        if blocks > 8 { call!(cuFuncSetAttribute(function, leave, 1)) } else { Ok(()) }
    }
}

/// A driver older than the toolkit refuses its PTX, or its way of packing it, in several words.
fn check_load(status: CUresult, toolkit: u32, driver: u32, arch: u32) -> Result<()> {
    let too_old = match status {
        sys::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => true,
        sys::CUDA_ERROR_INVALID_PTX
        | sys::CUDA_ERROR_INVALID_IMAGE
        | sys::CUDA_ERROR_NO_BINARY_FOR_GPU => driver < toolkit,
        _ => false,
    };
    if too_old {
        return Err(literal!(Error::DriverTooOld {
            toolkit: dotted(toolkit),
            driver: dotted(driver),
            arch
        }));
    }
    check("cuModuleLoadData", status)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_from_a_newer_toolkit_names_both_versions_and_the_fix() {
        let status = sys::CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
        let message = check_load(status, 13_000, 12_040, 90).unwrap_err().to_string();
        for part in ["CUDA 13.0", "up to 12.4", "update the driver", "CYCLOTOME_CUDA_ARCHS=90"] {
            assert!(message.contains(part), "{message}");
        }
    }

    #[test]
    fn a_bad_image_is_not_blamed_on_a_current_driver() {
        let result = check_load(sys::CUDA_ERROR_INVALID_IMAGE, 13_000, 13_000, 90);
        assert!(matches!(result, Err(Error::DeviceFailure { .. })));
    }
}
