//! The twiddle factors of one prime, as the kernel loads them.
//!
//! A table has n / 4 beats, and beat i belongs to node i of the tree that
//! `cyclotome_core::transform` describes. Beat 0 is unused.
//!
//! | Nodes | Words of the beat |
//! | --- | --- |
//! | Below n / 8 | 0 to 3: the twiddle times 2^18, 2^34, 2^50 and 2^66, centred |
//! | From n / 8 | 1: the twiddle times 2^69. 2 and 3: its children's. 4 to 7: theirs |

use std::sync::Arc;

use cyclotome_core::arith::Modulus;
use cyclotome_core::transform::Domain;
use cyclotome_core::{Result, literal};

use crate::card::Card;
use crate::registers::BEAT_WORDS;
use crate::rows::{Placement, Rows};

/// The word multipliers divide by 2 to this power.
pub const LOG_R: u64 = 69;

pub struct Table {
    pub rows: Rows,
    /// Random, since the kernel may still hold the table of another process.
    pub id: u64,
}

impl Table {
    pub fn upload(card: &Arc<Card>, domain: &Domain, log_n: u32) -> Result<Self> {
        let id = getrandom::u64()
            .map_err(|error| literal!(Error::Randomness { reason: error.to_string() }))?;
        Ok(Self { rows: Rows::upload(card, &beats(domain, log_n), Placement::Same)?, id })
    }
}

/// The prime, the root and the shift.
pub fn as_words(domain: &Domain) -> [u64; 3] {
    [&domain.modulus, &domain.root, &domain.shift].map(|it| it.iter_u64_digits().sum())
}

fn beats(domain: &Domain, log_n: u32) -> Vec<u64> {
    let [prime, root, shift] = as_words(domain);
    let (q, n) = (Modulus::new(prime), 1 << log_n);
    let twiddles = twiddles(q, root, shift, log_n);
    let (r, limbs) = (q.pow(2, LOG_R), [0, 1, 2, 3].map(|limb| q.pow(2, 16 * limb + 18)));

    let mut words = vec![0; n / 4 * BEAT_WORDS];
    for (node, beat) in words.chunks_exact_mut(BEAT_WORDS).enumerate().skip(1) {
        if node < n / 8 {
            beat[..4].copy_from_slice(&limbs.map(|it| q.centred(q.mul(twiddles[node], it)) as u64));
            continue;
        }
        for (place, word) in beat.iter_mut().enumerate().skip(1) {
            *word = q.mul(twiddles[((node - 1) << place.ilog2()) + place], r);
        }
    }
    words
}

/// Each node's twiddle is a square root of its parent's, negated for the second child.
fn twiddles(q: Modulus, root: u64, shift: u64, log_n: u32) -> Vec<u64> {
    let n = 1 << log_n;
    let mut twiddles = vec![0; n];
    twiddles[n / 2] = shift;
    for bit in 0..log_n - 1 {
        let step = q.pow(root, n as u64 >> (bit + 2));
        for node in n / 2..n / 2 + (1 << bit) {
            twiddles[node + (1 << bit)] = q.mul(twiddles[node], step);
        }
    }
    for node in (1..n / 2).rev() {
        twiddles[node] = q.mul(twiddles[2 * node], twiddles[2 * node]);
    }
    twiddles
}
