// What a platform specialises. Where it does not, the library does without.
#pragma once

#include "device/tile/distribution.hpp"
#include "device/tile/number.hpp"

namespace wavecheck::device {

template <class T>
struct Pair {
  T low, high;
};

// The instructions that convert a small float as tile/convert.hpp defines it. Each is optional:
//
//   static float widen(F);
//   static Pair<F> round(float, float);     to nearest even
//   static Pair<F> truncate(float, float);  toward zero
template <class F>
struct Conversions {};

// Which lane holds what of C[m, n] += A[m, k] * B[n, k]. A and B are spread alike along k, and a
// sum does not care which k is which: so each group of lanes takes one unbroken run of it.
struct Fragments {
  Axis a_rows, b_rows, k_groups, c_rows, c_columns;
};

// An instruction for kSide x kSide x kDepth. It has kFragments, and
//
//   static void multiply_add(C& c, const A& a, const B& b, int first);
//
// which takes a lane's columns of the tiles a and b from `first` on. A sparse one takes the same
// whole tiles, but each four columns of `a` may hold only two elements that are not zero.
template <class T, int kSide, int kDepth, bool kSparse = false>
struct MatrixInstruction {};

}  // namespace wavecheck::device
