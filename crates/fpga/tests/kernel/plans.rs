//! The simulator as a device behind `ntt::Plan`.

use cyclotome_core::ntt::{Algorithm, Operation, Reduction, Strategy};
use cyclotome_core::{Bfv, Context, Error, FpgaError, Params};
use cyclotome_fpga::sim::Simulator;
use fastrand::Rng;

use crate::*;

#[test]
fn every_kind_and_order_of_plan_works_on_slices_and_on_buffers() {
    let (device, mut random) = (cyclotome_fpga::open("fpga:sim").unwrap(), Rng::with_seed(1));
    let cyclic = Plan::builder(Field::primes([largest_prime(60, 10), 12289]), 1024);
    let kinds = [cyclic.clone().negacyclic(), cyclic.clone().shifts([7, 11]), cyclic];
    let orders = [Order::Natural, Order::BitReversed];
    for (turn, kind) in (0..4).flat_map(|turn| kinds.iter().map(move |kind| (turn, kind))) {
        let builder =
            kind.clone().coefficient_order(orders[turn / 2]).value_order(orders[turn % 2]);
        let twins = Twins::new(&builder, &device);
        let (data, factor) = (twins.uniform(2, &mut random), twins.uniform(2, &mut random));
        let resident = twins.tested.upload(&factor).unwrap();
        for (call, operation) in [
            (FORWARD, Operation::Forward),
            (INVERSE, Operation::Inverse),
            (POINTWISE, Operation::MultiplyPointwise(&resident)),
            (PRODUCT, Operation::Multiply(&resident)),
        ] {
            twins.agree(call, &data, &factor);
            twins.agree(call, &[], &[]);
            let (mut buffer, mut expected) = (twins.tested.upload(&data).unwrap(), data.clone());
            twins.tested.apply(operation, &mut buffer).unwrap();
            call(&twins.cpu, &mut expected, &factor).unwrap();
            assert!(buffer.to_vec().unwrap() == expected);
        }
        assert!(resident.to_vec().unwrap() == factor);
    }
}

#[test]
fn a_checked_device_runs_the_kernel() {
    let (simulator, device) = Simulator::open(1).unwrap();
    let device = device.checked();
    assert_eq!(device.name(), "checked:fpga:sim");
    Twins::new(&negacyclic(&[12289], 10), &device).agree_on_uniform(
        PRODUCT,
        2,
        &mut Rng::with_seed(1),
    );
    assert!(simulator.cycles() > 4 * 256);
}

#[test]
fn threads_may_share_the_device() {
    let (_, device) = Simulator::open(1).unwrap();
    std::thread::scope(|scope| {
        for bits in [30, 40, 50, 60] {
            let twins = Twins::new(&negacyclic(&[largest_prime(bits, 10)], 10), &device);
            let mut random = Rng::with_seed(bits.into());
            scope.spawn(move || {
                (0..3).for_each(|_| twins.agree_on_uniform(PRODUCT, 1, &mut random))
            });
        }
    });
}

#[test]
fn memory_is_counted_capped_and_wiped() {
    let (simulator, device) = Simulator::open(1).unwrap();
    let plan = negacyclic(&[12289], 10).value_order(Order::Natural).build(&device).unwrap();
    assert_eq!((plan.table_bytes(), device.memory().in_use), (16384, 16384));

    device.set_memory_cap(Some(16384 + 2 * 8192));
    let (mut data, factor) = (plan.upload(&[3; 1024]).unwrap(), plan.upload(&[5; 1024]).unwrap());
    let refusal = plan.apply(Operation::Multiply(&factor), &mut data);
    assert!(matches!(refusal, Err(Error::OutOfMemory { bytes: 8192, .. })));
    assert_eq!(data.to_vec().unwrap(), [3; 1024]);

    device.set_memory_cap(None);
    plan.apply(Operation::Multiply(&factor), &mut data).unwrap();
    plan.forward(&mut [7; 1024]).unwrap();
    drop((plan, data, factor));
    assert_eq!((device.memory().in_use, device.memory().peak), (0, 16384 + 3 * 8192));
    assert_eq!(simulator.unwiped_words(), 0);
}

#[test]
fn what_the_kernel_lacks_is_refused_by_name() {
    let (_, device) = Simulator::open(1).unwrap();
    let (prime, shoup) = (largest_prime(60, 19), Strategy::new().with_reduction(Reduction::Shoup));
    let refusals = [
        (negacyclic(&[prime], 9).build(&device).err(), "n from 2^10 to 2^18, not 2^9"),
        (negacyclic(&[prime], 19).build(&device).err(), "not 2^19"),
        (Plan::builder(Field::GOLDILOCKS, 1024).build(&device).err(), "not a 64-bit prime"),
        (Plan::builder(Field::prime(12289u32), 1024).build(&device).err(), "in 32-bit words"),
        (Plan::builder(Field::BN254, 1024).build(&device).err(), "in 256-bit words"),
        (negacyclic(&[prime], 10).strategy(shoup).build(&device).err(), "reduction=shoup"),
    ];
    for (error, cause) in refusals.map(|(error, cause)| (error.unwrap(), cause)) {
        assert!(matches!(error, Error::Fpga(FpgaError::UnsupportedPlan { .. })));
        assert!(error.to_string().contains(cause), "{error}");
    }
    let params = Params::<Bfv>::builder().degree(4096).plain_bits(17).build().unwrap();
    let error = Context::new(&params, &device).unwrap_err();
    assert!(matches!(error, Error::Fpga(FpgaError::TransformsOnly { .. })));
}

#[test]
fn tuning_finds_the_one_strategy() {
    let (builder, (_, device)) = (negacyclic(&[12289], 10), Simulator::open(1).unwrap());
    let strategy = builder.tune(&device, 1).unwrap().strategy(1).unwrap();
    assert_eq!(strategy.algorithm(), Some(Algorithm::Radix2));
    builder.strategy(strategy).build(&device).unwrap();
}

#[test]
fn a_buffer_serves_only_its_own_device() {
    let devices = [Simulator::open(1).unwrap().1, Simulator::open(1).unwrap().1, Device::cpu()];
    let [plan, others @ ..] = devices.map(|it| negacyclic(&[12289], 10).build(&it).unwrap());
    for other in others {
        let [mut ours, mut theirs] = [&plan, &other].map(|it| it.upload(&[1; 1024]).unwrap());
        assert_eq!(plan.apply(Operation::Forward, &mut theirs), Err(Error::DeviceMismatch));
        assert_eq!(plan.apply(Operation::Multiply(&theirs), &mut ours), Err(Error::DeviceMismatch));
    }
}
