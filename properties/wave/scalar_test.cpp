#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

// Leaves SCC in s9.
std::string with_scc(const std::string& code) { return code + "\n s_cselect_b32 s9, 1, 0"; }
// Leaves SCC in s8.
std::string scc_of(const std::string& code) { return code + "\n s_cselect_b32 s8, 1, 0"; }

}  // namespace

TEST_CASE("scalar arithmetic sets SCC to its carry, overflow or choice") {
  check_examples({
      {with_scc("s_add_u32 s8, s0, s1"), {0xffffffff, 2}, {1, 1}},
      {with_scc("s_add_i32 s8, s0, s1"), {0xffffffff, 2}, {1, 0}},
      {with_scc("s_add_i32 s8, s0, s1"), {0x7fffffff, 1}, {0x80000000, 1}},
      {with_scc("s_sub_u32 s8, s0, s1"), {1, 2}, {0xffffffff, 1}},
      {with_scc("s_sub_i32 s8, s0, s1"), {0x80000000, 1}, {0x7fffffff, 1}},
      {"s_add_u32 s8, s0, s2\n s_addc_u32 s9, s1, s3", {0xffffffff, 1, 1, 2}, {0, 4}},
      {"s_sub_u32 s8, s0, s2\n s_subb_u32 s9, s1, s3", {0, 5, 1, 2}, {0xffffffff, 2}},
      {with_scc("s_lshl4_add_u32 s8, s0, s1"), {0x10000001, 1}, {0x11, 1}},
      {with_scc("s_min_i32 s8, s0, s1"), {i(-1), 1}, {i(-1), 1}},
      {with_scc("s_min_u32 s8, s0, s1"), {i(-1), 1}, {1, 0}},
      {"s_mul_i32 s8, s0, s1\n s_mul_hi_i32 s9, s0, s1\n s_mul_hi_u32 s10, s0, s1",
       {i(-2), 3},
       {i(-6), i(-1), 2}},
      {with_scc("s_abs_i32 s8, s0"), {0x80000000}, {0x80000000, 1}},
      {"s_absdiff_i32 s8, s0, s1", {i(-3), 4}, {7}},
  });
}

TEST_CASE("scalar constants widen by the type of their operand") {
  check_examples({
      {"s_mov_b64 s[8:9], -2", {}, {i(-2), i(-1)}},
      {"s_mov_b64 s[8:9], 0x80000000", {}, {0x80000000, 0}},
      {"s_mov_b64 s[8:9], 1.0", {}, {0, 0x3ff00000}},
      {"s_mov_b32 s8, 0.15915494", {}, {0x3e22f983}},
      {"s_ashr_i64 s[8:9], 0x80000000, 4", {}, {0xf8000000, i(-1)}},
      {"s_mov_b64 s[8:9], src_shared_base", {}, {0, 0x10000}},
      {"s_movk_i32 s8, 0xfffe", {}, {i(-2)}},
      {"s_mov_b32 s8, 5\n s_addk_i32 s8, 0xfffe\n s_mulk_i32 s8, 0xfffd", {}, {i(-9)}},
      {scc_of("s_cmpk_eq_u32 s0, 0xfffe"), {0xfffe}, {1}},
      {scc_of("s_cmpk_eq_i32 s0, 0xfffe"), {0xfffe}, {0}},
  });
}

TEST_CASE("scalar bit operations") {
  check_examples({
      {with_scc("s_andn2_b32 s8, s0, s1"), {0b1100, 0b1100}, {0, 0}},
      {"s_orn2_b32 s8, s0, s1\n s_xnor_b32 s9, s0, s1", {0b1100, 0b1010}, {~0b0010U, ~0b0110U}},
      {"s_lshl_b64 s[8:9], s[0:1], 0x64", {3, 0}, {0, 0x30}},
      {"s_bfe_i32 s8, s0, 0x40004\n s_bfe_u32 s9, s0, 0x40004\n s_bfe_u32 s10, s0, 4",
       {0xa5},
       {i(-6), 10, 0}},
      {"s_bfe_i64 s[8:9], s[0:1], 0x200000", {0x80000000, 7}, {0x80000000, i(-1)}},
      {"s_bfe_u32 s8, s0, 0x200000", {0x80000001}, {0x80000001}},
      {"s_bfm_b64 s[8:9], 4, 30", {}, {0xc0000000, 3}},
      {"s_brev_b64 s[8:9], s[0:1]", {1, 6}, {0x60000000, 0x80000000}},
      {"s_ff1_i32_b64 s8, s[0:1]\n s_flbit_i32_b64 s9, s[0:1]\n s_ff1_i32_b32 s10, s0",
       {0, 6},
       {33, 29, i(-1)}},
      {"s_flbit_i32 s8, s0\n s_flbit_i32 s9, -1", {0xffff0000}, {16, i(-1)}},
      {"s_bcnt1_i32_b64 s8, s[0:1]\n s_bcnt0_i32_b32 s9, s0", {7, 1}, {4, 29}},
      {"s_bitset0_b32 s8, 0\n s_bitset1_b32 s9, 2", {}, {0xaaaabbba, 0xaaaabbbf}},
      {"s_wqm_b32 s8, s0\n s_quadmask_b32 s9, s0", {0x10000204}, {0xf0000f0f, 0x85}},
      {"s_bitreplicate_b64_b32 s[8:9], s0", {0x80000005}, {0x33, 0xc0000000}},
      {"s_pack_lh_b32_b16 s8, s0, s1", {0x11112222, 0x33334444}, {0x33332222}},
      {"s_cmp_eq_u32 0, 1\n s_cmov_b32 s8, 1\n s_cmp_eq_u32 1, 1\n s_cmov_b32 s9, 1",
       {},
       {kBefore, 1}},
      {"s_mov_b32 m0, 2\n s_movrels_b32 s8, s0\n s_movreld_b32 s7, s1", {10, 11, 12}, {12, 11}},
  });
}

TEST_CASE("a saveexec instruction may name its source as its destination") {
  Rig rig;
  rig.in.exec = 0xff;
  rig.set_pair(0, 0x0f0f);
  const Registers out = rig.run("s_andn2_saveexec_b64 s[0:1], s[0:1]");
  CHECK(out.exec == 0x0f00);
  CHECK(out.s[0] == 0xff);
  CHECK(out.scc);
}

TEST_CASE("loops, calls and returns") {
  check_examples({
      // Long enough that the wave yields on the way.
      {"s_mov_b32 s8, 0\n again: s_add_u32 s8, s8, 3\n s_sub_u32 s0, s0, 1\n s_cbranch_scc0 again",
       {9999},
       {30000}},
      {"s_branch main\n twice: s_lshl_b32 s8, s8, 1\n s_setpc_b64 s[4:5]\n"
       "main: s_mov_b32 s8, 1\n s_call_b64 s[4:5], twice\n"
       "s_getpc_b64 s[4:5]\n here: s_sub_u32 s4, s4, here - twice\n s_swappc_b64 s[4:5], s[4:5]",
       {},
       {4}},
      {"s_mov_b32 vcc_hi, 1\n s_cbranch_vccz skip\n s_mov_b32 s8, 1\n skip:", {}, {1}},
  });
}

TEST_CASE("MODE can be read and written in fields") {
  check_examples(
      {{"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 7\n s_getreg_b32 s8, hwreg(HW_REG_MODE)\n"
        "s_getreg_b32 s9, hwreg(HW_REG_MODE, 8, 2)",
        {},
        {0x3fc, 3}}});
}

}  // namespace wavecheck::wave
