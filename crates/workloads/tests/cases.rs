//! The list of benchmark cases.

use std::collections::BTreeSet;

use cyclotome::Device;
use cyclotome_workloads::bench::{Devices, Mode, cases};

fn cpu() -> Devices {
    Devices { timed: Device::cpu(), reference: Device::cpu() }
}

#[test]
fn throughput_takes_a_large_batch_and_latency_one_ciphertext() {
    let cases = cases(&cpu());
    let batch_len = |name: &str| cases.iter().find(|case| case.name == name).unwrap().batch_len;
    assert_eq!(batch_len("bfv/4096/rotate/throughput"), 512);
    assert_eq!(batch_len("bfv/32768/multiply_relin/throughput"), 64);
    assert!(cases.iter().all(|case| (case.mode == Mode::Throughput) == (case.batch_len > 1)));
}

#[test]
fn each_name_is_taken_once_and_only_the_largest_keys_and_rows_are_optional() {
    let cases = cases(&cpu());
    let names: BTreeSet<&str> = cases.iter().map(|case| &*case.name).collect();
    assert_eq!(names.len(), cases.len());
    for name in [
        "bgv/16384/multiply_relin/throughput",
        "ckks/32768/multiply_relin_rescale/throughput",
        "bfv/131072/multiply/latency",
        "ckks/65536/rotate/latency",
        "ckks/65536/hybrid/rotate_16_hoisted/latency",
        "ntt/30bit/2^14/x1024",
        "ntt/50bit/2^16/x1024",
        "ntt/bls12-377/2^20/x1",
        "ntt-compare/algorithm/four-step/bls12-377/2^24/x1",
        "ntt-compare/reduction/doubles/50bit/2^14/x1024",
        "ntt-compare/tables/small/60bit/2^17/x256",
        "ntt-compare/direction/inverse-natural/goldilocks/2^24/x1",
    ] {
        assert!(names.contains(name), "{name}");
    }
    let optional = cases.iter().filter(|case| case.is_optional).map(|case| &case.name);
    assert_eq!(
        optional.collect::<Vec<_>>(),
        [
            "ckks/65536/hybrid/matrix_64_separately/latency",
            "ckks/65536/rotate_16/latency",
            "ckks/65536/rotate_16_hoisted/latency",
            "ckks/65536/bootstrap/latency",
            "ckks/65536/bootstrap/throughput",
            "ckks/65536/bootstrap_real/latency",
            "ckks/65536/bootstrap_real/throughput",
            "ckks/65536/bootstrap_half/latency",
            "ckks/65536/bootstrap_16_slots/latency",
            "ckks/65536/bootstrap_real_16_slots/latency",
            "ckks/65536/bootstrap_iterated/latency",
            "network/resnet20/total",
            "network/resnet20/throughput",
            "ntt/goldilocks/2^28/x1",
            "ntt/bls12-377/2^28/x1"
        ]
    );
}

#[test]
fn every_operation_passes_its_check() {
    let mut cases = cases(&cpu());
    cases.retain(|case| {
        case.name.starts_with("bfv/4096/") && case.mode == Mode::Latency
            || case.name == "trees/tumour/83_rows/total"
            || case.name.starts_with("threshold/2_of_3/")
    });
    assert_eq!(cases.len(), 13);
    for case in cases {
        assert_eq!(case.prepare().err().map(|error| error.to_string()), None);
    }
}
