// Rounding is tested in properties/matrix, and so are most forms, through their builtins.
#include "properties/wave/examples.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {

TEST_CASE("a scaled conversion looks only at its scale's exponent") {
  check_examples(
      {{"v_cvt_scalef32_pk_f32_fp4 v[8:9], v0, v1 op_sel:[1,1,0]",
        {0xa7000000, f(-7)},
        {f(24), f(-4)}},
       {"v_cvt_scalef32_f32_fp8 v8, v0, 0\n v_cvt_scalef32_f32_fp8 v9, v0, v1",
        {0x38, kInfinity},
        {0x00400000, kQuietNan}},
       {"v_cvt_scalef32_pk_fp4_f32 v8, v0, -v1, 4.0 op_sel:[0,0,1,0]",
        {f(10), kQuietNan},
        {0xaaaaf4bb}},
       {"v_mov_b32 v8, v0\n v_cvt_scalef32_pk_f32_fp8 v[8:9], v8, v8", {0x40003038}, {f(2), f(1)}}},
      "gfx950");
}

TEST_CASE("MODE.FP16_OVFL makes a conversion saturate") {
  const Mode saturating{kDefaultMode.bits | 1 << 23};
  const std::string code = "v_cvt_scalef32_pk_fp8_f32 v8, v0, v1, 0.5\n v_cvt_sr_f16_f32 v9, v2, 0";
  const std::vector<u32> in{f(300), kInfinity, f(-1e5)};
  check_examples(
      {{code, in, {0xaaaa7f7f, 0xaaaafc00}}, {code, in, {0xaaaa7f7e, 0xaaaafbff}, saturating}},
      "gfx950");
}

TEST_CASE("gfx12's conversions name their bytes and halves") {
  check_examples({{"v_cvt_f32_fp8 v8, v0 byte_sel:2\n v_cvt_pk_fp8_f32 v9.h, v8, -v8\n"
                   "v_cvt_pk_f32_bf8 v[10:11], v0.h\n v_cvt_sr_fp8_f32 v12, v1, -1 byte_sel:1",
                   {0xc4400000, f(1.01F)},
                   {f(2), 0xc040bbbb, f(2), f(-4), 0xaaaa39bb}}},
                 "gfx1201");
  check_examples({{"v_cvt_f16_fp8 v8.h, v0 byte_sel:2\n v_cvt_sr_bf8_f16 v9, v0.h, 0 byte_sel:3\n"
                   "v_cvt_f32_fp8 v10, v0 byte_sel:3 clamp\n v_cvt_pk_f16_fp8 v11, s0 op_sel:[1,0]",
                   {0xc4400000},
                   {0x4000bbbb, 0xc4aabbbb, f(768), 0xc2004000}}},
                 "gfx1250");
}

TEST_CASE("scale_sel takes gfx1250's scales from a half of the wave") {
  struct Choice {
    const char* conversion;
    u32 select, first_lane, low_byte, high_byte;
  };
  constexpr const char* kFp4 = "pk8_f32_fp4 v[8:15], v0";
  constexpr const char* kFp6 = "pk16_f32_fp6 v[8:23], v[2:4]";
  constexpr const char* kFp8 = "pk8_f32_fp8 v[8:15], v[6:7]";
  for (const Choice& choice : {Choice{kFp4, 0, 0, 0, 1},
                               {kFp4, 3, 16, 2, 3},
                               {kFp4, 4, 0, 0, 2},
                               {kFp6, 7, 16, 1, 3},
                               {kFp8, 0, 0, 0, 0},
                               {kFp8, 3, 16, 2, 2},
                               {kFp8, 4, 0, 1, 1},
                               {kFp8, 9, 16, 0, 1},
                               {kFp8, 10, 0, 2, 3}}) {
    Rig rig("gfx1250");
    rig.in.v[0].fill(0x2);  // each is 1
    rig.in.v[2].fill(0x08);
    rig.in.v[6].fill(0x38);
    rig.in.v[1] = lanes_of([](u32 lane) { return 0xa1814101 + lane * 0x01010101; });
    const Registers out = rig.run(std::string("v_cvt_scale_") + choice.conversion +
                                  ", v1 scale_sel:" + std::to_string(choice.select));
    CAPTURE(choice.conversion, choice.select);
    const u32 scales = rig.in.v[1][choice.first_lane + 5];
    CHECK(out.v[8][5] == (scales >> 8 * choice.low_byte & 0xff) << 23);
    CHECK(out.v[8][21] == (scales >> 8 * choice.high_byte & 0xff) << 23);
  }
}

TEST_CASE("v_perm_pk16 looks up a table whose first source is its high part") {
  check_examples({{"v_perm_pk16_b4_u4 v[8:9], v0, v1, v[2:3]",
                   {0x01234567, 0x89abcdef, 0x000000f8, 0x10000000},
                   {0xffffff07, 0xefffffff}},
                  {"v_perm_pk16_b6_u4 v[8:10], s4, v[0:1], v[2:3]",
                   {0, 0xf0000000, 0x00a00000, 0xf0000000, 0xa8000002},
                   {0xc0000000, 0xb, 0xa8000000}},
                  {"v_perm_pk16_b8_u4 v[8:11], v[0:1], v[2:3], v[4:5]",
                   {0x8b8a8988, 0x8f8e8d8c, 0x83828180, 0x87868584, 0x0000f941, 0x70000000},
                   {0x8f898481, 0x80808080, 0x80808080, 0x87808080}}},
                 "gfx1250");
}

TEST_CASE("an undefined bit spoils only the converted elements that read it") {
  // v0 has one undefined bit, in byte 2; v1 has an undefined sign and mantissa.
  const std::string before = "v_and_b32 v0, 0x10000, v50\n v_and_b32 v1, 0x807fffff, v50\n";
  const auto gfx950 = [&](const std::string& code) {
    return undefined_in_v8("gfx950", before + code);
  };
  CHECK(gfx950("v_cvt_scalef32_pk_f16_fp8 v8, v0, v1") == 0);
  CHECK(gfx950("v_cvt_scalef32_pk_f16_fp8 v8, v0, v1 op_sel:[1,0,0]") == 0x0000ffff);
  CHECK(gfx950("v_cvt_scalef32_pk_f16_fp8 v8, v2, v50") == ~0U);
  CHECK(gfx950("v_cvt_scalef32_pk_fp4_f16 v8, v0, 1.0 op_sel:[0,0,1,0]") == 0x0000f000);
  CHECK(gfx950("v_mov_b32 v8, v50\n v_cvt_pk_fp8_f32 v8, v2, v3") == 0xffff0000);
  CHECK(gfx950("v_cvt_sr_bf16_f32 v8, v2, v50") == 0x0000ffff);
  CHECK(gfx950("v_mov_b32 v14, v0\n v_cvt_scalef32_pk32_fp6_f16 v[8:13], v[14:29], 1.0") ==
        0x3f << 6);

  const auto gfx1250 = [&](const std::string& code) {
    return undefined_in_v8("gfx1250", before + code);
  };
  CHECK(gfx1250("v_cvt_scale_pk8_f16_fp8 v[8:11], v[2:3], v0") == 0);
  CHECK(gfx1250("v_cvt_scale_pk8_f16_fp8 v[8:11], v[2:3], v0 scale_sel:2") == ~0U);
  CHECK(gfx1250("v_mov_b32 v2, 0x40\n v_perm_pk16_b4_u4 v[8:9], v50, v0, v[2:3]") == 0x10);
  CHECK(gfx1250("v_mov_b32 v2, v0\n v_perm_pk16_b4_u4 v[8:9], 0, 0, v[2:3]") == 0xf0000);
}

}  // namespace wavecheck::wave
