//! The time of one call on a batch. Criterion's elements per second are ciphertexts.

mod common;

fn main() {
    common::run(cyclotome_cli::workloads::Mode::Throughput, 10);
}
