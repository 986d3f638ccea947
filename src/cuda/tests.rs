//! What faults leave behind, seen below the public API.

use cyclotome_core::backend::{Buffer, Secrecy};

use super::Cuda;
use super::buffer::Allocation;
use super::driver::emulator::Emulator;
use super::driver::faulty::{Calls, Fault, Faults, Faulty};
use super::driver::{Grid, Kernel};
use super::lane::Lane;
use crate::Error;

#[test]
fn a_secret_that_cannot_be_wiped_is_neither_reused_nor_freed_until_it_can() {
    let (inner, faults) = (Box::new(Emulator::new(false)), Faults::default());
    let Cuda(gpu) = Cuda::new(Box::new(Faulty { inner, faults: faults.clone() })).unwrap();
    let lane = Lane::new(gpu.driver.create_queue().unwrap());
    let allocate = |secrecy| Allocation::new(&gpu, &lane, 64, secrecy).unwrap();
    let secret = allocate(Secrecy::Secret);
    let (address, secret) = (secret.address(), secret.fill(&[7; 64]).unwrap());

    faults.inject(Calls::Launches, Fault::Lasting, 0);
    drop(secret);
    let next = allocate(Secrecy::Public);
    assert!(next.address() != address && faults.held() == 2 * 512);
    assert!(faults.clear());
    drop(next);
    assert_eq!(faults.held(), 0);
}

#[test]
fn a_kernel_that_faults_loses_the_device_for_every_lane() {
    let Cuda(gpu) = Cuda::new(Box::new(Emulator::new(false))).unwrap();
    let [own, other] = [(); 2].map(|()| Lane::new(gpu.driver.create_queue().unwrap()));
    let allocate = |lane| Allocation::new(&gpu, lane, 1, Secrecy::Public).unwrap();
    let bystander = allocate(&other).fill(&[7]).unwrap();
    let kernel = Kernel { family: "pointwise", name: "missing", variant: None };
    let grid = Grid { blocks: 1, threads: 32, shared_bytes: 0 };
    // SAFETY: there is no such kernel, so nothing runs.
    own.submit(|queue| unsafe { gpu.driver.launch(queue, kernel, grid, &[]) }).unwrap();

    assert!(matches!(allocate(&own).written().wait(), Err(Error::DeviceLost { .. })));
    assert!(matches!(bystander.pending(), Err(Error::DeviceLost { .. })));
    assert!(matches!(bystander.read(0, &mut [0]), Err(Error::DeviceLost { .. })));
}
