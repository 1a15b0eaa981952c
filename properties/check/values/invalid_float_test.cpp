#include "properties/check/values/bench.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

struct Example {
  std::string code;
  std::string birth;  // empty if nothing is reported
  std::string_view target = "gfx942";
};

// v2 is a constant infinity, v3 is 2^127, v4 is zero and v5 a constant NaN. v9 is a NaN that the
// kernel has made.
void check(const Example& example) {
  CAPTURE(example.code, example.target);
  std::string messages =
      messages_of(example.target, "invalid-float,uninitialized",
                  "v_mov_b32 v2, 0x7f800000; v_mov_b32 v3, 0x7f000000; v_mov_b32 v4, 0;"
                  "v_mov_b32 v5, 0x7fc00000; v_sub_f32 v9, v2, v2;" +
                      example.code);
  constexpr std::string_view kEnding = ", which reaches the host in buffer";
  if (const std::size_t at = messages.find(kEnding); at != std::string::npos)
    messages.erase(at, kEnding.size());
  CHECK(messages == example.birth);
}

const std::string kMade = "v_sub_f32 makes a NaN from inf and inf (inf - inf)";

std::string division(const std::string& numerator, const std::string& denominator) {
  return "v_mov_b32 v10, " + numerator + "; v_mov_b32 v11, " + denominator +
         "; v_div_scale_f32 v12, vcc, v11, v11, v10; v_rcp_f32 v13, v12;"
         "v_div_scale_f32 v14, vcc, v10, v11, v10; v_fma_f32 v15, -v12, v13, 1.0;"
         "v_fmac_f32 v13, v15, v13; v_mul_f32 v15, v14, v13; v_fma_f32 v12, -v12, v15, v14;"
         "v_div_fmas_f32 v12, v12, v13, v15; v_div_fixup_f32 v8, v12, v11, v10";
}

TEST_CASE("an invalid float names the instruction that made it, its operands and the cause") {
  for (const Example& example : std::vector<Example>{
           {"v_mov_b32 v8, v9", kMade},
           {"v_mul_f32 v8, 0, v2", "v_mul_f32 makes a NaN from 0 and inf (0 * inf)"},
           {"v_mov_b32 v8, v3; v_fmac_f32 v8, 4.0, v8",
            "v_fmac_f32 makes inf from 4, 1.70141e+38 and 1.70141e+38 (an overflow of fp32)"},
           {"v_sqrt_f32 v8, -1.0", "v_sqrt_f32 makes a NaN from -1 (outside its domain)"},
           {"v_log_f32 v8, v4", "v_log_f32 makes -inf from 0 (a pole)"},
           {division("0", "0"), "v_div_fixup_f32 makes a NaN from 0 and 0 (0 / 0)"},
           {division("1.0", "0"), "v_div_fixup_f32 makes inf from 1 and 0 (a division by zero)"},
           {division("v2", "v2"), "v_div_fixup_f32 makes a NaN from inf and inf (inf / inf)"},
           {"v_cvt_f16_f32 v8, 0x48000000",
            "v_cvt_f16_f32 makes inf from 131072 (an overflow in narrowing to fp16)"},
           {"v_mov_b32 v8, 0x78003c00; v_pk_add_f16 v8, v8, v8",
            "v_pk_add_f16 makes inf from 32768 and 32768 (an overflow of fp16)"},
           {"v_mov_b32 v6, 1.0; v_mov_b32 v7, v3; v_pk_add_f32 v[6:7], v[6:7], v[6:7];"
            "v_add_f32 v8, v6, v7",
            "v_pk_add_f32 makes inf from 1.70141e+38 and 1.70141e+38 (an overflow of fp32)"},
           {"v_rcp_f64 v[6:7], 0; v_mov_b32 v8, v7", "v_rcp_f64 makes inf from 0 (a pole)"},
           {"v_mov_b32 v8, 0; v_cvt_pk_fp8_f32 v8, 1.0, v3",
            "v_cvt_pk_fp8_f32 makes a NaN from 1.70141e+38 (an overflow in narrowing to fp8_fnuz)"},
           {"v_mov_b32 v8, 0; v_cvt_pk_fp8_f32 v8, v3, 1.0; v_cvt_pk_fp8_f32 v8, 0, 0 "
            "op_sel:[0,0,1]",
            "v_cvt_pk_fp8_f32 makes a NaN from 1.70141e+38 (an overflow in narrowing to fp8)",
            "gfx950"},
           {"v_mov_b32 v6, 0x7c00; v_dot2_f32_f16 v8, v6, v4, 0",
            "v_dot2_f32_f16 makes a NaN from inf, 0, 0, 0 and 0 (0 * inf or inf - inf among its "
            "products)"},
           {"v_mfma_f32_4x4x1_16b_f32 v[8:11], v3, v3, 0",
            "v_mfma_f32_4x4x1_16b_f32 makes inf (an overflow of fp32)"},
           {"v_mfma_f32_4x4x1_16b_f32 v[8:11], v2, v4, 0",
            "v_mfma_f32_4x4x1_16b_f32 makes a NaN (0 * inf or inf - inf among its products)"},
           {"ds_write_b32 v1, v3; ds_add_f32 v1, v3; ds_read_b32 v8, v1",
            "ds_add_f32 makes inf from 1.70141e+38 and 1.70141e+38 (an overflow of fp32)"},
           {"s_mov_b32 s4, 0x7f800000; s_mul_f32 s5, s4, 0; v_mov_b32 v8, s5",
            "s_mul_f32 makes a NaN from inf and 0 (0 * inf)", "gfx1201"},
           {"v_dual_add_f32 v7, 1.0, v4 :: v_dual_mul_f32 v8, 0, v2",
            "v_add_f32 :: v_mul_f32 makes a NaN from 0 and inf (0 * inf)", "gfx1100"},
           {"v_rcp_f32 v8, v4; v_mul_f32 v8, 0, v8",
            "v_mul_f32 makes a NaN from 0 and inf (0 * inf); that infinity comes from here: "
            "v_rcp_f32 makes inf from 0 (a pole)"},
       })
    check(example);
}

TEST_CASE("a made NaN keeps its birth on its way to the host") {
  const std::string to_bf16 =
      "v_bfe_u32 v6, v9, 16, 1; s_movk_i32 s4, 0x7fff; v_add3_u32 v6, v9, v6, s4;";
  for (const Example& example : std::vector<Example>{
           {"v_fma_f32 v8, -v9, 2.0, 1.0; v_exp_f32 v8, v8", kMade},
           {division("v9", "1.0"), kMade},
           {"v_xor_b32 v6, 4, v1; ds_bpermute_b32 v8, v6, v9", kMade},
           {"v_add_f32_dpp v8, v9, v4 row_ror:1", kMade},
           {"v_readlane_b32 s4, v9, 3; s_mov_b32 s5, s4; v_add_f32 v8, s5, v4", kMade},
           {"v_readfirstlane_b32 s4, v9; v_mov_b32 v8, 0; v_writelane_b32 v8, s4, 5", kMade},
           {"ds_write_b32 v1, v9; ds_read_u16 v8, v1 offset:2", kMade},
           {"scratch_store_dword v4, v9, off; scratch_load_dword v8, v4, off", kMade},
           {"global_store_dword v1, v9, s[0:1] offset:1024; s_load_dword s4, s[0:1], 1024; "
            "v_mov_b32 v8, s4",
            kMade},
           {"global_atomic_add_f32 v1, v9, s[0:1] offset:1024;"
            "global_atomic_swap v8, v1, v4, s[0:1] offset:1024 sc0",
            kMade},
           {"ds_write_b32 v1, v4; ds_cmpst_b32 v1, v4, v9; ds_read_b32 v8, v1", kMade},
           {"v_cvt_f16_f32 v6, v9; v_pack_b32_f16 v6, v4, v6; v_pk_mul_f16 v8, v6, v6", kMade},
           {"v_cvt_pk_bf16_f32 v6, 1.0, v9; v_and_b32 v8, 0xffff0000, v6", kMade, "gfx950"},
           {"v_mov_b32 v6, 0; v_cvt_pk_bf8_f32 v6, v9, 1.0; v_cvt_f32_bf8 v8, v6", kMade},
           {to_bf16 + "v_lshrrev_b32 v8, 16, v6", kMade},
           {to_bf16 +
                "v_mov_b32 v7, 0x7fff0000; v_cmp_o_f32 vcc, v9, v9; v_cndmask_b32 v8, v7, v6, vcc",
            kMade},
           {"s_movk_i32 s6, 0x1f8; v_cmp_class_f32 vcc, v9, s6; v_cndmask_b32 v8, v5, v4, vcc",
            kMade},
           {"v_cmp_o_f32 s[6:7], v4, v9; v_cmp_eq_f32 vcc, 0, v4; s_and_b64 vcc, vcc, s[6:7];"
            "v_cndmask_b32 v8, v5, v4, vcc",
            kMade},
           {"v_cmp_o_f32 vcc, v9, v9; ds_write_b32 v1, v4; v_cndmask_b32 v8, v5, v4, vcc", kMade},
           {"s_mov_b32 s4, 0x7f800000; s_mul_f32 s5, s4, 0; s_cmp_o_f32 s5, s5;"
            "s_cselect_b32 s4, 0, 0x7fc00000; v_mov_b32 v8, s4",
            "s_mul_f32 makes a NaN from inf and 0 (0 * inf)", "gfx1201"},
           {"v_cvt_f64_f32 v[6:7], v9; v_mov_b32 v10, 0x7ff80000; v_cmp_lt_f64 vcc, 0, v[6:7];"
            "v_cndmask_b32 v8, v10, v4, vcc",
            kMade},
           {"v_cvt_f16_f32 v6, v9; v_mov_b32 v10, 0x7e00; v_cmp_o_f16 vcc, v6, v6;"
            "v_cndmask_b32 v8, v10, v4, vcc",
            kMade},
           {"v_mfma_f32_4x4x1_16b_f32 v[12:15], v9, v4, 0;"
            "v_mfma_f32_4x4x1_16b_f32 v[12:15], v4, v4, v[12:15]; v_mov_b32 v8, v14",
            kMade},
           {"v_mov_b32 v12, 0; v_cvt_f16_f32 v12, v9;"
            "v_mov_b32 v13, 0; v_mov_b32 v14, 0; v_mov_b32 v15, 0;"
            "v_wmma_f16_16x16x16_f16 v[16:19], v[12:15], v[12:15], 0; v_mov_b32 v8, v16",
            kMade, "gfx1201"},
           {"v_lshlrev_b32 v6, 3, v0; ds_write2_b32 v6, v9, v9 offset1:1; ds_read_b64_tr_b16 "
            "v[10:11], v6; v_mov_b32 v8, v10",
            kMade, "gfx950"},
       })
    check(example);
}

TEST_CASE("a NaN or an infinity that is masked, given or only passing is no finding") {
  for (const std::string& code : std::vector<std::string>{
           "v_max_f32 v8, v9, v4",
           "v_cmp_eq_u32 vcc, v0, v0; v_cndmask_b32 v8, v9, v4, vcc",
           "v_cmp_eq_u32 vcc, v0, v0; v_cndmask_b32 v8, v9, v5, vcc",
           "v_cmp_u_f32 vcc, v9, v9; v_cndmask_b32 v8, v9, v2, vcc",
           "v_log_f32 v6, v4; v_cmp_eq_u32 vcc, v0, v0; v_cndmask_b32_e64 v8, v6, -v2, vcc",
           "v_cmp_u_f32 vcc, v9, v9; v_cmp_eq_u32 vcc, v0, v0; v_cndmask_b32 v8, v9, v5, vcc",
           "v_cmp_u_f32 s[6:7], v9, v9; v_cmp_eq_u32 vcc, v0, v0; v_cndmask_b32 v8, v4, v5, vcc",
           "v_cmp_u_f32 vcc, v9, v9; v_cndmask_b32_e64 v8, v0, -1, vcc",
           // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the second round tests a given NaN
           "v_mov_b32 v6, v9; s_mov_b32 s4, 2; again: v_cmp_u_f32 vcc, v6, v6; ds_write_b32 v1, v4;"
           "v_cndmask_b32 v8, v9, v5, vcc; v_mov_b32 v6, v5; s_lshr_b32 s4, s4, 1;"
           "s_cbranch_scc1 again",
           // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): the high word of an infinite double
           "v_cvt_f64_f32 v[6:7], v9; v_mov_b32 v10, 0x7ff00000; v_cmp_o_f64 vcc, v[6:7], v[6:7];"
           "v_cndmask_b32 v8, v10, v7, vcc",
           "v_log_f32 v6, v4; v_add_f32 v8, 0xff800000, v6",
           "v_rcp_f32 v6, v4; v_rcp_f32 v8, v6",
           "v_add_f32 v8, 1.0, v5",
           "v_mul_f32 v8, -2.0, v2",
           "v_mov_b32 v8, 0; v_cvt_pk_fp8_f32 v8, v2, v5",
           "v_mfma_f32_4x4x1_16b_f32 v[8:11], v5, v4, 0",
           "v_mov_b32 v8, v9; v_mov_b32 v8, v5",
           "v_mov_b32 v8, v9; ds_write_b32 v1, v5; ds_read_b32 v8, v1",
           "ds_write_b32 v1, v9; ds_write_b32 v1, v5; ds_read_b32 v8, v1",
           "global_store_dword v1, v9, s[0:1]; v_mov_b32 v8, v5",
           "global_store_dword v1, v9, s[0:1] offset:1024; v_mov_b32 v8, 0",
           "v_rcp_f32 v6, v4; v_cvt_i32_f32 v8, v6",
           "v_add_u32 v8, 0x00c00000, v3",
           "v_or_b32 v8, -1, v9",
           "v_mov_b32 v6, 0x7800; v_pk_add_f16 v6, v6, v6; v_lshrrev_b32 v8, 16, v6",
           "v_cvt_f32_u32 v6, v0; s_mov_b64 exec, -2; v_rcp_f32 v8, v6",
           division("0", "2.0"),
           division("1.0", "v2"),
           division("v2", "2.0"),
       })
    check({code, ""});
}

TEST_CASE("a NaN is defined: it may decide a branch, and lie beside undefined bits") {
  check({"v_mov_b32 v8, 0; v_cmpx_u_f32 vcc, v9, v9", ""});
  check({"v_cvt_f16_f32 v6.l, v9; v_cmpx_u_f16 v6.l, v6.l; v_cvt_f32_f16 v8, v6.l", kMade,
         "gfx1100"});
}

}  // namespace
}  // namespace wavecheck::check
