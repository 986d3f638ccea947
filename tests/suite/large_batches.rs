//! Batches past the limits of a CUDA grid and of a 32-bit index.

use cyclotome::{Bfv, Ciphertext};
use cyclotome_core::backend::{Conversion, Op};

use crate::common;
use crate::support::{
    Client, GPU_MEMORY, Rig, assert_same, gpu_names, on_every_device, toy_params, words,
};

/// A grid's second and third dimensions end at 65,535.
#[test]
fn rows_and_items_at_the_grid_limit() {
    on_every_device(|target| {
        // An emulator enforces the limit too, but is too slow for more than a few such launches.
        let mut rig = Rig::of_sizes(target, target.scaled(32, 2), &[50, 60], 3);
        (rig.modelled, rig.lowered) = (false, false);
        let (data, keyed) = (rig.ring().data_basis(1), rig.ring().key_basis(1));
        for batch in target.scaled(&[65_535, 65_536][..], &[65_536]).iter().copied() {
            let x = rig.operand(batch, 1, data);
            let negated = rig.check(Op::Negate(rig.check(Op::Forward(x.clone()))));
            let zeros = rig.check(Op::Add(rig.check(Op::Inverse(negated)), x));
            assert!(rig.words(&zeros).iter().all(|&word| word == 0));
        }
        if !target.is_emulator() {
            let (x, key) = (rig.operand(65_536, 2, data), rig.operand(1, 2, keyed));
            rig.check(Op::Convert {
                input: x.clone(),
                conversion: Conversion::RoundToPlain,
                primes: 1,
            });
            rig.check(Op::SwitchKey { input: x.clone(), key: key.clone(), element: Some(3) });
            rig.check(Op::BfvMultiply { left: x, right: None, key: Some(key) });
        }
    });
}

/// Builds on each GPU a batch whose last item starts `offset` words in, and holds each result for
/// that item against the result for the item alone. Two such batches exist at a time.
fn check_last_item_at(offset: usize) {
    for name in gpu_names() {
        let client = Client::<Bfv>::new(&common::open(&name), &toy_params(8192, &[50, 60, 60]));
        let (evaluator, last) = (&client.evaluator, offset / (4 * client.n));
        let ((_, filler), (b, y)) = (client.fresh(64, 1), client.fresh(1, 2));
        let batch = Ciphertext::stack(std::iter::repeat_n(&filler, last / 64).chain([&y])).unwrap();
        client.assert_holds(&batch.item(last), &b);
        let plain = client.encode(&b);
        let check = |what: &str, operation: &dyn Fn(&Ciphertext<_>) -> cyclotome::Result<_>| {
            let found = words(operation(&batch).and_then(|all: Ciphertext<_>| all.item(last)));
            assert_same(&found, &words(operation(&y)), &format!("{what} on {name}"));
        };
        check("add", &|x| evaluator.add(x, x));
        check("multiply", &|x| evaluator.multiply(x, &y));
        check("multiply_plain", &|x| evaluator.multiply_plain(x, &plain));
        check("rotate_rows", &|x| evaluator.rotate_rows(x, 1));
        check("mod_switch_to_next", &|x| evaluator.mod_switch_to_next(x));
        let decrypted = client.owner.decrypt(&batch).unwrap().item(last).unwrap();
        assert_same(&decrypted.decode().unwrap(), &b, &format!("decrypt on {name}"));
    }
}

/// One test, so that the two never hold memory at once.
#[test]
#[ignore = "needs a GPU with 80 GB"]
fn items_past_2_32_bytes_and_past_2_32_words() {
    let _alone = GPU_MEMORY.write();
    check_last_item_at(1 << 29);
    check_last_item_at(1 << 32);
}
