//! Evaluation, decryption and encoding against SEAL's.

use cyclotome::{Bfv, Ciphertext, Plaintext};
use cyclotome_seal as seal;
use sha2::{Digest, Sha256};

use crate::case::{Slots, assert_same, assert_same_bits, for_each_case};

fn values(plain: &Plaintext<Bfv>) -> Vec<u64> {
    let batching = plain.context().params().supports_batching();
    if batching { plain.decode() } else { plain.coefficients() }.unwrap()
}

fn assert_slots(plain: &Plaintext<Bfv>, slots: &Slots, name: &str) {
    let values = values(plain);
    assert_eq!(values[..slots.first.len()], slots.first, "{name}");
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let hash: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(hash, slots.sha256, "{name}");
}

#[test]
fn every_step_has_seals_bits() {
    for_each_case(|folder, record| {
        let evaluator = folder.evaluator();
        assert!(!record.steps.is_empty());
        for step in record.steps.iter().map(|answered| &answered.step) {
            let ours = folder.run(&evaluator, step);
            assert_same_bits(&ours, &folder.ciphertext(&step.output), &step.output);
        }
    });
}

#[test]
fn fused_products_equal_seals_multiply_then_relinearize() {
    for_each_case(|folder, record| {
        let evaluator = folder.evaluator();
        let steps = || record.steps.iter().map(|answered| &answered.step);
        let mut relinearized_by_seal = 0;
        for product in steps().filter(|step| matches!(&*step.op, "multiply" | "square")) {
            let operands: Vec<_> = product.inputs.iter().map(|x| folder.ciphertext(x)).collect();
            let fused = match &operands[..] {
                [x, y] => evaluator.multiply(x, y),
                _ => evaluator.square(&operands[0]),
            };
            let next = steps().find(|s| s.op == "relinearize" && s.inputs[0] == product.output);
            relinearized_by_seal += usize::from(next.is_some());
            let expected = match next {
                Some(step) => folder.ciphertext(&step.output),
                None => evaluator.relinearize(&folder.ciphertext(&product.output)).unwrap(),
            };
            assert_same_bits(&fused.unwrap(), &expected, &product.output);
        }
        assert!(relinearized_by_seal > 0);
    });
}

#[test]
fn each_item_of_a_batch_has_seals_bits() {
    for_each_case(|folder, _| {
        let [a, b, product] = ["a.ct", "b.ct", "relinearize.ct"].map(|x| folder.ciphertext(x));
        let stack = |items: [&Ciphertext<Bfv>; 2]| Ciphertext::stack(items).unwrap();
        let ours = folder.evaluator().multiply(&stack([&a, &b]), &stack([&b, &a])).unwrap();
        assert_same_bits(&ours, &stack([&product, &product]), "a b and b a");
    });
}

#[test]
fn slots_and_noise_budgets_are_seals() {
    for_each_case(|folder, record| {
        let owner = folder.key_holder();
        let outputs =
            record.steps.iter().map(|answered| (&answered.step.output, &answered.message));
        for (name, message) in record.inputs.iter().chain(outputs) {
            if name.ends_with(".pt") {
                assert_slots(&folder.load(name, seal::read_plaintext), &message.slots, name);
            } else {
                let x = folder.ciphertext(name);
                assert_slots(&owner.decrypt(&x).unwrap(), &message.slots, name);
                assert_eq!(Some(owner.noise_budget(&x).unwrap()), message.noise_budget, "{name}");
            }
        }
    });
}

#[test]
fn encoding_gives_seals_polynomial() {
    for_each_case(|folder, record| {
        let (context, theirs) = (&folder.context, folder.load("p.pt", seal::read_plaintext));
        let encode = match record.batching {
            true => cyclotome::Context::encode,
            false => cyclotome::Context::encode_coefficients,
        };
        let ours = encode(context, &values(&theirs)).unwrap();
        assert_same(&ours.coefficients().unwrap(), &theirs.coefficients().unwrap(), "p.pt");
    });
}

#[test]
fn seals_public_key_encrypts() {
    for_each_case(|folder, record| {
        let key = folder.load("public_key.seal", seal::read_public_key);
        let x = key.encrypt(&folder.load("p.pt", seal::read_plaintext)).unwrap();
        let owner = folder.key_holder();
        assert_slots(&owner.decrypt(&x).unwrap(), &record.inputs["p.pt"].slots, "p.pt");
        let (ours, theirs) = (owner.noise_budget(&x).unwrap(), record.inputs["a.ct"].noise_budget);
        assert!(ours.abs_diff(theirs.unwrap()) <= 2, "fresh budgets {ours} and {theirs:?}");
    });
}
