// complement_sum() and floored_sum() of dot_product.hpp, for a result in f32.
//
// Each step adds its terms as integers. Their unit is 26 bits below the step's "top", which is the
// larger of C's leading bit and 2^(e+2), for the largest product exponent e. A factor's "rank" is
// its exponent, so biased that two ranks add up to the exponent field of such a top.
#include <span>

#include "model/wave/matrix/moderate/ranges.hpp"

namespace wavecheck::wave::matrix {
namespace {

constexpr std::size_t kDepth = 16;
constexpr std::size_t kMostFactors = kMaxLanes * kDepth;  // with RDNA 3's four copies

// The result of each step is then 0 or at least 2^kLeastAddend, and its unit is a normal float.
constexpr i32 kLeastExponent = -38, kLeastAddend = 2 * kLeastExponent - 24;
constexpr i32 kUnitBelowTop = 26;
constexpr i32 kRankBiasOfA = 64, kRankBiasOfB = 127 + 2 - kRankBiasOfA;
constexpr i32 kZeroRank = -128;  // makes the sum of two ranks negative

// As the runs of an operand.
template <class Value>
struct alignas(64) Factors {
  Value values[kMostFactors];
  i32 ranks[kMostFactors];
};

// What a step reads: for each k, one factor of A and a vector of B.
template <class Value>
struct StepFactors {
  const Factors<Value>& a;
  const Factors<Value>& b;
  std::size_t a_first, b_first;

  template <class Values>
  [[nodiscard]] WAVECHECK_INLINE Values product(std::size_t k) const {
    return a.values[a_first + k * kRunLanes] * load_as<Values>(&b.values[b_first + k * kRunLanes]);
  }
  template <class Ints>
  [[nodiscard]] WAVECHECK_INLINE Ints rank(std::size_t k) const {
    return a.ranks[a_first + k * kRunLanes] + load_as<Ints>(&b.ranks[b_first + k * kRunLanes]);
  }
};

template <u32 Width>
struct ComplementStep {
  using Value = float;
  using Ints = HostVectors<Width>::Ints;
  using Words = HostVectors<Width>::Words;
  using Floats = HostVectors<Width>::Floats;

  static constexpr std::size_t kStep = 2;
  static constexpr i32 kRankShift = 23;  // to a float's exponent

  WAVECHECK_INLINE static Words value(const Ints& significand, const Ints& exponent,
                                      const Ints& is_negative) {
    const Floats magnitude =
        convert<Floats>(significand) * bits_as<Floats>((exponent + (127 - 12)) << 23);
    return bits_as<Words>(magnitude) | bits_as<Words>(is_negative) << 31;
  }

  // With true signs, a term whose sign bit is not C's counts as one unit further from C.
  WAVECHECK_INLINE static Floats step(const StepFactors<Value>& in, const Floats& c) {
    const Ints top = larger(larger(in.template rank<Ints>(0), in.template rank<Ints>(1)),
                            bits_as<Ints>(c) & 0x7f800000);
    const auto scale = bits_as<Floats>(((254U + kUnitBelowTop) << 23) - bits_as<Words>(top));
    const Ints c_sign = bits_as<Ints>(c) >> 31;
    Ints total = convert<Ints>(c * scale) - c_sign - c_sign;
#pragma GCC unroll 2
    for (std::size_t k = 0; k < kStep; ++k) {
      const auto product = in.template product<Floats>(k);
      total += convert<Ints>(product * scale) + (bits_as<Ints>(product) >> 31);
    }
    // If all terms are zeros, so is the top, and the result must be +0.
    return convert<Floats>(total) * 0x1p-26F * bits_as<Floats>(top) + 0.0F;
  }
};

template <u32 Width>
struct FlooredStep {
  using Ints = HostVectors<Width>::Ints;
  using Words = HostVectors<Width>::Words;
  using Floats = HostVectors<Width>::Floats;
  using Value = i32;
  static constexpr std::size_t kStep = 4;
  static constexpr i32 kRankShift = 0;

  WAVECHECK_INLINE static Ints value(const Ints& significand, const Ints& /*exponent*/,
                                     const Ints& is_negative) {
    return (significand ^ is_negative) - is_negative;
  }

  WAVECHECK_INLINE static Ints floored(const Ints& value, const Ints& bits) {
    return value >> bits_as<Ints>(smaller(bits_as<Words>(bits), splat<Words>(31U)));
  }

  WAVECHECK_INLINE static Floats step(const StepFactors<Value>& in, const Floats& c) {
    Ints sums[2];
    Ints tops[2];
#pragma GCC unroll 2
    for (std::size_t pair = 0; pair < 2; ++pair) {
      const auto first = in.template rank<Ints>(2 * pair);
      const auto second = in.template rank<Ints>(2 * pair + 1);
      tops[pair] = larger(first, second);
      sums[pair] = floored(in.template product<Ints>(2 * pair), tops[pair] - first) +
                   floored(in.template product<Ints>(2 * pair + 1), tops[pair] - second);
    }
    // A zero C is read as 2^-127, which even the least top drops.
    const auto c_bits = bits_as<Words>(c);
    const auto c_top = bits_as<Ints>(c_bits << 1 >> 24);
    const Ints top =
        larger(larger(larger(tops[0], tops[1]), splat<Ints>(127 + kLeastAddend)), c_top);
    const auto c_units =
        convert<Ints>(bits_as<Floats>((c_bits & 0x807fffff) | (127U + kUnitBelowTop) << 23));
    const Ints total = floored(sums[0], top - tops[0]) + floored(sums[1], top - tops[1]) +
                       (floored(c_units, top - c_top) & (top - c_top <= kUnitBelowTop));
    return convert<Floats>(total) * bits_as<Floats>((top - kUnitBelowTop) << 23);
  }
};

template <u32 Width, class Step>
struct Chain {
  using Ints = HostVectors<Width>::Ints;
  using Words = HostVectors<Width>::Words;
  using Floats = HostVectors<Width>::Floats;
  using Value = Step::Value;

  // A significand has 12 bits after its point.
  WAVECHECK_INLINE static void read(const Operand& operand, const u32* registers, i32 rank_bias,
                                    Factors<Value>& factors) {
    const i32 fraction_bits = operand.format.mantissa_bits;
    const i32 bias = operand.format.bias;
    const std::span<const Run> runs = operand.runs;
    for (std::size_t run = 0; run < runs.size(); run += 2)
      for (std::size_t lane = 0; lane < kRunLanes; lane += Width) {
        const auto pair = load_as<Words>(registers + runs[run].word + lane);
#pragma GCC unroll 2
        for (std::size_t i = 0; i < 2; ++i) {
          const auto code = bits_as<Ints>(i == 0 ? pair << 16 : pair);
          const Ints fields = (code & 0x7fff0000) >> (fraction_bits + 4);
          const Ints field = larger(fields >> 12, splat<Ints>(1));
          const Ints significand = fields - ((field - 1) << 12);
          const Ints rank = fields == 0 ? splat<Ints>(kZeroRank) : field + (rank_bias - bias);
          const std::size_t at = (run + i) * kRunLanes + lane;
          store_at(&factors.values[at],
                   Step::value(significand, larger(field - bias, splat<Ints>(kLeastExponent)),
                               code >> 31));
          store_at(&factors.ranks[at], rank * (1 << Step::kRankShift));
        }
      }
  }

  WAVECHECK_INLINE static bool has_moderate_addends(const Plan& plan, const u32* c) {
    Words largest{};
    Words least = ~Words{};
    for (const Strip& strip : plan.strips)
      for (std::size_t lane = 0; lane < kRunLanes; lane += Width) {
        const Words magnitude = load_as<Words>(c + strip.word + lane) & 0x7fffffff;
        largest = larger(largest, magnitude);
        least = smaller<Words>(least, magnitude - 1);
      }
    constexpr u32 kLeast = u32{127 + kLeastAddend} << 23;
    return !HostVectors<Width>::any((largest >= 254U << 23) | (least < kLeast - 1));
  }

  WAVECHECK_INLINE static bool multiply(const Plan& plan, const MatrixRegisters& registers) {
    if (std::max(range_of<Width>(plan.a, registers.a, plan.lanes, {kLeastExponent}),
                 range_of<Width>(plan.b, registers.b, plan.lanes, {kLeastExponent})) >=
            FactorRange::extreme ||
        !has_moderate_addends(plan, registers.c))
      return false;

    Factors<Value> a;
    Factors<Value> b;
    read(plan.a, registers.a, kRankBiasOfA, a);
    read(plan.b, registers.b, kRankBiasOfB, b);

    // Strips are the inner loop: they are independent, while each step needs the one before.
    const std::span<const Strip> strips = plan.strips;
    alignas(64) u32 sums[kMaxResultWords];
    const u32* c = registers.c;
#pragma GCC unroll 1
    for (std::size_t k = 0; k < kDepth; k += Step::kStep, c = sums) {
      u32* const d = k + Step::kStep == kDepth ? registers.d : sums;
      for (const Strip strip : strips)
#pragma GCC unroll 4
        for (std::size_t lane = 0; lane < kRunLanes; lane += Width) {
          const StepFactors<Value> in{a, b, strip.a_element + k * kRunLanes,
                                      (strip.b_line + k) * kRunLanes + lane};
          store_at(d + strip.word + lane, Step::step(in, load_as<Floats>(c + strip.word + lane)));
        }
    }
    return true;
  }
};

template <u32 Width>
using ComplementSum = Chain<Width, ComplementStep<Width>>;
template <u32 Width>
using FlooredSum = Chain<Width, FlooredStep<Width>>;

}  // namespace

const PerLevel<ModerateKernel> kModerateComplementSum = kInHostWidth<ComplementSum>;
const PerLevel<ModerateKernel> kModerateFlooredSum4 = kInHostWidth<FlooredSum>;

}  // namespace wavecheck::wave::matrix
