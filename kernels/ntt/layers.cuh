// Butterfly layers on the 2^LogPoints values of one thread.
//
// Twiddles form a binary tree: entry `root` serves the widest layer, and its children 2 root and
// 2 root + 1 the two halves of the next. The inverse walks the tree's mirror image, since the
// inverse of an entry is minus its mirrored one.
#pragma once

#include "arith/lazy.cuh"

template <int LogPoints, int Layer, bool Inverse, class A>
DEVICE void layer(const A& arith, typename A::Lazy* v, const u64* table, u32 root) {
  constexpr int kGroups = 1 << Layer, kHalf = 1 << (LogPoints - Layer - 1);
  typename A::Twiddle w[2];
  UNROLL for (int entry = 0; entry < kGroups; entry++) {
    if (kGroups == 1) {
      w[0] = A::load_twiddle(table, root);
    } else if (entry % 2 == 0) {
      A::load_twiddles(table, (root << Layer) + entry, w);
    }
    int first = 2 * kHalf * (Inverse ? kGroups - 1 - entry : entry);
    UNROLL for (int j = 0; j < kHalf; j++) {
      if (Inverse) {
        arith.inverse(v[first + j], v[first + j + kHalf], w[entry % 2]);
      } else {
        arith.forward(v[first + j], v[first + j + kHalf], w[entry % 2]);
      }
    }
  }
}

// The `Layers` widest layers, widest first.
template <int LogPoints, int Layers = LogPoints, class A>
DEVICE void forward_layers(const A& arith, typename A::Lazy* v, const u64* table, u32 root) {
  if constexpr (Layers > 0) {
    forward_layers<LogPoints, Layers - 1>(arith, v, table, root);
    layer<LogPoints, Layers - 1, false>(arith, v, table, root);
  }
}

// Undoes them, but for a factor 2^Layers, given the mirrored root.
template <int LogPoints, int Layers = LogPoints, class A>
DEVICE void inverse_layers(const A& arith, typename A::Lazy* v, const u64* table, u32 root) {
  if constexpr (Layers > 0) {
    layer<LogPoints, Layers - 1, true>(arith, v, table, root);
    inverse_layers<LogPoints, Layers - 1>(arith, v, table, root);
  }
}
