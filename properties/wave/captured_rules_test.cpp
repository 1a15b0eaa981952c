// Rules where cards depart from the manuals or the manuals are silent, each with cases of our own.
// docs/reference/fidelity.md names the evidence.
#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kSign = 0x80000000;
constexpr u32 kGreatest = 0x7f7fffff;
constexpr Mode kUp{0x3f5};
constexpr Mode kDown{0x3fa};
constexpr Mode kTowardZero{0x3ff};
constexpr Mode kFlushingHalves{0x330};
constexpr Mode kSaturating{0x3f0 | 1U << 23};

// VOP3 of gfx12 with v8, v0 and v1, and modifier bits that no assembler writes.
constexpr u64 kAbs0 = 1 << 8, kClamp = 1 << 15, kTwice = u64{1} << 59;
constexpr u64 kNeg0 = u64{1} << 61, kNeg1 = u64{1} << 62;
std::string encoded(u64 opcode, u64 modifiers) {
  return ".quad " + std::to_string(0x00020300'd4000008 | opcode << 16 | modifiers);
}

}  // namespace

TEST_CASE("abs and neg act on the top bit of an integer") {
  constexpr u64 kOr = 0x11c, kAdd16 = 0x303, kLdexp = 0x31c, kShift64 = 0x33d;
  check_examples(
      {
          {encoded(kOr, kAbs0), {kSign | 1, 2}, {3}},
          {encoded(kOr, kNeg1 | kClamp | kTwice), {1, 2}, {kSign | 3}},
          {encoded(kOr, kAbs0 | kNeg0), {kSign | 1, 2}, {kSign | 3}},
          {encoded(kAdd16, kNeg0), {1, 2}, {0xaaaa8003}},
          {encoded(kLdexp, kNeg1), {f(3), 2}, {0}},
          {encoded(kShift64, kNeg1), {4, 0x30, 0}, {3, kSign >> 4}},
      },
      "gfx1201");
  // Nothing is known of v_readlane_b32 s8, -v0, s0.
  CHECK_THROWS_WITH(Rig("gfx1201").run(".quad 0x20000100d7600008"), test::contains("not modelled"));
}

TEST_CASE("the fields of a source that is not there count for nothing") {
  check_examples(
      {{".quad 0x18020300cc0a6408", {0x00010002, 0x00100020}, {0x00110022}},  // v_pk_add_u16
       {".quad 0x08080701ca100500", {5, 6}, {5, 6}}},  // v_dual_mov_b32, twice
      "gfx1201");
}

TEST_CASE("clamp and scaling leave alone an integer that cannot saturate") {
  check_examples(
      {
          {"v_cvt_i32_f32 v8, v0 clamp\n v_cvt_i32_f32 v9, v0 mul:4", {f(-7.5)}, {i(-7), i(-7)}},
          {"v_cvt_u32_f64 v8, v[0:1] clamp div:2", {0, 0x40220000}, {9}},
          {"v_pk_mul_lo_u16 v8, v0, v0 clamp", {0x01010003}, {0x02010009}},
          {"v_pk_lshlrev_b16 v8, 4, v0 op_sel_hi:[0,1] clamp", {0x18000001}, {0x80000010}},
      },
      "gfx1201");
}

TEST_CASE("wide integers saturate under clamp") {
  check_examples({
      {"v_mad_u64_u32 v[8:9], vcc, v0, v0, v[2:3] clamp", {~0U, 0, 0, 2}, {~0U, ~0U}},
      {"v_mad_i64_i32 v[8:9], vcc, v0, v1, v[2:3] clamp", {i(-3), 1, 2, kSign}, {0, kSign}},
      {"v_mad_i64_i32 v[8:9], vcc, v0, v1, v[2:3] clamp", {3, 1, ~1U, ~kSign}, {~0U, ~kSign}},
      {"v_mad_i64_i32 v[8:9], vcc, v0, v1, v[2:3] clamp", {i(-3), 2, 1, 0}, {i(-5), ~0U}},
      {"v_qsad_pk_u16_u8 v[8:9], v[0:1], 0, v[2:3] clamp", {9, 0, 0x0001fffa, 0}, {0x1ffff, 0}},
  });
  check_examples(
      {
          {"v_add_nc_u64 v[8:9], v[0:1], v[0:1] clamp", {1, kSign}, {~0U, ~0U}},
          {"v_sub_nc_u64 v[8:9], v[0:1], v[2:3] clamp", {5, 0, 0, 1}, {0, 0}},
          {"v_mad_nc_u64_u32 v[8:9], v0, v0, v[2:3] clamp", {~0U, 0, 0, 2}, {~0U, ~0U}},
          {"v_mad_nc_i64_i32 v[8:9], v0, v1, v[2:3] clamp", {i(-3), 1, 2, kSign}, {0, kSign}},
      },
      "gfx1250");
}

TEST_CASE("a 64-bit shift and add shifts by four at most") {
  check_examples({{"v_lshl_add_u64 v[8:9], v[0:1], 4, 0\n v_lshl_add_u64 v[10:11], v[0:1], 5, 0",
                   {1, 0},
                   {16, 0, 1, 0}}});
}

TEST_CASE("clamp after an add and a min or max drops a negative result") {
  check_examples(
      {
          {"v_add_min_i32 v8, v0, v1, 9 clamp\n v_add_min_i32 v9, v0, v1, 9",
           {i(-5), 2},
           {0, i(-3)}},
          {"v_add_max_u32 v8, v0, v0, 9 clamp", {kSign}, {~0U}},
          {"v_pk_add_max_i16 v8, v0, v0, v0 clamp", {0xffff0002}, {4}},
      },
      "gfx1250");
}

TEST_CASE("scaling keeps the sign of what it makes underflow, and overflows as MODE says") {
  check_examples(
      {
          {"v_mul_f32 v8, 1.0, v0 div:2\n v_mul_f32 v9, 1.0, v1 mul:4",
           {0x80ffffff, 0x807fffff},
           {kSign, 0}},
          {"v_mul_f32 v8, 1.0, v0 mul:2", {kGreatest}, {kGreatest}, kTowardZero},
          {"v_rcp_f32 v8, v0 mul:4", {0x00800000}, {kInfinity}, kTowardZero},
          {"v_mul_f16 v8.l, 1.0, v0.l mul:2", {0x7800}, {0xaaaa7bff}, kSaturating},
      },
      "gfx1201");
  check_examples({{"v_add_f32 v8, v0, v0 mul:2", {f(1)}, {f(2)}, Mode{0x0f0}},
                  {"v_add_f32 v8, v0, v0 mul:2", {f(1)}, {f(4)}, Mode{0}}},
                 "gfx1100");
}

TEST_CASE("generations choose differently among NaNs and zeros") {
  const auto choices = [](u32 nan, u32 median) -> std::vector<Example> {
    return {{"v_max_f32 v8, v0, v1", {kQuietNan | 1, kQuietNan | 2}, {nan}},
            {"v_med3_f32 v8, v0, v1, v0", {kSign, 0}, {median}}};
  };
  check_examples(choices(kQuietNan | 2, 0));
  check_examples(choices(kQuietNan | 1, kSign), "gfx1100");
  check_examples(choices(kQuietNan | 1, kSign), "gfx1201");
  check_examples({{"v_minimum_f32 v8, v0, v1", {kQuietNan | 1, kInfinity | 2}, {kQuietNan | 1}}},
                 "gfx1201");
}

TEST_CASE("a multiply-add meets an invalid product before its addend") {
  check_examples({{"v_fma_f32 v8, 0, v0, v1", {kInfinity, kQuietNan | 5}, {kInvalid}}});
  check_examples({{"v_fma_dx9_zero_f32 v8, 0, v0, v1\n v_fma_dx9_zero_f32 v9, v2, v0, 1.0",
                   {kInfinity, kSign, 1},
                   {0, f(1)}},
                  {"v_mullit_f32 v8, 2.0, 4.0, 1.0\n v_mullit_f32 v9, 2.0, 4.0, 0",
                   {},
                   {f(8), kSign | kGreatest}}},
                 "gfx1201");
}

TEST_CASE("gfx9's 16-bit multiply-adds keep the high half, unless they are the legacy form") {
  check_examples({{"v_madak_f16 v8, v0, v0, 0x3c00", {0x4000}, {0xaaaa4500}},
                  {"v_madmk_f16 v8, v0, 0x3c00, v0", {0x4000}, {0xaaaa4400}},
                  {"v_mov_b32 v8, v1\n v_mac_f16 v8, v0, v0", {0x4000, 0x12343c00}, {0x12344500}},
                  {"v_mad_legacy_f16 v8, v0, v0, v0", {0x4000}, {0x4600}}});
}

TEST_CASE("a mixed multiply-add rounds once, which is disputed") {
  Rig rig;
  rig.run("v_fma_mixlo_f16 v8, v0, v1, v2\n v_fma_mix_f32 v8, v0, v1, v2");
  CHECK(rig.approximate() == std::set<std::string>{"v_fma_mixlo_f16"});

  // The addend breaks a tie that a float cannot see.
  check_examples({{"v_fma_mixlo_f16 v8, v0, 1.0, v1", {f(2 + 0x1p-10), f(0x1p-70)}, {0xaaaa4001}},
                  {"v_fma_mix_f32 v8, v0, 1.0, 0 op_sel_hi:[1,0,0]", {1}, {0}, kFlushingHalves}});
  check_examples(
      {{"v_fma_mixhi_bf16 v8, v0, v1, v2", {f(2 + 0x1p-7), f(1), f(0x1p-70)}, {0x4001bbbb}},
       {"v_fma_mixlo_bf16 v8, v0, v1, v2", {f(2), f(1), f(0x1p-70)}, {0xaaaa4001}, kUp},
       {"v_fma_mixlo_bf16 v8, v0, v1, -v2", {f(2), f(1), f(0x1p-70)}, {0xaaaa3fff}, kTowardZero}},
      "gfx1250");
}

TEST_CASE("FP16_OVFL keeps poles and packed bf16 finite") {
  check_examples({{"v_rcp_f16 v8, v0\n v_log_f16 v9, v0\n v_exp_f16 v10, v1",
                   {0, 0x7c00},
                   {0x7bff, 0xfbff, 0x7c00},
                   kSaturating}});
  check_examples({{"v_pk_add_bf16 v8, v0, v0\n v_pk_mul_bf16 v9, v0, v0",
                   {0x7f80ff00},
                   {0x7f80ff7f, 0x7f807f7f},
                   kSaturating}},
                 "gfx1250");
}

TEST_CASE("an inline bf16 constant lies in the high half") {
  Rig rig("gfx1250");
  rig.in.v[0].fill(0x40003f80);
  CHECK(rig.run("v_pk_add_bf16 v8, v0, 1.0 op_sel:[0,1]").v[8][0] == 0x40404000);
  CHECK(rig.run("v_fma_mix_f32_bf16 v8, v0, 2.0, 0 op_sel:[0,1,0] op_sel_hi:[1,1,0]").v[8][0] ==
        f(2));
  CHECK(rig.approximate().empty());
  CHECK(rig.run("v_pk_add_bf16 v8, v0, 1.0 op_sel_hi:[1,0]").v[8][0] == 0x40404000);
  CHECK(rig.approximate().size() == 1);
}

TEST_CASE("conversions treat NaN, denormals and rounding as cards do") {
  check_examples({
      {"v_cvt_flr_i32_f32 v8, v0\n v_cvt_rpi_i32_f32 v9, -v0", {kQuietNan}, {~kSign, kSign}},
      {"v_cvt_pk_u8_f32 v8, v0, 0, 0", {f(4.25)}, {5}, kUp},
      {"v_pack_b32_f16 v8, v0, v1", {0x7c01, 0x3c00}, {0x3c007e01}},
      {"v_cvt_pkrtz_f16_f32 v8, v0, v1", {f(-0x1p-20), f(1)}, {0x3c008000}, kFlushingHalves},
      {"v_fract_f32 v8, v0", {f(3)}, {0}, kDown},
      {"v_cubema_f32 v8, 0, 0, v0\n v_cubeid_f32 v9, 0, 0, v0", {kSign | 1}, {0, f(4)}},
  });
}

TEST_CASE("the helpers of division go by exponent fields") {
  check_examples({
      {"v_div_scale_f32 v8, vcc, v0, v1, v0\n v_cndmask_b32 v9, 0, 1, vcc",
       {f(0x1p-96), f(1)},
       {f(0x1p-32), 1}},
      {"v_div_scale_f32 v8, vcc, v1, v1, v0", {f(0x1p100), f(0x1p126)}, {f(0x1p62)}},
      {"v_div_fixup_f32 v8, v0, 1.0, 2.0", {kInfinity}, {kGreatest}, kTowardZero},
      {"v_div_fixup_f32 v8, 0, v0, v1", {f(0x1p100), f(0x1p-100)}, {1}, kUp},
      {"v_div_fixup_f16 v8, v0, v1, v0", {3, 0x7800}, {0xaaaa0003}},
  });
}

TEST_CASE("DPP moves the second source of a reversed subtraction") {
  for (const char* target : {"gfx942", "gfx1201"}) {
    const bool cdna = target == std::string("gfx942");
    Rig rig(target);
    rig.in.v[0] = lanes_of([](u32 lane) { return lane; });
    rig.in.v[1] = lanes_of([](u32 lane) { return 100 + 10 * lane; });
    const auto in_lane_0 = [&](const std::string& name) {
      return rig.run(name + " v8, v0, v1 quad_perm:[1,0,3,2]").v[8][0];
    };
    CHECK(in_lane_0(cdna ? "v_subrev_u32" : "v_subrev_nc_u32") == 110);
    CHECK(in_lane_0("v_subrev_f32") == 99);
    CHECK(in_lane_0("v_lshlrev_b32") == (cdna ? 110 : 200));
  }
}

}  // namespace wavecheck::wave
