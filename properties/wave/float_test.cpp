#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kSignalling = 0x7f800001;
constexpr u32 kMinusZero = 0x80000000;
constexpr Mode kFlushing{0x3c0};
constexpr Mode kUp{0x3f5};
constexpr Mode kDown{0x3fa};
constexpr Mode kTowardZero{0x3ff};
constexpr Mode kGraphics{0x100};  // flushing, and not IEEE

}  // namespace

TEST_CASE("float arithmetic passes on the first NaN") {
  check_examples({
      {"v_add_f32 v8, v0, v1\n v_mul_f32 v9, v1, v0",
       {kSignalling, 0xffc00002},
       {0x7fc00001, 0xffc00002}},
      {"v_fma_f32 v8, v0, v1, v2\n v_fma_f32 v9, v0, v2, v1",
       {f(1), 0x7fc00001, 0x7fc00002},
       {0x7fc00001, 0x7fc00002}},
      {"v_sub_f32 v8, v0, v0\n v_mul_f32 v9, 0, v0", {kInfinity}, {kInvalid, kInvalid}},
      {"v_sub_f32 v8, 1.0, v0", {kQuietNan}, {kInvalid}},
  });
}

TEST_CASE("min and max skip a quiet NaN and order the zeros") {
  check_examples({
      {"v_max_f32 v8, v0, v1\n v_min_f32 v9, v1, v0", {kQuietNan, f(-2)}, {f(-2), f(-2)}},
      {"v_max_f32 v8, v1, v0", {kSignalling, f(2)}, {0x7fc00001}},
      {"v_max_f32 v8, v1, v0", {kSignalling, f(2)}, {f(2)}, kGraphics},
      {"v_max_f32 v8, v0, v1\n v_min_f32 v9, v0, v1\n v_min_f32 v10, v1, v0",
       {kMinusZero, 0},
       {0, kMinusZero, kMinusZero}},
      {"v_med3_f32 v8, v0, v1, v2\n v_med3_f32 v9, v0, v1, v3",
       {f(3), f(-1), f(2), kQuietNan},
       {f(2), f(-1)}},
      {"v_max_f16 v8, v0, v1\n v_max_f16 v9, v2, v1", {0x7e00, 0xbc00, 0x7c01}, {0xbc00, 0x7e01}},
      {"v_min_f64 v[8:9], v[0:1], v[2:3]", {0, 0x7ff80000, 0, 0x40000000}, {0, 0x40000000}},
  });
  check_examples({{"v_maximum3_f32 v8, v0, v1, v2", {f(1), kQuietNan, f(2)}, {kQuietNan}}},
                 "gfx950");
}

TEST_CASE("a fused multiply-add rounds once") {
  check_examples({
      {"v_fma_f32 v8, v0, v0, v1", {0x3f800001, 0xbf800002}, {0x28800000}},
      {"v_mov_b32 v8, v1\n v_fmac_f32 v8, v0, v0\n v_fmamk_f32 v9, v0, 0x40400000, v1\n "
       "v_fmaak_f32 v10, v0, v1, 0x40400000",
       {f(2), f(5)},
       {f(9), f(11), f(13)}},
      // 1.5 * 683 is a tie between two halves; the tiny addend, lost in a float, must break it.
      {"v_fma_f16 v8, v0, v1, v2", {0x3e00, 0x6156, 0x0001}, {0xaaaa6401}},
      {"v_fma_f64 v[8:9], v[0:1], 2.0, -v[0:1]", {0, 0x40080000}, {0, 0x40080000}},
      {"v_mov_b64 v[8:9], 0\n v_fmac_f64 v[8:9], 0x40490000, v[0:1]",
       {0, 0x40000000},
       {0, 0x40590000}},
  });
  check_examples({{"v_mad_f32 v8, v0, v0, v1", {0x3f800001, 0xbf800002}, {0}}}, "gfx90a");
}

TEST_CASE("source and output modifiers") {
  check_examples({
      {"v_add_f32 v8, -|v0|, |s1|", {f(3), f(-1)}, {f(-2)}},
      {"v_cndmask_b32 v8, -v0, v1, vcc", {f(3)}, {f(-3)}},
      {"v_add_f32 v8, v0, v0 clamp\n v_add_f32 v9, -v0, 0 clamp\n v_add_f32 v10, v1, 0 clamp",
       {f(3), kQuietNan},
       {f(1), 0, 0}},
      {"v_add_f32 v8, v0, 0 clamp", {kQuietNan}, {kQuietNan}, Mode{0x2f0}},
      {"v_add_f32 v8, v0, v0 mul:4\n v_add_f32 v9, v0, v0 div:2", {f(3)}, {f(24), f(3)}, kGraphics},
      {"v_add_f32 v8, v0, v0 mul:4", {f(3)}, {f(6)}},
  });
}

TEST_CASE("MODE flushes denormals, for each width by itself") {
  check_examples({
      {"v_add_f32 v8, v0, v0\n v_mul_f32 v9, 0.5, v1",
       {0x00400000, 0x80800000},
       {0x00800000, 0x80400000}},
      {"v_add_f32 v8, v0, v0\n v_mul_f32 v9, 0.5, v1",
       {0x00400000, 0x80800000},
       {0, kMinusZero},
       kFlushing},
      {"v_add_f16 v8, v0, v0", {1}, {2}, kFlushing},
      {"v_div_fmas_f32 v8, v0, v1, 0", {0x00080000, f(0x1p100F)}, {f(0x1p-30F)}, kFlushing},
      {"v_add_f16 v8, v0, v0", {1}, {0}, Mode{0x330}},
      {"v_cmp_eq_f32 vcc, 0, v0\n v_cndmask_b32 v8, 0, 1, vcc\n v_cmp_class_f32 vcc, v0, v1\n "
       "v_cndmask_b32 v9, 0, 1, vcc",
       {1, 0x80},
       {1, 1},
       kFlushing},
      {"v_add_f32 v8, v0, v0\n s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3\n v_add_f32 v9, v0, "
       "v0",
       {1},
       {0, 2},
       kFlushing},
  });
}

TEST_CASE("MODE chooses the rounding") {
  const std::string code =
      "v_add_f32 v8, 1.0, v0\n v_sub_f32 v9, -1.0, v0\n v_cvt_f16_f32 v10, v1\n"
      "v_cvt_f32_u32 v11, 0\n v_rndne_f32 v12, v2\n v_cvt_f32_u32 v13, -1";
  const std::vector<u32> in{f(1e-10F), f(1.0001F), f(2.5F)};
  check_examples({
      {code, in, {f(1), f(-1), 0x3c00, 0, f(2), 0x4f800000}},
      {code, in, {0x3f800001, f(-1), 0x3c01, 0, f(2), 0x4f800000}, kUp},
      {code, in, {f(1), 0xbf800001, 0x3c00, 0, f(2), 0x4f7fffff}, kDown},
      {code, in, {f(1), f(-1), 0x3c00, 0, f(2), 0x4f7fffff}, kTowardZero},
  });
}

TEST_CASE("packed and mixed floats") {
  check_examples({
      {"v_pk_add_f16 v8, v0, 1.0 op_sel_hi:[1,0] neg_hi:[1,0]", {0x42004000}, {0xc0004200}},
      {"v_pk_add_f16 v8, v0, 1.0", {0x42004000}, {0x42004200}},
      {"v_pk_mul_f32 v[8:9], v[0:1], 2.0 op_sel_hi:[1,0]", {f(3), f(5)}, {f(6), f(10)}},
      {"v_pk_fma_f32 v[8:9], v[0:1], s[0:1], v[2:3] op_sel:[1,0,0] neg_lo:[0,0,1]",
       {f(3), f(5), f(1), f(2)},
       {f(14), f(27)}},
      // Each half reads the register that the other writes.
      {"v_mov_b64 v[8:9], v[0:1]\n v_pk_add_f32 v[8:9], v[8:9], 0 op_sel:[1,0] op_sel_hi:[0,0]",
       {f(3), f(5)},
       {f(5), f(3)}},
      {"v_fma_mix_f32 v8, -v0, v1, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,1]",
       {0x42000000, f(2)},
       {f(-5)}},
      {"v_fma_mixhi_f16 v8, v0, v0, 0", {f(2)}, {0x4400bbbb}},
      {"v_dot2_f32_f16 v8, v0, v1, 1.0 neg_hi:[1,0,0]", {0x42004000, 0x44004500}, {f(-1)}},
      {"v_pack_b32_f16 v8, v0, -v0 op_sel:[1,0,0]", {0x42004000}, {0xc0004200}},
  });
}

TEST_CASE("conversions saturate, and take NaN to zero") {
  check_examples({
      {"v_cvt_i32_f32 v8, v0\n v_cvt_u32_f32 v9, v0\n v_cvt_i32_f32 v10, -v0\n v_cvt_u32_f32 v11, "
       "-v0",
       {f(3e9F)},
       {0x7fffffff, 3000000000, 0x80000000, 0}},
      {"v_cvt_i32_f32 v8, v0\n v_cvt_i32_f32 v9, v1\n v_cvt_flr_i32_f32 v10, v1\n "
       "v_cvt_rpi_i32_f32 v11, v1",
       {kQuietNan, f(-2.5F)},
       {0, i(-2), i(-3), i(-2)}},
      {"v_cvt_u32_f64 v8, v[0:1]\n v_cvt_i32_f64 v9, v[0:1]",
       {0xffe00000, 0x41efffff},
       {0xffffffff, 0x7fffffff}},
      {"v_cvt_f32_ubyte2 v8, v0\n v_cvt_off_f32_i4 v9, v0", {0x00c80009}, {f(200), f(-0.4375F)}},
      {"v_cvt_f16_f32 v8, v0\n v_cvt_pkrtz_f16_f32 v9, v0, v1",
       {f(65520), f(-1.0009F)},
       {0x7c00, 0xbc007bff}},
      {"v_cvt_pknorm_i16_f32 v8, v0, 0.5\n v_cvt_pk_i16_i32 v9, v0, 5",
       {f(-2)},
       {0x40008001, 0x00058000}},
      {"v_frexp_mant_f32 v8, v0\n v_frexp_exp_i32_f32 v9, v0\n v_ldexp_f32 v10, v0, 64",
       {3},
       {f(0.75F), i(-147), 0x15c00000}},
      {"v_frexp_exp_i32_f64 v8, lit(1)\n v_frexp_exp_i32_f64 v9, 1", {}, {i(-1041), i(-1073)}},
      {"v_fract_f32 v8, v0\n v_fract_f32 v9, v1", {f(-1e-20F), kInfinity}, {0x3f7fffff, kInvalid}},
  });
  check_examples({{"v_cvt_pk_bf16_f32 v8, v0, v1", {0x3f808000, 0x3f818000}, {0x3f823f80}}},
                 "gfx950");
}

TEST_CASE("fp8 is FNUZ on gfx942 and OCP on gfx950") {
  const std::string code =
      "v_cvt_pk_fp8_f32 v8, v0, v1 op_sel:[0,0,1]\n v_cvt_f32_bf8_sdwa v9, v2 src0_sel:BYTE_1\n"
      "v_cvt_pk_f32_fp8 v[10:11], v2";
  const std::vector<u32> in{f(1), f(1000), 0x4038};
  check_examples({{code, in, {0x8040bbbb, f(1), f(0.5F), f(1)}},
                  {code, in, {0x7f40bbbb}, Mode{kDefaultMode.bits | 1U << 23}}});
  check_examples({{code, in, {0x7f38bbbb, f(2), f(1), f(2)}}}, "gfx950");
}

TEST_CASE("transcendentals are exact at the easy points, and say that they are approximate") {
  check_examples({
      {"v_exp_f32 v8, v0\n v_log_f32 v9, v0\n v_sqrt_f32 v10, v0\n v_rsq_f32 v11, v0\n v_rcp_f32 "
       "v12, v0",
       {f(4)},
       {f(16), f(2), f(2), f(0.5F), f(0.25F)}},
      {"v_exp_f32 v8, 0.5\n v_exp_f32 v9, v0\n v_exp_f32 v10, -v0\n v_exp_f32 v11, v1",
       {kInfinity, f(-130)},
       {0x3fb504f3, kInfinity, 0, 0}},
      {"v_sin_f32 v8, v0\n v_cos_f32 v9, v0\n v_cos_f32 v10, 0.5", {f(1.25F)}, {f(1), 0, f(-1)}},
      {"v_rcp_f32 v8, v0\n v_log_f32 v9, -1.0", {1}, {kInfinity, kInvalid}},
      {"v_trig_preop_f64 v[8:9], 1.0, 0", {}, {0x6dc9c882, 0x3fe45f30}},
  });
  Rig rig;
  rig.run("v_exp_f32 v0, v0\n s_branch end\n v_log_f32 v0, v0\n end:");
  CHECK(rig.approximate() == std::set<std::string>{"v_exp_f32"});
}

TEST_CASE("each float comparison is true for the orders that its opcode's bits name") {
  const std::array names{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                         "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
  Rig rig;
  rig.in.exec = 0xf;
  rig.in.v[0] = {f(1), f(2), f(3), kQuietNan};  // less, equal, greater, unordered
  rig.in.v[1].fill(f(2));
  for (u64 opcode = 0; opcode < names.size(); ++opcode) {
    const std::string name = names[opcode];
    CAPTURE(name);
    CHECK(rig.run("v_cmp_" + name + "_f32 vcc, v0, v1").vcc == opcode);
    CHECK(rig.run("v_cmpx_" + name + "_f32 vcc, v0, v1").exec == opcode);
    CHECK(rig.run("v_cvt_f16_f32 v0, v0\n v_cmp_" + name + "_f16_e64 vcc, v0, 2.0").vcc == opcode);
    CHECK(rig.run("v_cvt_f64_f32 v[2:3], v0\n v_cmp_" + name + "_f64_e64 vcc, v[2:3], 2.0").vcc ==
          opcode);
  }
}

}  // namespace wavecheck::wave
