//! Every scheme with 32 primes, up to n = 131072.

use cyclotome::{Bfv, Bgv, Ckks, Device, ParamsBuilder, Security};

use crate::support::{
    Client, GPU_MEMORY, Slots, gpu_names, on_every_device, test_schemes, toy_builder,
};

test_schemes!(all: at_a_small_degree);

/// The primes take both kinds of arithmetic, and at n = 65536 leave 127 bits for a hybrid layout.
fn builder<S: Slots>(n: usize) -> ParamsBuilder<S> {
    toy_builder(n, &[&[60][..], &[50; 30], &[60]].concat())
}

fn check_both_layouts<S: Slots>(device: &Device, builder: ParamsBuilder<S>) {
    for (builder, is_hybrid) in [(builder.clone(), false), (builder.hybrid(), true)] {
        let params = builder.build().unwrap();
        assert_eq!((params.top_level(), params.is_hybrid()), (30, is_hybrid));
        // A key has up to 2 GB, and making it under `Checked` would take most of the time.
        let client = Client::new(device, &params).moved_to(&device.checked());
        let (evaluator, (a, x), b) = (&client.evaluator, client.fresh(1, 1), client.slots(1, 2));
        let y = client.owner.public_key().unwrap().encrypt(&client.encode(&b)).unwrap();

        let product = evaluator.multiply(&x, &y).unwrap();
        let z = evaluator.add(&S::ROTATE(evaluator, &product, 1).unwrap(), &x).unwrap();
        let c = client.sum(&client.rotated(&client.product(&a, &b), 1), &a);
        let elements = [params.rotation_element(1).unwrap(), params.column_element()];
        let images = evaluator.apply_galois_hoisted(&z, elements).unwrap();
        client.assert_holds(&Ok(images[0].clone()), &client.rotated(&c, 1));
        let low = evaluator.mod_switch_to(&images[1], 1).unwrap();
        client.assert_holds(&S::REFLECT(evaluator, &low), &c);
    }
}

fn at_a_small_degree<S: Slots>() {
    on_every_device(|target| check_both_layouts(&target.device, builder::<S>(32)));
}

fn on_a_gpu<S: Slots>() {
    let _shared = GPU_MEMORY.read();
    for name in gpu_names() {
        for n in [65536, 131072] {
            let secure = builder::<S>(n).security(Security::Bits128);
            check_both_layouts(&crate::common::open(&name), secure);
        }
    }
}

#[test]
#[ignore = "needs a GPU with 80 GB"]
fn bfv_on_a_gpu() {
    on_a_gpu::<Bfv>();
}

#[test]
#[ignore = "needs a GPU with 80 GB"]
fn bgv_on_a_gpu() {
    on_a_gpu::<Bgv>();
}

#[test]
#[ignore = "needs a GPU with 80 GB"]
fn ckks_on_a_gpu() {
    on_a_gpu::<Ckks>();
}
