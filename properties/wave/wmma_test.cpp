// The arithmetic is tested in properties/matrix; this is about the instruction around it.
#include "properties/wave/examples.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kHalfOnes = 0x3c003c00;

// A is in v[0:7] and B in v[16:23], or in as many as the instruction takes. D begins at v8.
struct FilledRig : Rig {
  FilledRig(const char* target, u32 a, u32 b) : Rig(target) {
    for (u32 row = 0; row < 8; ++row) {
      in.v[row].fill(a);
      in.v[8 + row].fill(0x40004400);
      in.v[16 + row].fill(b);
    }
  }
};

}  // namespace

TEST_CASE("a WMMA takes a constant C of its own type, and ignores EXEC") {
  FilledRig rig("gfx1201", kHalfOnes, kHalfOnes);
  rig.in.exec = 1;
  CHECK(rig.run("v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[16:19], 1.0").v[15][31] == f(17));
  CHECK(rig.run("v_wmma_f16_16x16x16_f16 v[8:11], v[0:3], v[16:19], 1.0").v[11][31] == 0x4c404c40);
  CHECK(rig.run("v_wmma_bf16_16x16x16_bf16 v[8:11], v[24:27], v[24:27], 2.0").v[8][0] ==
        0x40004000);
  CHECK(rig.run("v_wmma_i32_16x16x16_iu8 v[8:15], v[0:1], v[16:17], -1 clamp").v[8][0] ==
        8 * 60 * 60 - 1);
  CHECK(rig.run("v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[16:19], 1.0 neg_lo:[1,0,1]").v[8][0] ==
        f(-1));
  CHECK(rig.approximate().empty());
}

TEST_CASE("op_sel chooses the half of gfx1100's 16-bit C and D, and the other half stays") {
  FilledRig rig("gfx1100", kHalfOnes, kHalfOnes);
  const std::string code = "v_wmma_f16_16x16x16_f16 v[8:15], v[0:7], v[16:23], v[8:15]";
  CHECK(rig.run(code).v[9][20] == 0x40004d00);
  CHECK(rig.run(code + " op_sel:[0,0,1]").v[9][20] == 0x4c804400);
}

TEST_CASE("a WMMA of gfx1100 is approximate once the halves of the wave differ") {
  FilledRig rig("gfx1100", kHalfOnes, kHalfOnes);
  const std::string code = "v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[16:23], 0";
  CHECK(rig.run(code).v[8][19] == f(16));
  CHECK(rig.approximate().empty());
  rig.in.v[23][19] = 0;
  CHECK(rig.run(code).v[8][19] == f(14));
  CHECK(rig.approximate() == std::set<std::string>{"v_wmma_f32_16x16x16_f16"});
}

TEST_CASE("gfx1250's WMMA takes formats and scales") {
  FilledRig rig("gfx1250", 0x22222222, 0x44444444);  // 1 and 2, as fp4
  rig.in.v[24] = lanes_of([](u32 lane) { return lane < 16 ? 0x7f7f7f80 : 0x3c3c3c3c; });
  rig.in.s[0] = 0x00000081;
  const auto scaled = [&](const std::string& rest) {
    return rig
        .run("v_wmma_scale_f32_16x16x128_f8f6f4 v[8:15], v[0:7], v[16:23], 0, " +
             rest.substr(0, rest.find(';')) +
             " matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP4" +
             rest.substr(rest.find(';') + 1))
        .v[8][0];
  };
  CHECK(scaled("0, 0;") == f(256));
  CHECK(scaled("v24, 0; matrix_a_reuse") == f(256 + 64));
  CHECK(scaled("0, s0;") == f(1024));
  CHECK(
      scaled("0, v24; matrix_b_scale:MATRIX_SCALE_ROW1 matrix_b_scale_fmt:MATRIX_SCALE_FMT_E4M3") ==
      f(384));
  CHECK(
      scaled("v24, v24; matrix_a_scale:MATRIX_SCALE_ROW1 matrix_b_scale:MATRIX_SCALE_ROW1 "
             "matrix_a_scale_fmt:MATRIX_SCALE_FMT_E5M3 matrix_b_scale_fmt:MATRIX_SCALE_FMT_E5M3") ==
      f(256 * 0x1.8p-8F * 0x1.8p-8F));
  CHECK(rig.approximate() == std::set<std::string>{"v_wmma_scale_f32_16x16x128_f8f6f4"});
}

TEST_CASE("the half of C and D that a WMMA passes over does not spoil the other") {
  const std::string before = "v_and_b32 v8, 0x10000, v50\n";
  const std::string code = "v_wmma_f16_16x16x16_f16 v[8:15], v[0:7], v[16:23], ";
  CHECK(undefined_in_v8("gfx1100", before + code + "v[8:15]") == 0x10000);
  CHECK(undefined_in_v8("gfx1100", before + code + "v[24:31]") == 0x10000);
  CHECK(undefined_in_v8("gfx1100", before + code + "v[8:15] op_sel:[0,0,1]") == 0xffff0000);
  CHECK(undefined_in_v8("gfx1201",
                        before + "v_wmma_f16_16x16x16_f16 v[8:11], v[0:3], v[4:7], v[8:11]") ==
        0xffff0000);
}

}  // namespace wavecheck::wave
