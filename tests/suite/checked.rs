//! Proof that `Checked` can fail.

use std::sync::Arc;

use cyclotome::{Bfv, Device, Error, Memory, Result};
use cyclotome_core::backend::{Backend, Buffer, Secrecy, Stream, Task};
use cyclotome_core::rns::Ring;

use crate::support::{Client, on_every_device};

/// Flips the low bit of one word in each result of one operation.
#[derive(Clone, Copy)]
struct Fault {
    operation: &'static str,
    word: usize,
}

struct Faulty(Arc<dyn Backend>, Fault);

impl Backend for Faulty {
    fn name(&self) -> String {
        "faulty".into()
    }

    fn description(&self) -> String {
        self.0.description()
    }

    fn stream(&self, ring: &Arc<Ring>) -> Result<Box<dyn Stream>> {
        Ok(Box::new(FaultyStream { inner: self.0.stream(ring)?, n: ring.n(), fault: self.1 }))
    }

    fn owns(&self, buffer: &dyn Buffer) -> bool {
        self.0.owns(buffer)
    }

    fn memory(&self) -> Memory {
        self.0.memory()
    }
}

struct FaultyStream {
    inner: Box<dyn Stream>,
    n: usize,
    fault: Fault,
}

impl Stream for FaultyStream {
    fn fork(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Self { inner: self.inner.fork()?, ..*self }))
    }

    fn upload(&self, words: &[u64], secrecy: Secrecy) -> Result<Arc<dyn Buffer>> {
        self.inner.upload(words, secrecy)
    }

    fn run(&self, task: &Task) -> Result<Arc<dyn Buffer>> {
        let result = self.inner.run(task)?;
        if task.op().name() != self.fault.operation {
            return Ok(result);
        }
        let mut words = vec![0; task.output().rows() * self.n];
        result.read(0, &mut words)?;
        words[self.fault.word] ^= 1;
        self.inner.upload(&words, task.secrecy())
    }
}

#[test]
fn one_wrong_coefficient_is_caught_and_named() {
    on_every_device(|target| {
        // The first word of a batch of 4, its last, and one between.
        for (item, polynomial, row, coefficient) in [(0, 0, 0, 0), (3, 1, 2, 31), (2, 0, 1, 17)] {
            let word = ((item * 2 + polynomial) * 3 + row) * 32 + coefficient;
            let operation = "bfv_multiply";
            let faulty = Faulty(target.device.backend().clone(), Fault { operation, word });
            let client = Client::<Bfv>::small(&Device::from_backend(Arc::new(faulty)).checked());
            let (a, x) = client.fresh(4, 1);
            client.assert_holds(&client.evaluator.add(&x, &x), &client.sum(&a, &a));

            let prime = client.context.params().primes()[row];
            let (tested, reference) = ("faulty".into(), "cpu".into());
            let expected = Error::BackendsDisagree {
                tested,
                reference,
                operation,
                item,
                polynomial,
                prime,
                coefficient,
            };
            assert_eq!(client.evaluator.square(&x).unwrap_err(), expected);
        }
    });
}
