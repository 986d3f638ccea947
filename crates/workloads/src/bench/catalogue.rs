//! Which operations are timed under which parameters.

use std::iter::repeat_n;
use std::rc::Rc;

use cyclotome::{Bfv, Bgv, Ckks, ParamsBuilder};

use super::operation::Operation::{self, *};
use super::rig::{Operands, Rig};
use super::{
    Case, Devices, Lazy, Mode, Workload, circuit, latency_sets, matrix, mix, once, service, streams,
};
use crate::calls::Calls;
use crate::failure::Result;
use crate::model::Model;

const PLAIN_MODULUS: u64 = 786433;

const EVERYDAY: [Operation; 8] =
    [MultiplyRelin, SquareRelin, Multiply, Rotate, MultiplyPlain, Add, Encrypt, Decrypt];

/// CARM's largest sets have 32 primes in a ciphertext, of sizes that it does not state. These are
/// the widest that 128-bit security and SEAL allow, with a special prime beside them.
const LARGEST: [(usize, u32); 2] = [(65536, 52), (131072, 60)];
const LARGEST_PRIMES: usize = 33;

pub(super) fn cases(devices: &Devices) -> Vec<Case> {
    let mut cases = Vec::new();
    let everyday_with_levels = [&[MultiplyRelinRescale][..], &EVERYDAY].concat();
    for degree in [4096, 8192, 16384, 32768] {
        cases.extend(Set::<Bfv>::new(degree).cases(devices, &EVERYDAY, &Mode::ON_HOST));
    }
    cases.extend(Set::<Bgv>::new(16384).cases(devices, &everyday_with_levels, &Mode::ON_HOST));
    for (degree, levels) in [(16384, 7), (32768, 19)] {
        cases.extend(Set::ckks(degree, levels).cases(
            devices,
            &everyday_with_levels,
            &Mode::ON_HOST,
        ));
    }

    cases.extend(Set::<Bfv>::new(4096).small_work(devices));
    cases.extend(Set::<Bfv>::new(16384).bulk_work(devices));
    cases.extend([8192, 16384].map(|degree| Set::new(degree).thesis_mix(devices)));

    cases.extend(largest::<Bfv>(devices, &[Multiply, MultiplyRelin]));
    cases.extend(largest::<Bgv>(devices, &[Multiply, MultiplyRelin]));
    cases.extend(largest::<Ckks>(devices, &[Multiply, MultiplyRelin, MultiplyRelinRescale]));

    let deep = || Set::ckks(65536, 30);
    let operations = [MultiplyRelinRescale, Rotate, Rotate16, Rotate16Hoisted];
    cases.extend(deep().hybrid().cases(devices, &operations, &[Mode::Latency]));
    cases.extend(deep().hybrid().matrices(devices));
    cases.extend(deep().cases(devices, &[Rotate], &[Mode::Latency]));
    // With one special prime, their keys take 17 GB.
    let many = deep().cases(devices, &[Rotate16, Rotate16Hoisted], &[Mode::Latency]);
    cases.extend(many.into_iter().map(|case| Case { is_optional: true, ..case }));
    cases
}

fn largest<S: Model>(devices: &Devices, operations: &[Operation]) -> Vec<Case> {
    let set = |(degree, bits)| Set::<S>::new(degree).prime_bits(repeat_n(bits, LARGEST_PRIMES));
    let cases = |set: Set<S>| set.cases(devices, operations, &[Mode::Latency]);
    LARGEST.into_iter().map(set).flat_map(cases).collect()
}

/// Parameters that are yet to be built, and the start of their cases' names.
struct Set<S: Calls> {
    name: String,
    degree: usize,
    builder: ParamsBuilder<S>,
}

impl Set<Bfv> {
    fn thesis_mix(&self, devices: &Devices) -> Case {
        self.case_in(Mode::Total, devices, "thesis_mix", mix::ITEMS, mix::prepare)
    }
}

impl Set<Ckks> {
    fn ckks(degree: usize, levels: usize) -> Self {
        Self::new(degree).prime_bits([60].into_iter().chain(repeat_n(40, levels)).chain([60]))
    }

    fn matrices(&self, devices: &Devices) -> [Case; 2] {
        // At n = 65536 the keys of the separate rotations take 8 GB.
        let separately = self.case(
            devices,
            "matrix_64_separately",
            latency_sets(self.degree),
            1,
            matrix::separately,
        );
        [
            self.case(devices, "matrix_64", latency_sets(self.degree), 1, matrix::whole),
            Case { is_optional: true, ..separately },
        ]
    }
}

impl<S: Model> Set<S> {
    /// With the default primes.
    fn new(degree: usize) -> Self {
        let name = format!("{}/{degree}", S::NAME.to_lowercase());
        Self { name, degree, builder: S::builder(degree, PLAIN_MODULUS) }
    }

    fn prime_bits(self, bits: impl Iterator<Item = u32>) -> Self {
        Self { builder: self.builder.prime_bits(bits), ..self }
    }

    fn hybrid(self) -> Self {
        Self { name: self.name + "/hybrid", builder: self.builder.hybrid(), ..self }
    }

    fn cases(&self, devices: &Devices, operations: &[Operation], modes: &[Mode]) -> Vec<Case> {
        let (mut cases, rig) = (Vec::new(), Lazy::default());
        for &mode in modes {
            let (operands, batch_len) = (Lazy::default(), mode.batch_len(self.degree));
            let items = if mode == Mode::Latency { latency_sets(self.degree) } else { batch_len };
            for &operation in operations {
                let (devices, builder) = (devices.clone(), self.builder.clone());
                let (rig, operands) = (rig.clone(), operands.clone());
                let subject = format!("{}/{}", self.name, operation.name());
                cases.push(Case::new(&subject, mode, self.degree, move || {
                    let rig = once(&rig, || Rig::new(&builder.clone().build()?, &devices))?;
                    let operands = once(&operands, || Operands::new(&rig.timed, items))?;
                    operation.prepare(rig, operands, batch_len)
                }));
            }
        }
        cases
    }

    /// What the cost of launches holds back: a circuit, and single calls from several threads.
    fn small_work(&self, devices: &Devices) -> Vec<Case> {
        let calls = streams::CALLS_PER_THREAD;
        vec![
            self.case(devices, "circuit_calls", latency_sets(self.degree), 1, circuit::calls),
            self.case(devices, "circuit_replay", latency_sets(self.degree), 1, circuit::replay),
            self.case(devices, "multiply_relin_1_thread", 1, calls, streams::threads),
            self.case(devices, "multiply_relin_8_threads", 8, 8 * calls, streams::threads),
        ]
    }

    /// What the scratch budget or the bus could hold back.
    fn bulk_work(&self, devices: &Devices) -> Vec<Case> {
        let one_call: Prepare<S> = |rig, operands| {
            let batch_len = operands.x.batch_len();
            MultiplyRelin.prepare(rig, operands, batch_len)
        };
        let mut cases = vec![
            self.case(devices, "multiply_relin_batch_64", 64, 64, one_call),
            self.case(devices, "multiply_relin_batch_640", 640, 640, one_call),
            self.case(devices, "multiply_relin_host_to_host", 256, 256, streams::host_to_host),
            self.case(devices, "service", 256, 256, service::requests),
        ];
        if devices.timed.name() != devices.reference.name() {
            cases.push(self.case(devices, "service_transfers", 256, 256, service::transfers));
        }
        cases
    }

    /// A case with keys and operands of its own, which makes `batch_len` results from `items`.
    fn case(
        &self,
        devices: &Devices,
        name: &str,
        items: usize,
        batch_len: usize,
        prepare: Prepare<S>,
    ) -> Case {
        let mode = if batch_len == 1 { Mode::Latency } else { Mode::Throughput };
        Case { batch_len, ..self.case_in(mode, devices, name, items, prepare) }
    }

    fn case_in(
        &self,
        mode: Mode,
        devices: &Devices,
        name: &str,
        items: usize,
        prepare: Prepare<S>,
    ) -> Case {
        let (devices, builder) = (devices.clone(), self.builder.clone());
        Case::new(&format!("{}/{name}", self.name), mode, self.degree, move || {
            let rig = Rig::new(&builder.clone().build()?, &devices)?;
            let operands = Operands::new(&rig.timed, items)?;
            prepare(rig.into(), operands.into())
        })
    }
}

type Prepare<S> = fn(Rc<Rig<S>>, Rc<Operands<S>>) -> Result<Workload>;

#[cfg(test)]
mod tests {
    use cyclotome::Device;

    use super::*;

    fn check_every_operation<S: Model>(set: Set<S>) {
        let devices = Devices { timed: Device::cpu(), reference: Device::cpu() };
        let set = Set { builder: set.builder.allow_insecure(), ..set };
        let operations = [&EVERYDAY[..], &[MultiplyRelinRescale, Rotate16, Rotate16Hoisted]];
        for case in set.cases(&devices, &operations.concat(), &[Mode::Latency]) {
            assert_eq!(case.prepare().err().map(|error| error.to_string()), None);
        }
    }

    #[test]
    fn every_operation_passes_its_check_in_every_scheme() {
        check_every_operation(Set::<Bfv>::new(64).prime_bits(repeat_n(52, LARGEST_PRIMES)));
        check_every_operation(Set::<Bgv>::new(64).prime_bits(repeat_n(60, LARGEST_PRIMES)));
        check_every_operation(Set::<Ckks>::new(64).prime_bits(repeat_n(60, LARGEST_PRIMES)));
        check_every_operation(Set::ckks(64, 30).hybrid());
    }

    #[test]
    fn every_circuit_and_stream_passes_its_check() {
        let devices = Devices { timed: Device::cpu(), reference: Device::cpu() };
        let set = Set::<Bfv>::new(64).prime_bits(repeat_n(50, 3));
        let set = Set { builder: set.builder.allow_insecure(), ..set };
        let cases = [set.small_work(&devices), set.bulk_work(&devices)].into_iter().flatten();
        for case in cases.chain([set.thesis_mix(&devices)]) {
            assert_eq!(case.prepare().err().map(|error| error.to_string()), None);
        }
    }

    #[test]
    fn both_products_with_a_matrix_pass_their_check() {
        let devices = Devices { timed: Device::cpu(), reference: Device::cpu() };
        let set = Set::ckks(256, 30).hybrid();
        for case in (Set { builder: set.builder.allow_insecure(), ..set }).matrices(&devices) {
            assert_eq!(case.prepare().err().map(|error| error.to_string()), None);
        }
    }

    #[test]
    fn a_result_that_does_not_decrypt_fails_its_case() {
        let devices = Devices { timed: Device::cpu(), reference: Device::cpu() };
        let set = Set::<Bgv>::new(2048).prime_bits(repeat_n(40, 1));
        let cases = set.cases(&devices, &[Multiply], &[Mode::Latency]);
        let error = cases[0].prepare().err().expect("40 bits have no room for a product");
        assert!(error.to_string().contains("decrypts wrongly"), "{error}");
    }
}
