//! What each operation means, over big integers. It shares no arithmetic with the library, and a
//! fused operation follows SEAL's formula instead of its lowering.

mod chacha;
mod formulas;
mod hoisting;
mod poly;
mod rns;
mod word;

pub use chacha::{chacha20_block, sample};
use cyclotome_core::backend::{Axis, Conversion, Op};
use cyclotome_core::rns::Ring;
use num_bigint::BigInt;
pub use poly::{Poly, forward, inverse, multiply, substitute};
pub use rns::{Batch, Rns, modulo};
pub use word::{evaluate, mul_mod, pow_mod, reverse_bits, smallest_root};

pub fn run(ring: &Ring, op: &Op<Batch>) -> Batch {
    let t = ring.modulus(ring.plain_basis(), 0).value();
    // From ciphertext form to coefficients, and back.
    let open = |x: &Batch| if ring.keeps_values() { coefficients(x) } else { x.clone() };
    let close = |x: Batch| if ring.keeps_values() { values(&x) } else { x };
    match op {
        Op::Forward(x) => values(x),
        Op::Inverse(x) => coefficients(x),
        Op::Negate(x) => x.map_polys(|a| poly::map(a, |c| -c)),
        Op::Add(x, y) => x.zip(y, |a, b| poly::add_padded(a, b, 1)),
        Op::Subtract(x, y) => x.zip(y, |a, b| poly::add_padded(a, b, -1)),
        Op::Tensor(x, y) => x.zip(y, |a, b| poly::tensor(a, b, poly::pointwise)),
        Op::Automorphism { input, element } => substituted(input, *element),
        Op::Permute { input, element } => values(&substituted(&coefficients(input), *element)),
        Op::Affine { input, maps } => {
            let factor = input.rns.compose(maps.iter().map(|map| map.factor.value));
            let offset = input.rns.compose(maps.iter().map(|map| map.offset));
            let mapped =
                |(p, a): (usize, &Poly)| poly::map(a, |c| c * &factor + &offset * u8::from(p == 0));
            input.map_items(|item| item.iter().enumerate().map(mapped).collect())
        }
        Op::Convert { input, conversion, primes } => {
            formulas::convert(ring, input, *conversion, *primes)
        }
        Op::Decompose(x) => decompose(ring, x),
        Op::KeyProduct { digits, key } => inner_product(digits, key, poly::pointwise),
        Op::Gadget(x) => gadget(ring, x),
        Op::NoiseBits(x) => x
            .map_polys(|a| {
                poly::map(a, |c| x.rns.centre(&(c * formulas::noise_factor(ring))).bits().into())
            })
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
        Op::DiagonalSums { input, digits, babies, diagonals, log_repeats, sums } => {
            let baby = |it: &Option<_>| hoisting::baby(ring, input, digits.as_ref(), it.as_ref());
            let babies: Vec<_> = babies.iter().map(baby).collect();
            hoisting::diagonal_sums(&babies, diagonals, 1 << log_repeats, sums)
        }
        Op::WeightedSum { terms, products, offsets } => {
            let term = |(x, weights): &(Batch, Vec<u64>)| {
                let weight = x.rns.compose(weights.iter().copied());
                x.map_polys(|a| poly::map(a, |c| c * &weight))
            };
            let product = |[x, y]: &[Batch; 2]| run(ring, &Op::Tensor(x.clone(), y.clone()));
            let all = terms.iter().map(term).chain(products.iter().map(product));
            let sum = all.reduce(|sum, next| run(ring, &Op::Add(sum, next))).unwrap();
            let offset = sum.rns.compose(offsets.iter().copied());
            sum.map_items(|item| [&[poly::map(&item[0], |c| c + &offset)], &item[1..]].concat())
        }
        Op::RelinRescale { input, key } => {
            let pair = switch_key(ring, &open(input), key);
            close(formulas::convert(ring, &pair, Conversion::DivideByLast, input.rns.moduli.len()))
        }
        Op::Divide { input, conversion } => {
            let primes = input.rns.moduli.iter().filter(|q| is_data_prime(ring, **q)).count();
            values(&formulas::convert(ring, &coefficients(input), *conversion, primes))
        }
        Op::Digits(x) => values(&decompose(ring, &open(x))),
        Op::SwitchDigits { digits, addend, keys } => {
            let (digits, addend) = (coefficients(digits), open(addend));
            let switch = |(element, key): &(u32, Batch)| {
                let [digits, addend] = [&digits, &addend].map(|x| substituted(x, *element));
                close(switch_digits(ring, &digits, key, &addend))
            };
            run(ring, &Op::Join { parts: keys.iter().map(switch).collect(), axis: Axis::Polys })
        }
        Op::GiantStep { input, key, element, addend } => {
            let step = hoisting::giant_step(ring, input, key, *element);
            addend.clone().map_or(step.clone(), |addend| run(ring, &Op::Add(step, addend)))
        }
        Op::SwitchKey { input, key, element } => {
            close(switch_key(ring, &substituted(&open(input), element.unwrap_or(1)), key))
        }
        Op::TensorRelin { left, right, key, rescales } => {
            let product = open(left).zip(&open(right), |a, b| poly::tensor(a, b, poly::multiply));
            let (pair, primes) = (switch_key(ring, &product, key), left.rns.moduli.len());
            close(match rescales {
                true => formulas::convert(ring, &pair, Conversion::DivideByLast, primes),
                false => pair,
            })
        }
        Op::KeyedSum { input, key, addend, conversion, message } => {
            let [input, addend] = &[input, addend].map(|it| lifted(it, key.rns.clone()));
            let sum = run(ring, &Op::Add(times_key(input, key), addend.clone()));
            let primes = input.rns.moduli.iter().filter(|q| is_data_prime(ring, **q)).count();
            let sum =
                conversion.map_or(sum.clone(), |it| formulas::convert(ring, &sum, it, primes));
            let scaled = |it: &Batch| match it.rns.moduli == sum.rns.moduli {
                true => it.clone(),
                false => formulas::convert(ring, it, Conversion::ScalePlain, primes),
            };
            message.as_ref().map_or(sum.clone(), |it| run(ring, &Op::Add(sum.clone(), scaled(it))))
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

fn values(x: &Batch) -> Batch {
    x.map_polys(|a| poly::forward(a, &x.rns))
}

fn coefficients(x: &Batch) -> Batch {
    x.map_polys(|a| poly::inverse(a, &x.rns))
}

fn substituted(x: &Batch, element: u32) -> Batch {
    x.map_polys(|a| poly::substitute(a, element))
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

fn lifted(x: &Batch, rns: std::rc::Rc<Rns>) -> Batch {
    x.map_into(rns, |a| poly::map(a, |c| x.rns.centre(c)))
}

/// The inner product of polynomials, as coefficients, with a key in NTT form.
fn times_key(digits: &Batch, key: &Batch) -> Batch {
    inner_product(digits, &coefficients(key), poly::multiply)
}

fn decompose(ring: &Ring, x: &Batch) -> Batch {
    let digit = |a: &Poly, primes: &[u64]| {
        let rns = Rns::new(primes);
        poly::map(a, |c| if ring.is_hybrid() { rns.centred_conversion(c) } else { c % primes[0] })
    };
    let digits = |item: &Vec<Poly>| {
        x.rns.moduli.chunks(ring.digit_size()).map(|primes| digit(&item[0], primes)).collect()
    };
    let rns = Rns::of(ring, ring.key_basis(x.rns.moduli.len()));
    Batch { rns: rns.clone(), items: x.items.iter().map(digits).collect() }.under(rns)
}

fn switch_key(ring: &Ring, input: &Batch, key: &Batch) -> Batch {
    let last = input.map_items(|a| a[a.len() - 1..].to_vec());
    switch_digits(ring, &decompose(ring, &last), key, &input.map_items(|a| a[..a.len() - 1].into()))
}

fn switch_digits(ring: &Ring, digits: &Batch, key: &Batch, addend: &Batch) -> Batch {
    let (sum, primes) = (times_key(digits, key), addend.rns.moduli.len());
    let switched = formulas::convert(ring, &sum, Conversion::ModDown, primes);
    switched.zip(addend, |a, b| poly::add_padded(a, b, 1))
}

fn gadget(ring: &Ring, x: &Batch) -> Batch {
    let (data, special) = x.rns.moduli.split_at(ring.data_primes());
    let special: BigInt = special.iter().product();
    let item = |j: usize| {
        let is_covered = |i: usize| i < data.len() && i / ring.digit_size() == j;
        let unit = x.rns.compose((0..x.rns.moduli.len()).map(|i| u64::from(is_covered(i))));
        vec![poly::map(&x.items[0][0], |c| c * &unit * &special)]
    };
    let items = (0..data.len().div_ceil(ring.digit_size())).map(item).collect();
    Batch { rns: x.rns.clone(), items }
}
