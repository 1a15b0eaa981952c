// C[m, n] += A[m, k] * B[n, k] within each wave, by the matrix unit or by plain multiply-adds.
//
//   using Product = WarpProduct<fp16, 32, 32, 16, MatrixUnit::hardware, 2, 2>;
//   Tile<float, Product::kC> c{};
//   Product::multiply_add(c, load<Product::kA>(a), load<Product::kB>(b));
//
// is a product of 64x64x16, of which each of 2x2 waves does 32x32. The operands are ordinary tiles,
// so a kernel does not know which instruction it uses.
#pragma once

#include "device/tile/tile.hpp"

namespace wavecheck::device {

// With `sparse`, each four columns of A may hold only two elements that are not zero.
enum class MatrixUnit { hardware, fma, sparse };

// What products of T are summed in.
template <class T>
using Accumulator = Choose<Integer<T>, int, float>;

constexpr float accumulate(float sum, float term) { return sum + term; }
// Wraps around, as the matrix units do.
constexpr int accumulate(int sum, int term) {
  return static_cast<int>(static_cast<unsigned>(sum) + static_cast<unsigned>(term));
}

// Stands in for an instruction of kRows x kColumns x 1, with lanes in 8 rows.
template <int kRows, int kColumns>
struct FmaInstruction {
  static constexpr int kAcross = kWaveSize / 8;
  static_assert(divides(8, kRows) && divides(kAcross, kColumns),
                "matrix_shape: the lanes of a wave do not cover the warp tile");
  static constexpr Axis kRowAxis = own(kRows / 8) * threads(8, kAcross);
  static constexpr Axis kColumnAxis = threads(kAcross) * own(kColumns / kAcross);
  static constexpr Fragments kFragments{
      .a_rows = kRowAxis, .b_rows = kColumnAxis, .c_rows = kRowAxis, .c_columns = kColumnAxis};

  WAVECHECK_DEVICE static float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
  WAVECHECK_DEVICE static int fma(int a, int b, int c) { return accumulate(c, a * b); }

  template <class C, class A, class B>
  WAVECHECK_DEVICE static void multiply_add(C& c, const A& a, const B& b, int k) {
#pragma unroll
    for (int i = 0; i < C::kRows; ++i)
#pragma unroll
      for (int j = 0; j < C::kColumns; ++j)
        c.values[i][j] = fma(widen(a.values[i][k]), widen(b.values[j][k]), c.values[i][j]);
  }
};

// The depth of the deepest instruction that divides kK, or 0.
template <class T, int kSide, int kK, bool kSparse, int kDepth = gcd(kK, 128)>
constexpr int instruction_depth() {
  if constexpr (kDepth == 0 ||
                requires { MatrixInstruction<T, kSide, kDepth, kSparse>::kFragments; })
    return kDepth;
  else
    return instruction_depth<T, kSide, kK, kSparse, kDepth / 2>();
}

template <class T, int kM, int kN, int kK, MatrixUnit kUnit, int kWavesM = 1, int kWavesN = 1>
struct WarpProduct {
  static constexpr bool kFma = kUnit == MatrixUnit::fma, kSparse = kUnit == MatrixUnit::sparse;
  static constexpr int kDepth = kFma ? 1 : instruction_depth<T, kM, kK, kSparse>();
  static_assert(kFma || (kM == kN && kDepth > 0),
                "matrix_shape: the target has no matrix instruction for this type and warp tile");
  using Instruction =
      Choose<kFma, FmaInstruction<kM, kN>, MatrixInstruction<T, kM, kDepth, kSparse>>;

  static constexpr Fragments kLanes = Instruction::kFragments;
  static constexpr int kThreads = kWavesM * kWavesN * kWaveSize;
  static constexpr Axis kDown = threads(kWavesM, kWavesN* kWaveSize);
  static constexpr Axis kAcross = threads(kWavesN, kWaveSize);
  static constexpr Axis kAlongK = kLanes.k_groups * own(kK / kLanes.k_groups.length());

  static constexpr Distribution kA{kThreads, kDown * kLanes.a_rows, kAlongK};
  static constexpr Distribution kB{kThreads, kAcross * kLanes.b_rows, kAlongK};
  static constexpr Distribution kC{kThreads, kDown * kLanes.c_rows, kAcross * kLanes.c_columns};

  WAVECHECK_DEVICE static void multiply_add(Tile<Accumulator<T>, kC>& c, const Tile<T, kA>& a,
                                            const Tile<T, kB>& b) {
    constexpr int kPerLane = kDepth / kLanes.k_groups.length();
#pragma unroll
    for (int k = 0; k < a.kColumns; k += kPerLane) Instruction::multiply_add(c, a, b, k);
  }
};

}  // namespace wavecheck::device
