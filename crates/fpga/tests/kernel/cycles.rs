//! Simulated cycles, which are the same on every machine. docs/fpga.md quotes this table.

use cyclotome_fpga::sim::Simulator;
use fastrand::Rng;

use crate::*;

/// A batch has at least this many rows, and this many words.
const BATCH: (usize, usize) = (32, 1 << 18);

#[test]
fn every_size_meets_the_targets_and_the_docs() {
    let ((simulator, device), mut random) = (Simulator::open(1).unwrap(), Rng::with_seed(1));
    let mut table = String::new();
    for log_n in LOG_LENGTHS {
        let (n, batch) = (1 << log_n, BATCH.0.max(BATCH.1 >> log_n));
        let twins = Twins::new(&negacyclic(&[largest_prime(60, log_n)], log_n), &device);
        let mut cycles = |call, rows| {
            let start = simulator.cycles();
            twins.agree_on_uniform(call, rows, &mut random);
            simulator.cycles() - start
        };
        let [first, forward, inverse, product] =
            [FORWARD, FORWARD, INVERSE, POINTWISE].map(|call| cycles(call, 1));
        let batches = [FORWARD, INVERSE].map(|call| cycles(call, batch).div_ceil(batch as u64));
        let (one_row, each) = (forward.max(inverse), batches[0].max(batches[1]));
        assert!(one_row <= n / 4 + 1000, "one row of {n} takes {one_row}");
        assert!(800 * each <= 105 * n, "each of {batch} rows of {n} takes {each}");
        let (load, ratio) = (first - forward, (8 * each) as f64 / n as f64);
        table += &format!(
            "| 2^{log_n} | {one_row} | {batch} | {each} | {ratio:.3} | {load} | {product} |\n"
        );
    }
    println!("{table}");
    let docs = std::fs::read_to_string("../../docs/fpga.md").unwrap();
    assert!(docs.contains(&table), "docs/fpga.md lacks these figures");
}
