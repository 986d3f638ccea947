//! What each operation means, over big integers. It shares no arithmetic with the library, and a
//! fused operation follows SEAL's formula instead of its lowering.

mod chacha;
mod formulas;
mod poly;
mod rns;
mod word;

pub use chacha::{chacha20_block, sample};
use cyclotome_core::backend::{Axis, Conversion, Op};
use cyclotome_core::rns::Ring;
use num_bigint::BigInt;
pub use poly::{Poly, multiply, substitute};
pub use rns::{Batch, Rns, modulo};
pub use word::{evaluate, mul_mod, pow_mod, reverse_bits, smallest_root};

pub fn run(ring: &Ring, op: &Op<Batch>) -> Batch {
    let t = ring.modulus(ring.plain_basis(), 0).value();
    match op {
        Op::Forward(x) => x.map_polys(|a| poly::forward(a, &x.rns)),
        Op::Inverse(x) => x.map_polys(|a| poly::inverse(a, &x.rns)),
        Op::Negate(x) => x.map_polys(|a| poly::map(a, |c| -c)),
        Op::Add(x, y) => x.zip(y, |a, b| poly::add_padded(a, b, 1)),
        Op::Subtract(x, y) => x.zip(y, |a, b| poly::add_padded(a, b, -1)),
        Op::Tensor(x, y) => x.zip(y, |a, b| poly::tensor(a, b, poly::pointwise)),
        Op::Automorphism { input, element } => input.map_polys(|a| poly::substitute(a, *element)),
        Op::Convert { input, conversion, primes } => {
            formulas::convert(ring, input, *conversion, *primes)
        }
        Op::Decompose(x) => {
            let digit = |a: &Poly, &q: &u64| poly::map(a, |c| c % q);
            let digits = x.map_items(|a| x.rns.moduli.iter().map(|q| digit(&a[0], q)).collect());
            digits.under(Rns::of(ring, ring.key_basis(x.rns.moduli.len())))
        }
        Op::KeyProduct { digits, key } => inner_product(digits, key, poly::pointwise),
        Op::Gadget(x) => gadget(ring, x),
        Op::NoiseBits(x) => x
            .map_polys(|a| poly::map(a, |c| x.rns.centre(&(c * t)).bits().into()))
            .under(Rns::of(ring, ring.gamma_basis())),
        Op::Sample { distribution, seed, shape } => {
            let words = sample(ring, *distribution, seed.expose_bytes(), *shape);
            Batch::from_words(Rns::of(ring, shape.basis), ring.n(), shape.polys, &words)
        }
        Op::Join { parts, axis: Axis::Items } => Batch {
            rns: parts[0].rns.clone(),
            items: parts.iter().flat_map(|part| part.items.clone()).collect(),
        },
        Op::Join { parts, axis: Axis::Polys } => {
            parts[1..].iter().fold(parts[0].clone(), |x, y| x.zip(y, |a, b| [a, b].concat()))
        }
        Op::DigitProduct { input, key } => {
            let digits = run(ring, &Op::Forward(run(ring, &Op::Decompose(input.clone()))));
            inner_product(&digits, key, poly::pointwise)
        }
        Op::SwitchKey { input, key, element } => {
            switch_key(ring, &input.map_polys(|a| poly::substitute(a, element.unwrap_or(1))), key)
        }
        Op::KeyedSum { input, key, addend, conversion } => {
            let sum = run(ring, &Op::Add(times_key(input, key), addend.clone()));
            let primes = input.rns.moduli.iter().filter(|q| is_data_prime(ring, **q)).count();
            conversion.map_or(sum.clone(), |it| formulas::convert(ring, &sum, it, primes))
        }
        Op::BfvMultiply { left, right, key } => {
            let product = formulas::multiply(left, right.as_ref().unwrap_or(left), t);
            key.as_ref().map_or(product.clone(), |key| switch_key(ring, &product, key))
        }
        Op::MultiplyPlain { input, plain } => {
            let primes = input.rns.moduli.len();
            let plain = formulas::convert(ring, plain, Conversion::CentrePlain, primes);
            input.zip(&plain, |a, b| poly::tensor(a, b, poly::multiply))
        }
    }
}

fn is_data_prime(ring: &Ring, prime: u64) -> bool {
    ring.moduli()[..ring.data_primes()].iter().any(|q| q.value() == prime)
}

fn inner_product(digits: &Batch, key: &Batch, product: fn(&Poly, &Poly) -> Poly) -> Batch {
    digits.map_items(|digits| {
        let part = |p: usize| {
            poly::sum(digits.iter().zip(&key.items).map(|(digit, key)| product(digit, &key[p])))
        };
        (0..key.items[0].len()).map(part).collect()
    })
}

/// The inner product of polynomials, as coefficients, with a key in NTT form.
fn times_key(digits: &Batch, key: &Batch) -> Batch {
    inner_product(digits, &key.map_polys(|a| poly::inverse(a, &key.rns)), poly::multiply)
}

fn switch_key(ring: &Ring, input: &Batch, key: &Batch) -> Batch {
    let last = input.map_items(|a| a[a.len() - 1..].to_vec());
    let sum = times_key(&run(ring, &Op::Decompose(last)), key);
    let switched = formulas::divide_by_last(&sum);
    switched.zip(input, |a, b| poly::add_padded(a, &b[..b.len() - 1], 1))
}

fn gadget(ring: &Ring, x: &Batch) -> Batch {
    let (data, special) = x.rns.moduli.split_at(ring.data_primes());
    let special: BigInt = special.iter().product();
    let item = |j: usize| {
        let unit = x.rns.compose((0..x.rns.moduli.len()).map(|i| u64::from(i == j)));
        vec![poly::map(&x.items[0][0], |c| c * &unit * &special)]
    };
    Batch { rns: x.rns.clone(), items: (0..data.len()).map(item).collect() }
}
