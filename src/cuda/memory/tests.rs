//! What faults leave behind, seen below the public API.

use std::sync::Arc;

use cyclotome_core::backend::{Buffer, Secrecy};

use super::{Allocation, Gpu};
use crate::cuda::Cuda;
use crate::cuda::driver::emulator::Emulator;
use crate::cuda::driver::faulty::{Calls, Fault, Faults, Faulty};
use crate::cuda::driver::{Grid, Kernel};
use crate::cuda::queue::Queue;
use crate::ntt::{Field, Operation, Plan, Strategy};
use crate::{Device, Error};

#[test]
fn a_secret_that_cannot_be_wiped_is_neither_reused_nor_freed_until_it_can() {
    let (inner, faults) = (Box::new(Emulator::new(false)), Faults::default());
    let gpu = Gpu::open(Box::new(Faulty { inner, faults: faults.clone() })).unwrap();
    let queue = Queue::new(gpu.driver.create_queue().unwrap());
    let allocate = |secrecy| Allocation::new(&gpu, &queue, 64, secrecy).unwrap();
    let secret = allocate(Secrecy::Secret);
    let (address, secret) = (secret.address(), secret.fill(&[7u64; 64]).unwrap());

    faults.inject(Calls::Launches, Fault::Lasting, 0);
    drop(secret);
    let next = allocate(Secrecy::Public);
    assert!(next.address() != address && faults.held() == 2 * 512);
    assert!(faults.clear());
    drop(next);
    assert_eq!(faults.held(), 0);
}

#[test]
fn a_kernel_that_faults_loses_the_device_for_every_queue() {
    let gpu = Gpu::open(Box::new(Emulator::new(false))).unwrap();
    let [own, other] = [(); 2].map(|()| Queue::new(gpu.driver.create_queue().unwrap()));
    let allocate = |queue| Allocation::new(&gpu, queue, 1, Secrecy::Public).unwrap();
    let bystander = allocate(&other).fill(&[7u64]).unwrap();
    let kernel = Kernel { family: "ops/pointwise", name: "missing", variant: None };
    let grid = Grid { blocks: 1, threads: 32, shared_bytes: 0 };
    // SAFETY: there is no such kernel, so nothing runs.
    own.submit(|raw| unsafe { gpu.driver.launch(raw, kernel, grid, &[]) }).unwrap();

    assert!(matches!(allocate(&own).written().wait(), Err(Error::DeviceLost { .. })));
    assert!(matches!(bystander.pending(), Err(Error::DeviceLost { .. })));
    assert!(matches!(bystander.read(0, &mut [0]), Err(Error::DeviceLost { .. })));
}

/// Whether freed memory keeps anything of a product, by which of the three plans are secret.
fn a_product_leaves_words(are_secret: [bool; 3]) -> bool {
    let gpu = Gpu::open(Box::new(Emulator::new(false))).unwrap();
    let (device, mut words) = (Device::from_backend(Arc::new(Cuda(gpu.clone()))), [7u64; 256]);
    let unfused = Strategy::new().with_fusion(false);
    let builder = Plan::builder(Field::prime(7681), words.len()).strategy(unfused);
    let [of_data, of_factor, working] = are_secret
        .map(|is_secret| if is_secret { builder.clone().secret() } else { builder.clone() })
        .map(|builder| builder.build(&device).unwrap());
    let (mut data, factor) = (of_data.upload(&words).unwrap(), of_factor.upload(&words).unwrap());
    working.apply(Operation::Multiply(&factor), &mut data).unwrap();
    drop(data);
    // The pool lends another queue only idle blocks.
    of_data.upload(&[]).unwrap().wait().unwrap();

    let (queue, made) = (Queue::new(gpu.driver.create_queue().unwrap()), gpu.driver.allocations());
    let data_and_scratch =
        [(); 2].map(|()| Allocation::new(&gpu, &queue, 256, Secrecy::Public).unwrap().written());
    assert_eq!(gpu.driver.allocations(), made, "both blocks are reused");
    data_and_scratch.iter().any(|block| {
        block.read(0, &mut words).unwrap();
        words != [0; 256]
    })
}

#[test]
fn a_secret_plan_or_operand_wipes_the_result_and_the_scratch() {
    assert!(a_product_leaves_words([false; 3]));
    for secret in 0..3 {
        assert!(!a_product_leaves_words([0, 1, 2].map(|plan| plan == secret)), "{secret}");
    }
}
