// aligned_sum() of dot_product.hpp, in 32-bit lanes.
#include "model/wave/matrix/kernel.hpp"

namespace wavecheck::wave::matrix {
namespace {

// Two exponents to a lane: that of an even k in the low half, that of the next k in the high half.
using ExponentPairs [[gnu::vector_size(4 * kRunLanes)]] = i16;

// A zero factor puts its product below every real one, and a special one above, even with a zero.
constexpr i32 kZeroExponent = -400, kSpecialExponent = 1000;
// The least exponent e for which 2^(24 - e) and 2^(e - 24) are both normal.
constexpr i32 kLeastExponent = -102;
// The units of a total for which nothing overflows, and for which products that were raised to
// kLeastExponent are too small to count.
constexpr i32 kLeastUnit = kLeastExponent - 24 + 31, kLargestUnit = 96;

// An integer sum, in units of 2^unit.
struct Fixed {
  Ints sum, unit;
};

WAVECHECK_INLINE Ints floor_shift(const Ints& value, const Ints& bits) {
  return value >> smaller(bits, splat<Ints>(31));
}

// The model keeps up to 8 bits below C's 25, which with the carries is more than a lane holds.
// So the total's unit is that of the products or 2^-29 of C, whichever is larger. Bits of the
// products are shifted out only under a C that they cannot cancel, and then do no more than
// break a tie.
template <bool DropsFarC>
WAVECHECK_INLINE Floats add_to_c(const Fixed& products, const Ints& no_products, const Floats& c) {
  const auto c_bits = bits_as<Words>(c);
  const Ints c_field = bits_as<Ints>(c_bits >> 23 & 0xff);
  const Ints c_unit = c_field - (127 + 29);
  const Ints unit = larger(products.unit, c_unit);

  const Ints c_sum = convert<Ints>(bits_as<Floats>((c_bits & 0x807fffff) | (127 + 29) << 23));
  Ints ignores_c = c_field == 0;
  if constexpr (DropsFarC) ignores_c |= unit - c_unit > 30;
  const Ints c_part = ignores_c ? Ints{} : floor_shift(c_sum, unit - c_unit);
  const Ints shift = smaller(unit - products.unit, splat<Ints>(31));
  const Ints total = c_part + (products.sum >> shift);

  // Three bits lie between the unit and the model's floor, less one for each that the total has
  // beyond 29.
  const Words below = bits_as<Words>(products.sum) << 3 >> bits_as<Words>(shift) & 7;
  const Words sticky = below >> (bits_as<Words>(larger(total, -total)) >> 29);
  const Floats rounded = convert<Floats>(total | bits_as<Ints>(smaller(sticky, splat<Words>(1U))));

  const Ints c_is_zero = c_bits << 1 == 0;
  const Ints in_range = bits_as<Words>(unit - kLeastUnit) <= u32{kLargestUnit - kLeastUnit};
  const Ints sure = (in_range & (c_field != 0)) | ((in_range | no_products) & c_is_zero);
  return sure ? rounded * power_of_two(unit) : splat<Floats>(kNan);
}

template <u32 Step, u32 Groups>
struct AlignedSum {
  using Accumulator = Floats;

  struct Unpacked {
    Floats values[kMaxOperandRuns];
    Words exponent_pairs[kMaxOperandRuns / 2];

    WAVECHECK_INLINE Unpacked(const Operand& operand, const u32* registers, const u32* /*scales*/) {
      const Decoder decode(operand);
      const i32 bias = operand.format.bias;
      const std::span<const Run> runs = operand.runs;
      for (u32 run = 0; run < runs.size(); run += 2) {
        const Decoded even = decode(registers, runs[run]);
        const Decoded odd = decode(registers, runs[run + 1]);
        values[run] = even.value;
        values[run + 1] = odd.value;
        exponent_pairs[run / 2] = (exponent(even, bias) & 0xffff) | exponent(odd, bias) << 16;
      }
    }

    WAVECHECK_INLINE static Words exponent(const Decoded& factor, i32 bias) {
      const Ints finite = larger(factor.field, splat<Ints>(1)) - bias;
      const Ints not_zero = factor.value == factor.value ? finite : splat<Ints>(kSpecialExponent);
      return bits_as<Words>(factor.value == 0 ? splat<Ints>(kZeroExponent) : not_zero);
    }
  };

  // A product is exact in a float, so scaling and truncating it is the model's chop. Lanes whose
  // products overflow here are out of add_to_c's range.
  WAVECHECK_INLINE static Fixed sum_group(const Floats* a, u32 a_lane, const Floats* b,
                                          const Ints& largest_exponent) {
    Fixed group{{}, larger(largest_exponent, splat<Ints>(kLeastExponent)) - 24};
    const Floats scale = power_of_two(-group.unit);
#pragma GCC unroll 8
    for (u32 k = 0; k < Step; k += Groups)
      group.sum =
          bits_as<Ints>(bits_as<Words>(group.sum) +
                        bits_as<Words>(convert<Ints>(lane_of(a[k], a_lane) * b[k] * scale)));
    return group;
  }

  WAVECHECK_INLINE static Floats add_step(const Unpacked& a, u32 a_run, u32 a_lane,
                                          const Unpacked& b, u32 b_run, const Floats& c) {
    auto largest = splat<ExponentPairs>(std::numeric_limits<i16>::min());
    const Words* const a_pairs = a.exponent_pairs + a_run / 2;
    const Words* const b_pairs = b.exponent_pairs + b_run / 2;
#pragma GCC unroll 8
    for (u32 pair = 0; pair < Step / 2; ++pair)
      largest =
          larger(largest, bits_as<ExponentPairs>(splat<Words>(lane_of(a_pairs[pair], a_lane))) +
                              bits_as<ExponentPairs>(b_pairs[pair]));
    const Ints even = bits_as<Ints>(bits_as<Words>(largest) << 16) >> 16;
    const Ints odd = bits_as<Ints>(largest) >> 16;
    const Ints both = larger(even, odd);
    const Ints no_products = both <= kZeroExponent + 127;

    const Floats* const a_values = a.values + a_run;
    const Floats* const b_values = b.values + b_run;
    if constexpr (Groups == 1) {
      return add_to_c<false>(sum_group(a_values, a_lane, b_values, both), no_products, c);
    } else {
      const Fixed first = sum_group(a_values, a_lane, b_values, even);
      const Fixed second = sum_group(a_values + 1, a_lane, b_values + 1, odd);
      const Ints unit = larger(first.unit, second.unit);
      const Ints sum =
          floor_shift(first.sum, unit - first.unit) + floor_shift(second.sum, unit - second.unit);
      return add_to_c<true>({sum, unit}, no_products, c);
    }
  }

  WAVECHECK_INLINE static Floats add(const Unpacked& a, const Unpacked& b, StripInputs in,
                                     Floats sum) {
    for (u32 k = 0; k < in.depth; k += Step)
      sum = add_step(a, in.a_run + k, in.a_lane, b, in.b_run + k, sum);
    return sum;
  }

  static u64 model(Factors a, Factors b, u64 c) { return aligned_sum(a, b, c, Step, Groups); }
};

}  // namespace

const Arithmetic kAlignedSum4 = kArithmeticOf<AlignedSum<4, 1>>;
const Arithmetic kAlignedSum8 = kArithmeticOf<AlignedSum<8, 1>>;
const Arithmetic kAlignedSumEvenOdd16 = kArithmeticOf<AlignedSum<16, 2>>;

}  // namespace wavecheck::wave::matrix
