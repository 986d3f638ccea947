//! The plans of a device, each compared with the host library before its first use.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use cyclotome::ntt::{Field, Order, Plan};
use cyclotome::{Device, Error, FpgaError};
use zeroize::Zeroizing;

use crate::call::{Call, Transform};
use crate::report::REPORT;

/// A plan, none if the device has no such transform, or why the program must stop.
type Outcome = Result<Option<Arc<Plan<u64>>>, String>;

pub struct Plans {
    device: Device,
    /// By n, prime and ψ.
    built: Cache<(usize, u64, u64)>,
    compared: Cache<Transform>,
}

impl Plans {
    pub fn new(device: Device) -> Self {
        Self { device, built: Cache(Mutex::default()), compared: Cache(Mutex::default()) }
    }

    pub fn for_call(&self, call: &mut Call) -> Outcome {
        let transform @ Transform { n, prime, .. } = call.transform;
        self.compared.get(transform, || {
            let psi = transform.psi();
            let plan = self.built.get((n, prime, psi), || self.build(n, prime, psi))?;
            plan.map(|plan| self.compare(&plan, call).map(|()| plan)).transpose()
        })
    }

    fn build(&self, n: usize, prime: u64, psi: u64) -> Outcome {
        let builder = Plan::builder(Field::prime(prime), n).negacyclic().root(psi).secret();
        match builder.value_order(Order::BitReversed).build(&self.device) {
            Ok(plan) => {
                REPORT.get().plans.fetch_add(1, Relaxed);
                Ok(Some(Arc::new(plan)))
            }
            Err(refusal @ (Error::Ntt(_) | Error::Fpga(FpgaError::UnsupportedPlan { .. }))) => {
                _ = REPORT.get().first_refusal.set(format!("n = {n} mod {prime}: {refusal}"));
                Ok(None)
            }
            Err(error) => Err(self.failure(&error)),
        }
    }

    /// The host routine takes only its own objects, so the call lends its words for public ones.
    fn compare(&self, plan: &Plan<u64>, call: &mut Call) -> Result<(), String> {
        let transform @ Transform { library, direction, n, prime, .. } = call.transform;
        let scattered = |index: u64| (index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) % prime;
        let mut ours: Vec<_> = (0..n as u64).map(scattered).collect();
        let loan = Loan { words: Zeroizing::new(call.words().to_vec()), call };
        loan.call.words().copy_from_slice(&ours);
        loan.call.run_on_host();
        let outcome = transform.run(plan, &mut ours);
        // SEAL's lazy routines do not reduce.
        let agree = loan.call.words().iter().map(|word| word % prime).eq(ours);
        outcome.map_err(|error| self.failure(&error))?;
        agree.then_some(()).ok_or_else(|| {
            format!(
                "{library} and {} disagree on the {direction:?} transform of n = {n} mod {prime}: \
                 this version of {library} is unknown, or the device is faulty",
                self.device.name()
            )
        })
    }

    pub fn failure(&self, error: &Error) -> String {
        format!("{} failed: {error}", self.device.name())
    }
}

/// Gives a call its words back, even if the host routine throws.
struct Loan<'a, 'b> {
    call: &'a mut Call<'b>,
    words: Zeroizing<Vec<u64>>,
}

impl Drop for Loan<'_, '_> {
    fn drop(&mut self) {
        self.call.words().copy_from_slice(&self.words);
    }
}

/// While one thread fills an entry, only those that want the same entry wait.
struct Cache<K>(Mutex<HashMap<K, Arc<OnceLock<Outcome>>>>);

impl<K: Eq + Hash> Cache<K> {
    fn get(&self, key: K, make: impl FnOnce() -> Outcome) -> Outcome {
        let entry = self.0.lock().expect("no holder unwinds").entry(key).or_default().clone();
        entry.get_or_init(make).clone()
    }
}
