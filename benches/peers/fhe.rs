//! BFV on one thread, beside the `fhe` crate with its faster transform.
//!
//! Ciphertexts have the same primes on both sides. Our keys have the special prime as well.

use std::error::Error;
use std::hint::black_box;
use std::time::Duration;

use criterion::{BatchSize, Criterion, SamplingMode};
use cyclotome_core::{Bfv, Context, Device, Params, SecretKey};
use fhe::bfv::{self, Encoding};
use fhe_traits::{FheDecoder, FheDecrypter, FheEncoder, FheEncrypter};
use rand::rng;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const PLAIN_MODULUS: u64 = 786_433;

fn main() -> Result {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400))
        .configure_from_args();
    for degree in [4096, 8192, 16384, 32768] {
        compare(&mut Pairs { criterion: &mut criterion, degree })?;
    }
    criterion.final_summary();
    Ok(())
}

struct Pairs<'a> {
    criterion: &'a mut Criterion,
    degree: usize,
}

impl Pairs<'_> {
    /// Times both sides, and returns one result of each.
    fn time<A, B>(
        &mut self,
        name: &str,
        ours: impl Fn() -> cyclotome_core::Result<A>,
        theirs: impl Fn() -> fhe::Result<B>,
    ) -> Result<(A, B)> {
        self.time_in_place(name, ours, &(), |()| theirs())
    }

    /// For an operation that `fhe` does in place. Copying its operand is not timed.
    fn time_in_place<A, B, T: Clone>(
        &mut self,
        name: &str,
        ours: impl Fn() -> cyclotome_core::Result<A>,
        operand: &T,
        theirs: impl Fn(T) -> fhe::Result<B>,
    ) -> Result<(A, B)> {
        let mut group = self.criterion.benchmark_group(format!("{}/{name}", self.degree));
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function("cyclotome", |bencher| bencher.iter(&ours));
        group.bench_function("fhe", |bencher| {
            let run = |operand| drop(black_box(theirs(operand)));
            bencher.iter_batched(|| operand.clone(), run, BatchSize::PerIteration);
        });
        group.finish();
        Ok((ours()?, theirs(operand.clone())?))
    }
}

fn compare(pairs: &mut Pairs) -> Result {
    let (n, t) = (pairs.degree, PLAIN_MODULUS);
    let params = Params::<Bfv>::builder().degree(n).plain_modulus(t).build()?;
    let context = Context::new(&params, &Device::cpu_with_threads(1)?)?;
    let peer = bfv::BfvParametersBuilder::new()
        .set_degree(n)
        .set_plaintext_modulus(t)
        .set_moduli(&params.primes()[..=params.top_level()])
        .build_arc()?;

    let peer_secret = || bfv::SecretKey::random(&peer, &mut rng());
    let secret = pairs.time("secret_key", || SecretKey::generate(&params), || Ok(peer_secret()))?;
    pairs.time(
        "key_pair",
        || context.key_holder(&context.generate_secret_key()?)?.public_key(),
        || Ok(bfv::PublicKey::new(&peer_secret(), &mut rng())),
    )?;
    let (owner, secret) = (context.key_holder(&secret.0)?, secret.1);
    let public = pairs.time(
        "public_key",
        || owner.public_key(),
        || Ok(bfv::PublicKey::new(&secret, &mut rng())),
    )?;
    let (mut keys, relinearization) = pairs.time(
        "relinearization_key",
        || owner.evaluation_keys().relinearization().generate(),
        || bfv::RelinearizationKey::new(&secret, &mut rng()),
    )?;
    let rotation = pairs.time(
        "rotation_key",
        || owner.evaluation_keys().rotations([1]).generate(),
        || bfv::EvaluationKeyBuilder::new(&secret)?.enable_column_rotation(1)?.build(&mut rng()),
    )?;
    keys.extend(&rotation.0)?;
    keys.extend(&owner.evaluation_keys().column_rotation().generate()?)?;
    let swap = bfv::EvaluationKeyBuilder::new(&secret)?.enable_row_rotation()?.build(&mut rng())?;
    let eval = context.evaluator(&keys)?;

    let values = |step: u64| (1..=n as u64).map(|i| i * i * step % t).collect::<Vec<u64>>();
    let (a, b) = (values(12_345), values(54_321));
    let encode = |values: &[u64]| bfv::Plaintext::try_encode(values, Encoding::simd(), &peer);
    let decode = |plain: &bfv::Plaintext| Vec::<u64>::try_decode(plain, Encoding::simd());
    let (p, q) = (
        (context.encode(&a)?, encode(&a)?),
        pairs.time("encode", || context.encode(&b), || encode(&b))?,
    );
    pairs.time(
        "encode_coefficients",
        || context.encode_coefficients(&a),
        || bfv::Plaintext::try_encode(&a, Encoding::poly(), &peer),
    )?;
    pairs.time("decode", || p.0.decode(), || decode(&p.1))?;
    let x: (_, bfv::Ciphertext) = pairs.time(
        "encrypt_secret",
        || owner.encrypt(&p.0),
        || secret.try_encrypt(&p.1, &mut rng()),
    )?;
    let y = pairs.time(
        "encrypt_public",
        || public.0.encrypt(&q.0),
        || public.1.try_encrypt(&q.1, &mut rng()),
    )?;
    pairs.time("decrypt", || owner.decrypt(&x.0), || secret.try_decrypt(&x.1))?;

    let check = |(ours, theirs): (_, bfv::Ciphertext), slot: &dyn Fn(usize) -> u64| -> Result {
        let expected: Vec<u64> = (0..n).map(|i| slot(i) % t).collect();
        assert!(owner.decrypt(&ours)?.decode()? == expected, "our result is wrong");
        assert!(decode(&secret.try_decrypt(&theirs)?)? == expected, "fhe's result is wrong");
        Ok(())
    };
    let (sum, difference, product) =
        (|i: usize| a[i] + b[i], |i: usize| a[i] + t - b[i], |i: usize| a[i] * b[i]);
    check(pairs.time("add", || eval.add(&x.0, &y.0), || Ok(&x.1 + &y.1))?, &sum)?;
    check(pairs.time("sub", || eval.sub(&x.0, &y.0), || Ok(&x.1 - &y.1))?, &difference)?;
    check(pairs.time("negate", || eval.negate(&x.0), || Ok(-&x.1))?, &|i| t - a[i])?;
    check(pairs.time("add_plain", || eval.add_plain(&x.0, &q.0), || Ok(&x.1 + &q.1))?, &sum)?;
    let result = pairs.time("sub_plain", || eval.sub_plain(&x.0, &q.0), || Ok(&x.1 - &q.1))?;
    check(result, &difference)?;
    let result =
        pairs.time("multiply_plain", || eval.multiply_plain(&x.0, &q.0), || Ok(&x.1 * &q.1))?;
    check(result, &product)?;
    let result = pairs.time(
        "encode_multiply_plain",
        || eval.multiply_plain(&x.0, &context.encode(&b)?),
        || Ok(&x.1 * &encode(&b)?),
    )?;
    check(result, &product)?;

    let z = pairs.time("multiply", || eval.multiply_no_relin(&x.0, &y.0), || Ok(&x.1 * &y.1))?;
    let result = pairs.time("square", || eval.square_no_relin(&x.0), || Ok(&x.1 * &x.1))?;
    check(result, &|i| a[i] * a[i])?;
    let relinearize = |mut z| relinearization.relinearizes(&mut z).map(|()| z);
    let result =
        pairs.time_in_place("relinearize", || eval.relinearize(&z.0), &z.1, relinearize)?;
    check(result, &product)?;
    let multiplicator = bfv::Multiplicator::default(&relinearization)?;
    let result = pairs.time(
        "multiply_relin",
        || eval.multiply(&x.0, &y.0),
        || multiplicator.multiply(&x.1, &y.1),
    )?;
    check(result, &product)?;

    let result = pairs.time(
        "rotate",
        || eval.rotate_rows(&x.0, 1),
        || rotation.1.rotates_columns_by(&x.1, 1),
    )?;
    check(result, &|i| a[(i & (n / 2)) + (i + 1) % (n / 2)])?;
    let result =
        pairs.time("swap_rows", || eval.rotate_columns(&x.0), || swap.rotates_rows(&x.1))?;
    check(result, &|i| a[i ^ (n / 2)])?;
    let switch = |mut x: bfv::Ciphertext| x.switch_down().map(|()| x);
    let result =
        pairs.time_in_place("mod_switch", || eval.mod_switch_to_next(&x.0), &x.1, switch)?;
    check(result, &|i| a[i])
}
