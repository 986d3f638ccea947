//! Random damage to valid objects in both formats, from fixed seeds.

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use crate::rig::edit::{repaired, resized};
use crate::rig::{SEAL_READERS, in_proportion, targets};

/// On the edges of counts, of indices and of doubles.
const EDGES: [u64; 12] = [
    0,
    1,
    17,
    0xff,
    u32::MAX as u64,
    1 << 40,
    1 << 63,
    u64::MAX,
    f64::NAN.to_bits(),
    f64::INFINITY.to_bits(),
    f64::MAX.to_bits(),
    1e29f64.to_bits(),
];

struct Mutator(ChaCha20Rng);

impl Mutator {
    fn new(seed: u64) -> Self {
        Self(ChaCha20Rng::seed_from_u64(seed))
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    /// Fields crowd at the start, and in a program at the end.
    fn place(&mut self, len: usize) -> usize {
        match self.below(3) {
            0 => self.below(len.min(160)),
            1 => len - 1 - self.below(len.min(360)),
            _ => self.below(len),
        }
    }

    fn mutant(&mut self, file: &[u8]) -> Vec<u8> {
        let mut bytes = file.to_vec();
        for _ in 0..=self.below(2) {
            let (at, from) = (self.place(bytes.len()), self.place(file.len()));
            let end = bytes.len().min(at + 1 + self.below(64));
            match self.below(10) {
                0..3 => bytes[at] ^= 1 << self.below(8),
                3 => bytes[at] = self.below(20) as u8,
                4..7 => {
                    let edge = EDGES[self.below(EDGES.len())].to_le_bytes();
                    let edge = &edge[..[1, 4, 8][self.below(3)]];
                    bytes[at..].iter_mut().zip(edge).for_each(|(byte, new)| *byte = *new);
                }
                7 => bytes.truncate(at + 1),
                8 => bytes[at..end].fill(0),
                _ => drop(bytes.splice(at..end, file[from..].iter().copied().take(32))),
            }
        }
        bytes
    }
}

#[test]
fn any_damage_to_our_format_is_refused() {
    let mut mutator = Mutator::new(1);
    for target in targets() {
        for file in target.files() {
            for mutant in (0..300).map(|_| mutator.mutant(&file)).filter(|it| *it != file) {
                assert!(in_proportion(&mutant, |it| target.load(it)).is_err(), "{mutant:02x?}");
            }
        }
    }
}

#[test]
fn damage_under_true_checksums_is_refused_or_harmless() {
    let mut mutator = Mutator::new(2);
    for target in targets() {
        for file in target.files() {
            let (mut refused, mut used) = (0, 0);
            for _ in 0..600 {
                let mutant = repaired(mutator.mutant(&file));
                match in_proportion(&mutant, |it| target.load(it)) {
                    Ok(object) => {
                        object.assert_saves_as(&mutant);
                        used += usize::from(object.exercise().is_ok());
                    }
                    Err(_) => refused += 1,
                }
            }
            assert!(refused > 0 && used > 0, "kind {}: {refused} refused, {used} used", file[10]);
        }
    }
}

#[test]
fn damage_to_seals_format_is_refused_or_harmless() {
    let mut mutator = Mutator::new(3);
    for target in &targets()[..3] {
        let (mut refused, mut used) = ([0; SEAL_READERS], [0; SEAL_READERS]);
        for (reader, file) in target.seal_files() {
            target.load_seal(reader, &file).unwrap().exercise().unwrap();
            for _ in 0..150 {
                let mutant = resized(mutator.mutant(&file));
                match in_proportion(&mutant, |it| target.load_seal(reader, it)) {
                    Ok(object) => used[reader] += usize::from(object.exercise().is_ok()),
                    Err(_) => refused[reader] += 1,
                }
            }
        }
        assert!(!refused.contains(&0) && !used.contains(&0), "{refused:?} refused, {used:?} used");
    }
}
