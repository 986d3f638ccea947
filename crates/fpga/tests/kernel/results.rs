//! Every word is the CPU's, whatever the size, the prime, the words and the stalls.

use cyclotome_fpga::sim::{Conditions, Simulator, Stalls};
use fastrand::Rng;

use crate::*;

#[test]
fn every_size_has_the_cpus_words() {
    let ((_, device), mut random) = (Simulator::open(1).unwrap(), Rng::with_seed(1));
    for log_n in LOG_LENGTHS {
        let twins = Twins::new(&negacyclic(&[largest_prime(60, log_n)], log_n), &device);
        COMMANDS.into_iter().for_each(|call| twins.agree_on_uniform(call, 2, &mut random));
    }
}

/// Words at the ends of the range, at its middle, and with all bits of a limb set or clear.
fn extreme(prime: u64, random: &mut Rng) -> u64 {
    let ones = u64::MAX >> prime.leading_zeros() >> 1;
    let limb = [16, 17, 26, 32, 34, 48, 51, 52][random.usize(..8)];
    let words = [0, 1, prime - 1, prime - 2, prime / 2, prime / 2 + 1, ones, ones + 1];
    let limbs = [ones >> limb << limb, ones & ((1 << limb) - 1)];
    random.choice([&words[..], &limbs].concat()).unwrap()
}

#[test]
fn extreme_words_are_right_at_every_size_under_the_largest_and_the_smallest_prime() {
    let ((_, device), mut random) = (Simulator::open(2).unwrap(), Rng::with_seed(2));
    for log_n in LOG_LENGTHS {
        let primes = [largest_prime(62, log_n), primes_below(62, log_n).next_back().unwrap()];
        let twins = Twins::new(&negacyclic(&primes, log_n), &device);
        // The first half of the row is all q - 1.
        let mut words = || {
            twins.items(
                1,
                |q, at| if at >> (log_n - 1) == 0 { q - 1 } else { extreme(q, &mut random) },
            )
        };
        twins.agree(PRODUCT, &words(), &words());
    }
}

#[test]
fn extreme_words_are_right_under_primes_of_every_length() {
    let ((_, device), mut random) = (Simulator::open(3).unwrap(), Rng::with_seed(3));
    for bits in 14..=62 {
        let middling = primes_below(bits, 10).nth(random.usize(..1 << (bits / 5 - 2))).unwrap();
        let twins = Twins::new(&negacyclic(&[middling], 10), &device);
        let constant = [|_, _| 0, |q, _| q - 1, |q, at| (q - 1) * (at as u64 % 2)];
        let mut data = constant.map(|word: fn(u64, usize) -> u64| twins.items(1, word)).concat();
        data.extend(twins.items(1, |q, _| extreme(q, &mut random)));
        let factor = twins.items(4, |q, _| extreme(q, &mut random));
        COMMANDS.into_iter().for_each(|call| twins.agree(call, &data, &factor));
    }
}

/// The fold constant is 2^-17 mod q. Primes of a special form make it tiny, and these make it any size.
#[test]
fn products_are_right_under_random_primes() {
    let ((_, device), mut random) = (Simulator::open(4).unwrap(), Rng::with_seed(4));
    for _ in 0..40 {
        let candidates = std::iter::repeat_with(|| random.u64(1 << 60..1 << 62) >> 11 << 11 | 1);
        let prime = { candidates }.find(|&it| is_prime(it)).unwrap();
        let twins = Twins::new(&negacyclic(&[prime], 10), &device);
        let mut words =
            || twins.items(2, |q, at| [random.u64(..q), extreme(q, &mut random)][at % 2]);
        twins.agree(PRODUCT, &words(), &words());
    }
}

#[test]
fn prime_size_and_direction_may_change_between_any_two_calls() {
    let ((_, device), mut random) = (Simulator::open(5).unwrap(), Rng::with_seed(5));
    let shared = largest_prime(60, 14);
    let sets = [(shared, 10), (shared, 14), (shared, 11), (largest_prime(30, 11), 11), (12289, 10)];
    let plans = sets.map(|(prime, log_n)| Twins::new(&negacyclic(&[prime], log_n), &device));
    for _ in 0..60 {
        let (twins, call) = (random.choice(&plans).unwrap(), random.choice(COMMANDS).unwrap());
        twins.agree_on_uniform(call, random.usize(1..4), &mut random);
    }
}

fn stalling(chance: f64, longest: u32) -> Conditions {
    Conditions { stalls: Stalls { chance, longest }, ..Conditions::default() }
}

#[test]
fn every_size_is_right_under_random_stalls() {
    let ((simulator, device), mut random) = (Simulator::open(6).unwrap(), Rng::with_seed(6));
    simulator.set_conditions(stalling(0.001, 3000));
    for log_n in LOG_LENGTHS {
        let twins = Twins::new(&negacyclic(&[largest_prime(61, log_n)], log_n), &device);
        let items = if log_n < 17 { 3 } else { 1 };
        [FORWARD, INVERSE]
            .into_iter()
            .for_each(|it| twins.agree_on_uniform(it, items, &mut random));
    }
}

/// Long batches fill the rings, and long rows drain from the delay lines against a full one.
#[test]
fn any_stalls_and_latencies_give_the_same_words() {
    let ((simulator, device), mut random) = (Simulator::open(7).unwrap(), Rng::with_seed(7));
    let all = [
        stalling(0.5, 1),
        stalling(0.05, 40),
        Conditions { latency: 1, ..stalling(0.002, 5000) },
        Conditions { wants_data_first: true, ..stalling(0.01, 300) },
        Conditions { latency: 3000, ..stalling(0.01, 2) },
    ];
    for (log_n, items) in [(10, 24), (14, 2)] {
        let twins = Twins::new(&negacyclic(&[largest_prime(60, log_n)], log_n), &device);
        for call in COMMANDS {
            let mut cycles = |conditions| {
                let start = simulator.cycles();
                simulator.set_conditions(conditions);
                twins.agree_on_uniform(call, items, &mut random);
                simulator.cycles() - start
            };
            let free = cycles(Conditions::default()).min(cycles(Conditions::default()));
            all.into_iter().for_each(|it| assert!(cycles(it) > free * 11 / 10, "{it:?}"));
        }
    }
}
