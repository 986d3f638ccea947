// The conversion of a panel of canonical coefficients.
#pragma once

#include "geometry/panel.cuh"

// The sum of `count` over the block's threads, capped at 2.
DEVICE u32 count_to_two(u32 count) {
  u32 holders = sync_count(count > 0), crowded = sync_count(count > 1);
  return holders > 1 || crowded > 0 ? 2 : holders;
}

// All ones, or zero for a polynomial that goes without offsets and constants. Zeros convert alike
// either way, so only a panel that holds exactly one nonzero coefficient has to look at the rest.
template <class P>
DEVICE u64 offset_mask_of(const P& panel, const ConvertJob& job) {
  if (!job.converter.spares_monomials) return ~u64(0);
  const u64* row = row_of(job.input, panel.item, panel.poly, 0);
  u32 nonzero = 0;
  panel.residues().for_each_point(
      [&](u32 point) { nonzero += load(row + panel.coefficient(point)) != 0; });
  if (count_to_two(nonzero) != 1) return ~u64(0);
  nonzero = 0;
  for (u32 i = thread_index(); i < 1u << job.extent.log_n; i += block_size()) {
    nonzero += load(row + i) != 0;
  }
  return count_to_two(nonzero) == 1 ? 0 : ~u64(0);
}

// Calls body(row, column, words) for this thread's share of the job's output. On a full card the
// rows that are kept go out as they are read; otherwise they would hold up the conversion, and are
// read again after it. The two passes share one loop, so that `body` is compiled once.
template <class P, class Body>
DEVICE void for_each_converted_column(const P& panel, const ConvertJob& job, Body body) {
  const BaseConverter& converter = job.converter;
  // Rows that are maps of a single one need no shared memory.
  const bool maps = converter.only_maps;
  const bool converts = converter.sources && !maps;
  const u32 kept = converts ? converter.kept : job.extent.rows;
  const u32 early = converts && !job.panel.fills_card ? 0 : kept;
  const u64 mask = offset_mask_of(panel, job);
  NO_UNROLL for (u32 pass = 0; pass <= converts; pass++) {
    if (pass == 1) apply_steps(converter, job.extent.primes, panel.residues(), mask);
    const bool prepares = converts && pass == 0;
    const u32 first = pass * early, end = prepares ? converter.input_count : job.extent.rows;
    panel.for_each_column(end - first, [&](u32 row, u32 column) {
      typename P::Column words;
      row += first;
      if (maps || job.lifts_from) {
        panel.load_reused_column(panel.top(job.input, panel.poly, 0, column), words);
        if (maps) {
          map_column(converter, row, mask, words);
        } else {
          const u64 p = prime_of(job.extent, row).value;
          UNROLL for (u64& x : words) x = lifted(x, job.lifts_from, p);
        }
      } else if (prepares || row < kept) {
        panel.load_column(panel.top(job.input, panel.poly, row, column), words);
      } else {
        panel.read_cells(converter.first_result + row - kept, column, words);
      }
      if (prepares) panel.write_cells(row, column, words, Affine(converter.sources[row], mask));
      if (!prepares || row < early) body(row, column, words);
    });
  }
}
