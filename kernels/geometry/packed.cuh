// Partial rows in five bytes a word, for primes below 2^40 that use doubles.
//
// A word is its centred value plus 2^39. A row starts with the low 32 bits of its n words. Then
// come their top bytes, those of four lines side by side: a column's thread writes them at once,
// and four tiles share them in the cache.
#pragma once

#include "arith/doubles.cuh"

struct Packed {
  // The arithmetic of such rows. Its values have room for a whole transform.
  using Arithmetic = DoublesBelow<40>;

  DEVICE static bool suits(const Prime& prime) {
    return prime.uses_doubles && prime.value >> 40 == 0;
  }

  // Stores a column of `Height` lines, each of `line_words` words.
  template <u32 Height>
  DEVICE static void store_column(const Doubles& arith, const Doubles::Lazy (&v)[Height], u64* row,
                                  u32 column, u32 line_words) {
    u32* top = reinterpret_cast<u32*>(row) + column;
    UNROLL for (u32 first = 0; first < Height; first += 4) {
      u32 bytes = 0;
      UNROLL for (u32 i = 0; i < 4; i++) {
        const u64 bits = as_bits(plus(arith.as_twiddle(v[first + i]), kBias));
        store(top + u64(line_words) * (first + i), u32(bits));
        bytes += u32(bits >> 32) % 256 << 8 * i;
      }
      store(top + u64(line_words) * (Height + first / 4), bytes);
    }
  }

  // Loads every `Step`th word of a line from `column` on. Nothing waits for them until
  // `unpack_line`.
  template <u32 Step, u32 Count>
  DEVICE static void load_line(const u64* row, u32 n, u32 line, u32 column, u64 (&words)[Count]) {
    const u32* lows = reinterpret_cast<const u32*>(row) + (line * Step * Count + column);
    const u32* tops = reinterpret_cast<const u32*>(row) + (n + line / 4 * Step * Count + column);
    UNROLL for (u32 j = 0; j < Count; j++) {
      words[j] = join(load(lows + j * Step), load_reused(tops + j * Step));
    }
  }

  template <u32 LineWords>
  DEVICE static void prefetch_line(const u64* row, u32 n, u32 line) {
    prefetch<4 * LineWords>(reinterpret_cast<const u32*>(row) + line * LineWords);
    prefetch<4 * LineWords>(reinterpret_cast<const u32*>(row) + (n + line / 4 * LineWords));
  }

  // Turns loaded words into partial ones.
  template <u32 Count>
  DEVICE static void unpack_line(u32 line, u64 (&words)[Count]) {
    UNROLL for (u64& word : words) {
      const u32 high = (u32(word >> 32) >> line % 4 * 8 & 255) | kExponent;
      word = as_bits(plus(as_double(join(u32(word), high)), -kBias));
    }
  }

 private:
  static constexpr double kBias = 0x1p52 + 0x1p39;
  static constexpr u32 kExponent = 0x43300000;
};
