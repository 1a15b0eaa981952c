// 16-bit integer arithmetic and logic, plain and packed.
#include "model/wave/alu/lanewise.hpp"
#include "model/wave/lowering/op.hpp"

namespace wavecheck::wave {
namespace {

constexpr VectorTraits kSumKeepsHalf{.spread = carry(), .keeps_half = true};

template <class T>
void add_either_sign(const Lanewise& lanewise, const std::string& type) {
  const auto mad = [](T a, T b, T c) { return i64{a} * b + c; };
  lanewise.saturable<T>("v_mad_" + type + " v_pk_mad_" + type, mad, kSumKeepsHalf);
  lanewise.saturable<T>("v_mad_legacy_" + type, mad);
  lanewise("v_min_" + type + " v_pk_min_" + type, [](T a, T b) { return lesser(a, b); });
  lanewise("v_max_" + type + " v_pk_max_" + type, [](T a, T b) { return greater(a, b); });
  lanewise(
      "v_min3_" + type + " v_pk_min3_" + type,
      [](T a, T b, T c) { return lesser(lesser(a, b), c); }, kKeepsHalf);
  lanewise(
      "v_max3_" + type + " v_pk_max3_" + type,
      [](T a, T b, T c) { return greater(greater(a, b), c); }, kKeepsHalf);
  lanewise("v_med3_" + type, [](T a, T b, T c) { return median(a, b, c); }, kKeepsHalf);
  lanewise.rectifiable("v_pk_add_min_" + type,
                       [](T a, T b, T c) { return lesser(saturated<T>(a + b), c); });
  lanewise.rectifiable("v_pk_add_max_" + type,
                       [](T a, T b, T c) { return greater(saturated<T>(a + b), c); });
}

}  // namespace

void add_vector_integer16(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_either_sign<u16>(lanewise, "u16");
  add_either_sign<i16>(lanewise, "i16");
  lanewise("v_mov_b16", [](u16 a) { return a; }, bitwise());
  lanewise("v_cndmask_b16", [](u16 a, u16 b, bool second) { return second ? b : a; }, bitwise(2));
  lanewise("v_not_b16", [](u16 a) { return u16(~a); }, bitwise());
  lanewise("v_and_b16", [](u16 a, u16 b) { return u16(a & b); }, bitwise());
  lanewise("v_or_b16", [](u16 a, u16 b) { return u16(a | b); }, bitwise());
  lanewise("v_xor_b16", [](u16 a, u16 b) { return u16(a ^ b); }, bitwise());
  lanewise.saturable<u16>("v_add_u16 v_add_nc_u16 v_pk_add_u16",
                          [](u16 a, u16 b) { return a + b; });
  lanewise.saturable<u16>("v_sub_u16 v_sub_nc_u16 v_pk_sub_u16",
                          [](u16 a, u16 b) { return a - b; });
  lanewise.saturable<u16>("v_subrev_u16", [](u16 a, u16 b) { return b - a; });
  lanewise.saturable<i16>(
      "v_add_i16 v_add_nc_i16 v_pk_add_i16", [](i16 a, i16 b) { return a + b; }, kSumKeepsHalf);
  lanewise.saturable<i16>(
      "v_sub_i16 v_sub_nc_i16 v_pk_sub_i16", [](i16 a, i16 b) { return a - b; }, kSumKeepsHalf);
  lanewise("v_mul_lo_u16 v_pk_mul_lo_u16", [](u16 a, u16 b) { return u16(u32{a} * b); }, carry());
  lanewise("v_lshlrev_b16 v_pk_lshlrev_b16",
           fused_as<Op::shift_left16>([](u16 n, u16 a) { return shift_left(a, n); }), bitwise(0));
  lanewise(
      "v_lshrrev_b16 v_pk_lshrrev_b16", [](u16 n, u16 a) { return shift_right(a, n); }, bitwise(0));
  lanewise(
      "v_ashrrev_i16 v_pk_ashrrev_i16", [](u16 n, i16 a) { return shift_right(a, n); }, bitwise(0));
}

}  // namespace wavecheck::wave
