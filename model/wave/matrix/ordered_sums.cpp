// The arithmetics that are a sequence of the host's own operations, on 16 lanes at once.
#include <cmath>

#include "model/wave/base/lanes.hpp"
#include "model/wave/matrix/kernel.hpp"

namespace wavecheck::wave::matrix {
namespace {

// The factors of a strip: one element of A and one run of B for each k.
template <class Vector>
struct StripFactors {
  const Vector* a_runs;
  u32 a_element;
  const Vector* b;
  u32 depth;

  [[nodiscard]] WAVECHECK_INLINE auto a(std::size_t k) const {
    return element(a_runs + k, a_element);
  }
  [[nodiscard]] WAVECHECK_INLINE Vector product(std::size_t k) const { return a(k) * b[k]; }
};

// Multiplies an operand by its block scales, 16 k at a time, since no block is shorter.
WAVECHECK_INLINE void apply_scales(const Operand& operand, const u32* scales, Doubles* values) {
  constexpr std::size_t kBlock = 16;
  for (std::size_t first = 0; first < operand.scale_runs.size(); first += kBlock) {
    const Words codes = load_at_top(scales, operand.scale_runs[first], 8) >> 24;
    Doubles scale{};
    for (u32 lane = 0; lane < kRunLanes; ++lane) scale[lane] = operand.scale_values[codes[lane]];
    for (std::size_t run = first; run < first + kBlock; ++run) values[run] *= scale;
  }
}

// Sum says how to read a run of an operand, and how to add a strip's products to its C.
template <class Sum>
struct Ordered {
  using Accumulator = Sum::Accumulator;
  using Vector = Sum::Vector;
  static constexpr DotProduct* model = Sum::model;

  WAVECHECK_INLINE static void unpack(const Operand& operand, const u32* registers,
                                      const u32* scales, Vector* values) {
    const auto reader = Sum::reader(operand);
    const std::span<const Run> runs = operand.runs;
    for (std::size_t run = 0; run < runs.size(); ++run) values[run] = reader(registers, runs[run]);
    if constexpr (std::is_same_v<Vector, Doubles>) apply_scales(operand, scales, values);
  }

  WAVECHECK_INLINE static bool multiply(const Plan& plan, const MatrixRegisters& registers,
                                        u32* result) {
    Vector a[kMaxOperandRuns];
    Vector b[kMaxOperandRuns];
    unpack(plan.a, registers.a, registers.scale_a, a);
    unpack(plan.b, registers.b, registers.scale_b, b);
    const u32* const c_words = registers.c;
    const u32 depth = plan.a.depth;
    Ints any_nan{};
    for (const Strip strip : plan.strips) {
      const StripFactors<Vector> factors{a, strip.a_element, b + strip.b_line / kRunLanes * depth,
                                         depth};
      if constexpr (sizeof(Accumulator) == sizeof(Words)) {
        const auto d = Sum::add(factors, bits_as<Accumulator>(load(c_words + strip.word)));
        any_nan |= is_nan(d);
        store(strip, bits_as<Words>(d), result);
      } else {
        const auto c = bits_as<Accumulator>(load_pair(c_words + strip.word));
        const auto d = Sum::add(factors, c);
        any_nan |= is_nan(d);
        store(strip, convert<Words>(bits_as<Longs>(d)), result);
        store(strip, convert<Words>(bits_as<Longs>(d) >> 32), result + kMaxLanes);
      }
    }
    return none(any_nan);
  }
};

// Floats multiply faster than integers do, and hold 64 products of bytes without rounding.
struct WrappingSum {
  using Accumulator = Words;
  using Vector = Floats;
  static constexpr DotProduct* model = wrapping_sum;

  WAVECHECK_INLINE static auto reader(const Operand& operand) {
    const u32 bits = operand.bits;
    const i32 mask = operand.format.has_sign() ? -1 : (1 << bits) - 1;
    return [=](const u32* registers, Run run) WAVECHECK_INLINE_LAMBDA {
      return convert<Floats>(bits_as<Ints>(load_at_top(registers, run, bits)) >> (32 - bits) &
                             mask);
    };
  }

  WAVECHECK_INLINE static Words add(const StripFactors<Vector>& in, Words c) {
    Floats sum{};
    for (std::size_t k = 0; k < in.depth; k += 4)
      sum += (in.product(k) + in.product(k + 1)) + (in.product(k + 2) + in.product(k + 3));
    return c + bits_as<Words>(convert<Ints>(sum));
  }
};

template <u32 Step>
struct SaturatingSum : WrappingSum {
  static u64 model(Factors a, Factors b, u64 c) { return saturating_sum(a, b, c, Step); }

  WAVECHECK_INLINE static Words add(const StripFactors<Vector>& in, Words c) {
    for (std::size_t first = 0; first < in.depth; first += Step) {
      Floats products{};
      for (std::size_t k = first; k < first + Step; ++k) products += in.product(k);
      const auto addend = bits_as<Words>(convert<Ints>(products));
      const Words sum = c + addend;
      c = bits_as<Ints>((sum ^ c) & (sum ^ addend)) < 0 ? (c >> 31) + 0x7fffffff : sum;
    }
    return c;
  }
};

template <class Lanes, DotProduct* Model>
struct FmaChain {
  using Accumulator = Lanes;
  using Vector = Lanes;
  static constexpr DotProduct* model = Model;

  WAVECHECK_INLINE static auto reader(const Operand& /*operand*/) {
    return [](const u32* registers, Run run) WAVECHECK_INLINE_LAMBDA {
      if constexpr (sizeof(Vector) == sizeof(Words))
        return bits_as<Vector>(load(registers + run.word));
      else
        return bits_as<Vector>(load_pair(registers + run.word));
    };
  }

  WAVECHECK_INLINE static Vector add(const StripFactors<Vector>& in, Vector sum) {
    for (std::size_t k = 0; k < in.depth; ++k) {
      const auto factor = in.a(k);
      const Vector factors = in.b[k];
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
  using Vector = Floats;

  static u64 model(Factors a, Factors b, u64 c) { return flushing_sum(a, b, c, Step); }

  WAVECHECK_INLINE static Ints below_normal(const Floats& values) {
    return (bits_as<Words>(values) & 0x7f800000) == 0;
  }

  WAVECHECK_INLINE static Floats flushed(const Floats& values) {
    return below_normal(values) ? bits_as<Floats>(bits_as<Words>(values) & 0x80000000) : values;
  }

  WAVECHECK_INLINE static auto reader(const Operand& operand) {
    return [decode = Decoder(operand)](const u32* registers, Run run) WAVECHECK_INLINE_LAMBDA {
      const Decoded input = decode(registers, run);
      return (input.is_subnormal_or_zero & ~input.is_zero) ? Floats{} : input.value();
    };
  }

  WAVECHECK_INLINE static Floats pair(const StripFactors<Vector>& in, std::size_t k) {
    return flushed(flushed(in.product(k)) + flushed(in.product(k + 1)));
  }

  WAVECHECK_INLINE static Floats add(const StripFactors<Vector>& in, const Floats& c) {
    Floats sum = (below_normal(c) & (c != 0)) ? Floats{} : c;
    for (std::size_t k = 0; k < in.depth; k += Step) {
      Floats tree = pair(in, k);
      if constexpr (Step == 4) tree = flushed(tree + pair(in, k + 2));
      sum = flushed(sum + tree);
    }
    return sum;
  }
};

struct WideSum {
  using Accumulator = Floats;
  using Vector = Doubles;
  static constexpr DotProduct* model = wide_sum;

  WAVECHECK_INLINE static auto reader(const Operand& operand) {
    return [decode = Decoder(operand)](const u32* registers, Run run)
               WAVECHECK_INLINE_LAMBDA { return convert<Doubles>(decode(registers, run).value()); };
  }

  WAVECHECK_INLINE static Floats add(const StripFactors<Vector>& in, const Floats& c) {
    Doubles sum{};
    for (std::size_t k = 0; k < in.depth; ++k) sum += in.product(k);
    return convert<Floats>(sum + convert<Doubles>(c));
  }
};

// A double holds nearly every step's sum exactly. The others are left to the plain model.
template <u32 Step>
struct ExactSum : WideSum {
  static u64 model(Factors a, Factors b, u64 c) { return exact_sum(a, b, c, Step); }

  WAVECHECK_INLINE static Floats add(const StripFactors<Vector>& in, Floats c) {
    for (std::size_t first = 0; first < in.depth; first += Step) {
      auto sum = convert<Doubles>(c);
      Longs lost{};
      for (std::size_t k = first; k < first + Step; ++k) {
        const Doubles before = sum;
        const Doubles product = in.product(k);
        sum += product;
        lost |= bits_as<Longs>(sum - before - product) | bits_as<Longs>(sum - product - before);
      }
      const auto is_exact = convert<Words>(lost << 1 >> 32) == 0;
      c = is_exact ? convert<Floats>(sum) : splat<Floats>(kNan);
    }
    return c;
  }
};

}  // namespace

const Arithmetic kWrappingSum = kArithmeticOf<Ordered<WrappingSum>>;
const std::array<Arithmetic, 5> kSaturatingSums{
    kArithmeticOf<Ordered<SaturatingSum<2>>>, kArithmeticOf<Ordered<SaturatingSum<4>>>,
    kArithmeticOf<Ordered<SaturatingSum<8>>>, kArithmeticOf<Ordered<SaturatingSum<16>>>,
    kArithmeticOf<Ordered<SaturatingSum<64>>>};
const Arithmetic kFmaChainF32 = kArithmeticOf<Ordered<FmaChain<Floats, fma_chain_f32>>>;
const Arithmetic kFmaChainF64 = kArithmeticOf<Ordered<FmaChain<Doubles, fma_chain_f64>>>;
const Arithmetic kExactSum2 = kArithmeticOf<Ordered<ExactSum<2>>>;
const Arithmetic kExactSum4 = kArithmeticOf<Ordered<ExactSum<4>>>;
const Arithmetic kFlushingSum2 = kArithmeticOf<Ordered<FlushingSum<2>>, &kModerateFlushingSum2>;
const Arithmetic kFlushingSum4 = kArithmeticOf<Ordered<FlushingSum<4>>, &kModerateFlushingSum4>;
const Arithmetic kWideSum = kArithmeticOf<Ordered<WideSum>>;

}  // namespace wavecheck::wave::matrix
