//! A card behind the Xilinx Runtime. XRT prints the cause of each of its failures itself.

mod api;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::collections::HashMap;
use std::ffi::{CString, c_int, c_uint};
use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::ptr::{null_mut, slice_from_raw_parts_mut};
use std::{env, fs};

use cyclotome_core::{Error, Result, literal};

use self::api::{Api, Handle, STATE_COMPLETED, SYNC_FROM_DEVICE, SYNC_TO_DEVICE};
use crate::registers::{PORTS, SCALARS};
use crate::transport::{Block, Towards, Transport, failure, lost};

/// One run passes over the card's memory at most once.
const PATIENCE_MS: c_uint = 60_000;

/// From `struct axlf` of `xclbin.h`.
const MAGIC: &[u8; 8] = b"xclbin2\0";
const LENGTH_OFFSET: usize = 304;
const HEADER_BYTES: usize = 496;

pub struct Xrt {
    api: Api,
    bitstream: PathBuf,
    /// Each is null until it is open.
    device: Handle,
    kernel: Handle,
    run: Handle,
    buffers: HashMap<Block, (Handle, *mut [u64])>,
    process: u32,
}

// SAFETY: XRT's handles and mappings belong to no thread.
unsafe impl Send for Xrt {}

impl Xrt {
    pub fn open(index: u32) -> Result<Self> {
        let setting = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let api = Api::load(setting("XILINX_XRT"))?;
        let bitstream = setting("CYCLOTOME_XCLBIN");
        Self::start(api, index, &bitstream.ok_or_else(|| unusable("CYCLOTOME_XCLBIN is not set"))?)
    }

    fn start(api: Api, index: u32, bitstream: &Path) -> Result<Self> {
        let (path, shown) = (checked_path(bitstream)?, bitstream.display());
        let (bitstream, buffers, process) = (bitstream.into(), HashMap::new(), std::process::id());
        let [device, kernel, run] = [null_mut(); 3];
        let (mut xrt, mut id) =
            (Self { api, bitstream, device, kernel, run, buffers, process }, [0; 16]);
        // SAFETY: each handle is checked before it is used, and `id` has the size of a UUID.
        unsafe {
            xrt.device = (xrt.api.open_device)(index);
            if xrt.device.is_null() {
                return Err(literal!(FpgaError::NoSuchCard { index: index }).into());
            }
            if (xrt.api.load_bitstream)(xrt.device, path.as_ptr()) != 0 {
                return Err(unusable(format!("XRT does not load {shown} on card {index}")));
            }
            check("xrtDeviceGetXclbinUUID", (xrt.api.bitstream_id)(xrt.device, id.as_mut_ptr()))?;
            // Only an exclusive kernel lets its registers be read.
            xrt.kernel = (xrt.api.open_kernel)(xrt.device, id.as_ptr(), c"cyclotome_ntt".as_ptr());
            if xrt.kernel.is_null() {
                return Err(unusable(format!(
                    "{shown} has no kernel cyclotome_ntt, or it is in use"
                )));
            }
            xrt.run = (xrt.api.open_run)(xrt.kernel);
        }
        if xrt.run.is_null() { Err(failure("xrtRunOpen", "it gave no handle")) } else { Ok(xrt) }
    }
}

/// XRT follows a header's offsets without looking at the file's length.
fn checked_path(bitstream: &Path) -> Result<CString> {
    let refusal = |cause: &dyn Display| unusable(format!("{}: {cause}", bitstream.display()));
    let (mut header, mut file) =
        (Vec::new(), fs::File::open(bitstream).map_err(|it| refusal(&it))?);
    (&mut file).take(HEADER_BYTES as u64).read_to_end(&mut header).map_err(|it| refusal(&it))?;
    if header.len() < HEADER_BYTES || !header.starts_with(MAGIC) {
        return Err(refusal(&"it is not an xclbin file"));
    }
    let length: u64 = bytemuck::pod_read_unaligned(&header[LENGTH_OFFSET..][..8]);
    if file.metadata().map_err(|it| refusal(&it))?.len() < length {
        return Err(refusal(&"it is cut short"));
    }
    CString::new(bitstream.as_os_str().as_encoded_bytes()).map_err(|it| refusal(&it))
}

fn unusable(reason: impl Into<String>) -> Error {
    literal!(FpgaError::BitstreamMissing { reason: reason.into() }).into()
}

fn check(call: &'static str, status: c_int) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(failure(call, format_args!("status {status}"))) }
}

impl Transport for Xrt {
    fn description(&self) -> String {
        format!("an FPGA with {}", self.bitstream.display())
    }

    fn allocate(&mut self, port: usize, words: usize) -> Result<Block> {
        // SAFETY: the handles are open. A port's two arguments share their memory.
        unsafe {
            let group = (self.api.memory_group)(self.kernel, (SCALARS + port) as c_int);
            check("xrtKernelArgGroupId", group.min(0))?;
            let buffer = (self.api.allocate)(self.device, 8 * words, 0, group as u32);
            if buffer.is_null() {
                return Err(literal!(Error::OutOfMemory { bytes: 8 * words * PORTS }));
            }
            let (block, start) = (Block(buffer.addr() as u64), (self.api.map)(buffer));
            if start.is_null() {
                (self.api.free)(buffer);
                return Err(failure("xrtBOMap", "it gave no address"));
            }
            self.buffers.insert(block, (buffer, slice_from_raw_parts_mut(start.cast(), words)));
            Ok(block)
        }
    }

    fn free(&mut self, block: Block) {
        if let Some((buffer, _)) = self.buffers.remove(&block) {
            // SAFETY: it is allocated, and now forgotten.
            unsafe { (self.api.free)(buffer) };
        }
    }

    fn host_copy(&mut self, block: Block) -> &mut [u64] {
        // SAFETY: the pages stay mapped until `free`, and the card reaches them only in `copy`.
        unsafe { &mut *self.buffers[&block].1 }
    }

    fn copy(&mut self, block: Block, towards: Towards) -> Result<()> {
        let (buffer, words) = self.buffers[&block];
        let direction = match towards {
            Towards::Card => SYNC_TO_DEVICE,
            Towards::Host => SYNC_FROM_DEVICE,
        };
        // SAFETY: it is allocated, with this size.
        check("xrtBOSync", unsafe { (self.api.sync)(buffer, direction, 8 * words.len(), 0) })
    }

    fn run(&mut self, scalars: [u64; SCALARS], blocks: [[Block; PORTS]; 2]) -> Result<()> {
        let Self { api, run, buffers, .. } = &*self;
        // SAFETY: XRT reads a `uint64_t` for a scalar of 8 bytes, and a handle for a pointer.
        let state = unsafe {
            for (index, scalar) in (0..).zip(scalars) {
                check("xrtRunSetArg", (api.set_argument)(*run, index, scalar))?;
            }
            for (index, block) in (SCALARS as c_int..).zip(blocks.as_flattened()) {
                check("xrtRunSetArg", (api.set_argument)(*run, index, buffers[block].0))?;
            }
            check("xrtRunStart", (api.start)(*run))?;
            (api.wait)(*run, PATIENCE_MS)
        };
        match state {
            STATE_COMPLETED => Ok(()),
            _ => Err(lost(format_args!("xrtRunWaitFor left the run in state {state}"))),
        }
    }

    fn read_register(&mut self, offset: u32) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the kernel is open.
        let status = unsafe { (self.api.read_register)(self.kernel, offset, &mut value) };
        check("xrtKernelReadRegister", status).map(|()| value)
    }
}

impl Drop for Xrt {
    fn drop(&mut self) {
        // A child of `fork` would close its parent's kernel.
        if std::process::id() != self.process {
            return;
        }
        let Api { close_run, close_kernel, close_device, .. } = self.api;
        let handles =
            [(close_run, self.run), (close_kernel, self.kernel), (close_device, self.device)];
        for (close, handle) in handles.into_iter().filter(|it| !it.1.is_null()) {
            // SAFETY: it is open, and what depends on it is closed.
            unsafe { close(handle) };
        }
    }
}
