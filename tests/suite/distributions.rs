//! The secrets, errors and masks inside real keys and ciphertexts.

use std::collections::HashSet;

use cyclotome::{Bfv, Bgv, Ciphertext, Context, Plaintext, PublicKey, Scheme, SecretKey};
use cyclotome_core::arith::Modulus;
use cyclotome_core::transform::NttTable;

use crate::model::{Batch, Rns, mul_mod, substitute};
use crate::support::{
    Case, Client, KeyLayout, Slots, TOY_T, assert_mean, assert_share, on_every_device,
    test_schemes, toy_params,
};

test_schemes!(all:
    every_key_digit_and_symmetric_ciphertext_has_its_own_mask_and_error,
    a_public_key_ciphertext_has_only_the_noise_of_one_rounding,
    public_key_encryption_draws_a_ternary_and_two_errors_for_each_item,
);

const N: usize = 4096;

/// One prime's row of the polynomials under test, computed on the host.
struct Row {
    q: u64,
    table: NttTable,
}

impl Row {
    fn new(q: u64) -> Self {
        Self { q, table: NttTable::new(Modulus::new(q), N).unwrap() }
    }

    fn forward(&self, coefficients: &[u64]) -> Vec<u64> {
        let mut values = coefficients.to_vec();
        self.table.forward(&mut values);
        values
    }

    /// The centred coefficients of a polynomial in NTT form.
    fn signed(&self, values: &[u64]) -> Vec<i64> {
        let mut coefficients = values.to_vec();
        self.table.inverse(&mut coefficients);
        coefficients.iter().map(|&c| self.centre(c)).collect()
    }

    fn centre(&self, c: u64) -> i64 {
        c as i64 - if c > self.q / 2 { self.q as i64 } else { 0 }
    }
}

#[track_caller]
fn assert_uncorrelated(a: &[i64], b: &[i64], variance: f64) {
    let products = a.iter().zip(b).map(|(a, b)| (a * b) as f64);
    assert_mean("the correlation", products, 0.0, variance * variance);
}

#[track_caller]
fn assert_ternary(s: &[i64]) {
    assert!(s.iter().all(|c| c.abs() <= 1), "a coefficient is not ternary");
    for value in -1..=1 {
        assert_share(&format!("the share of {value}"), s.iter().map(|&c| c == value), 1.0 / 3.0);
    }
    assert_uncorrelated(s, &s[1..], 2.0 / 3.0);
}

/// The centred binomial distribution of 21 pairs of coins.
#[track_caller]
fn assert_error(e: &[i64]) {
    assert!(e.iter().all(|c| c.abs() <= 21), "an error is beyond 21");
    assert_mean("the mean", e.iter().map(|&c| c as f64), 0.0, 10.5);
    assert_mean("the variance", e.iter().map(|&c| (c * c) as f64), 10.5, 2.0 * 10.5 * 10.5);
    for value in -3..=3 {
        let ways: f64 = (0..21 + value).map(|i| (42 - i) as f64 / (i + 1) as f64).product();
        let outcomes = e.iter().map(|&c| c == value);
        assert_share(&format!("the share of {value}"), outcomes, ways / 2f64.powi(42));
    }
    assert_uncorrelated(e, &e[1..], 10.5);
}

#[track_caller]
fn assert_uniform(a: &[u64], q: u64) {
    for part in 0..4 {
        assert_share("the share of a quarter", a.iter().map(|&c| 4 * c / q == part), 0.25);
    }
    for bit in 0..q.ilog2() - 8 {
        assert_share(&format!("bit {bit}"), a.iter().map(|c| c >> bit & 1 == 1), 0.5);
    }
}

/// Fails if a row was seen before, as it would be had a seed or a stream been reused.
#[derive(Default)]
struct Seen(HashSet<Vec<i64>>);

impl Seen {
    #[track_caller]
    fn add(&mut self, row: &[i64]) {
        assert!(self.0.insert(row.to_vec()), "randomness was used twice");
    }
}

#[test]
fn secret_keys_are_ternary() {
    on_every_device(|target| {
        let params = toy_params::<Bfv>(N, &[50]);
        let (context, row) =
            (Context::new(&params, &target.device).unwrap(), Row::new(params.primes()[0]));
        for generate in [&(|| context.generate_secret_key()) as &dyn Fn() -> _, &|| {
            SecretKey::generate(&params)
        }] {
            let keys: Vec<i64> =
                (0..16).flat_map(|_| row.signed(generate().unwrap().expose_words())).collect();
            assert_ternary(&keys);
            assert_uncorrelated(&keys, &keys[N..], 2.0 / 3.0);
        }
    });
}

/// What errors are multiplied by.
fn error_unit<S: Slots>() -> i64 {
    if S::NAME == Bgv::NAME { TOY_T as i64 } else { 1 }
}

#[track_caller]
fn in_error_units<S: Slots>(noise: Vec<i64>) -> Vec<i64> {
    assert!(noise.iter().all(|c| c % error_unit::<S>() == 0), "an error is no multiple of t");
    noise.iter().map(|c| c / error_unit::<S>()).collect()
}

/// The words of each item in NTT form, which BFV does not keep.
fn values<S: Slots>(x: &Ciphertext<S>, rows: &[Row]) -> Vec<Vec<u64>> {
    let words = x.to_words().unwrap();
    let rows = words.chunks(N).zip(rows[..=x.level()].iter().cycle());
    let is_bfv = S::NAME == Bfv::NAME;
    let all: Vec<u64> =
        rows.flat_map(|(x, row)| if is_bfv { row.forward(x) } else { x.to_vec() }).collect();
    all.chunks(all.len() / x.batch_len()).map(<[u64]>::to_vec).collect()
}

fn zeros<S: Slots>(context: &Context<S>, batch: usize) -> Plaintext<S> {
    S::encode(context, &vec![&[][..]; batch]).unwrap()
}

/// With three data primes, in SEAL's layout and in digits of two.
fn with_both_layouts<S: Slots>(test: impl Fn(&Client<S>, &[Row])) {
    on_every_device(|target| {
        for layout in [KeyLayout::SEAL, KeyLayout { digit_size: 2, spare: 0 }] {
            let client = Client::new(&target.device, &layout.params(N, &[50, 60, 55], TOY_T));
            test(
                &client,
                &client.params().primes().iter().map(|&q| Row::new(q)).collect::<Vec<_>>(),
            );
        }
    });
}

/// The e of a pair (message - a s - e, a) in NTT form, on which all its rows agree.
#[track_caller]
fn error_of<S: Slots>(client: &Client<S>, rows: &[Row], pair: &[u64], message: &[u64]) -> Vec<i64> {
    let (bodies, masks) = pair.split_at(pair.len() / 2);
    let error = |j: usize| {
        let [b, a, s, m] =
            [bodies, masks, client.secret.expose_words(), message].map(|x| &x[j * N..]);
        let q = rows[j].q;
        let values = (0..N).map(|i| (m[i] + 2 * q - b[i] - mul_mod(a[i], s[i], q)) % q);
        rows[j].signed(&values.collect::<Vec<_>>())
    };
    let first = error(0);
    assert!((1..bodies.len() / N).all(|j| error(j) == first), "the rows hold different errors");
    in_error_units::<S>(first)
}

/// Each switching key, and the polynomial that it switches from: s^2, or s(X^element).
fn switching_keys<S: Slots>(client: &Client<S>, rows: &[Row]) -> Vec<(Vec<u64>, Vec<u64>)> {
    let secret = || client.secret.expose_words().chunks(N).zip(rows);
    let square = secret().flat_map(|(s, row)| s.iter().map(|&s| mul_mod(s, s, row.q)));
    let galois = client.keys.galois_elements().map(|element| {
        let image = secret().flat_map(|(s, row)| {
            let image = substitute(&row.signed(s).into_iter().map(Into::into).collect(), element);
            row.forward(&Batch { rns: Rns::new(&[row.q]), items: vec![vec![image]] }.words())
        });
        (client.keys.galois_words(element).unwrap(), image.collect())
    });
    galois.chain([(client.keys.relinearization_words().unwrap(), square.collect())]).collect()
}

fn every_key_digit_and_symmetric_ciphertext_has_its_own_mask_and_error<S: Slots>() {
    with_both_layouts::<S>(|client, rows| {
        let (params, nothing) = (client.params(), vec![0; rows.len() * N]);
        let (mut seen, mut errors) = (Seen::default(), Vec::new());
        let mut check_pair = |name: &str, pair: &[u64], message: &[u64]| {
            let _case = Case::new(name.into());
            for (mask, row) in pair[pair.len() / 2..].chunks(N).zip(rows) {
                assert_uniform(mask, row.q);
                seen.add(&mask.iter().map(|&c| c as i64).collect::<Vec<_>>());
            }
            let error = error_of(client, rows, pair, message);
            assert_error(&error);
            seen.add(&error);
            errors.extend(error);
        };
        for _ in 0..2 {
            let key = client.owner.public_key().unwrap().to_words().unwrap();
            check_pair("a public key", &key, &nothing);
            for item in values(&client.owner.encrypt(&zeros(&client.context, 3)).unwrap(), rows) {
                check_pair("a ciphertext", &item, &nothing);
            }
        }
        // A digit holds P times the old key in its own rows, for the special primes' product P.
        let (data, special) = (&rows[..3], &rows[3..]);
        for (key, from) in switching_keys(client, rows) {
            assert_eq!(key.len(), data.len().div_ceil(params.digit_size()) * 2 * nothing.len());
            for (digit, pair) in key.chunks(2 * nothing.len()).enumerate() {
                let mut message = nothing.clone();
                for i in (0..data.len() * N).filter(|i| i / N / params.digit_size() == digit) {
                    message[i] =
                        special.iter().fold(from[i], |x, p| mul_mod(x, p.q, data[i / N].q));
                }
                check_pair("a switching key", pair, &message);
            }
        }
        assert_error(&errors);
        assert_uncorrelated(&errors, &errors[N..], 10.5);
    });
}

/// Rounding adds a variance of 1/12 for each of the w nonzero coefficients of s. BGV rounds down,
/// which adds up to 8 w, depending on the key. Without the division there would be 21 w.
fn a_public_key_ciphertext_has_only_the_noise_of_one_rounding<S: Slots>() {
    with_both_layouts::<S>(|client, rows| {
        let x = client.owner.public_key().unwrap().encrypt(&zeros(&client.context, 2)).unwrap();
        let weight = 2.0 * N as f64 / 3.0;
        let most = if error_unit::<S>() == 1 { weight / 8.0 } else { 8.0 * weight };
        for item in values(&x, rows) {
            let noise = error_of(client, rows, &item, &[0; 3 * N]);
            let variance = noise.iter().map(|&c| (c * c) as f64).sum::<f64>() / N as f64;
            assert!((weight / 18.0..most).contains(&variance), "the variance is {variance}");
        }
    });
}

/// Under the made-up key (2^10, 2^20), a ciphertext (2^10 u + e0, 2^20 u + e1) shows its parts.
/// In BGV all of it is multiplied by t.
fn public_key_encryption_draws_a_ternary_and_two_errors_for_each_item<S: Slots>() {
    on_every_device(|target| {
        let params = toy_params::<S>(N, &[50]);
        let (context, row) =
            (Context::new(&params, &target.device).unwrap(), Row::new(params.primes()[0]));
        let unit = error_unit::<S>() as u64;
        let key = PublicKey::from_degenerate_words(
            &context,
            &[[unit << 10; N], [unit << 20; N]].concat(),
        );
        let (key, zeros) = (key.unwrap(), zeros(&context, 4));
        let (mut seen, mut all) = (Seen::default(), [vec![], vec![], vec![]]);
        let ciphertexts = [(); 2].map(|()| key.encrypt(&zeros).unwrap());
        for item in ciphertexts.iter().flat_map(|x| values(x, std::slice::from_ref(&row))) {
            let c = in_error_units::<S>(item.chunks(N).flat_map(|poly| row.signed(poly)).collect());
            let u: Vec<i64> = c[N..].iter().map(|c| (c + (1 << 19)) >> 20).collect();
            let e0 = (0..N).map(|i| c[i] - (u[i] << 10)).collect();
            let e1 = (0..N).map(|i| c[N + i] - (u[i] << 20)).collect();
            for (part, all) in [u, e0, e1].iter().zip(&mut all) {
                seen.add(part);
                all.extend_from_slice(part);
            }
        }
        let [u, e0, e1] = &all;
        assert_ternary(u);
        assert_error(e0);
        assert_error(e1);
        assert_uncorrelated(e0, e1, 10.5);
        assert_uncorrelated(u, e0, 7f64.sqrt());
    });
}

/// Dividing by the special prime P hides a small error, unless the sum is next to a tie. The key
/// (floor(P / 2), floor(P / 2)) puts it there: where u = 1, the result is 1 if e > 0, and else 0.
#[test]
fn public_key_encryption_adds_its_errors_before_it_divides() {
    on_every_device(|target| {
        let params = toy_params::<Bfv>(N, &[50, 40]);
        let context = Context::new(&params, &target.device).unwrap();
        let key = PublicKey::from_degenerate_words(&context, &vec![params.primes()[1] / 2; 4 * N])
            .unwrap();
        let x = key.encrypt(&context.encode(&[0]).unwrap()).unwrap().to_words().unwrap();
        // An error is 0 with a chance of C(42, 21) / 2^42.
        let positive = (1.0 - 0.122_386) / 2.0;
        for poly in x.chunks(N) {
            assert_share("the share of ones", poly.iter().map(|&c| c == 1), positive / 3.0);
        }
    });
}

#[test]
fn keys_differ_across_calls_and_threads() {
    on_every_device(|target| {
        let context = Context::new(&toy_params::<Bfv>(128, &[50]), &target.device).unwrap();
        let generate = || [(); 8].map(|()| context.generate_secret_key().unwrap());
        let keys = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(generate)).map(|thread| thread.join().unwrap())
        });
        let distinct: HashSet<_> = keys.iter().flatten().map(SecretKey::expose_words).collect();
        assert_eq!(distinct.len(), 32);
    });
}

/// On the CPU only, since a CUDA context does not survive a fork.
#[cfg(unix)]
#[test]
fn keys_differ_across_a_fork() {
    use std::io::{Read, Write};

    // Rows long enough to be shared between threads, of which the child inherits none.
    let params = toy_params::<Bfv>(2048, &[50, 50, 50]);
    Context::new(&params, &cyclotome::Device::cpu()).unwrap().generate_secret_key().unwrap();
    let generate = || -> cyclotome::Result<Vec<u8>> {
        let key = SecretKey::generate(&params)?;
        Ok(key.expose_words()[..128].iter().flat_map(|word| word.to_le_bytes()).collect())
    };
    let mut keys = HashSet::from([generate().unwrap()]);
    for _ in 0..2 {
        let (mut reader, mut writer) = std::io::pipe().unwrap();
        // SAFETY: the child only makes a key, writes it to its pipe and exits.
        let child = unsafe { libc::fork() };
        assert!(child >= 0, "fork failed");
        if child == 0 {
            // SAFETY: it takes no pointers. It ends a child that hangs.
            unsafe { libc::alarm(60) };
            let sent = generate().is_ok_and(|key| writer.write_all(&key).is_ok());
            // SAFETY: it skips the exit handlers, which belong to the parent.
            unsafe { libc::_exit(i32::from(!sent)) };
        }
        drop(writer);
        let (mut key, mut status) = (vec![0; 128 * 8], -1);
        // SAFETY: `status` outlives the call, and the process is our own child.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!(status, 0, "the child failed");
        reader.read_exact(&mut key).unwrap();
        keys.insert(key);
    }
    keys.insert(generate().unwrap());
    assert_eq!(keys.len(), 4);
}
