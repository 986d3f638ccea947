//! The uniform polynomial that a seeded object leaves out.

use sha3::Shake256;
use sha3::digest::{ExtendableOutput, Update};

use crate::reader::Reader;
use crate::{Error, Result};

const BLOCK_LEN: usize = 4096;
const BLAKE2B_LEN: usize = 64;

type Seed = [u8; 64];
type Block = [u8; BLOCK_LEN];

/// Reads a seed, and expands it into a row of `polynomial` for each prime.
pub(crate) fn read_seeded_polynomial(
    body: &mut Reader<'_>,
    primes: &[u64],
    polynomial: &mut [u64],
) -> Result<()> {
    let (code, seed) = body.nested(|member| Ok((member.byte()?, member.bytes()?)))?;
    let generator = match code {
        1 => blake2xb,
        2 => shake256,
        _ => return Err(Error::field("seed generator", code, "1 (Blake2xb) or 2 (Shake256)")),
    };
    let mut stream = Stream { generator, seed, block: [0; BLOCK_LEN], position: 0 };

    // SEAL draws a word for every coefficient before it replaces any.
    polynomial.fill_with(|| stream.next_word());
    let degree = polynomial.len() / primes.len();
    for (row, &prime) in polynomial.chunks_exact_mut(degree).zip(primes) {
        let limit = u64::MAX - u64::MAX % prime - 1;
        for word in row {
            while *word >= limit {
                *word = stream.next_word();
            }
            *word %= prime;
        }
    }
    Ok(())
}

struct Stream {
    generator: fn(&Seed, u64, &mut Block),
    seed: Seed,
    block: Block,
    /// In words, from the start of the first block.
    position: u64,
}

impl Stream {
    fn next_word(&mut self) -> u64 {
        const BLOCK_WORDS: u64 = BLOCK_LEN as u64 / 8;
        let (counter, index) = (self.position / BLOCK_WORDS, self.position % BLOCK_WORDS);
        if index == 0 {
            (self.generator)(&self.seed, counter, &mut self.block);
        }
        self.position += 1;
        u64::from_le_bytes(self.block.as_chunks().0[index as usize])
    }
}

fn shake256(seed: &Seed, counter: u64, block: &mut Block) {
    Shake256::default().chain(seed).chain(counter.to_le_bytes()).finalize_xof_into(block);
}

fn blake2xb(seed: &Seed, counter: u64, block: &mut Block) {
    // BLAKE2X keeps its output length in the upper half of BLAKE2b's node offset.
    const OUTPUT_LEN: u64 = (BLOCK_LEN as u64) << 32;
    let root =
        blake2b_simd::Params::new().key(seed).node_offset(OUTPUT_LEN).hash(&counter.to_le_bytes());
    let mut leaf = blake2b_simd::Params::new();
    leaf.fanout(0).max_depth(0).max_leaf_length(BLAKE2B_LEN as u32).inner_hash_length(BLAKE2B_LEN);
    for (index, piece) in (0..).zip(block.chunks_exact_mut(BLAKE2B_LEN)) {
        let hash = leaf.node_offset(OUTPUT_LEN | index).hash(root.as_bytes());
        piece.copy_from_slice(hash.as_bytes());
    }
}
