//! The functions of the Xilinx Runtime that we call, from `xrt_device.h`, `xrt_kernel.h` and
//! `xrt_bo.h` of XRT 2.13.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};

use cyclotome_core::{Error, Result, literal};
use libloading::Library;

pub type Handle = *mut c_void;

pub const SYNC_TO_DEVICE: c_uint = 0;
pub const SYNC_FROM_DEVICE: c_uint = 1;
pub const STATE_COMPLETED: c_uint = 4;

macro_rules! functions {
    ($($field:ident = $symbol:literal: $type:ty;)*) => {
        pub struct Api { $(pub $field: $type,)* }

        impl Api {
            fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of the headers.
                unsafe { Ok(Self { $($field: *library.get($symbol)?,)* }) }
            }
        }
    };
}

functions! {
    open_device = "xrtDeviceOpen": unsafe extern "C" fn(c_uint) -> Handle;
    close_device = "xrtDeviceClose": unsafe extern "C" fn(Handle) -> c_int;
    load_bitstream = "xrtDeviceLoadXclbinFile": unsafe extern "C" fn(Handle, *const c_char) -> c_int;
    bitstream_id = "xrtDeviceGetXclbinUUID": unsafe extern "C" fn(Handle, *mut u8) -> c_int;
    open_kernel = "xrtPLKernelOpenExclusive":
        unsafe extern "C" fn(Handle, *const u8, *const c_char) -> Handle;
    close_kernel = "xrtKernelClose": unsafe extern "C" fn(Handle) -> c_int;
    memory_group = "xrtKernelArgGroupId": unsafe extern "C" fn(Handle, c_int) -> c_int;
    read_register = "xrtKernelReadRegister": unsafe extern "C" fn(Handle, u32, *mut u32) -> c_int;
    open_run = "xrtRunOpen": unsafe extern "C" fn(Handle) -> Handle;
    close_run = "xrtRunClose": unsafe extern "C" fn(Handle) -> c_int;
    set_argument = "xrtRunSetArg": unsafe extern "C" fn(Handle, c_int, ...) -> c_int;
    start = "xrtRunStart": unsafe extern "C" fn(Handle) -> c_int;
    wait = "xrtRunWaitFor": unsafe extern "C" fn(Handle, c_uint) -> c_uint;
    allocate = "xrtBOAlloc": unsafe extern "C" fn(Handle, usize, u64, u32) -> Handle;
    free = "xrtBOFree": unsafe extern "C" fn(Handle) -> c_int;
    map = "xrtBOMap": unsafe extern "C" fn(Handle) -> *mut c_void;
    sync = "xrtBOSync": unsafe extern "C" fn(Handle, c_uint, usize, usize) -> c_int;
}

impl Api {
    /// `root` is `XILINX_XRT`. XRT aborts the process if that is unset, or has no driver library.
    pub fn load(root: Option<PathBuf>) -> Result<Self> {
        let root = root.ok_or_else(|| missing("XILINX_XRT is not set".into()))?;
        let driver = root.join("lib/libxrt_core.so.2");
        if !driver.is_file() {
            return Err(missing(format!("there is no {}", driver.display())));
        }
        Self::open(&root.join("lib/libxrt_coreutil.so.2")).map_err(|error| {
            let cause = std::error::Error::source(&error).map(|it| format!(": {it}"));
            missing(format!("{error}{}", cause.unwrap_or_default()))
        })
    }

    fn open(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: the user has named it as XRT. It keeps threads, so it is never unloaded.
        Self::find(&std::mem::ManuallyDrop::new(unsafe { Library::new(path) }?))
    }
}

fn missing(reason: String) -> Error {
    literal!(FpgaError::RuntimeMissing { reason: reason }).into()
}
