// Conversions among integers, halves, floats and doubles.
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

constexpr VectorTraits kHalvesInRange{.spread = halves(), .in_range = true};

// Here a NaN counts as the infinity of its sign.
template <class T>
WAVECHECK_INLINE i32 floored(T x) {
  return truncated<i32>(is_nan(x) ? with_sign<T>(FloatBits<T>::kInfinity, is_negative(x))
                                  : std::floor(x));
}

// Whatever the rounding mode; a finite value stays finite.
WAVECHECK_INLINE u32 half_toward_zero(float x) {
  const Half near = x;
  return near.bits - (std::abs(float{near}) > std::abs(x) ? 1U : 0U);
}

// [-1, 1] or [0, 1] onto the whole range of a 16-bit integer.
template <class Integer>
WAVECHECK_INLINE u16 normalised(float x) {
  constexpr double kTop = std::numeric_limits<Integer>::max();
  const double steps = std::nearbyint(double{x} * kTop);
  return static_cast<u16>(truncated<Integer>(steps < -kTop ? -kTop : steps));
}

WAVECHECK_INLINE u32 with_byte(float x, u32 index, u32 others) {
  const u32 shift = index % 4 * 8;
  return (others & ~(0xffU << shift)) | u32{truncated<u8>(std::nearbyint(x))} << shift;
}

template <class Byte>
WAVECHECK_INLINE u16 saturated_bytes(i32 low, i32 high) {
  return static_cast<u16>(static_cast<u8>(saturated<Byte>(low)) |
                          static_cast<u8>(saturated<Byte>(high)) << 8);
}

template <class T>
WAVECHECK_INLINE u16 saturated_nibbles(T bytes, T least, T greatest) {
  u32 nibbles = 0;
  for (u32 i = 0; i < 4; ++i)
    nibbles |= (to_bits(median(bit_field(bytes, 8 * i, 8), least, greatest)) & 15) << 4 * i;
  return static_cast<u16>(nibbles);
}

// The host's vector code for an unsigned integer gives -0 for 0 when it rounds down.
WAVECHECK_INLINE double exactly(u32 a) { return double(i32(a)) + (a >> 31 != 0 ? 0x1p32 : 0.0); }

void add_plain(const Lanewise& lanewise) {
  lanewise("v_cvt_i32_i16", [](i16 a) { return i32{a}; }, bitwise());
  lanewise("v_cvt_u32_u16", [](u16 a) { return u32{a}; }, bitwise());
  lanewise("v_cvt_f32_i32",
           fused_as<Op::float_from_signed>([](i32 a) { return static_cast<float>(a); }));
  lanewise("v_cvt_f32_u32",
           fused_as<Op::float_from_unsigned>([](u32 a) { return static_cast<float>(exactly(a)); }));
  lanewise("v_cvt_f64_i32", [](i32 a) { return static_cast<double>(a); });
  lanewise("v_cvt_f64_u32", [](u32 a) { return exactly(a); });
  lanewise("v_cvt_f16_i16", [](i16 a) -> Half { return static_cast<float>(a); });
  lanewise("v_cvt_f16_u16", [](u16 a) -> Half { return static_cast<float>(a); });
  lanewise("v_cvt_off_f32_i4", [](i32 a) { return static_cast<float>(bit_field(a, 0, 4)) / 16; });

  lanewise("v_cvt_i32_f32",
           fused_as<Op::float_to_signed>([](float a) { return truncated<i32>(a); }), kInRange);
  lanewise("v_cvt_u32_f32",
           fused_as<Op::float_to_unsigned>([](float a) { return truncated<u32>(a); }), kInRange);
  lanewise("v_cvt_i32_f64", [](double a) { return truncated<i32>(a); }, kInRange);
  lanewise("v_cvt_u32_f64", [](double a) { return truncated<u32>(a); }, kInRange);
  lanewise("v_cvt_i16_f16", [](Half a) { return truncated<i16, float>(a); }, kInRange);
  lanewise("v_cvt_u16_f16", [](Half a) { return truncated<u16, float>(a); }, kInRange);
  lanewise("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32", [](float a) { return floored(a); }, kInRange);
  lanewise(
      "v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32", [](float a) { return floored(double{a} + 0.5); },
      kInRange);

  lanewise("v_cvt_f16_f32", fused_as<Op::float_to_half>([](float a) -> Half { return a; }));
  lanewise("v_cvt_f32_f16", fused_as<Op::float_from_half>([](Half a) -> float { return a; }));
  lanewise("v_cvt_f32_bf16", [](Bfloat a) -> float { return a; }, bitwise());
  lanewise("v_cvt_f32_f64", [](double a) { return static_cast<float>(a); });
  lanewise("v_cvt_f64_f32", [](float a) { return static_cast<double>(a); });
}

// The other three bytes must not count towards definedness.
void add_byte_to_float(InstructionSet& set) {
  static const VectorOp convert =
      vector_op([](u32 a, Constants k) { return float(i32(a >> u32(k.first) & 0xff)); },
                {.spread = any_used()});
  for (u32 byte = 0; byte < 4; ++byte) {
    VectorOp op = convert;
    op.traits.constants.first = 8 * byte;
    add_vector_op(set, "v_cvt_f32_ubyte" + std::to_string(byte), op);
  }
}

// Each half of the result comes from one source, and is as defined as that.
void add_packing(const Lanewise& lanewise) {
  lanewise(
      "v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32",
      [](float a, float b) { return Pair<Half>{joined(half_toward_zero(a), half_toward_zero(b))}; },
      {.spread = halves(), .own_rounding = true});
  lanewise("v_cvt_pk_f16_f32", fused_as<Op::floats_to_halves>([](float a, float b) {
             return Pair<Half>{joined(Half(a).bits, Half(b).bits)};
           }),
           halves());
  lanewise("v_cvt_pk_bf16_f32", fused_as<Op::floats_to_bfloats>([](float a, float b) {
             return Pair<Bfloat>{joined(nearest_bfloat(a).bits, nearest_bfloat(b).bits)};
           }),
           halves());
  lanewise(
      "v_cvt_pk_u16_u32", [](u32 a, u32 b) { return joined(saturated<u16>(a), saturated<u16>(b)); },
      halves());
  lanewise(
      "v_cvt_pk_i16_i32",
      [](i32 a, i32 b) { return joined(to_bits(saturated<i16>(a)), to_bits(saturated<i16>(b))); },
      halves());
  lanewise(
      "v_cvt_pknorm_i16_f32 v_cvt_pk_norm_i16_f32",
      [](float a, float b) { return joined(normalised<i16>(a), normalised<i16>(b)); },
      kHalvesInRange);
  lanewise(
      "v_cvt_pknorm_u16_f32 v_cvt_pk_norm_u16_f32",
      [](float a, float b) { return joined(normalised<u16>(a), normalised<u16>(b)); },
      kHalvesInRange);
  lanewise(
      "v_cvt_pknorm_i16_f16 v_cvt_pk_norm_i16_f16",
      [](Half a, Half b) { return joined(normalised<i16>(a), normalised<i16>(b)); },
      kHalvesInRange);
  lanewise(
      "v_cvt_pknorm_u16_f16 v_cvt_pk_norm_u16_f16",
      [](Half a, Half b) { return joined(normalised<u16>(a), normalised<u16>(b)); },
      kHalvesInRange);
  lanewise(
      "v_cvt_pk_i16_f32",
      [](float a, float b) {
        return joined(to_bits(truncated<i16>(a)), to_bits(truncated<i16>(b)));
      },
      kHalvesInRange);
  lanewise(
      "v_cvt_pk_u16_f32",
      [](float a, float b) { return joined(truncated<u16>(a), truncated<u16>(b)); },
      kHalvesInRange);
  lanewise("v_cvt_norm_i16_f16", [](Half a) { return normalised<i16>(a); }, kInRange);
  lanewise("v_cvt_norm_u16_f16", [](Half a) { return normalised<u16>(a); }, kInRange);

  const auto pack_byte = [](float a, u32 index, u32 others) { return with_byte(a, index, others); };
  VectorTraits packs_byte{
      .spread = with_wide_controls(bitwise(0, 1)), .in_range = true, .rounds_source = true};
  lanewise("v_cvt_pk_u8_f32", pack_byte, packs_byte);
  packs_byte.accumulates = true;
  lanewise("v_cvt_pkaccum_u8_f32", pack_byte, packs_byte);
  lanewise("v_sat_pk_u8_i16",
           [](i32 a) { return saturated_bytes<u8>(bit_field(a, 0, 16), a >> 16); });
  lanewise("v_sat_pk4_i4_i8", [](i32 a) { return saturated_nibbles(a, -8, 7); });
  lanewise("v_sat_pk4_u4_u8", [](u32 a) { return saturated_nibbles(a, 0U, 15U); });
  lanewise(
      "v_ashr_pk_i8_i32",
      [](i32 a, i32 b, u32 n) { return saturated_bytes<i8>(shift_right(a, n), shift_right(b, n)); },
      kKeepsHalf);
  lanewise(
      "v_ashr_pk_u8_i32",
      [](i32 a, i32 b, u32 n) { return saturated_bytes<u8>(shift_right(a, n), shift_right(b, n)); },
      kKeepsHalf);
}

}  // namespace

void add_vector_convert(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_plain(lanewise);
  add_byte_to_float(set);
  add_packing(lanewise);
}

}  // namespace wavecheck::wave
