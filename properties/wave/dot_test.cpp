// The arithmetic of RDNA's float dot products is tested in properties/matrix.
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

// (2, 3) and (5, 4).
constexpr u32 kHalvesA = 0x42004000, kHalvesB = 0x44004500;
constexpr u32 kBfloatsA = 0x40404000, kBfloatsB = 0x408040a0;

}  // namespace

TEST_CASE("neg_lo gives the factors of an integer dot product their signs") {
  for (const char* target : {"gfx1100", "gfx1201", "gfx1250"})
    check_examples(
        {{"v_dot4_i32_iu8 v8, v0, v1, 1\n v_dot4_i32_iu8 v9, v0, v1, 1 neg_lo:[1,0,0]\n"
          "v_dot4_i32_iu8 v10, v0, v1, 1 neg_lo:[1,1,0]\n v_dot4_u32_u8 v11, v0, v1, -1 clamp",
          {0x02ff, 0x03fe},
          {255 * 254 + 7, i(-254 + 7), 9, ~0U}},
         {"v_dot8_i32_iu4 v8, v0, v1, 0 neg_lo:[0,1,0]\n v_dot8_u32_u4 v9, v0, v1, 0\n"
          "v_dot8_i32_iu4 v10, v0, v1, v2 neg_lo:[0,1,0] clamp",
          {0xf0000002, 0xe0000003, 0x80000000},
          {i(-24), 216, 0x80000000}}},
        target);
  check_examples({{"v_dot2_u32_u16 v8, v0, v0, 0 clamp\n v_dot2_i32_i16 v9, v1, v1, 0 clamp",
                   {0xffffffff, 0x80008000},
                   {~0U, 0x7fffffff}}});
}

TEST_CASE("clamp does nothing to a float dot product") {
  for (const char* target : {"gfx90a", "gfx950", "gfx1100", "gfx1201"})
    check_examples({{"v_dot2_f32_f16 v8, v0, v1, 1.0 clamp", {kHalvesA, kHalvesB}, {f(23)}}},
                   target);
}

TEST_CASE("only gfx90a's dot product flushes f16 subnormals") {
  check_examples({{"v_dot2_f32_f16 v8, v0, v1, 0", {0x0001, 0x4000}, {0}}}, "gfx90a");
  check_examples({{"v_dot2_f32_f16 v8, v0, v1, 0", {0x0001, 0x4000}, {f(0x1p-23)}}}, "gfx950");
}

TEST_CASE("RDNA's float dot products take their modifiers and constants") {
  check_examples({{"v_dot2_f32_f16 v8, v0, v1, v2 op_sel:[1,0,0] op_sel_hi:[0,1,1] neg_hi:[0,1,1]",
                   {kHalvesA, kHalvesB, f(-1)},
                   {f(15 - 8 + 1)}},
                  {"v_dot2_f32_f16 v8, 1.0, v1, 1.0 neg_lo:[0,0,1]", {0, kHalvesB}, {f(4)}},
                  {"v_dot2_f32_bf16 v8, v0, v1, 0\n v_dot2_f32_bf16 v9, 1.0, v1, 0",
                   {kBfloatsA, kBfloatsB},
                   {f(22), f(9)}},
                  {"v_dot4_f32_fp8_bf8 v8, v0, v1, v2 neg_lo:[0,0,1]",
                   {0x38404448, 0x3c3c40c0, f(1)},
                   {f(-8 + 6 + 2 + 1 - 1)}}},
                 "gfx1201");
  for (const char* target : {"gfx1100", "gfx1201"})
    check_examples(
        {{"v_dot2_f16_f16 v8.h, v0, v1, v2.l\n v_dot2_f16_f16 v9.l, 1.0, v1, -v2.h",
          {kHalvesA, kHalvesB, 0xc0003c00},
          {0x4dc0bbbb, 0xaaaa4980}},
         {"v_dot2_bf16_bf16 v8.l, v0, v1, v2.h", {kBfloatsA, kBfloatsB, 0x3f800000}, {0xaaaa41b8}},
         {"v_mov_b32 v8, 1.0\n v_mov_b32 v9, 1.0\n"
          "v_dual_dot2acc_f32_f16 v8, v0, v1 :: v_dual_dot2acc_f32_bf16 v9, 2.0, v2",
          {kHalvesA, kHalvesB, kBfloatsB},
          {f(23), f(19)}}},
        target);
  check_examples({{"v_mov_b32 v8, -1.0\n v_dot2acc_f32_f16 v8, v0, v1",
                   {0x48004200, 0x44004800},
                   {0x425c0001}}},
                 "gfx1100");
}

TEST_CASE("a dot product takes its first factors from another lane by DPP") {
  const auto neighbours = [](const char* target, const std::string& code, u32 addend) {
    Rig rig(target);
    rig.in.v[0] = lanes_of([](u32 lane) { return lane % 2 == 0 ? kHalvesA : kHalvesB; });
    rig.in.v[1].fill(kHalvesB);
    rig.in.v[8].fill(addend);
    const Lanes d = rig.run(code).v[8];
    return std::pair(d[0], d[1]);
  };
  const std::pair expected(f(42), f(23));
  CHECK(neighbours("gfx942", "v_dot2c_f32_f16 v8, v0, v1 quad_perm:[1,0,3,2]", f(1)) == expected);
  CHECK(neighbours("gfx1100", "v_dot2acc_f32_f16 v8, v0, v1 dpp8:[1,0,3,2,5,4,7,6]", f(1)) ==
        expected);
  CHECK(neighbours("gfx1201", "v_dot2_f32_f16_e64_dpp v8, v0, v1, v8 row_xmask:1", f(1)) ==
        expected);
}

}  // namespace wavecheck::wave
