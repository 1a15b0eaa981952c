#include "properties/wave/examples.hpp"

namespace wavecheck::wave {

TEST_CASE("vector sums wrap, carry or saturate") {
  check_examples({
      {"v_add_u32 v8, v0, v1\n v_add_u32 v9, v0, v1 clamp", {0xfffffffe, 5}, {3, 0xffffffff}},
      {"v_sub_u32 v8, v0, v1 clamp\n v_subrev_u32 v9, v0, v1", {1, 5}, {0, 4}},
      {"v_sub_i32 v8, v0, v1 clamp", {0x80000001, 5}, {0x80000000}},
      {"v_add_co_u32 v8, vcc, v0, v2\n v_addc_co_u32 v9, vcc, v1, v3, vcc",
       {0xffffffff, 1, 1, 2},
       {0, 4}},
      {"v_sub_co_u32 v8, s[6:7], v0, v2\n v_subb_co_u32 v9, vcc, v1, v3, s[6:7]",
       {0, 5, 1, 2},
       {0xffffffff, 2}},
      {"v_add_co_u32 v8, vcc, v0, v1 clamp", {0xffffffff, 9}, {0xffffffff}},
      {"v_lshl_add_u32 v8, v0, 36, v1\n v_add_lshl_u32 v9, v0, v1, 4\n v_xad_u32 v10, v0, v1, 1",
       {3, 1},
       {0x31, 0x40, 3}},
      {"v_lshl_add_u64 v[8:9], v[0:1], 2, s[2:3]", {0x40000001, 0, 0xfffffffc, 7}, {0, 9}},
      {"v_sad_u8 v8, v0, v1, 1\n v_msad_u8 v9, v0, v1, 1\n v_sad_hi_u8 v10, v0, v1, 1",
       {0x01050a07, 0x03010a00},
       {14, 7, 0xd0001}},
      {"v_lerp_u8 v8, v0, v1, v2", {0xff010100, 0xff020200, 0x00000100}, {0xff010200}},
  });
}

TEST_CASE("a carry mask has zeros for lanes outside EXEC") {
  Rig rig;
  rig.in.exec = 0xf0;
  rig.in.vcc = ~u64{0};
  rig.in.v[0] = lanes_of([](u32 lane) { return 0 - lane % 2; });
  CHECK(rig.run("v_add_co_u32 v1, vcc, 1, v0").vcc == 0xa0);
}

TEST_CASE("vector products") {
  check_examples({
      {"v_mul_lo_u32 v8, v0, v1\n v_mul_hi_i32 v9, v0, v1\n v_mul_hi_u32 v10, v0, v1",
       {i(-2), 3},
       {i(-6), i(-1), 2}},
      {"v_mul_i32_i24 v8, v0, v1\n v_mul_u32_u24 v9, v0, v1\n v_mul_hi_i32_i24 v10, v0, v1",
       {0x55fffffe, 0x77000003},
       {i(-6), 0x2fffffa, i(-1)}},
      {"v_mad_u64_u32 v[8:9], vcc, v0, v0, v[2:3]\n v_cndmask_b32 v10, 0, 1, vcc",
       {0xffffffff, 0, 0, 2},
       {1, 0, 1}},
      {"v_mad_i64_i32 v[8:9], vcc, v0, v1, -1", {i(-2), 3}, {i(-7), i(-1)}},
      {"v_mad_u32_u16 v8, v0, v1, 1 op_sel:[1,0,0,0]", {0x00030009, 0x00090005}, {16}},
      {"v_dot4_i32_i8 v8, v0, v1, 1\n v_dot4_u32_u8 v9, v0, v1, 1",
       {0x01ff0203, 0x04050607},
       {33, 1313}},
      {"v_dot8_i32_i4 v8, v0, v1, v2 clamp", {0x77777777, 0x77777777, 0x7fffff00}, {0x7fffffff}},

      {"v_dot2c_i32_i16 v8, v0, v1", {0xffff0002, 0x00030004}, {kBefore + 5}},
  });
  check_examples({{"v_dot2_i32_i16 v8, v0, v1, 0 op_sel:[1,0,0] op_sel_hi:[0,1,1]",
                   {0xffff0002, 0x00030004},
                   {2}}},
                 "gfx90a");
}

TEST_CASE("vector bit operations") {
  check_examples({
      {"v_lshlrev_b32 v8, 33, v0\n v_ashrrev_i32 v9, 4, v0", {0x80000001}, {2, 0xf8000000}},
      {"v_ashrrev_i64 v[8:9], 36, v[0:1]", {0, 0x80000010}, {0xf8000001, i(-1)}},
      {"v_bfe_i32 v8, v0, 4, 4\n v_bfe_u32 v9, v0, 4, 4\n v_bfe_u32 v10, v0, 0, 32",
       {0xa5},
       {i(-6), 10, 0}},
      {"v_bfe_i32 v8, v0, 28, 8", {0x90000000}, {i(-7)}},
      {"v_bfi_b32 v8, v0, v1, v2", {0xff00, 0x1234, 0x5678}, {0x1278}},
      {"v_alignbit_b32 v8, v0, v1, 36\n v_alignbyte_b32 v9, v0, v1, 5",
       {0x11223344, 0x55667788},
       {0x45566778, 0x44556677}},
      {"v_perm_b32 v8, v0, v1, v2\n v_perm_b32 v9, v0, v1, v3",
       {0x81223344, 0x5566f788, 0x07000c0d, 0x08090a0b},
       {0x818800ff, 0xff0000ff}},
      {"v_ffbh_u32 v8, v0\n v_ffbl_b32 v9, v0\n v_ffbh_u32 v10, 0\n v_bcnt_u32_b32 v11, v0, 5",
       {0x00f00000},
       {8, 20, i(-1), 9}},
      {"v_med3_i32 v8, v0, v1, v2\n v_med3_u32 v9, v0, v1, v2", {i(-5), 1, 3}, {1, 3}},
      {"v_swap_b32 v8, v0", {7}, {7}},
      {"v_accvgpr_write_b32 a3, v0\n v_accvgpr_mov_b32 a200, a3\n v_accvgpr_read_b32 v8, a200",
       {7},
       {7}},
      {"v_mov_b64 v[8:9], -1", {}, {i(-1), i(-1)}},
      {"v_pk_mov_b32 v[8:9], v[0:1], v[2:3] op_sel:[1,0]", {1, 2, 3, 4}, {2, 3}},
  });
  check_examples({{"v_bitop3_b32 v8, v0, v1, v2 bitop3:0x6b", {0xf0, 0xcc, 0xaa}, {0xffffff6b}},
                  {"v_ashr_pk_i8_i32 v8, v0, v1, 1", {i(-4), 1000}, {0xaaaa7ffe}}},
                 "gfx950");
}

TEST_CASE("a 16-bit result clears the high half, unless its instruction has op_sel") {
  check_examples({
      {"v_add_u16 v8, v0, v1", {0x1111ffff, 0x22220003}, {2}},
      {"v_mad_legacy_u16 v8, v0, v1, 1", {0x11110002, 0x22220003}, {7}},
      {"v_mad_u16 v8, v0, v1, 1", {0x11110002, 0x22220003}, {0xaaaa0007}},
      {"v_add_i16 v8, v0, v1 op_sel:[1,0,1] clamp", {0x7fff0000, 3}, {0x7fffbbbb}},
      {"v_ashrrev_i16 v8, 17, v0", {0x8000}, {0xc000}},
  });
}

TEST_CASE("packed integers take either half of each source") {
  check_examples({
      {"v_pk_add_u16 v8, v0, v1", {0x0001ffff, 0x00020003}, {0x00030002}},
      {"v_pk_sub_u16 v8, v0, v1 op_sel:[1,0] op_sel_hi:[0,1] clamp",
       {0x00010009, 0x00020003},
       {0x00070000}},
      {"v_pk_add_u16 v8, v0, 1\n v_pk_add_u16 v9, v0, 1 op_sel_hi:[1,0]\n v_pk_add_u16 v10, v0, -1",
       {0x00050005},
       {0x00050006, 0x00060006, 0x00040004}},
      {"v_pk_add_u16 v8, 1.0, v0", {0}, {0x3f800000}},
      {"v_pk_max_i16 v8, v0, v1\n v_pk_lshlrev_b16 v9, v1, v0",
       {0xffff0009, 0x00020003},
       {0x00020009, 0xfffc0048}},
  });
}

TEST_CASE("SDWA selects, extends and places bytes and halves") {
  const std::string add = "v_add_u32_sdwa v8, ";
  check_examples({
      {add + "v0, sext(v1) src0_sel:BYTE_2 src1_sel:WORD_1", {0x00850000, 0xfffe0000}, {0x83}},
      {add + "v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD", {0x180, 1}, {0x8100}},
      {add + "v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", {0x180, 1}, {0xffff8100}},
      {add + "v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", {0x180, 1}, {0xaaaa81bb}},
      {add + "s0, v1 src0_sel:BYTE_1", {0x180, 1}, {2}},
      {"v_add_f16_sdwa v8, -v0, v0 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1",
       {0x3c004200},
       {0x40000000}},
      {"v_cmp_eq_u32_sdwa s[6:7], v0, v1 src0_sel:BYTE_1\n v_cndmask_b32 v8, 0, 1, s[6:7]",
       {0x180, 1},
       {1}},
  });
}

TEST_CASE("M0 indexes the operands that it selects") {
  check_examples({
      {"v_nop\n s_set_gpr_idx_on s0, gpr_idx(SRC0)\n v_mov_b32 v8, v1\n s_set_gpr_idx_off\n "
       "v_mov_b32 v9, v1",
       {2, 11, 12, 13},
       {13, 11}},
      {"v_nop\n s_set_gpr_idx_on s0, gpr_idx(DST)\n v_mov_b32 v8, v1\n s_set_gpr_idx_off",
       {1, 11},
       {kBefore, 11}},
  });
}

}  // namespace wavecheck::wave
