// What the targets with 32 lanes add to the ALU.
#include <fmt/core.h>

#include "properties/wave/examples.hpp"

namespace wavecheck::wave {
namespace {

using Values = std::vector<u32>;

Lanes first_32(const std::function<u32(u32)>& value) {
  return lanes_of([&](u32 lane) { return lane < 32 ? value(lane) : 0; });
}

// v0 holds 100 and the number of each lane, and v8 starts as kBefore.
Lanes permuted(const std::string& code, u32 exec = ~0U, const char* target = "gfx1250") {
  Rig rig(target);
  rig.in.exec = exec;
  rig.in.v[0] = lanes_of([](u32 lane) { return 100 + lane; });
  rig.in.v[8].fill(kBefore);
  return rig.run(code).v[8];
}

}  // namespace

TEST_CASE("both halves of a dual issue read before either writes") {
  check_examples(
      {
          {"v_dual_mov_b32 v8, v9 :: v_dual_add_nc_u32 v9, 1, v8", {}, {kBefore, kBefore + 1}},
          {"v_mov_b32 v8, v0\n v_dual_fmac_f32 v8, v1, v2 :: v_dual_mul_f32 v9, v8, v3",
           {f(2), f(3), f(4), f(5)},
           {f(14), f(10)}},
          {"v_cmp_eq_u32 vcc_lo, 0, v0\n v_dual_cndmask_b32 v8, v1, v2 :: v_dual_fmaak_f32 v9, v2, "
           "v3, 1.5",
           {0, 7, f(2), f(3)},
           {f(2), f(7.5)}},
      },
      "gfx1100");
  check_examples(
      {
          {"v_dual_add_f64 v[8:9], v[0:1], -v[2:3] :: v_dual_bitop2_b32 v10, v6, v9 bitop3:0x14",
           {0, 0x40080000, 0, 0x3ff00000, 0, 0, 0xff},
           {0, 0x40000000, kBefore ^ 0xff}},
      },
      "gfx1250");
}

TEST_CASE("a 16-bit result leaves the other half of its register") {
  const char* target = GENERATE("gfx1100", "gfx1201", "gfx1250");
  check_examples(
      {
          {"v_add_f16 v8.l, v0.h, v0.l\n v_add_f16 v9.h, v0.l, v0.l",
           {0x40003c00},
           {0xaaaa4200, 0x4000bbbb}},
          {"v_fma_f16 v8.h, -v0.h, s0, v0.l op_sel:[1,1,0,1]", {0x40003c00}, {0xc200bbbb}},
          {"v_mov_b32 v8, v0\n v_fmac_f16 v8.h, v0.h, v0.h", {0x40003c00}, {0x46003c00}},
          {"v_cvt_f16_f32 v8.l, v0\n v_cvt_f32_f16 v9, v1.h",
           {f(1), 0x40000000},
           {0xaaaa3c00, f(2)}},
          {"v_mov_b16 v8.h, v0.l\n v_not_b16 v9.l, v0.h\n v_and_b16 v10.h, v0.l, v0.h\n"
           "v_or_b16 v11.l, v0.l, v0.h\n v_xor_b16 v12.l, v0.l, v0.h",
           {0x0ff000ff},
           {0x00ffbbbb, 0xaaaaf00f, 0x00f0bbbb, 0xaaaa0fff, 0xaaaa0f0f}},
          {"v_cmp_gt_u16 vcc_lo, v0.h, v0.l\n v_cndmask_b16 v8.h, v0.l, v0.h, vcc_lo",
           {0x00020001},
           {0x0002bbbb}},
          {"v_swap_b16 v8.h, v8.l\n v_mov_b32 v10, v0\n v_swap_b16 v9.l, v10.h",
           {0x11112222},
           {0xbbbbaaaa, 0xaaaa1111, 0xbbbb2222}},
          {"v_cvt_i32_i16 v8, v0.h\n v_cvt_u32_u16 v9, v0.h", {0x80010000}, {0xffff8001, 0x8001}},
          {"v_alignbit_b32 v8, v0, v1, v2.h", {1, 0, 0x00040008}, {0x10000000}},
      },
      target);
}

TEST_CASE("a comparison that writes EXEC leaves VCC alone") {
  Rig rig("gfx1100");
  rig.in.vcc = 0x55;
  const Registers out = rig.run("v_cmpx_gt_u32 4, v40");
  CHECK(out.exec == 0xf);
  CHECK(out.vcc == 0x55);
}

TEST_CASE("DPP8, and DPP16's new controls") {
  CHECK(permuted("v_mov_b32 v8, v0 dpp8:[7,6,5,4,3,2,1,0]") ==
        first_32([](u32 n) { return 100 + (n ^ 7); }));
  CHECK(permuted("v_mov_b32 v8, v0 row_share:3") ==
        first_32([](u32 n) { return 103 + n / 16 * 16; }));
  CHECK(permuted("v_add3_u32 v8, v0, v0, 1 row_xmask:5") ==
        first_32([](u32 n) { return 201 + n + (n ^ 5); }));

  // Lane 0 reads lane 1, which is off.
  const auto from_idle = [](const std::string& control) {
    return permuted("v_mov_b32 v8, v0 " + control, ~2U)[0];
  };
  CHECK(from_idle("row_xmask:1") == kBefore);
  CHECK(from_idle("row_xmask:1 bound_ctrl:1") == 0);
  CHECK(from_idle("row_xmask:1 fi:1") == 101);
  CHECK(from_idle("dpp8:[1,0,3,2,5,4,7,6]") == 0);
  CHECK(from_idle("dpp8:[1,0,3,2,5,4,7,6] fi:1") == 101);
}

TEST_CASE("permutes within and across rows") {
  const std::string reverse = "s_mov_b32 s0, 0x89abcdef\n s_mov_b32 s1, 0x01234567\n";
  CHECK(permuted(reverse + "v_permlane16_b32 v8, v0, s0, s1") ==
        first_32([](u32 n) { return 100 + (n ^ 15); }));
  CHECK(permuted(reverse + "v_permlanex16_b32 v8, v0, s0, s1") ==
        first_32([](u32 n) { return 100 + (n ^ 31); }));
  CHECK(permuted("v_permlanex16_var_b32 v8, v0, v0") ==
        first_32([](u32 n) { return 100 + ((n & 16) ^ 16) + (100 + n) % 16; }));
  CHECK(permuted("v_permlane64_b32 v8, v0", ~0U, "gfx1100")[3] == kBefore);

  const auto from_idle = [](const std::string& options) {
    return permuted("v_permlane16_b32 v8, v0, 1, 0 " + options, ~2U)[0];
  };
  CHECK(from_idle("") == kBefore);
  CHECK(from_idle("op_sel:[0,1]") == 0);
  CHECK(from_idle("op_sel:[1,0]") == 101);
  CHECK(permuted("ds_bpermute_fi_b32 v8, v1, v0 offset:4", ~2U)[0] == 101);
  CHECK(permuted("ds_bpermute_b32 v8, v1, v0 offset:132")[0] == 101);
}

TEST_CASE("gfx1250's permutes within groups of lanes") {
  CHECK(permuted("v_permlane_bcast_b32 v8, v0, 3, 8") ==
        first_32([](u32 n) { return 103 + n / 8 * 8; }));
  CHECK(permuted("v_permlane_up_b32 v8, v0, 3, 8") ==
        first_32([](u32 n) { return 100 + (n % 8 < 3 ? n : n - 3); }));
  CHECK(permuted("v_permlane_down_b32 v8, v0, 3, 8") ==
        first_32([](u32 n) { return 100 + (n % 8 > 4 ? n : n + 3); }));
  CHECK(permuted("v_permlane_xor_b32 v8, v0, 8, 8") ==
        first_32([](u32 n) { return 100 + (n & ~8U); }));
  CHECK(permuted("v_permlane_idx_gen_b32 v8, v0, 4") == first_32([](u32 n) { return 4 * n; }));
}

TEST_CASE("scalar floats round and flush as vector ones do, whatever EXEC is") {
  check_examples(
      {
          {"s_add_f32 s8, s0, s1\n s_fmamk_f32 s9, s0, 10.0, s1", {f(1.5), f(2)}, {f(3.5), f(17)}},
          {"s_mov_b32 s8, s1\n s_fmac_f32 s8, s0, s0", {f(3), f(1)}, {f(10)}},
          {"s_mul_f16 s8, s0, 2.0\n s_cvt_hi_f32_f16 s9, s0\n s_cvt_f16_f32 s10, 0.5",
           {0x44003c00},
           {0x4000, f(4), 0x3800}},
          {"s_cmp_nlt_f32 s0, s1\n s_cselect_b32 s8, 1, 0\n s_cmp_lt_f32 s0, s1\n s_cselect_b32 "
           "s9, 1, 0",
           {kQuietNan, 0},
           {1, 0}},
          {"s_mov_b32 s1, exec_lo\n s_mov_b32 exec_lo, 0\n v_s_sqrt_f32 s8, |s0|\n s_mov_b32 s9, "
           "exec_lo\n s_mov_b32 exec_lo, s1",
           {f(-9)},
           {f(3), 0}},
          {"s_round_mode 1\n s_add_f32 s8, 1.0, s0\n s_round_mode 0\n s_add_f32 s9, 1.0, s0",
           {1},
           {f(1) + 1, f(1)}},
          {"s_denorm_mode 0\n s_mul_f32 s8, 1.0, s0\n s_denorm_mode 3\n s_mul_f32 s9, 1.0, s0",
           {1},
           {0, 1}},
      },
      "gfx1201");
}

TEST_CASE("new integer instructions") {
  check_examples(
      {
          {"s_add_nc_u64 s[8:9], s[0:1], 1\n s_sub_nc_u64 s[10:11], 0, s[0:1]\n s_mul_u64 "
           "s[12:13], s[0:1], 3",
           {~0U, 1},
           {0, 2, 1, i(-2), i(-3), 5}},
          {"s_pack_hl_b32_b16 s8, s0, s1", {0x11112222, 0x33334444}, {0x44441111}},
          {"s_mov_b64 s[8:9], lit64(0x80000000)", {}, {0x80000000, 0}},
          {"v_add_f64 v[8:9], lit64(0x12345678), v[0:1]", {0, 0}, {0x12345678, 0}},
          {"v_xor3_b32 v8, v0, v1, v2\n v_mad_u32 v9, v0, v1, v2", {3, 6, 12}, {9, 30}},
          {"v_minmax_i32 v8, v0, v1, v2\n v_maxmin_i32 v9, v0, v1, v2\n v_minmax_u32 v10, v0, v1, "
           "v2\n v_maxmin_u32 v11, v0, v1, v2",
           {i(-5), 9, 3},
           {3, 3, 9, 3}},
          {"v_add_nc_u64 v[8:9], v[0:1], v[2:3]\n v_sub_nc_u64 v[10:11], v[2:3], v[0:1]\n "
           "v_mul_u64 v[12:13], v[0:1], v[2:3]",
           {~0U, 0, 2, 1},
           {1, 2, 3, 0, i(-2), 0}},
          {"v_mad_nc_u64_u32 v[8:9], v0, v1, v[2:3]\n v_mad_nc_i64_i32 v[10:11], v0, v1, v[2:3]",
           {~0U, 2, 3, 0},
           {1, 2, 1, 0}},
          {"v_min_i64 v[8:9], v[0:1], 5\n v_max_i64 v[10:11], v[0:1], 5\n v_min_u64 v[12:13], "
           "v[0:1], 5\n v_max_u64 v[14:15], v[0:1], 5",
           {7, ~0U},
           {7, ~0U, 5, 0, 5, 0, 7, ~0U}},
          {"v_sat_pk4_i4_i8 v8.l, v0\n v_sat_pk4_u4_u8 v9.l, v0",
           {0x80ff0903},
           {0xaaaa8f73, 0xaaaaff93}},
          {"v_mqsad_u32_u8 v[8:11], v[0:1], v2, v[4:7]",
           {0x04030201, 0x08070605, 0x00000101, 0, 10, 20, 30, 40},
           {11, 23, 35, 47}},
      },
      "gfx1250");
}

TEST_CASE("M0 moves the source or the destination of a relative move") {
  check_examples(
      {
          {"v_nop\n s_mov_b32 m0, 2\n v_movrels_b32 v8, v0\n v_movreld_b32 v7, 5\n v_movrelsd_b32 "
           "v8, v1",
           {1, 2, 3, 4},
           {3, 5, 4}},
          {"v_nop\n s_mov_b32 m0, 0x80001\n v_movrelsd_2_b32 v0, v0", {1, 2}, {2}},
      },
      "gfx1100");
}

TEST_CASE("each operand of gfx1250 takes its own bank of registers") {
  // Register 1 of bank n holds 10^n. The fields are src0, src1, src2 and the destination.
  const std::string fill = R"(
    v_mov_b32 v1, 1
    s_set_vgpr_msb 0x40
    v_mov_b32 v1, 10
    s_set_vgpr_msb 0x80
    v_mov_b32 v1, 100
    s_set_vgpr_msb 0xc0
    v_mov_b32 v1, 1000
    v_mov_b32 v0, 0
  )";
  const auto under = [&](u32 banks, const std::string& code) {
    return fmt::format("{}s_set_vgpr_msb {}\n{}\n s_set_vgpr_msb 0\n", fill, banks, code);
  };
  check_examples(
      {
          {under(0x39, "v_mad_u32 v8, v1, v1, v1"), {}, {2000}},
          {under(0x09, "v_sub_co_u32 v8, null, v1, v1"), {}, {i(-90)}},
          {under(0x0e, "v_dual_sub_nc_u32 v8, v1, v1 :: v_dual_mov_b32 v9, v0"), {}, {i(-900)}},
          {under(0x07, "ds_store_b32 v0, v1\n ds_load_b32 v8, v0"), {}, {10}},
          {under(0x0b, "global_store_b32 v0, v1, s[42:43]\n global_load_b32 v8, v0, s[42:43]"),
           {},
           {100}},
          {under(0x02,
                 "s_getreg_b32 s0, hwreg(HW_REG_WAVE_MODE, 12, 8)\n v_add_nc_u32_e64 v8, v1, s0"),
           {},
           {108}},
      },
      "gfx1250");
}

TEST_CASE("from gfx12 on, a workgroup's id arrives in trap temporaries") {
  Rig rig("gfx1201");
  rig.launch.workgroup_size = {64};
  rig.launch.work_items = {3 * 64, 2, 2};
  rig.run_bare(R"(
    s_and_b32 s4, ttmp7, 0xffff
    s_lshr_b32 s5, ttmp7, 16
    s_bfe_u32 s6, ttmp8, 0x50019
    v_mad_u32_u24 v1, s5, 2, s4
    v_mad_u32_u24 v1, v1, 3, ttmp9
    v_mad_u32_u24 v1, v1, 2, s6
    v_lshlrev_b32 v2, 2, v1
    v_add_nc_u32 v1, 1000, v1
    global_store_b32 v2, v1, s[0:1]
    s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
    s_endpgm)");
  for (u32 wave = 0; wave < 24; ++wave) CHECK(rig.buffer()[wave] == 1000 + wave);
  CHECK(rig.buffer()[24] == 24);
}

TEST_CASE("long jumps, and the clocks of each generation") {
  check_examples({{"s_mov_b32 s8, 1\n s_add_pc_i64 4\n s_mov_b32 s8, 2", {}, {1}}}, "gfx1250");
  for (const auto& [target, read] :
       {std::pair{"gfx1100", "s_getreg_b32 s{0}, hwreg(HW_REG_SHADER_CYCLES, 0, 20)"},
        std::pair{"gfx1201", "s_sendmsg_rtn_b64 s[{0}:{1}], sendmsg(MSG_RTN_GET_REALTIME)"},
        std::pair{"gfx1250", "s_get_shader_cycles_u64 s[{0}:{1}]"}}) {
    Rig rig(target);
    const Registers out = rig.run(fmt::format(fmt::runtime(read), 0, 1) + "\n" +
                                  fmt::format(fmt::runtime(read), 2, 3));
    CHECK(out.s[2] > out.s[0]);
    CHECK(rig.approximate().size() == 1);
  }
}

}  // namespace wavecheck::wave
