//! A child of `fork` has its parent's pools without their threads. This is the only test of its
//! program, so that no other thread holds a lock at the fork.

use cyclotome::multiparty::{Committee, Founder, Run};
use cyclotome::ntt::{Field, Plan};
use cyclotome::{Bfv, Context, Device, Params, SecretKey};
use cyclotome_trees::{Client, Model, Schema, Server};
use rayon::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const MODEL: &[u8] = include_bytes!("../crates/workloads/data/breast-cancer/model.json");

/// Each part is large enough to be shared between threads.
fn compute(device: &Device) -> Result<()> {
    let params = Params::<Bfv>::builder().degree(8192).plain_bits(20).build()?;
    let context = Context::new(&params, device)?;
    let owner = context.key_holder(&SecretKey::generate(&params)?)?;
    let evaluator = context.evaluator(&owner.evaluation_keys().relinearization().generate()?)?;
    let x = owner.encrypt(&context.encode(&[3])?)?;
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let square = runtime.block_on(device.spawn(move || evaluator.square(&x)))?;
    assert_eq!(owner.decrypt(&square)?.decode()?[0], 9);

    let mut data = vec![1; 1 << 18];
    Plan::builder(Field::GOLDILOCKS, data.len()).build(device)?.forward(&mut data)?;
    assert_eq!(data[..2], [1 << 18, 0]);
    Ok(())
}

fn classify() -> Result<()> {
    let (model, device) = (Model::from_json(MODEL)?, Device::cpu());
    let schema = Schema::new(&model)?;
    let client = Client::new(&schema, &SecretKey::generate(schema.params())?, &device)?;
    let (server, row) = (Server::new(&model, &schema, &device)?, vec![1.0; schema.feature_count()]);
    let (mut keys, mut query, mut reply) = (Vec::new(), Vec::new(), Vec::new());
    client.write_keys(&mut keys)?;
    client.encrypt([&row], &mut query)?;
    server.evaluate(&server.read_keys(&keys[..])?, &query[..], &mut reply)?;
    let margin = client.decrypt(&reply[..])?.next().ok_or("no row")??.margins[0];
    assert!((margin - model.margins(&row).ok_or("a wrong row")?[0]).abs() < 1e-3);
    Ok(())
}

fn in_a_child(work: impl FnOnce() -> Result<()>) {
    // SAFETY: no other thread holds a lock, and the child never returns from here.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "fork failed");
    if child == 0 {
        // SAFETY: it takes no pointers. It ends a child that hangs.
        unsafe { libc::alarm(300) };
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work().unwrap()));
        // SAFETY: it skips the exit handlers, which belong to the parent.
        unsafe { libc::_exit(outcome.is_err().into()) };
    }
    let mut status = -1;
    // SAFETY: `status` outlives the call, and the process is our own child.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0, "the child failed");
}

/// Lets the threads of the parent come to rest.
fn settle() {
    std::thread::sleep(std::time::Duration::from_millis(300));
}

#[test]
fn a_child_computes_on_the_cpu_and_gets_an_error_from_a_gpu() -> Result<()> {
    // The parent has started rayon's pool, and has not used the library.
    rayon::ThreadPoolBuilder::new().num_threads(3).build_global()?;
    assert_eq!((0..100).into_par_iter().sum::<u32>(), 4950);
    settle();
    in_a_child(|| compute(&Device::cpu()));

    // Two processes with one party could each issue a share for the same ciphertext.
    let shared = Params::<Bfv>::intent().largest_value(9).parties(2).choose()?;
    let run = Run::begin(&Context::new(&shared, &Device::cpu())?, 2)?;
    let founders = [Founder::in_memory(&run, 1)?, Founder::in_memory(&run, 2)?];
    let committee =
        Committee::found(&run, [founders[0].introduction()?, founders[1].introduction()?])?;
    settle();
    in_a_child(|| {
        assert_eq!(founders[0].deal(&committee).unwrap_err(), cyclotome::PartyError::Forked.into());
        Ok(())
    });

    let devices = [Device::cpu(), Device::cpu_with_threads(2)?];
    devices.iter().try_for_each(compute)?;
    settle();
    in_a_child(|| devices.iter().try_for_each(compute).and_then(|()| classify()));
    devices.iter().try_for_each(compute)?;

    if let Ok(gpu) = cyclotome::open("cuda") {
        compute(&gpu)?;
        settle();
        in_a_child(|| compute(&gpu).err().map(drop).ok_or("the child used the GPU".into()));
        compute(&gpu)?;
    }
    Ok(())
}
