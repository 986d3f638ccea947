//! The secrets, errors and masks inside real keys and ciphertexts.
//!
//! These come from the system's randomness. Each bound is at least seven standard deviations out,
//! so a sound library fails a run with a chance below 10^-8.

use std::collections::HashSet;

use cyclotome::{Context, PublicKey, SecretKey};
use cyclotome_core::arith::Modulus;
use cyclotome_core::ntt::NttTable;

use crate::model::mul_mod;
use crate::support::{Case, Client, on_every_device, toy_params};

const N: usize = 4096;
const SIGMAS: f64 = 7.5;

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

    /// b + a s, in NTT form.
    fn phase(&self, b: &[u64], a: &[u64], s: &[u64]) -> Vec<u64> {
        (0..N).map(|i| (b[i] + mul_mod(a[i], s[i], self.q)) % self.q).collect()
    }
}

/// Holds the mean of `terms` against that of independent draws with these moments.
#[track_caller]
fn assert_mean(what: &str, terms: impl Iterator<Item = f64>, mean: f64, variance: f64) {
    let (count, sum) = terms.fold((0.0, 0.0), |(count, sum), term| (count + 1.0, sum + term));
    let (found, tolerance) = (sum / count, SIGMAS * (variance / count).sqrt());
    assert!((found - mean).abs() < tolerance, "{what} is {found}, not {mean} +- {tolerance}");
}

#[track_caller]
fn assert_share(what: &str, outcomes: impl Iterator<Item = bool>, chance: f64) {
    assert_mean(what, outcomes.map(f64::from), chance, chance * (1.0 - chance));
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
        let params = toy_params(N, &[50]);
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

#[test]
fn every_key_digit_and_symmetric_ciphertext_has_its_own_mask_and_error() {
    on_every_device(|target| {
        let client = Client::new(&target.device, &toy_params(N, &[50, 60, 55]));
        let primes = client.context.params().primes();
        let rows: Vec<Row> = primes.iter().map(|&q| Row::new(q)).collect();
        let secret: Vec<&[u64]> = client.secret.expose_words().chunks(N).collect();
        let (mut seen, mut errors) = (Seen::default(), Vec::new());
        // Row j of digit j also holds the message, so the error is read from the other rows.
        let mut check_pair = |name: &str,
                              pair: &[u64],
                              message_row: Option<usize>,
                              is_key: bool| {
            let _case = Case::new(name.into());
            let (bodies, masks) = pair.split_at(pair.len() / 2);
            let mut found = Vec::new();
            for (j, (b, a)) in bodies.chunks(N).zip(masks.chunks(N)).enumerate() {
                assert_uniform(a, primes[j]);
                seen.add(&a.iter().map(|&c| c as i64).collect::<Vec<_>>());
                let values = |x: &[u64]| if is_key { x.to_vec() } else { rows[j].forward(x) };
                if message_row != Some(j) {
                    found.push(rows[j].signed(&rows[j].phase(&values(b), &values(a), secret[j])));
                }
            }
            assert!(found[0] == found[1], "the rows hold different errors");
            assert_error(&found[0]);
            seen.add(&found[0]);
            errors.extend_from_slice(&found[0]);
        };
        for _ in 0..2 {
            let key = client.owner.public_key().unwrap().to_words().unwrap();
            check_pair("a public key", &key, None, true);
            for item in client.encrypt(&[0; 3 * N]).to_words().unwrap().chunks(4 * N) {
                check_pair("a ciphertext", item, None, false);
            }
        }
        let galois = client.keys.galois_elements().map(|element| client.keys.galois_words(element));
        for key in galois.chain([client.keys.relinearization_words()]) {
            for (j, digit) in key.unwrap().chunks(6 * N).enumerate() {
                check_pair("a switching key", digit, Some(j), true);
            }
        }
        assert_error(&errors);
        assert_uncorrelated(&errors, &errors[N..], 10.5);
    });
}

/// Under the made-up key (2^10, 2^20), a ciphertext (2^10 u + e0, 2^20 u + e1) shows its parts.
#[test]
fn public_key_encryption_draws_a_ternary_and_two_errors_for_each_item() {
    on_every_device(|target| {
        let params = toy_params(N, &[50]);
        let (context, row) =
            (Context::new(&params, &target.device).unwrap(), Row::new(params.primes()[0]));
        let key = PublicKey::from_words(&context, &[[1 << 10; N], [1 << 20; N]].concat()).unwrap();
        let zeros = context.encode_batch(&[[0u8]; 4]).unwrap();
        let (mut seen, mut all) = (Seen::default(), [vec![], vec![], vec![]]);
        let ciphertexts = [(); 2].map(|()| key.encrypt(&zeros).unwrap().to_words().unwrap());
        for item in ciphertexts.concat().chunks(2 * N) {
            let c: Vec<i64> = item.iter().map(|&c| row.centre(c)).collect();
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
        let params = toy_params(N, &[50, 40]);
        let context = Context::new(&params, &target.device).unwrap();
        let key = PublicKey::from_words(&context, &vec![params.primes()[1] / 2; 4 * N]).unwrap();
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
        let context = Context::new(&toy_params(128, &[50]), &target.device).unwrap();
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
    let params = toy_params(2048, &[50, 50, 50]);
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
