// Instructions that come in families: one example for each member and type.
#include <fmt/core.h>

#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kHalf1 = 0x3c00, kHalf2 = 0x4000, kHalf3 = 0x4200, kHalf4 = 0x4400;
constexpr u32 kBfloat1 = 0x3f80, kBfloat2 = 0x4000, kBfloat3 = 0x4040, kBfloat4 = 0x4080;

std::string low_half(const std::string& code) { return code + "\n v_and_b32 v8, 0xffff, v8"; }

TEST_CASE("scalar logic follows its truth table, on registers and on EXEC") {
  // The result for x = 1100 and y = 1010.
  const std::vector<std::pair<std::string, u32>> tables{
      {"and", 0x8},  {"or", 0xe},    {"xor", 0x6},   {"nand", 0x7}, {"nor", 0x1},
      {"xnor", 0x9}, {"andn1", 0x2}, {"andn2", 0x4}, {"orn1", 0xb}, {"orn2", 0xd}};
  constexpr u32 kX = 0xcccccccc, kY = 0xaaaaaaaa;
  for (const auto& [name, table] : tables) {
    const u32 result = table * 0x11111111;
    check_examples({{fmt::format("s_mov_b64 exec, s[2:3]\n s_{}_saveexec_b64 s[8:9], s[0:1]\n"
                                 "s_mov_b64 s[10:11], exec\n s_mov_b64 exec, -1",
                                 name),
                     {kX, kX, kY, kY},
                     {kY, kY, result, result}}});
    check_examples({{fmt::format("s_mov_b32 exec_lo, s1\n s_{}_saveexec_b32 s8, s0\n"
                                 "s_mov_b32 s9, exec_lo\n s_mov_b32 exec_lo, -1",
                                 name),
                     {kX, kY},
                     {kY, result}}},
                   "gfx1100");
  }
}

TEST_CASE("scalar comparisons of each relation and sign") {
  // Bits 0, 1 and 2 say whether it holds for less, equal and greater.
  const std::vector<std::pair<std::string, u32>> relations{{"lt", 1}, {"eq", 2}, {"le", 3},
                                                           {"gt", 4}, {"lg", 5}, {"ge", 6}};
  for (const auto& [name, holds] : relations)
    for (const char* form : {"s_cmp", "s_cmpk"})
      for (const char sign : {'i', 'u'}) {
        const std::string code =
            fmt::format("{}_{}_{}32 s0, 5\n s_cselect_b32 s8, 1, 0", form, name, sign);
        check_examples({{code, {5}, {holds >> 1 & 1}},
                        {code, {i(-1)}, {holds >> (sign == 'i' ? 0 : 2) & 1}},
                        {code, {sign == 'i' ? 6U : 4U}, {holds >> (sign == 'i' ? 2 : 0) & 1}}});
      }
}

TEST_CASE("scalar bit instructions of both widths") {
  const std::string scc = "\n s_cselect_b32 s8, 1, 0";
  check_examples({
      {"s_not_b32 s8, s0\n s_not_b64 s[10:11], s[0:1]", {1, 2}, {~1U, kBefore, ~1U, ~2U}},
      {"s_bfe_u64 s[8:9], s[0:1], s2", {0xa0000000, 0xfb, 8 << 16 | 28}, {0xba, 0}},
      {"s_bitset1_b32 s8, 2\n s_bitset1_b64 s[10:11], 34",
       {},
       {kBefore | 4, kBefore, kBefore, kBefore | 4}},
      {"s_bitcmp0_b32 s0, 33" + scc, {2}, {0}},
      {"s_bitcmp1_b32 s0, 33" + scc, {2}, {1}},
      {"s_bitcmp0_b64 s[0:1], 33" + scc, {2, 0}, {1}},
      {"s_bitcmp1_b64 s[0:1], 33" + scc, {2, 0}, {0}},
      {"s_bcnt0_i32_b32 s8, s0\n s_bcnt0_i32_b64 s9, s[0:1]", {7, 1}, {29, 60}},
      {"s_ff0_i32_b32 s8, s0\n s_ff0_i32_b64 s9, s[0:1]", {~0U, 7}, {~0U, 35}},
      {"s_quadmask_b64 s[8:9], s[0:1]\n s_quadmask_b32 s10, s1", {0x20, 0x401}, {0x502, 0, 5}},
      {"s_wqm_b64 s[8:9], s[0:1]\n s_wqm_b32 s10, s1", {0x20, 0x401}, {0xf0, 0xf0f, 0xf0f}},
      {"s_lshl1_add_u32 s8, s0, s1\n s_lshl2_add_u32 s9, s0, s1", {3, 1}, {7, 13}},
      {"s_sext_i32_i8 s8, s0", {0x180}, {i(-128)}},
      {"s_flbit_i32_i64 s8, s[0:1]", {0x0fffffff, ~0U}, {32}},
  });
}

TEST_CASE("float extremes of three, under each rule for NaN") {
  struct Spelling {
    const char* target;
    const char* min;
    const char* max;
    const char* suffix;
  };
  for (const auto [target, min, max, suffix] :
       {Spelling{"gfx1100", "min", "max", ""}, Spelling{"gfx1201", "min", "max", "_num"},
        Spelling{"gfx1201", "minimum", "maximum", ""}}) {
    // Of 2, 4 and 3; and of 2, 3 and 4 for the maximum before the minimum.
    std::vector<std::tuple<std::string, const char*, u32>> cases{
        {fmt::format("{}3", min), "0,1,2", 2},
        {fmt::format("{}3", max), "0,1,2", 4},
        {fmt::format("{}{}", min, max), "0,1,2", 3},
        {fmt::format("{}{}", max, min), "0,2,1", 3}};
    if (std::string_view(min) == "min") cases.emplace_back("med3", "0,1,2", 3);
    const char* part = std::string_view(target) == "gfx1100" ? ".l" : "";
    for (const auto& [name, order, value] : cases) {
      const auto code = [&, name = name, order = order](int bits, const char* half) {
        return fmt::format("v_{0}{1}_f{2} v8{3}, v{4}{3}, v{5}{3}, v{6}{3}", name, suffix, bits,
                           half, order[0], order[2], order[4]);
      };
      check_examples({{code(32, ""), {f(2), f(4), f(3)}, {f(static_cast<float>(value))}},
                      {low_half(code(16, part)),
                       {kHalf2, kHalf4, kHalf3},
                       {kHalf2 + (value - 2) * (kHalf3 - kHalf2)}}},
                     target);
    }
  }
  check_examples({{"v_minimum_f64 v[8:9], v[0:1], v[2:3]\n v_maximum_f64 v[10:11], v[0:1], v[2:3]",
                   {0, 0, 0, 0x80000000},
                   {0, 0x80000000, 0, 0}}},
                 "gfx1201");
}

TEST_CASE("integer extremes of three, of each sign and width") {
  check_examples({
      {"v_min3_u32 v8, v0, v1, v2\n v_max3_u32 v9, v0, v1, v2\n"
       "v_min3_i32 v10, v0, v1, v2\n v_max3_i32 v11, v0, v1, v2",
       {3, ~0U, 5},
       {3, ~0U, ~0U, 5}},
      {low_half("v_max3_u16 v8, v0, v1, v2"), {3, 0xffff, 5}, {0xffff}},
      {low_half("v_max3_i16 v8, v0, v1, v2"), {3, 0xffff, 5}, {5}},
  });
  check_examples({{"v_add_min_u32 v8, v0, v1, v2\n v_add_max_i32 v9, v0, v1, v2\n"
                   "v_pk_add_min_u16 v10, v0, v1, v2\n v_pk_add_min_i16 v11, v0, v1, v2\n"
                   "v_pk_add_max_u16 v12, v0, v1, v2\n v_pk_add_max_i16 v13, v0, v1, v2",
                   {3, 4, ~0U},
                   {7, 7, 7, ~0U, ~0U, 7}}},
                 "gfx1250");
}

TEST_CASE("each sum with a carry saturates under clamp") {
  const std::string set = "v_cmp_eq_u32 vcc, v0, v0\n";
  check_examples({
      {set + "v_addc_co_u32 v8, vcc, v0, v1, vcc clamp", {~0U, 0}, {~0U}},
      {"v_sub_co_u32 v8, vcc, v0, v1 clamp\n v_subrev_co_u32 v9, vcc, v0, v1 clamp",
       {1, 3},
       {0, 2}},
      {set + "v_subb_co_u32 v8, vcc, v0, v0, vcc clamp", {1}, {0}},
      {set + "v_subbrev_co_u32 v8, vcc, v0, v1, vcc clamp", {1, 5}, {3}},
  });
}

TEST_CASE("integer comparisons of each type for equality, never and always") {
  for (const std::string type : {"i16", "u16", "i32", "u32", "i64", "u64"}) {
    const auto code = [&](const char* relation) {
      return fmt::format("v_cmp_{}_{} vcc, {}\n v_cndmask_b32 v8, 0, 1, vcc", relation, type,
                         type.ends_with("64") ? "v[0:1], v[2:3]" : "v0, v2");
    };
    check_examples({{code("eq"), {0x10005, 1, 5, 1}, {type.ends_with("16") ? 1U : 0U}},
                    {code("f"), {5, 1, 5, 1}, {0}},
                    {code("t"), {5, 1, 6, 1}, {1}}});
  }
}

TEST_CASE("integer instructions that compilers seldom choose") {
  check_examples({
      {"v_bfm_b32 v8, v0, v1", {35, 4}, {0x70}},
      {"v_ffbh_i32 v8, v0\n v_ffbh_i32 v9, v1", {0xfff00000, ~0U}, {12, ~0U}},
      {"v_mad_i32_i24 v8, v0, v1, v2", {0x1fffffe, 3, 1}, {i(-5)}},
      {"v_mad_i32_i16 v8, v0, v1, v2", {0x1fffe, 3, 0x10000}, {0xfffa}},
      {"v_sad_u32 v8, v0, v1, v2", {3, 10, 100}, {107}},
      {"v_subrev_u16 v8, v0, v1", {5, 3}, {0xfffe}},
      // The four windows of bytes 1 to 7 against the bytes 1, 0, 0, 0; a masked sum skips zeros.
      {"v_qsad_pk_u16_u8 v[8:9], v[0:1], v2, v[4:5]",
       {0x04030201, 0x070605, 1, 0, 0, 0},
       {13 << 16 | 9, 21 << 16 | 17}},
      {"v_mqsad_pk_u16_u8 v[8:9], v[0:1], v2, v[4:5]",
       {0x04030201, 0x070605, 1, 0, 0, 0},
       {1 << 16, 3 << 16 | 2}},
      {"v_mqsad_pk_u16_u8 v[8:9], v[0:1], v2, v[4:5] clamp",
       {0x04030201, 0x070605, 1, 0, ~0U, 0},
       {~0U, 3 << 16 | 2}},
  });
  check_examples({{"v_prng_b32 v8, v0\n v_prng_b32 v9, v1", {3, 0x80000001}, {6, 199}}}, "gfx950");
}

TEST_CASE("conversions to 8- and 16-bit integers saturate") {
  constexpr u32 kHalfMinus2 = 0xc000;
  check_examples({
      {"v_cvt_i16_f16 v8, v0\n v_cvt_u16_f16 v9, v0\n v_cvt_u16_f16 v10, v1",
       {kHalfMinus2, 0x4380},
       {0xfffe, 0, 3}},
      {"v_cvt_pknorm_u16_f32 v8, v0, v1", {f(0.25F), f(2)}, {0xffff4000}},
      {"v_cvt_pknorm_i16_f16 v8, v0, v1\n v_cvt_pknorm_u16_f16 v9, v0, v1",
       {kHalf2, kHalfMinus2},
       {0x80017fff, 0xffff}},
      {low_half("v_cvt_norm_i16_f16 v8, v0"), {0x3400}, {0x2000}},
      {low_half("v_cvt_norm_u16_f16 v8, v0"), {0x3400}, {0x4000}},
      {low_half("v_sat_pk_u8_i16 v8, v0"), {0x0100ffff}, {0xff00}},
  });
  check_examples({{"v_cvt_pk_i16_f32 v8, v0, v1\n v_cvt_pk_u16_f32 v9, v0, v1",
                   {f(-2.5F), f(1e6F)},
                   {0x7ffffffe, 0xffff0000}}},
                 "gfx1201");
  check_examples({{low_half("v_ashr_pk_u8_i32 v8, v0, v1, v2"), {20, 0x4000, 2}, {0xff05}}},
                 "gfx950");
}

TEST_CASE("float instructions that compilers seldom choose") {
  check_examples({
      {"v_ceil_f16 v8, v0", {0x4100}, {kHalf3}},
      {"v_subrev_f16 v8, v0, v1", {kHalf1, kHalf4}, {kHalf3}},
      {low_half("v_mad_f16 v8, v0, v1, v2"), {kHalf1, kHalf3, kHalf1}, {kHalf4}},
      {"v_mul_legacy_f32 v8, v0, v1\n v_mul_legacy_f32 v9, v2, v2",
       {0, kInfinity, f(3)},
       {0, f(9)}},
      // The +z face has s = x and t = -y.
      {"v_cubesc_f32 v8, v0, v1, v2\n v_cubetc_f32 v9, v0, v1, v2",
       {f(1), f(2), f(3)},
       {f(1), f(-2)}},
  });
  check_examples({{"v_mad_legacy_f32 v8, v0, v1, v2", {0, kInfinity, f(3)}, {f(3)}}}, "gfx90a");
  check_examples({{"v_cvt_f32_bf16 v8, v0", {kBfloat3}, {f(3)}},
                  {"v_cvt_pk_f16_f32 v8, v0, v1", {f(1), f(2.9999F)}, {kHalf3 << 16 | kHalf1}},
                  {"v_dot2_f32_bf16 v8, v0, v0, 1.0", {kBfloat3 << 16 | kBfloat2}, {f(14)}}},
                 "gfx950");
  check_examples({{"v_pk_fma_bf16 v8, v0, v1, v0\n v_pk_min_num_bf16 v9, v0, v2\n"
                   "v_pk_max_num_bf16 v10, v0, v2",
                   {kBfloat1, kBfloat3, 0x7fc00000 | kBfloat2},
                   {kBfloat4, kBfloat1, kBfloat2}}},
                 "gfx1250");
}

TEST_CASE("LDS addressed by the lane's number") {
  check_examples(
      {{"v_lshlrev_b32 v20, 2, v40\n s_mov_b32 m0, 16\n ds_write_addtid_b32 v0 offset:8\n"
        "ds_read_b32 v8, v20 offset:24\n"
        "s_mov_b32 m0, 24\n ds_read_addtid_b32 v9",
        {7},
        {7, 7}}});
}

TEST_CASE("scalar controls that compilers seldom choose") {
  check_examples({
      {"s_mov_b32 s8, 0\n s_cbranch_cdbgsys 1\n s_mov_b32 s8, 1", {}, {1}},
      // The first wave of the first workgroup is in the first slot of all.
      {"s_getreg_b32 s8, hwreg(HW_REG_HW_ID)\n s_getreg_b32 s9, hwreg(HW_REG_XCC_ID)", {}, {0, 0}},
      {"v_mov_b32 v8, 0\n s_set_gpr_idx_on s0, gpr_idx(DST)\n s_set_gpr_idx_mode gpr_idx(SRC0)\n"
       "v_mov_b32 v8, v1\n s_set_gpr_idx_off",
       {1, 5, 7},
       {7}},
  });
}

TEST_CASE("transcendental functions of each type, where they are exact") {
  // Sine and cosine count in turns.
  const std::vector<std::tuple<std::string, float, float>> points{
      {"rcp", 4, 0.25F}, {"sqrt", 4, 2},    {"rsq", 4, 0.5F},  {"exp", 3, 8},
      {"log", 8, 3},     {"sin", 0.25F, 1}, {"cos", 0.5F, -1}, {"tanh", -64, -1}};
  const auto half = [](float x) {
    return (f(x) >> 16 & 0x8000) | ((f(x) >> 13) - 0x1c000) % 0x8000;
  };
  for (const auto& [name, x, y] : points)
    check_examples({{fmt::format("v_{}_f32 v8, v0", name), {f(x)}, {f(y)}},
                    {low_half(fmt::format("v_{}_f16 v8, v0", name)), {half(x)}, {half(y)}},
                    {low_half(fmt::format("v_{}_bf16 v8, v0", name)), {f(x) >> 16}, {f(y) >> 16}}},
                   "gfx1250");
}

}  // namespace
TEST_CASE("v_writelane writes an indexed register, whatever EXEC is") {
  Rig rig;
  rig.in.exec = 1;
  rig.in.v[10].fill(7);
  const Registers out =
      rig.run("s_set_gpr_idx_on 2, gpr_idx(DST)\n v_writelane_b32 v8, 9, 5\n s_set_gpr_idx_off");
  CHECK(std::array{out.v[10][4], out.v[10][5], out.v[8][5]} == std::array{7U, 9U, 0U});
  CHECK(out.exec == 1);
}

TEST_CASE("under VSKIP only scalar instructions run") {
  Rig rig;
  Recorder recorder({.definedness = GENERATE(false, true)});
  rig.observers = {&recorder};
  rig.in.s[0] = 0b10;
  const Registers out = rig.run(R"(
    s_setvskip s0, 0
    v_mov_b32 v8, 1
    s_setvskip s0, 1
    v_mov_b32 v9, 2
    s_mov_b32 s8, 3
    s_setvskip s0, 33
    global_store_dword v0, v8, s[42:43]
    s_setvskip s0, 2
    v_mov_b32 v10, 4
    s_setvskip 1, 0
    v_mov_b32 v11, 5
    s_setvskip 0, 0
    v_mov_b32 v12, 6)");
  CHECK(std::array{out.v[8][0], out.v[9][0], out.v[10][0], out.v[11][0], out.v[12][0]} ==
        std::array{1U, 0U, 4U, 0U, 6U});
  CHECK(out.s[8] == 3);
  CHECK(rig.buffer()[0] == 0);
  CHECK(recorder.uses.empty());
}

}  // namespace wavecheck::wave
