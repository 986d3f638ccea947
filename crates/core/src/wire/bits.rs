//! Words as a little-endian string of bits. Eight words of b bits fill b bytes, so with b a
//! constant every shift is one too. Nothing branches on the words.

const GROUP: usize = 8;

type Pack = fn(&[u64], &mut [u8]);
type Unpack = fn(&[u8], &mut [u64]);

macro_rules! for_widths {
    ($($bits:literal)*) => { [$((pack_as::<$bits>, unpack_as::<$bits>)),*] };
}

/// By width, from 1.
const ROUTINES: [(Pack, Unpack); 60] = for_widths!(
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30
    31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60
);

/// The bits of the largest residue of a modulus from 2 to 2^60.
pub(super) fn width(modulus: u64) -> usize {
    (modulus - 1).ilog2() as usize + 1
}

/// The bytes for `words`, a multiple of 8.
pub(super) fn packed_len(width: usize, words: usize) -> usize {
    words / GROUP * width
}

/// Each word is below 2^`width`.
pub(super) fn pack(width: usize, words: &[u64], bytes: &mut [u8]) {
    debug_assert_eq!(bytes.len(), packed_len(width, words.len()));
    ROUTINES[width - 1].0(words, bytes);
}

pub(super) fn unpack(width: usize, bytes: &[u8], words: &mut [u64]) {
    debug_assert_eq!(bytes.len(), packed_len(width, words.len()));
    ROUTINES[width - 1].1(bytes, words);
}

fn pack_as<const BITS: usize>(words: &[u64], bytes: &mut [u8]) {
    for (words, bytes) in words.as_chunks::<GROUP>().0.iter().zip(bytes.as_chunks_mut::<BITS>().0) {
        let mut lanes = [0u64; GROUP];
        for (index, &word) in words.iter().enumerate() {
            let (lane, shift) = (index * BITS / 64, index * BITS % 64);
            lanes[lane] |= word << shift;
            if shift + BITS > 64 {
                lanes[lane + 1] |= word >> (64 - shift);
            }
        }
        let (whole, rest) = bytes.as_chunks_mut();
        for (bytes, lane) in whole.iter_mut().zip(lanes) {
            *bytes = lane.to_le_bytes();
        }
        rest.copy_from_slice(&lanes[BITS / 8].to_le_bytes()[..BITS % 8]);
    }
}

fn unpack_as<const BITS: usize>(bytes: &[u8], words: &mut [u64]) {
    for (bytes, words) in bytes.as_chunks::<BITS>().0.iter().zip(words.as_chunks_mut::<GROUP>().0) {
        for (index, word) in words.iter_mut().enumerate() {
            // The eight bytes from the word's first, or else the last eight of the group.
            let (mut lane, len) = ([0; 8], BITS.min(8));
            let start = (index * BITS / 8).min(BITS - len);
            lane[..len].copy_from_slice(&bytes[start..start + len]);
            let shift = index * BITS - 8 * start;
            let mut bits = u64::from_le_bytes(lane) >> shift;
            if shift + BITS > 64 {
                bits |= u64::from(bytes[start + 8]) << (64 - shift);
            }
            *word = bits & ((1 << BITS) - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_packs_as_one_bit_at_a_time_would() {
        for width in 1..=60 {
            let scattered = (1..=24u64).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let words: Vec<_> = scattered.chain([u64::MAX; 8]).map(|x| x >> (64 - width)).collect();
            let mut expected = vec![0; 4 * width];
            for bit in 0..32 * width {
                expected[bit / 8] |= ((words[bit / width] >> (bit % width) & 1) as u8) << (bit % 8);
            }
            let (mut bytes, mut back) = (vec![0xa5; 4 * width], vec![u64::MAX; 32]);
            pack(width, &words, &mut bytes);
            unpack(width, &expected, &mut back);
            assert_eq!((bytes, back), (expected, words), "{width} bits");
        }
    }
}
