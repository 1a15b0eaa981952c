// 32- and 64-bit integer arithmetic.
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

template <class T>
WAVECHECK_INLINE i64 product24(T a, T b) {
  return i64{bit_field(a, 0, 24)} * bit_field(b, 0, 24);
}

WAVECHECK_INLINE i64 distance(u32 a, u32 b) { return greater(a, b) - lesser(a, b); }

// A byte of zero in the reference `b` counts for nothing if `masked`.
WAVECHECK_INLINE i64 byte_distances(u32 a, u32 b, bool masked) {
  i64 sum = 0;
  for (u32 bit = 0; bit < 32; bit += 8)
    if (!masked || (b >> bit & 0xff) != 0) sum += distance(a >> bit & 0xff, b >> bit & 0xff);
  return sum;
}

// Four sums of distances, for a window that slides over `a` a byte at a time.
WAVECHECK_INLINE u64 sliding_distances(u64 a, u32 b, u64 sums, bool masked, bool clamps) {
  u64 result = 0;
  for (u32 i = 0; i < 4; ++i) {
    const i64 sum =
        byte_distances(static_cast<u32>(a >> 8 * i), b, masked) + static_cast<u16>(sums >> 16 * i);
    result |= u64{clamps ? saturated<u16>(sum) : static_cast<u16>(sum)} << 16 * i;
  }
  return result;
}

// For a count below 32.
WAVECHECK_INLINE Words shift_and_add(Words a, u32 count, Words b) {
  const u32 low = (a.low << count) + b.low;
  return {low, (a.high << count) + (a.low >> 1 >> (31 - count)) + b.high + (low < b.low ? 1 : 0)};
}

// The carry is bit 64 of the exact result.
WAVECHECK_INLINE Carried<Words> wide_mad(u32 a, u32 b, Words c) {
  const Carried<u32> low = add_with_carry(a * b, c.low, false);
  // A product's high word is never all ones, so it has room for the carry.
  const Carried<u32> high = add_with_carry(high_product(a, b) + (low.carry ? 1 : 0), c.high, false);
  return {{low.value, high.value}, high.carry};
}
WAVECHECK_INLINE Carried<i64> wide_mad(i32 a, i32 b, i64 c) {
  const i64 product = i64{a} * b;
  const auto sum = static_cast<i64>(to_bits(product) + to_bits(c));
  return {sum, ((product ^ c) < 0 ? sum : c) < 0};
}

WAVECHECK_INLINE Carried<Words> clamped(Carried<Words> sum) {
  return {sum.carry ? Words{~0U, ~0U} : sum.value, sum.carry};
}
WAVECHECK_INLINE Carried<i64> clamped(Carried<i64> sum) {
  using Limits = std::numeric_limits<i64>;
  const i64 limit = sum.carry ? Limits::min() : Limits::max();
  return {sum.carry == (sum.value < 0) ? sum.value : limit, sum.carry};
}

// Under `clamp` a carry saturates the result.
template <u32 Limit, class Marked, class Body, class... Parameters>
VectorOp carrying(Carried<u32> (Body::*)(Parameters...) const) {
  VectorOp op = vector_op(Marked{}, {.spread = carry()});
  op.clamped = lane_function([](Parameters... a) {
    const Carried<u32> wrapped = Body{}(a...);
    return Carried<u32>{wrapped.carry ? Limit : wrapped.value, wrapped.carry};
  });
  return op;
}

template <u32 Limit, class Body>
void add_carrying(InstructionSet& set, std::string_view names, Body) {
  add_vector_op(set, names, carrying<Limit, Body>(&Body::operator()));
}

void add_sums(InstructionSet& set) {
  const Lanewise lanewise(set);
  lanewise.saturable<u32>("v_add_u32 v_add_nc_u32",
                          fused_as<Op::add>([](u32 a, u32 b) { return i64{a} + b; }));
  lanewise.saturable<u32>("v_sub_u32 v_sub_nc_u32",
                          fused_as<Op::subtract>([](u32 a, u32 b) { return i64{a} - b; }));
  lanewise.saturable<u32>("v_subrev_u32 v_subrev_nc_u32",
                          fused_as<Op::subtract_reversed>([](u32 a, u32 b) { return i64{b} - a; }));
  lanewise.saturable<i32>("v_add_i32 v_add_nc_i32", [](i32 a, i32 b) { return i64{a} + b; });
  lanewise.saturable<i32>("v_sub_i32 v_sub_nc_i32", [](i32 a, i32 b) { return i64{a} - b; });
  add_carrying<~0U>(set, "v_add_co_u32", fused_as<Op::add_carry_out>([](u32 a, u32 b) {
                      return add_with_carry(a, b, false);
                    }));
  add_carrying<~0U>(
      set, "v_addc_co_u32 v_add_co_ci_u32",
      fused_as<Op::add_carry_in>([](u32 a, u32 b, bool c) { return add_with_carry(a, b, c); }));
  add_carrying<0>(set, "v_sub_co_u32",
                  [](u32 a, u32 b) { return subtract_with_borrow(a, b, false); });
  add_carrying<0>(set, "v_subrev_co_u32",
                  [](u32 a, u32 b) { return subtract_with_borrow(b, a, false); });
  add_carrying<0>(set, "v_subb_co_u32 v_sub_co_ci_u32",
                  [](u32 a, u32 b, bool c) { return subtract_with_borrow(a, b, c); });
  add_carrying<0>(set, "v_subbrev_co_u32 v_subrev_co_ci_u32",
                  [](u32 a, u32 b, bool c) { return subtract_with_borrow(b, a, c); });
  lanewise.clampable(
      "v_add_nc_u64", fused_as<Op::add_pair>([](Words a, Words b) { return a + b; }),
      [](u64 a, u64 b) { return a + lesser(b, ~a); }, carry());
  lanewise.clampable(
      "v_sub_nc_u64", [](u64 a, u64 b) { return a - b; },
      [](u64 a, u64 b) { return a - lesser(a, b); }, carry());
  lanewise("v_add3_u32", fused_as<Op::add3>([](u32 a, u32 b, u32 c) { return a + b + c; }),
           carry());
  lanewise("v_xad_u32", fused_as<Op::xor_add>([](u32 a, u32 b, u32 c) { return (a ^ b) + c; }),
           carry());
  lanewise("v_lshl_add_u32",
           fused_as<Op::shift_add>([](u32 a, u32 n, u32 b) { return shift_left(a, n) + b; }),
           carry(1));
  lanewise("v_add_lshl_u32",
           fused_as<Op::add_shift>([](u32 a, u32 b, u32 n) { return shift_left(a + b, n); }),
           carry(2));
  lanewise("v_lshl_add_u64", fused_as<Op::shift_add_pair>([](Words a, u32 n, Words b) {
             return shift_and_add(a, n % 8 > 4 ? 0 : n % 8, b);
           }),
           carry(1));
}

void add_products(const Lanewise& lanewise) {
  lanewise("v_mul_lo_u32", fused_as<Op::multiply>([](u32 a, u32 b) { return a * b; }), carry());
  lanewise("v_mul_u64", [](u64 a, u64 b) { return a * b; }, carry());
  lanewise("v_mad_u32", fused_as<Op::multiply_add>([](u32 a, u32 b, u32 c) { return a * b + c; }),
           carry());
  lanewise("v_mul_hi_u32",
           fused_as<Op::multiply_high>([](u32 a, u32 b) { return high_product(a, b); }));
  lanewise("v_mul_hi_i32", [](i32 a, i32 b) { return high_product(a, b); });
  lanewise.saturable<u32>("v_mul_u32_u24",
                          fused_as<Op::multiply24>([](u32 a, u32 b) { return product24(a, b); }));
  lanewise.saturable<i32>("v_mul_i32_i24", [](i32 a, i32 b) { return product24(a, b); });
  lanewise("v_mul_hi_u32_u24", [](u32 a, u32 b) { return u32(product24(a, b) >> 32); });
  lanewise("v_mul_hi_i32_i24", [](i32 a, i32 b) { return i32(product24(a, b) >> 32); });
  lanewise.saturable<u32>("v_mad_u32_u24", fused_as<Op::multiply_add24>([](u32 a, u32 b, u32 c) {
                            return product24(a, b) + c;
                          }));
  lanewise.saturable<i32>("v_mad_i32_i24", [](i32 a, i32 b, i32 c) { return product24(a, b) + c; });
  lanewise.saturable<u32>("v_mad_u32_u16", [](u16 a, u16 b, u32 c) { return i64{a} * b + c; });
  lanewise.saturable<i32>("v_mad_i32_i16", [](i16 a, i16 b, i32 c) { return i64{a} * b + c; });
  lanewise.clampable(
      "v_mad_u64_u32 v_mad_co_u64_u32",
      fused_as<Op::multiply_add_pair_carry_out>(
          [](u32 a, u32 b, Words c) { return wide_mad(a, b, c); }),
      [](u32 a, u32 b, Words c) { return clamped(wide_mad(a, b, c)); }, carry());
  lanewise.clampable(
      "v_mad_i64_i32 v_mad_co_i64_i32",
      fused_as<Op::multiply_add_signed_pair_carry_out>(
          [](i32 a, i32 b, i64 c) { return wide_mad(a, b, c); }),
      [](i32 a, i32 b, i64 c) { return clamped(wide_mad(a, b, c)); }, carry());
  lanewise.clampable(
      "v_mad_nc_u64_u32", fused_as<Op::multiply_add_pair>([](u32 a, u32 b, Words c) {
        return wide_mad(a, b, c).value;
      }),
      [](u32 a, u32 b, Words c) { return clamped(wide_mad(a, b, c)).value; }, carry());
  lanewise.clampable(
      "v_mad_nc_i64_i32", [](i32 a, i32 b, i64 c) { return wide_mad(a, b, c).value; },
      [](i32 a, i32 b, i64 c) { return clamped(wide_mad(a, b, c)).value; }, carry());
}

template <class T>
void add_min_and_max(const Lanewise& lanewise, const std::string& type) {
  constexpr bool kSigned = std::is_signed_v<T>;
  constexpr Op kMin = sizeof(T) != 4 ? Op::other : kSigned ? Op::min_signed : Op::min_unsigned;
  constexpr Op kMax = sizeof(T) != 4 ? Op::other : kSigned ? Op::max_signed : Op::max_unsigned;
  lanewise("v_min_" + type, fused_as<kMin>([](T a, T b) { return lesser(a, b); }));
  lanewise("v_max_" + type, fused_as<kMax>([](T a, T b) { return greater(a, b); }));
}

template <class T>
void add_extremes(const Lanewise& lanewise, const std::string& type) {
  add_min_and_max<T>(lanewise, type);
  lanewise("v_min3_" + type, [](T a, T b, T c) { return lesser(lesser(a, b), c); });
  lanewise("v_max3_" + type, [](T a, T b, T c) { return greater(greater(a, b), c); });
  lanewise("v_med3_" + type, [](T a, T b, T c) { return median(a, b, c); });
  lanewise("v_minmax_" + type, [](T a, T b, T c) { return greater(lesser(a, b), c); });
  lanewise("v_maxmin_" + type, [](T a, T b, T c) { return lesser(greater(a, b), c); });
  lanewise.rectifiable("v_add_min_" + type,
                       [](T a, T b, T c) { return lesser(saturated<T>(i64{a} + b), c); });
  lanewise.rectifiable("v_add_max_" + type,
                       [](T a, T b, T c) { return greater(saturated<T>(i64{a} + b), c); });
}

// Four whole sums of distances, for a window that slides over the first source.
void lower_wide_sliding_distances(Lowering& lowering) {
  static const VectorOp one_sum =
      saturable_op<u32>([](u32 a, u32 b, u32 c) { return byte_distances(a, b, true) + c; }, {});
  static constexpr Function kWindow =
      lane_function([](u64 a, Constants byte) { return u32(a >> 8 * byte.first); }, bitwise());
  const Row bytes = operand_rows(lowering, lowering.operand(1), Type::u64);
  const Row reference = operand_rows(lowering, lowering.operand(2), Type::u32);
  const Row sums = lowering.read_rows(lowering.operand(3), 4);
  const Row result = lowering.temporary_rows(4);
  for (u32 i = 0; i < 4; ++i)
    compute_under_mode(
        lowering, static_cast<Row>(result + i), one_sum,
        {compute(lowering, kWindow, {bytes}, {i}), reference, static_cast<Row>(sums + i)});
  copy_rows(lowering, lowering.write_rows(lowering.operand(0), 4), result, 4);
}

void add_pixel_operations(const Lanewise& lanewise) {
  lanewise.saturable<u32>("v_sad_u32", [](u32 a, u32 b, u32 c) { return distance(a, b) + c; }, {});
  lanewise.saturable<u32>("v_sad_u16",
                          [](u32 a, u32 b, u32 c) {
                            return distance(a & 0xffff, b & 0xffff) + distance(a >> 16, b >> 16) +
                                   c;
                          },
                          {});
  lanewise.saturable<u32>("v_sad_u8",
                          [](u32 a, u32 b, u32 c) { return byte_distances(a, b, false) + c; }, {});
  lanewise.saturable<u32>("v_msad_u8",
                          [](u32 a, u32 b, u32 c) { return byte_distances(a, b, true) + c; }, {});
  lanewise.saturable<u32>(
      "v_sad_hi_u8", [](u32 a, u32 b, u32 c) { return (byte_distances(a, b, false) << 16) + c; },
      {});
  lanewise.clampable(
      "v_qsad_pk_u16_u8",
      [](u64 a, u32 b, u64 c) { return sliding_distances(a, b, c, false, false); },
      [](u64 a, u32 b, u64 c) { return sliding_distances(a, b, c, false, true); });
  lanewise.clampable(
      "v_mqsad_pk_u16_u8",
      [](u64 a, u32 b, u64 c) { return sliding_distances(a, b, c, true, false); },
      [](u64 a, u32 b, u64 c) { return sliding_distances(a, b, c, true, true); });
  lanewise("v_lerp_u8", [](u32 a, u32 b, u32 up) {
    const u32 odd = a ^ b;
    return (a & b) + (odd >> 1 & 0x7f7f7f7f) + (odd & up & 0x01010101);
  });
}

}  // namespace

void add_vector_integer(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_sums(set);
  add_products(lanewise);
  add_extremes<u32>(lanewise, "u32");
  add_extremes<i32>(lanewise, "i32");
  add_min_and_max<u64>(lanewise, "u64");
  add_min_and_max<i64>(lanewise, "i64");
  add_pixel_operations(lanewise);
  set.add("v_mqsad_u32_u8", lower_wide_sliding_distances);
}

}  // namespace wavecheck::wave
