// The arithmetics that are a sequence of the host's own operations, on 16 lanes at once.
#include <cmath>

#include "model/wave/matrix/kernel.hpp"

namespace wavecheck::wave::matrix {
namespace {

// An operand as one vector for each run, which Sum::read makes.
template <class Sum, class Vector>
struct RunValues {
  Vector values[kMaxOperandRuns];

  WAVECHECK_INLINE RunValues(const Operand& operand, const u32* registers, const u32* scales) {
    for (u32 run = 0; run < operand.runs.size(); ++run)
      values[run] = Sum::read(operand, run, registers, scales);
  }
};

template <class Unpacked>
WAVECHECK_INLINE auto a_factor(const Unpacked& a, StripInputs in, u32 k) {
  return lane_of(a.values[in.a_run + k], in.a_lane);
}

template <class Unpacked>
WAVECHECK_INLINE auto product(const Unpacked& a, const Unpacked& b, StripInputs in, u32 k) {
  return a_factor(a, in, k) * b.values[in.b_run + k];
}

// Floats multiply faster than integers do, and hold 64 products of bytes without rounding.
struct WrappingSum {
  using Accumulator = Words;
  using Unpacked = RunValues<WrappingSum, Floats>;
  static constexpr DotProduct* model = wrapping_sum;

  WAVECHECK_INLINE static Floats read(const Operand& operand, u32 run, const u32* registers,
                                      const u32* /*scales*/) {
    const Words codes = load_codes(registers, operand.runs[run], 8);
    return convert<Floats>(bits_as<Ints>(codes << 24) >> 24);
  }

  WAVECHECK_INLINE static Words add(const Unpacked& a, const Unpacked& b, StripInputs in, Words c) {
    Floats sum{};
    for (u32 k = 0; k < in.depth; k += 4)
      sum += (product(a, b, in, k) + product(a, b, in, k + 1)) +
             (product(a, b, in, k + 2) + product(a, b, in, k + 3));
    return c + bits_as<Words>(convert<Ints>(sum));
  }
};

template <class Vector, DotProduct* Model>
struct FmaChain {
  using Accumulator = Vector;
  using Unpacked = RunValues<FmaChain, Vector>;
  static constexpr DotProduct* model = Model;

  WAVECHECK_INLINE static Vector read(const Operand& operand, u32 run, const u32* registers,
                                      const u32* /*scales*/) {
    const u32* const words = registers + operand.runs[run].word;
    if constexpr (sizeof(Vector) == sizeof(Words)) {
      return bits_as<Vector>(load(words));
    } else {
      const auto values = bits_as<Vector>(load_pair(words));
      return operand.negated ? -values : values;
    }
  }

  WAVECHECK_INLINE static Vector add(const Unpacked& a, const Unpacked& b, StripInputs in,
                                     Vector sum) {
    for (u32 k = 0; k < in.depth; ++k) {
      const auto factor = a_factor(a, in, k);
      const Vector factors = b.values[in.b_run + k];
#pragma GCC unroll 16
      for (u32 lane = 0; lane < kRunLanes; ++lane)
        sum[lane] = std::fma(factor, factors[lane], sum[lane]);
    }
    return sum;
  }
};

template <u32 Step>
struct FlushingSum {
  using Accumulator = Floats;
  using Unpacked = RunValues<FlushingSum, Floats>;

  static u64 model(Factors a, Factors b, u64 c) { return flushing_sum(a, b, c, Step); }

  WAVECHECK_INLINE static Ints below_normal(const Floats& values) {
    return (bits_as<Words>(values) & 0x7f800000) == 0;
  }

  WAVECHECK_INLINE static Floats flushed(const Floats& values) {
    return below_normal(values) ? bits_as<Floats>(bits_as<Words>(values) & 0x80000000) : values;
  }

  WAVECHECK_INLINE static Floats read(const Operand& operand, u32 run, const u32* registers,
                                      const u32* /*scales*/) {
    const Decoded input = Decoder(operand)(registers, operand.runs[run]);
    return ((input.field == 0) & (input.value != 0)) ? Floats{} : input.value;
  }

  WAVECHECK_INLINE static Floats pair(const Unpacked& a, const Unpacked& b, StripInputs in, u32 k) {
    return flushed(flushed(product(a, b, in, k)) + flushed(product(a, b, in, k + 1)));
  }

  WAVECHECK_INLINE static Floats add(const Unpacked& a, const Unpacked& b, StripInputs in,
                                     const Floats& c) {
    Floats sum = (below_normal(c) & (c != 0)) ? Floats{} : c;
    for (u32 k = 0; k < in.depth; k += Step) {
      Floats tree = pair(a, b, in, k);
      if constexpr (Step == 4) tree = flushed(tree + pair(a, b, in, k + 2));
      sum = flushed(sum + tree);
    }
    return sum;
  }
};

struct WideSum {
  using Accumulator = Floats;
  using Unpacked = RunValues<WideSum, Doubles>;
  static constexpr DotProduct* model = wide_sum;

  WAVECHECK_INLINE static Doubles read(const Operand& operand, u32 run, const u32* registers,
                                       const u32* scales) {
    const Floats values = Decoder(operand)(registers, operand.runs[run]).value;
    if (operand.scale_runs.empty()) return convert<Doubles>(values);
    const Words codes = load_codes(scales, operand.scale_runs[run], 8);
    const auto scale = bits_as<Doubles>(convert<Longs>(codes + (1023 - 127)) << 52);
    return convert<Doubles>(codes == 0xff ? splat<Floats>(kNan) : values) * scale;
  }

  WAVECHECK_INLINE static Floats add(const Unpacked& a, const Unpacked& b, StripInputs in,
                                     const Floats& c) {
    Doubles sum{};
    for (u32 k = 0; k < in.depth; ++k) sum += product(a, b, in, k);
    return convert<Floats>(sum + convert<Doubles>(c));
  }
};

}  // namespace

const Arithmetic kWrappingSum = kArithmeticOf<WrappingSum>;
const Arithmetic kFmaChainF32 = kArithmeticOf<FmaChain<Floats, fma_chain_f32>>;
const Arithmetic kFmaChainF64 = kArithmeticOf<FmaChain<Doubles, fma_chain_f64>>;
const Arithmetic kFlushingSum2 = kArithmeticOf<FlushingSum<2>>;
const Arithmetic kFlushingSum4 = kArithmeticOf<FlushingSum<4>>;
const Arithmetic kWideSum = kArithmeticOf<WideSum>;

}  // namespace wavecheck::wave::matrix
