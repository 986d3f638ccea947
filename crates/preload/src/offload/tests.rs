//! What no real host library brings about. `tests/host_libraries.py` runs the real ones.

use std::cell::Cell;

use super::*;
use crate::call::Transform;

/// X, whose values mod X^4 + 1 are ψ, ψ^5, ψ^3 and ψ^7.
const X: [u64; 4] = [0, 1, 0, 0];

fn on(device: &Device) -> Offload {
    Offload { plans: Plans::new(device.clone()), min_n: 4 }
}

/// The outcome, the words afterwards, and how often a host that evaluates directly was called.
fn forward(
    offload: &Offload,
    prime: u64,
    root: u64,
    mut words: [u64; 4],
) -> (Result<bool, String>, [u64; 4], u32) {
    let (pointer, host_calls) = (&raw mut words, Cell::new(0));
    let host_routine = || {
        // SAFETY: the call lends the words.
        let words = unsafe { &mut *pointer };
        let value = |point: u64| words.iter().rfold(0, |sum, word| (sum * point + word) % prime);
        *words = [1, 5, 3, 7].map(|exponent| value(root.pow(exponent)));
        host_calls.set(host_calls.get() + 1);
    };
    let transform = Transform { library: "it", direction: Direction::Forward, n: 4, prime, root };
    // SAFETY: nothing else uses the four words.
    let mut call = unsafe { Call::new(transform, pointer.cast(), &host_routine) };
    (offload.run(&mut call, |_| ()), words, host_calls.get())
}

#[test]
fn each_root_of_a_prime_has_its_own_plan_and_one_comparison() {
    let offload = on(&Device::cpu());
    for comparisons in [1, 0] {
        assert_eq!(forward(&offload, 17, 2, X), (Ok(true), [2, 15, 8, 9], comparisons));
        assert_eq!(forward(&offload, 17, 8, X), (Ok(true), [8, 9, 2, 15], comparisons));
    }
}

#[test]
fn what_no_plan_takes_is_left_as_it_was() {
    let offload = on(&Device::cpu());
    for (modulus, root) in [(17 * 41, 2), (17, 4), (0, 0)] {
        assert_eq!(forward(&offload, modulus, root, X), (Ok(false), X, 0));
    }
    assert_eq!(forward(&offload, 17, 2, [1, 2, 3, 17]), (Ok(false), [1, 2, 3, 17], 1));
}

#[test]
fn a_device_that_fails_in_mid_run_is_named_with_the_cause() {
    let device = Device::cpu().checked();
    let offload = on(&device);
    assert_eq!(forward(&offload, 17, 2, X).0, Ok(true));
    device.set_memory_cap(Some(0));
    let cause = forward(&offload, 17, 2, X).0.unwrap_err();
    assert!(cause.starts_with("checked:cpu failed: ") && cause.contains("cap"), "{cause}");
}
