//! Evaluation, decryption and encoding against SEAL's.

use cyclotome::{Ciphertext, Ckks, IntegerScheme};
use cyclotome_seal as seal;

use crate::case::{Record, Step, for_each_case};
use crate::folder::{Folder, assert_same, assert_same_bits};
use crate::scheme::{Tested, assert_close, encode_integers, integers};

case_tests!(
    every_step_has_seals_bits,
    fused_products_equal_seals_steps,
    each_item_of_a_batch_has_seals_bits,
    slots_and_noise_budgets_are_seals;
    integers: encoding_gives_seals_polynomial, seals_public_key_encrypts
);

fn steps(record: &Record) -> impl Iterator<Item = &Step> {
    record.steps.iter().map(|answered| &answered.step)
}

fn every_step_has_seals_bits<S: Tested>(folder: &Folder<S>, record: &Record) {
    let evaluator = folder.evaluator();
    assert!(!record.steps.is_empty());
    for step in steps(record) {
        let ours = folder.run(&evaluator, step);
        assert_same_bits(&ours, &folder.ciphertext(&step.output), &step.output);
    }
}

/// Where a case ends before the fused call does, our single steps carry on from SEAL's last file.
/// `real_seal` has SEAL run whole sequences.
fn fused_products_equal_seals_steps<S: Tested>(folder: &Folder<S>, record: &Record) {
    let evaluator = folder.evaluator();
    let next = |op: &str, name: &str| {
        steps(record).find(|step| step.op == op && step.inputs[0] == name).map(|step| &step.output)
    };
    let mut relinearized_by_seal = 0;
    for product in steps(record).filter(|step| matches!(&*step.op, "multiply" | "square")) {
        let operands: Vec<_> = product.inputs.iter().map(|x| folder.ciphertext(x)).collect();
        let (kept, whole) = match &operands[..] {
            [x, y] => (evaluator.multiply_no_rescale(x, y), evaluator.multiply(x, y)),
            [x] => (evaluator.square_no_rescale(x), evaluator.square(x)),
            _ => panic!("{} is no product", product.output),
        };
        let seals = next("relinearize", &product.output);
        relinearized_by_seal += usize::from(seals.is_some());
        let relinearized = match seals {
            Some(name) => folder.ciphertext(name),
            None => evaluator.relinearize(&folder.ciphertext(&product.output)).unwrap(),
        };
        assert_same_bits(&kept.unwrap(), &relinearized, &product.output);

        let expected = match S::AFTER_PRODUCT {
            Some(op @ "rescale_to_next") => match seals.and_then(|name| next(op, name)) {
                Some(name) => Ok(folder.ciphertext(name)),
                None => {
                    S::run_own(&evaluator, &relinearized, &Step::parse(&format!("{op} x -> y")))
                }
            },
            Some(_) if relinearized.level() > 0 => evaluator.mod_switch_to_next(&relinearized),
            _ => Ok(relinearized),
        };
        match expected {
            Ok(expected) => assert_same_bits(&whole.unwrap(), &expected, &product.output),
            Err(error) => assert_eq!((whole.unwrap_err(), operands[0].level()), (error, 0)),
        }
    }
    assert!(relinearized_by_seal > 0);
}

fn each_item_of_a_batch_has_seals_bits<S: Tested>(folder: &Folder<S>, _: &Record) {
    let [a, b, product] = ["a.ct", "b.ct", "relinearize.ct"].map(|x| folder.ciphertext(x));
    let stack = |items: [&Ciphertext<S>; 2]| Ciphertext::stack(items).unwrap();
    let ours = folder.evaluator().multiply_no_rescale(&stack([&a, &b]), &stack([&b, &a]));
    assert_same_bits(&ours.unwrap(), &stack([&product, &product]), "a b and b a");
}

fn slots_and_noise_budgets_are_seals<S: Tested>(folder: &Folder<S>, record: &Record) {
    let owner = folder.key_holder();
    let outputs = record.steps.iter().map(|answered| (&answered.step.output, &answered.message));
    for (name, message) in record.inputs.iter().chain(outputs) {
        if name.ends_with(".pt") {
            S::assert_slots(&folder.plaintext(name), &message.slots, name);
        } else {
            let x = folder.ciphertext(name);
            S::assert_slots(&S::decrypt(&owner, &x), &message.slots, name);
            assert_eq!(S::noise_budget(&owner, &x), message.noise_budget, "{name}");
        }
    }
}

fn encoding_gives_seals_polynomial<S: Tested + IntegerScheme>(folder: &Folder<S>, _: &Record) {
    let theirs = folder.plaintext("p.pt");
    let ours = encode_integers(&folder.context, &integers(&theirs));
    assert_same(&ours.coefficients().unwrap(), &theirs.coefficients().unwrap(), "p.pt");
}

/// Decoded values lie next to whole coefficients, so no rounding can go the other way.
#[test]
fn ckks_encoding_gives_seals_polynomial() {
    for_each_case::<Ckks>(|folder, record| {
        let (context, theirs) = (&folder.context, folder.plaintext("p.pt"));
        assert_eq!((theirs.level(), theirs.scale()), (context.params().top_level(), record.scale));
        let values = theirs.decode_complex().unwrap();
        let ours = context.encode_at(&values, theirs.level(), theirs.scale()).unwrap();
        assert_same(&ours.to_words().unwrap(), &theirs.to_words().unwrap(), "p.pt");
    });
}

fn seals_public_key_encrypts<S: Tested + IntegerScheme>(folder: &Folder<S>, record: &Record) {
    let key = folder.load("public_key.seal", seal::read_public_key);
    let (x, owner) = (key.encrypt(&folder.plaintext("p.pt")).unwrap(), folder.key_holder());
    S::assert_slots(&owner.decrypt(&x).unwrap(), &record.inputs["p.pt"].slots, "p.pt");
    let (ours, theirs) = (owner.noise_budget(&x).unwrap(), record.inputs["a.ct"].noise_budget);
    assert!(ours.abs_diff(theirs.unwrap()) <= 2, "fresh budgets {ours} and {theirs:?}");
}

#[test]
fn seals_ckks_public_key_encrypts() {
    for_each_case::<Ckks>(|folder, record| {
        let (key, plain) =
            (folder.load("public_key.seal", seal::read_public_key), folder.plaintext("p.pt"));
        let decrypted = folder.key_holder().decrypt(&key.encrypt(&plain).unwrap()).unwrap();
        let [ours, theirs] = [decrypted, plain].map(|plain| plain.decode_complex().unwrap());
        // The noise of a slot is about n / 4.
        assert_close(&ours, &theirs, 4.0 * record.n as f64 / record.scale, "p.pt");
    });
}
