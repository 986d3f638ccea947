//! Each vector path that the processor has, against the plain routines.

mod tiles;

use super::{Form, Path};
use crate::Error;
use crate::arith::{Modulus, descending_ntt_primes, is_prime};
use crate::transform::NttTable;

/// Powers of two, and the ends of each arithmetic's range and of each size of limb.
const MODULI: [u64; 16] = [
    2,
    3,
    65536,
    786_433,
    1 << 32,
    (1 << 49) + 1,
    (1 << 50) - 2,
    (1 << 50) - 1,
    1 << 50,
    (1 << 52) + 1,
    (1 << 56) - 1,
    (1 << 58) - 1,
    1 << 59,
    (1 << 60) - 1,
    (3 << 59) + 1,
    (1 << 61) - 1,
];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(0xd134_2543_de82_ef95).wrapping_add(1);
        ((u128::from(self.0) * u128::from(bound)) >> 64) as u64
    }

    fn edge(&mut self, bound: u64) -> u64 {
        [0, 1, (bound - 1) / 2, bound / 2, bound.div_ceil(2), bound - 2, bound - 1]
            [self.below(7) as usize]
    }

    fn row(&mut self, fill: Fill, len: usize, bound: u64) -> Vec<u64> {
        let word = |_| match fill {
            Fill::Uniform => self.below(bound),
            Fill::Edges => self.edge(bound),
            Fill::Largest => bound - 1,
            Fill::Half => bound / 2,
            Fill::NearLargest => bound - 1 - self.below(bound.div_ceil(64)),
        };
        (0..len).map(word).collect()
    }
}

#[derive(Debug, Clone, Copy)]
enum Fill {
    Uniform,
    Edges,
    Largest,
    Half,
    NearLargest,
}

const FILLS: [Fill; 5] = [Fill::Uniform, Fill::Edges, Fill::Largest, Fill::Half, Fill::NearLargest];

/// Runs `kernel` on each path, over an output that starts as `old`.
#[track_caller]
fn assert_each_path(old: &[u64], expected: &[u64], case: &str, kernel: impl Fn(Path, &mut [u64])) {
    for path in Path::available() {
        let mut found = old.to_vec();
        kernel(path, &mut found);
        let wrong = found.iter().zip(expected).position(|(a, b)| a != b);
        assert_eq!(wrong, None, "{} on {case}", path.name());
    }
}

fn check_transforms(table: &NttTable, coefficients: &[u64], values: &[u64], case: &str) {
    let poison = vec![u64::MAX; values.len()];
    let mut expected = coefficients.to_vec();
    table.forward(&mut expected);
    assert_each_path(&poison, &expected, case, |path, out| path.forward(table, coefficients, out));
    expected.copy_from_slice(values);
    table.inverse(&mut expected);
    assert_each_path(&poison, &expected, case, |path, out| path.inverse(table, values, out));
}

fn prime_above(bound: u64, n: usize) -> u64 {
    let order = 2 * n as u64;
    (bound.div_ceil(order)..).map(|k| k * order + 1).find(|&q| is_prime(q)).unwrap()
}

fn check_prime(random: &mut Random, prime: u64, n: usize) {
    let q = Modulus::new(prime);
    let table = NttTable::new(q, n).unwrap();
    for fill in FILLS {
        let coefficients = random.row(fill, n, Path::forward_limit(q));
        let case = format!("{fill:?} words, n = {n}, q = {prime}");
        check_transforms(&table, &coefficients, &random.row(fill, n, prime), &case);
    }
}

#[test]
fn transforms_at_every_degree() {
    let mut random = Random(1);
    for n in (1..=17).map(|log| 1 << log) {
        let largest =
            [36, 46, 49, 50, 60].map(|bits| descending_ntt_primes(bits, n).next().unwrap());
        for prime in largest.into_iter().chain([prime_above(2, n), prime_above(1 << 50, n)]) {
            check_prime(&mut random, prime, n);
        }
    }
}

#[test]
fn transforms_with_primes_of_every_size() {
    let mut random = Random(2);
    for n in [128, 256, 512, 4096] {
        for bits in 17..=61 {
            check_prime(&mut random, descending_ntt_primes(bits, n).next().unwrap(), n);
            check_prime(&mut random, prime_above(5 << (bits - 3), n), n);
        }
    }
}

/// Random words grow like a random walk, far from the bounds. These grow as fast as they can.
#[test]
fn transforms_of_rows_built_to_grow() {
    let mut random = Random(3);
    for n in (7..=17).map(|log| 1 << log) {
        for bits in [44, 46, 47, 48, 49, 50] {
            let q = Modulus::new(descending_ntt_primes(bits, n).next().unwrap());
            let table = NttTable::new(q, n).unwrap();
            let mut near_half = || q.value() / 2 - random.below(q.value() >> 12);
            // Each forward layer adds the product with one of these to the first word.
            let mut coefficients = vec![0; n];
            coefficients[0] = Path::forward_limit(q) - 1;
            for layer in 0..n.ilog2() {
                let over_twiddle = q.inverse(table.twiddles()[1 << layer].value).unwrap();
                coefficients[n >> (layer + 1)] = q.mul(near_half(), over_twiddle);
            }
            // The inverse sums each block of `len` to nearly q / 2, and then adds the blocks.
            for len in (0..n.ilog2()).map(|log| 1 << log) {
                let value = |i: usize| if i.is_multiple_of(len) { near_half() } else { 0 };
                let values: Vec<u64> = (0..n).map(value).collect();
                let case = format!("blocks of {len}, n = {n}, q = {}", q.value());
                check_transforms(&table, &coefficients, &values, &case);
            }
        }
    }
}

/// Around the capacity of each arithmetic's sums.
const TERM_COUNTS: [usize; 14] = [0, 1, 2, 3, 8, 9, 10, 16, 18, 19, 32, 33, 63, 64];

#[test]
fn linear_forms_between_all_sizes_of_modulus() {
    let mut random = Random(4);
    for (q, limit) in MODULI.into_iter().flat_map(|q| MODULI.map(|limit| (q, limit))) {
        // The auxiliary primes of 64 wide ones are about 80.
        let counts = TERM_COUNTS.into_iter().chain((limit <= 1 << 50).then_some(81));
        for (count, fill) in counts.flat_map(|count| FILLS.map(|it| (count, it))) {
            let len = [2, 16, 32, 64, 64, 128][random.below(6) as usize];
            let rows: Vec<_> = (0..count).map(|_| random.row(fill, len, limit)).collect();
            let rows: Vec<&[u64]> = rows.iter().map(Vec::as_slice).collect();
            let (weights, constant) = (random.row(fill, count, q), random.edge(q));
            let start = Form::zero(Modulus::new(q)).plus(constant);
            let form = (0..count).fold(start, |form, j| form.plus_row(j, limit, weights[j]));
            let sum = |i| exact_sum(q, constant, (0..count).map(|j| (rows[j][i], weights[j])));
            let expected: Vec<u64> = (0..len).map(sum).collect();
            let case = format!("{count} {fill:?} rows below {limit}, mod {q}");
            assert_each_path(&vec![u64::MAX; len], &expected, &case, |path, out| {
                path.linear(&form, &rows, out);
            });
        }
    }
}

#[test]
fn sums_of_products_under_all_sizes_of_modulus() {
    let mut random = Random(5);
    for (q, count) in MODULI.into_iter().flat_map(|q| TERM_COUNTS.map(|count| (q, count))) {
        for (len, fill) in [2, 4, 8, 16, 32, 256].into_iter().flat_map(|n| FILLS.map(|it| (n, it)))
        {
            let rows: Vec<_> = (0..2 * count).map(|_| random.row(fill, len, q)).collect();
            let pairs: Vec<_> = rows.chunks(2).map(|pair| [&pair[0][..], &pair[1]]).collect();
            let old = random.row(fill, len, q);
            for accumulates in [false, true] {
                let sum = |i: usize| {
                    let start = if accumulates { old[i] } else { 0 };
                    exact_sum(q, start, pairs.iter().map(|[x, y]| (x[i], y[i])))
                };
                let expected: Vec<u64> = (0..len).map(sum).collect();
                let case = format!("{count} pairs of {len} {fill:?} words, mod {q}");
                assert_each_path(&old, &expected, &case, |path, out| {
                    path.products(Modulus::new(q), &pairs, accumulates, out);
                });
            }
        }
    }
}

/// Each product is just under q / 2 mod q, so that a sum of centred ones grows fastest.
#[test]
fn sums_built_to_grow() {
    let mut random = Random(6);
    let q = Modulus::new(descending_ntt_primes(50, 2).next().unwrap());
    let weights = random.row(Fill::NearLargest, 63, q.value());
    let mut row = |&weight: &u64| {
        let over_weight = q.inverse(weight).unwrap();
        let word = |_| q.mul(q.value() / 2 - random.below(q.value() >> 8), over_weight);
        [(0..256).map(word).collect::<Vec<u64>>(), vec![weight; 256]]
    };
    let rows: Vec<_> = weights.iter().map(&mut row).collect();
    let pairs: Vec<_> = rows.iter().map(|[x, y]| [&x[..], y]).collect();
    let old = vec![q.value() - 1; 256];
    let sum = |i: usize| exact_sum(q.value(), old[i], pairs.iter().map(|[x, y]| (x[i], y[i])));
    let expected: Vec<u64> = (0..256).map(sum).collect();
    assert_each_path(&old, &expected, "products", |path, out| path.products(q, &pairs, true, out));
}

fn exact_sum(q: u64, start: u64, pairs: impl Iterator<Item = (u64, u64)>) -> u64 {
    let sum: u128 = pairs.map(|(x, y)| u128::from(x) * u128::from(y)).sum();
    ((sum + u128::from(start)) % u128::from(q)) as u64
}

#[test]
fn a_path_is_chosen_by_its_name() {
    let fastest = Path::available().next().unwrap().name();
    for path in Path::available() {
        assert_eq!(Path::named(path.name()).unwrap().name(), path.name());
    }
    assert_eq!(["", "auto"].map(|name| Path::named(name).unwrap().name()), [fastest; 2]);
    let foreign = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    for name in ["AVX2", "sse", " portable", foreign] {
        let error = Path::named(name).unwrap_err();
        assert!(matches!(error, Error::InvalidSetting { value, .. } if value == name));
    }
}
