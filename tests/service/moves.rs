//! Every object moves between devices when it is asked to, and only then.

use cyclotome::{Bfv, Bgv, Ckks, Context, Device, Error, Result};

use crate::tenant::{Rows, SMALL, Tenant, circuit};
use crate::{assert_all_returned, common};

fn move_everything<S: Rows>(from: &Device, to: &Device) -> Result<()> {
    let source = Tenant::<S>::new(from, SMALL)?;
    let known = source.fresh(2, 1)?;
    let program = source.record(&source.evaluator()?, &known.x)?;

    let context = Context::new(&S::params(SMALL), to)?;
    // Two CPU devices read the same memory.
    let refusal = (from.name() != "cpu" || to.name() != "cpu").then_some(Error::DeviceMismatch);
    assert_eq!(context.evaluator(&source.keys).err(), refusal);
    let (owner, keys) = (context.key_holder(&source.secret)?, source.keys.to_context(&context)?);
    let (public, secret) = (source.public.to_context(&context)?, source.secret);
    let moved = Tenant { context: context.clone(), secret, owner, public, keys };
    let evaluator = moved.evaluator()?;
    assert_eq!(evaluator.negate(&known.x).err(), refusal);

    // A slice, and a decryption, which in CKKS is secret.
    let (x, program) = (known.x.item(1)?.to_context(&context)?, program.to_context(&context)?);
    let plain = source.owner.decrypt(&known.x)?.to_context(&context)?;
    assert_eq!(x.to_words()?, known.x.item(1)?.to_words()?);
    let fingerprint = Some(source.owner.key_fingerprint());
    let kept = [x.key_fingerprint(), moved.keys.key_fingerprint(), moved.public.key_fingerprint()];
    assert_eq!(kept, [fingerprint; 3]);

    moved.check(&evaluator.replay(&program, [&x])?[0], &known.map(circuit)[1..])?;
    moved.check(&moved.public.encrypt(&plain)?, &known.rows)
}

#[test]
fn keys_ciphertexts_plaintexts_and_programs_move() {
    for name in common::device_names() {
        for pair in [["cpu", &name], [&name, "cpu"], [&name, &name]] {
            let [from, to] = pair.map(common::open);
            let moves = [move_everything::<Bfv>, move_everything::<Bgv>, move_everything::<Ckks>];
            moves.iter().for_each(|move_all| move_all(&from, &to).unwrap());
            [from, to].iter().for_each(|device| assert_all_returned(device, None));
        }
    }
}

#[test]
fn a_copy_holds_nothing_of_the_device_that_it_left() {
    for device in common::devices() {
        let tenant = Tenant::<Bgv>::new(&device, SMALL).unwrap();
        let host = Context::new(tenant.context.params(), &Device::cpu()).unwrap();
        let x = tenant.fresh(1, 1).unwrap().x;
        let program = tenant.record(&tenant.evaluator().unwrap(), &x).unwrap();
        let _keys = (tenant.keys.to_context(&host).unwrap(), tenant.public.to_context(&host));
        let _others = (x.to_context(&host).unwrap(), program.to_context(&host).unwrap());
        drop((tenant, x, program));
        assert_all_returned(&device, None);
    }
}

#[test]
fn a_move_to_other_parameters_or_to_a_full_device_is_refused() {
    for device in common::devices() {
        let tenant = Tenant::<Bfv>::new(&Device::cpu(), SMALL).unwrap();
        let [equal, other] = [SMALL, 64].map(|n| Context::new(&Bfv::params(n), &device).unwrap());
        assert_eq!(tenant.keys.to_context(&other).err(), Some(Error::ParamsMismatch));

        // There is room for the first of the two keys.
        let (in_use, key) = (device.memory().in_use, tenant.keys.relinearization_words().unwrap());
        device.set_memory_cap(Some(in_use + 8 * key.len() * 3 / 2));
        assert!(matches!(tenant.keys.to_context(&equal), Err(Error::OutOfMemory { .. })));
        assert_eq!(device.memory().in_use, in_use);
    }
}
