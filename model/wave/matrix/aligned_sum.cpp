// aligned_sum() of dot_product.hpp, in fixed point.
//
// Each sum is a 32-bit integer times a power of two, which is its "unit". A product of two inputs
// is exact in a float, so scaling it to the unit and converting it to an integer truncates it just
// as the plain model does.
#include "model/wave/matrix/kernel.hpp"

namespace wavecheck::wave::matrix {
namespace {

// A unit 2^u is stored as u + kUnitBias, and a factor's "rank" is its exponent plus kRankBias. That
// makes units cheap to compute. C's unit, 29 bits below its leading bit, is 1024 plus its exponent
// field. A product's unit, 24 bits below its exponent, is the sum of its factors' ranks.
constexpr i32 kUnitBias = 1024 + 127 + 29;
constexpr i32 kRankBias = (kUnitBias - 24) / 2;
// A zero's rank puts its product below every other. The rank of an infinity or a NaN puts its
// product out of range, even if the other factor is zero.
constexpr i32 kZeroRank = 0, kSpecialRank = 2048;
constexpr i32 kNoProducts = kZeroRank + 127 + kRankBias;  // and anything less

// No float can scale products to a unit below this one, so such products are summed wrongly.
constexpr i32 kLeastProductUnit = kUnitBias - 126;
// The range of a total's unit in which those wrong sums are shifted out and nothing overflows. Any
// other element is left to the plain model.
constexpr i32 kLeastUnit = kLeastProductUnit + 31, kLargestUnit = kUnitBias + 96;

// Two ranks or units to a lane: that of an even k in the low half, that of an odd k in the high.
using Pairs [[gnu::vector_size(4 * kRunLanes)]] = i16;

struct Fixed {
  Ints sum, unit;
};

struct Unpacked {
  Floats values[kMaxOperandRuns];
  Words rank_pairs[kMaxOperandRuns];  // at the even k

  WAVECHECK_INLINE Unpacked(const Operand& operand, const u32* registers) {
    const Decoder decode(operand);
    const std::span<const Run> runs = operand.runs;
    for (std::size_t run = 0; run < runs.size(); run += 2) {
      const Decoded even = decode(registers, runs[run]);
      const Decoded odd = decode(registers, runs[run + 1]);
      values[run] = even.finite_value;
      values[run + 1] = odd.finite_value;
      rank_pairs[run] = bits_as<Words>(rank(even) | rank(odd) << 16);
    }
  }

  WAVECHECK_INLINE static Ints rank(const Decoded& factor) {
    const Ints finite = factor.is_zero ? splat<Ints>(kZeroRank) : factor.exponent + kRankBias;
    return factor.is_special ? splat<Ints>(kSpecialRank) : finite;
  }
};

// Sums may overflow in lanes that are left to the plain model.
WAVECHECK_INLINE Ints wrapping_add(const Ints& a, const Ints& b) {
  return bits_as<Ints>(bits_as<Words>(a) + bits_as<Words>(b));
}

WAVECHECK_INLINE Ints shift_between(const Ints& unit, const Ints& larger_unit) {
  return smaller(larger_unit - unit, splat<Ints>(31));
}

WAVECHECK_INLINE Words excess(const Words& value, u32 limit) {
  return larger(value, splat<Words>(limit)) - limit;
}

// The model keeps up to 8 bits below C's 25, which with the carries is more than a lane holds.
// So the total takes the larger of the two units. Bits of the products are then lost only under
// a C that they cannot cancel, where they do no more than break a tie.
template <bool DropsFarC>
WAVECHECK_INLINE Floats add_to_c(const Fixed& products, const Words& c_bits) {
  // With -0 made +0, zeros and subnormals can pass for normal numbers: they are shifted out whole.
  const auto c = bits_as<Words>(bits_as<Floats>(c_bits) + 0.0F);
  const Ints c_unit = bits_as<Ints>((c >> 23 & 0xff) | 1024);
  const Ints unit = larger(products.unit, c_unit);

  const Ints c_sum = convert<Ints>(bits_as<Floats>((c & 0x807fffff) | (127 + 29) << 23));
  const Ints c_shift = shift_between(c_unit, unit);
  const Ints c_part = DropsFarC ? (c_shift < 31) & c_sum >> c_shift : c_sum >> c_shift;
  const Ints shift = shift_between(products.unit, unit);
  const Ints total = wrapping_add(products.sum >> shift, c_part);

  // Three bits lie between the unit and the model's floor, less one for each that the total has
  // beyond 29.
  const Words lost = bits_as<Words>(products.sum) << 3 >> bits_as<Words>(shift) & 7;
  const auto magnitude = bits_as<Words>(larger(total, bits_as<Ints>(-bits_as<Words>(total))));
  const Words sticky = lost >> (magnitude >> 29);
  const Floats rounded = convert<Floats>(total | ((sticky != 0) & 1));
  const Floats d = rounded * 0x1p-29F * bits_as<Floats>(bits_as<Words>(unit) << 23);

  // The unit must be in range, or all terms zero. With AVX2, two comparisons would cost far more.
  const Words out_of_range = excess(bits_as<Words>(unit - kLeastUnit), kLargestUnit - kLeastUnit);
  const Words any_term = excess(bits_as<Words>(products.unit), kNoProducts) | c;
  return smaller(out_of_range, any_term) == 0 ? d : splat<Floats>(kNan);
}

// The factors of one step for the strips that share 16 columns of B.
template <u32 Step>
struct StepFactors {
  const Floats* a_values;
  const Words* a_ranks;
  Floats b_values[Step];
  Words b_ranks[Step / 2];

  // B is copied so that it can stay in the CPU's registers.
  WAVECHECK_INLINE StepFactors(const Unpacked& a, u32 a_run, const Unpacked& b, u32 b_run)
      : a_values(a.values + a_run), a_ranks(a.rank_pairs + a_run) {
#pragma GCC unroll 16
    for (u32 k = 0; k < Step; ++k) b_values[k] = b.values[b_run + k];
#pragma GCC unroll 8
    for (u32 k = 0; k < Step; k += 2) b_ranks[k / 2] = b.rank_pairs[b_run + k];
  }

  [[nodiscard]] WAVECHECK_INLINE Pairs largest_units(u32 a_element) const {
    auto largest = bits_as<Pairs>(element(a_ranks, a_element) + b_ranks[0]);
#pragma GCC unroll 8
    for (u32 k = 2; k < Step; k += 2)
      largest = larger(largest, bits_as<Pairs>(element(a_ranks + k, a_element) + b_ranks[k / 2]));
    return largest;
  }

  // A conversion overflows only in lanes whose unit add_to_c finds out of range.
  template <u32 First, u32 Stride>
  [[nodiscard]] WAVECHECK_INLINE Fixed sum_group(u32 a_element, const Words& unit) const {
    const auto scaled_unit = larger(bits_as<Ints>(unit), splat<Ints>(kLeastProductUnit));
    const auto scale = bits_as<Floats>(bits_as<Words>(127 + kUnitBias - scaled_unit) << 23);
    Words sum{};
#pragma GCC unroll 8
    for (u32 k = First; k < Step; k += Stride)
      sum += bits_as<Words>(convert<Ints>(element(a_values + k, a_element) * b_values[k] * scale));
    return {bits_as<Ints>(sum), bits_as<Ints>(unit)};
  }

  template <u32 Groups>
  [[nodiscard]] WAVECHECK_INLINE Fixed sum(u32 a_element) const {
    const Pairs units = largest_units(a_element);
    const auto halves = bits_as<Words>(units);
    if constexpr (Groups == 1) {
      const Pairs both = larger(units, bits_as<Pairs>(halves << 16));
      return sum_group<0, 1>(a_element, bits_as<Words>(both) >> 16);
    } else {
      const Fixed even = sum_group<0, 2>(a_element, halves & 0xffff);
      const Fixed odd = sum_group<1, 2>(a_element, halves >> 16);
      const Ints unit = larger(even.unit, odd.unit);
      return {wrapping_add(even.sum >> shift_between(even.unit, unit),
                           odd.sum >> shift_between(odd.unit, unit)),
              unit};
    }
  }
};

template <u32 Step, u32 Groups>
struct AlignedSum {
  static u64 model(Factors a, Factors b, u64 c) { return aligned_sum(a, b, c, Step, Groups); }

  // All products are summed before any C is added: as one long chain of dependent operations,
  // a strip leaves much of the CPU idle. Returns the largest word of each lane.
  WAVECHECK_INLINE static Words step(const StepFactors<Step>& factors,
                                     std::span<const Strip> strips, const u32* c, u32* result) {
    Fixed products[kMaxStrips];
    Words largest{};
    for (std::size_t i = 0; i < strips.size(); ++i)
      products[i] = factors.template sum<Groups>(strips[i].a_element);
    const Fixed* next = products;
    for (const Strip& strip : strips) {
      const auto d = bits_as<Words>(add_to_c<Groups == 2>(*next++, load(c + strip.word)));
      largest = larger(largest, d);
      store(strip, d, result);
    }
    return largest;
  }

  WAVECHECK_INLINE static bool multiply(const Plan& plan, const MatrixRegisters& registers,
                                        u32* result) {
    const Unpacked a(plan.a, registers.a);
    const Unpacked b(plan.b, registers.b);
    const u32 depth = plan.a.depth;
    const u32 sharing =
        static_cast<u32>(plan.strips.size()) * depth / static_cast<u32>(plan.b.runs.size());
    Words largest{};
    for (u32 first = 0; first < plan.strips.size(); first += sharing) {
      const auto strips = std::span(plan.strips).subspan(first, sharing);
      for (u32 k = 0; k < depth; k += Step) {
        const StepFactors<Step> factors(a, k, b, plan.b.run_of(strips[0].b_line, k));
        largest = larger(largest, step(factors, strips, k == 0 ? registers.c : result, result));
      }
    }
    return none(largest == bits_as<u32>(kNan));
  }
};

}  // namespace

const Arithmetic kAlignedSum4 = kArithmeticOf<AlignedSum<4, 1>>;
const Arithmetic kAlignedSum8 = kArithmeticOf<AlignedSum<8, 1>, &kModerateAlignedSum8>;
const Arithmetic kAlignedSumEvenOdd16 = kArithmeticOf<AlignedSum<16, 2>>;

}  // namespace wavecheck::wave::matrix
