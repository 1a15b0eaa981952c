#include "model/wave/matrix/lane_dot.hpp"

#include <algorithm>

#include "model/wave/matrix/kernel.hpp"
#include "model/wave/matrix/rdna_steps.hpp"

namespace wavecheck::wave::matrix {
namespace {

using Summation = MatrixCores::Summation;

constexpr u32 kLanes = 32;

template <class Step>
WAVECHECK_INLINE bool multiply_lanes(const Operand& a, const Operand& b,
                                     const MatrixRegisters& rows, u32* result) {
  const Decoder decode_a(a);
  const Decoder decode_b(b);
  Words largest{};
  for (u32 first = 0; first < kLanes; first += kRunLanes) {
    Ranked<Ints> x[Step::kDepth];
    Ranked<Ints> y[Step::kDepth];
#pragma GCC unroll 4
    for (u32 k = 0; k < Step::kDepth; ++k) {
      const Run run{first, k * 32 / Step::kDepth};
      x[k] = Step::ranked(decode_a(rows.a, run));
      y[k] = Step::ranked(decode_b(rows.b, run));
    }
    const Words d = Step::step(x, y, load(rows.c + first));
    largest = larger(largest, d);
    std::memcpy(result + first, &d, sizeof d);
  }
  return none(largest == bits_as<u32>(kNan));
}

struct LaneArithmetic {
  DotProduct* model;
  PerLevel<LaneDot::LaneKernel> kernel;
};

template <class Step>
constexpr LaneArithmetic kLanesOf{Step::model, kPerLevel<multiply_lanes<Step>>};

template <Narrowing To>
LaneArithmetic pair_arithmetic(Summation summation) {
  return summation == Summation::complement ? kLanesOf<ComplementStep<To>>
                                            : kLanesOf<FlooredStep<2, 1, To>>;
}

LaneArithmetic lane_arithmetic(Summation summation, int bits, Narrowing narrowing) {
  if (bits == 8) return kLanesOf<FlooredStep<4, 1, Narrowing::none>>;
  if (narrowing == Narrowing::f16) return pair_arithmetic<Narrowing::f16>(summation);
  if (narrowing == Narrowing::bf16) return pair_arithmetic<Narrowing::bf16>(summation);
  return pair_arithmetic<Narrowing::none>(summation);
}

}  // namespace

LaneDot::LaneDot(Summation summation, const number::Format& a, const number::Format& b,
                 const number::Format& result, CpuLevel level)
    : a_(operand_of(a, static_cast<u32>(32 / a.bits))), b_(operand_of(b, a_.depth)) {
  const LaneArithmetic arithmetic = lane_arithmetic(summation, a.bits, narrowing_to(result));
  model_ = arithmetic.model;
  kernel_ = arithmetic.kernel[level];
}

void LaneDot::multiply(const MatrixRegisters& rows) const {
  alignas(64) u32 result[kLanes];
  if (!kernel_(a_, b_, rows, result))
    for (u32 lane = 0; lane < kLanes; ++lane)
      if (result[lane] == bits_as<u32>(kNan))
        result[lane] = multiply_plainly(rows.a[lane], rows.b[lane], rows.c[lane]);
  std::copy_n(result, kLanes, rows.d);
}

u32 LaneDot::multiply_plainly(u32 a, u32 b, u32 c) const {
  std::array<Factor, 4> x{};
  std::array<Factor, 4> y{};
  for (u32 k = 0; k < a_.depth; ++k) {
    x[k] = factor_of(a_.format, a >> k * a_.bits);
    y[k] = factor_of(b_.format, b >> k * b_.bits);
  }
  return static_cast<u32>(model_(Factors(x).first(a_.depth), Factors(y).first(b_.depth), c));
}

}  // namespace wavecheck::wave::matrix
