//! Negacyclic transforms and products on one thread, beside `tfhe-ntt`, and the largest plans.
//!
//! Both sides work in place on the same slice, with natural coefficients and bit-reversed values.
//! Only ours checks its input. The peer has AVX-512 only under this package's `avx512` feature, and
//! otherwise AVX2.

use std::error::Error;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode};
use cyclotome_core::Device;
use cyclotome_core::arith::descending_ntt_primes;
use cyclotome_core::ntt::{Field, Order, Plan, Word};
use tfhe_ntt::prime64;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let device = Device::cpu_with_threads(1)?;
    if device.description().contains("avx512") != cfg!(feature = "avx512") {
        return Err("set CYCLOTOME_SIMD=avx2, or with AVX-512 pass --features avx512".into());
    }
    println!("{device}");
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400))
        .configure_from_args();
    for bits in [50, 60] {
        for log_n in 12..=16 {
            compare(&mut criterion, &device, bits, 1 << log_n)?;
        }
    }
    plan_largest(&mut criterion, &device, "goldilocks", Field::GOLDILOCKS);
    plan_largest(&mut criterion, &device, "bls12-377", Field::BLS12_377);
    let prime = descending_ntt_primes(60, 1 << 28).next().ok_or("no prime")?;
    plan_largest(&mut criterion, &device, "60", Field::prime(prime));
    criterion.final_summary();
    Ok(())
}

fn plan_largest<W: Word>(criterion: &mut Criterion, device: &Device, name: &str, field: Field<W>) {
    let builder = Plan::builder(field, 1 << 28);
    criterion.bench_function(&format!("ntt/plan/{name}"), |bencher| {
        bencher.iter(|| builder.clone().build(device).expect("the field has the roots"));
    });
}

fn compare(criterion: &mut Criterion, device: &Device, bits: u32, n: usize) -> Result {
    let prime = descending_ntt_primes(bits, n).next().ok_or("no prime")?;
    let builder = Plan::builder(Field::prime(prime), n).negacyclic();
    let ours = builder.value_order(Order::BitReversed).build(device)?;
    let theirs = prime64::Plan::try_new(n, prime).ok_or("the peer has no plan")?;
    let random = || (0..n).map(|_| rand::random_range(0..prime)).collect::<Vec<_>>();
    let (mut data, factor, mut copy) = (random(), random(), vec![0; n]);

    let mut their_product = |data: &mut [u64]| {
        copy.copy_from_slice(&factor);
        theirs.fwd(&mut copy);
        theirs.fwd(data);
        theirs.mul_assign_normalize(data, &copy);
        theirs.inv(data);
    };
    let mut expected = data.clone();
    their_product(&mut expected);
    ours.multiply(&mut data, &factor)?;
    assert!(data == expected, "the products differ");

    type Ours<'a> = &'a dyn Fn(&mut [u64]) -> cyclotome_core::Result<()>;
    let mut time = |name: &str, ours: Ours, theirs: &mut dyn FnMut(&mut [u64])| {
        let mut group = criterion.benchmark_group(format!("ntt/{name}/{bits}"));
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function(BenchmarkId::new("cyclotome", n), |bencher| {
            bencher.iter(|| ours(&mut data).expect("the data stay reduced"));
        });
        group.bench_function(BenchmarkId::new("tfhe-ntt", n), |bencher| {
            bencher.iter(|| theirs(&mut data));
        });
    };
    time("forward", &|data| ours.forward(data), &mut |data| theirs.fwd(data));
    // The peer's inverse leaves out the division by n, which ours includes.
    time("inverse", &|data| ours.inverse(data), &mut |data| theirs.inv(data));
    time("multiply", &|data| ours.multiply(data, &factor), &mut their_product);
    Ok(())
}
