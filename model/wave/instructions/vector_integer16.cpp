// 16-bit integer arithmetic, plain and packed.
#include "model/wave/alu/lanewise.hpp"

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
  lanewise("v_min3_" + type, [](T a, T b, T c) { return lesser(lesser(a, b), c); }, kKeepsHalf);
  lanewise("v_max3_" + type, [](T a, T b, T c) { return greater(greater(a, b), c); }, kKeepsHalf);
  lanewise("v_med3_" + type, [](T a, T b, T c) { return median(a, b, c); }, kKeepsHalf);
}

}  // namespace

void add_vector_integer16(InstructionSet& set) {
  const Lanewise lanewise(set);
  add_either_sign<u16>(lanewise, "u16");
  add_either_sign<i16>(lanewise, "i16");
  lanewise.saturable<u16>("v_add_u16 v_pk_add_u16", [](u16 a, u16 b) { return a + b; });
  lanewise.saturable<u16>("v_sub_u16 v_pk_sub_u16", [](u16 a, u16 b) { return a - b; });
  lanewise.saturable<u16>("v_subrev_u16", [](u16 a, u16 b) { return b - a; });
  lanewise.saturable<i16>(
      "v_add_i16 v_pk_add_i16", [](i16 a, i16 b) { return a + b; }, kSumKeepsHalf);
  lanewise.saturable<i16>(
      "v_sub_i16 v_pk_sub_i16", [](i16 a, i16 b) { return a - b; }, kSumKeepsHalf);
  lanewise("v_mul_lo_u16 v_pk_mul_lo_u16", [](u16 a, u16 b) { return u16(u32{a} * b); }, carry());
  lanewise(
      "v_lshlrev_b16 v_pk_lshlrev_b16", [](u16 n, u16 a) { return shift_left(a, n); }, bitwise(0));
  lanewise(
      "v_lshrrev_b16 v_pk_lshrrev_b16", [](u16 n, u16 a) { return shift_right(a, n); }, bitwise(0));
  lanewise(
      "v_ashrrev_i16 v_pk_ashrrev_i16", [](u16 n, i16 a) { return shift_right(a, n); }, bitwise(0));
}

}  // namespace wavecheck::wave
