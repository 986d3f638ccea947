use std::collections::BTreeSet;

use cyclotome::Device;
use cyclotome_cli::workloads::{Devices, Mode, cases};

use crate::Folder;

fn cpu() -> Devices {
    Devices { timed: Device::cpu(), reference: Device::cpu() }
}

#[test]
fn the_selected_cases_are_written_as_csv() {
    let folder = Folder::new();
    let filter = "^launch|(/4096/(add|decrypt)|(bgv|ckks)/16384/add)/latency";
    let report =
        folder.succeeds(&format!("bench --device cpu --threads 1 --filter {filter} --csv out.csv"));
    assert!(report.starts_with("device: cpu (CPU, 1 thread"), "{report}");

    let csv = String::from_utf8(folder.read("out.csv")).unwrap();
    let (names, values): (Vec<_>, Vec<_>) =
        csv.lines().map(|line| line.split_once(',').unwrap()).unzip();
    assert_eq!(
        names,
        [
            "case",
            "launch/latency",
            "bfv/4096/add/latency",
            "bfv/4096/decrypt/latency",
            "bgv/16384/add/latency",
            "ckks/16384/add/latency"
        ]
    );
    assert_eq!(values[0], "microseconds");
    assert!(values[1..].iter().all(|value| value.parse::<f64>().is_ok_and(f64::is_finite)));
}

#[test]
fn transforms_are_timed_under_the_strategy_that_their_name_gives() {
    let folder = Folder::new();
    let filter = r"^ntt(|-compare/(algorithm/radix-2|multiply/unfused))/60bit/2\^12/x1$";
    let report = folder.succeeds(&format!("bench --device cpu --filter {filter} --csv out.csv"));
    let csv = String::from_utf8(folder.read("out.csv")).unwrap();
    let expected = [
        ("ntt/60bit/2^12/x1", "ntt1 algorithm="),
        ("ntt-compare/algorithm/radix-2/60bit/2^12/x1", "algorithm=radix-2"),
        ("ntt-compare/multiply/unfused/60bit/2^12/x1", "fusion=false"),
    ];
    assert_eq!(csv.lines().count(), 1 + expected.len(), "{csv}");
    for ((name, setting), (row, line)) in
        expected.iter().zip(csv.lines().zip(report.lines()).skip(1))
    {
        assert!(row.starts_with(&format!("{name},")), "{csv}");
        assert!(line.starts_with(name) && line.contains(setting), "{report}");
    }
}

#[test]
fn bad_options_fail_before_any_measurement() {
    let folder = Folder::new();
    folder.write("out.csv", b"an earlier run");
    folder.fails("bench --device cpu --filter nothing --csv out.csv", "no case matches `nothing`");
    folder.is_misuse("bench --device cpu --filter ( --csv out.csv", "--filter");
    folder.is_misuse("bench --device cpu --threads 0 --csv out.csv", "--threads");
    folder.fails("bench --device cpu --csv absent/out.csv", "cannot write absent/out.csv");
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
            "ckks/65536/rotate_16/latency",
            "ckks/65536/rotate_16_hoisted/latency",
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
    });
    assert_eq!(cases.len(), 11);
    for case in cases {
        assert_eq!(case.prepare().err().map(|error| error.to_string()), None);
    }
}
