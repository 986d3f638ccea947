//! XRT's functions, acted by the simulator.

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::ptr::without_provenance_mut;

use cyclotome_core::Device;
use cyclotome_core::ntt::{Field, Plan};

use super::*;
use crate::sim::Simulator;

const STATE_TIMEOUT: c_uint = 8;

struct Actor {
    link: Box<dyn Transport>,
    arguments: [u64; SCALARS + 2 * PORTS],
    /// Handles and buffers that are not closed or freed.
    open: usize,
}

thread_local! {
    static ACTOR: RefCell<Option<Actor>> = const { RefCell::new(None) };
}

fn act<T>(step: impl FnOnce(&mut Actor) -> T) -> T {
    ACTOR.with_borrow_mut(|actor| step(actor.as_mut().unwrap()))
}

fn opened(address: u64) -> Handle {
    act(|it| it.open += 1);
    without_provenance_mut(address as usize)
}

/// Defines the functions, and an `api` of them.
macro_rules! acted {
    ($(fn $name:ident($($argument:tt)*) -> $result:ty $body:block)*) => {
        fn api() -> Api {
            $(extern "C" fn $name($($argument)*) -> $result $body)*
            extern "C" fn set_argument(_: Handle, index: c_int, value: u64) -> c_int {
                act(|it| it.arguments[index as usize] = value);
                0
            }
            // SAFETY: on Linux, a variadic call passes integers and pointers as any other does.
            let set_argument = unsafe {
                std::mem::transmute::<*const (), unsafe extern "C" fn(Handle, c_int, ...) -> c_int>(
                    set_argument as *const (),
                )
            };
            Api { set_argument, close_kernel: close_device, close_run: close_device, $($name),* }
        }
    };
}

acted! {
    fn open_device(_: c_uint) -> Handle { opened(1) }
    fn open_kernel(_: Handle, _: *const u8, _: *const c_char) -> Handle { opened(2) }
    fn open_run(_: Handle) -> Handle { opened(3) }
    fn close_device(_: Handle) -> c_int { act(|it| it.open -= 1); 0 }
    fn load_bitstream(_: Handle, _: *const c_char) -> c_int { 0 }
    fn bitstream_id(_: Handle, _: *mut u8) -> c_int { 0 }
    fn memory_group(_: Handle, index: c_int) -> c_int { (index - SCALARS as c_int) % PORTS as c_int }
    fn read_register(_: Handle, offset: u32, value: *mut u32) -> c_int {
        // SAFETY: the transport passes a reference.
        unsafe { *value = act(|it| it.link.read_register(offset).unwrap()) };
        0
    }
    fn start(_: Handle) -> c_int { 0 }
    fn wait(_: Handle, _: c_uint) -> c_uint {
        act(|Actor { link, arguments, .. }| {
            let stripes = |first: usize| std::array::from_fn(|port| Block(arguments[first + port]));
            let outcome = link.run(*arguments.first_chunk().unwrap(), [SCALARS, SCALARS + PORTS].map(stripes));
            if outcome.is_ok() { STATE_COMPLETED } else { STATE_TIMEOUT }
        })
    }
    fn allocate(_: Handle, bytes: usize, _: u64, group: u32) -> Handle {
        opened(act(|it| it.link.allocate(group as usize, bytes / 8).unwrap().0))
    }
    fn free(buffer: Handle) -> c_int {
        act(|it| it.link.free(Block(buffer.addr() as u64)));
        close_device(buffer)
    }
    fn map(buffer: Handle) -> *mut c_void {
        act(|it| it.link.host_copy(Block(buffer.addr() as u64)).as_mut_ptr().cast())
    }
    fn sync(buffer: Handle, direction: c_uint, bytes: usize, offset: usize) -> c_int {
        let (block, towards) = (Block(buffer.addr() as u64), [Towards::Card, Towards::Host][direction as usize]);
        act(|it| {
            assert_eq!((bytes, offset), (size_of_val(it.link.host_copy(block)), 0));
            it.link.copy(block, towards).is_err().into()
        })
    }
}

fn open_with(api: Api) -> (Simulator, Result<Device>) {
    let (simulator, link) = Simulator::with_link(1);
    ACTOR.set(Some(Actor { link: Box::new(link), arguments: Default::default(), open: 0 }));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, [&MAGIC[..], &[0; 992]].concat()).unwrap();
    let xrt = Xrt::start(api, 0, file.path()).unwrap();
    (simulator, crate::backend::device("fpga:0".into(), Box::new(xrt)))
}

fn open() -> (Simulator, Device) {
    let (simulator, device) = open_with(api());
    (simulator, device.unwrap())
}

fn plan(device: &Device) -> Plan<u64> {
    Plan::builder(Field::primes([12289, 0xfff_ffff_fffc_0001]), 1024)
        .negacyclic()
        .build(device)
        .unwrap()
}

#[test]
fn a_product_through_xrt_is_the_cpus_and_leaves_nothing_behind() {
    let (simulator, device) = open();
    let (mut found, factor): (Vec<_>, Vec<_>) = (0..4096).map(|it| (it, 3 * it)).unzip();
    let mut expected = found.clone();
    plan(&device).multiply(&mut found, &factor).unwrap();
    plan(&Device::cpu()).multiply(&mut expected, &factor).unwrap();
    assert!(found == expected);
    drop(device);
    assert_eq!((act(|it| it.open), simulator.unwiped_words()), (0, 0));
}

#[test]
fn a_run_that_does_not_end_loses_the_card() {
    extern "C" fn wait(_: Handle, _: c_uint) -> c_uint {
        STATE_TIMEOUT
    }
    let device = open_with(Api { wait, ..api() }).1.unwrap();
    let (plan, mut data) = (plan(&device), [1; 2048]);
    assert!(matches!(plan.forward(&mut data), Err(Error::DeviceLost { .. })));
    assert!(matches!(plan.upload(&data), Err(Error::DeviceLost { .. })));
    assert_eq!(data, [1; 2048]);
}

#[test]
fn a_block_that_cannot_be_wiped_is_not_given_back() {
    extern "C" fn sync(_: Handle, _: c_uint, _: usize, _: usize) -> c_int {
        -1
    }
    let device = open_with(Api { sync, ..api() }).1.unwrap();
    let before = act(|it| it.open);
    let refusal = Plan::builder(Field::prime(12289u64), 1024).negacyclic().build(&device);
    assert!(matches!(refusal, Err(Error::DeviceFailure { call: "xrtBOSync", .. })));
    assert_eq!(act(|it| it.open), before + PORTS);
}

#[test]
fn a_kernel_of_another_version_is_refused() {
    extern "C" fn read_register(_: Handle, _: u32, value: *mut u32) -> c_int {
        // SAFETY: the transport passes a reference.
        unsafe { *value = 0x4e54_5402 };
        0
    }
    let message = open_with(Api { read_register, ..api() }).1.unwrap_err().to_string();
    assert!(message.contains("version 0x4e545402") && message.contains("vitis/build"), "{message}");
    assert_eq!(act(|it| it.open), 0);
}

#[test]
fn a_child_of_fork_leaves_its_parents_card_alone() {
    let (_, device) = open();
    let plan = plan(&device);
    // SAFETY: the child only computes, and exits.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let (open, outcome) = (act(|it| it.open), plan.forward(&mut [1; 2048]));
        drop((plan, device));
        let is_right =
            matches!(outcome, Err(Error::DeviceLost { .. })) && act(|it| it.open) == open;
        // SAFETY: it never returns.
        unsafe { libc::_exit((!is_right).into()) }
    }
    let mut status = -1;
    // SAFETY: the status is a live integer.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0);
}
