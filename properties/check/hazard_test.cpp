#include <fmt/core.h>

#include "properties/check/timing_bench.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

std::string verdict(std::string_view target, const std::string& code) {
  return verdict_of(target, "hazard", code);
}

struct Example {
  std::string target, first, second;
  int wait_states;
};

// With one wait state too few there is one finding, and with enough there is none.
void check_examples(std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    CAPTURE(example.target, example.first, example.second);
    const auto verdict_with = [&](int between) {
      return verdict(example.target, fmt::format("{}; .rept {}; s_nop 0; .endr; {}", example.first,
                                                 between, example.second));
    };
    CHECK(verdict_with(example.wait_states).empty());
    if (example.wait_states == 0) continue;
    const std::string found = verdict_with(example.wait_states - 1);
    CHECK_THAT(found, test::contains(fmt::format("needs {}; `s_nop 0`", example.wait_states)));
    CHECK(found.find('\n') == std::string::npos);
  }
}

const std::string kMfma = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[8:11]";
const std::string kUse = "v_mov_b32 v20, v5";

TEST_CASE("a hazard names the register and what is missing") {
  CHECK(verdict("gfx942", kMfma + "; s_nop 1;" + kUse + "; v_mov_b32 v21, v6") ==
        "hazard: v5 is read 2 wait states after a matrix instruction began to write it, but needs "
        "7; `s_nop 4` before it would do");
  CHECK_THAT(verdict("gfx950", "v_mfma_f32_32x32x4_2b_f16 v[4:35], v[0:1], v[2:3], 0;" + kUse),
             test::contains("needs 20; `s_nop 15` and `s_nop 3` before"));
}

TEST_CASE("a later matrix instruction waits for the passes of the one before it") {
  const std::string both = kMfma + "; v_mfma_f32_16x16x16_f16 v[12:15], v[0:1], v[2:3], 0;";
  CHECK_THAT(verdict("gfx942", both + kUse), test::contains("is read 4 wait states after"));
  CHECK(verdict("gfx942", both + "s_nop 2;" + kUse).empty());
}

TEST_CASE("a matrix instruction needs wait states by its passes") {
  const std::string dgemm = "v_mfma_f64_16x16x4f64 v[4:11], v[0:1], v[2:3], 0";
  const std::string scaled = "v_mfma_f32_16x16x128_f8f6f4 v[4:7], ";
  const auto accumulating = [](const char* c) {
    return fmt::format("v_mfma_f32_16x16x16f16 v[12:15], v[0:1], v[2:3], {}", c);
  };
  const std::string product = "v_mfma_f32_16x16x16f16 v[4:7], v[0:1], v[2:3], v[8:11]";
  check_examples({
      {"gfx90a", product, kUse, 11},
      {"gfx942", product, kUse, 7},
      {"gfx950", product, kUse, 8},
      {"gfx942", product, "ds_write_b32 v0, v4", 7},
      {"gfx942", product, "v_mov_b32 v7, 0", 7},
      {"gfx942", product, "v_mov_b32 v8, 0", 3},
      {"gfx942", product, "v_mov_b32 v2, 0", 0},
      {"gfx942", product, accumulating("v[4:7]"), 0},
      {"gfx90a", product, accumulating("v[6:9]"), 8},
      {"gfx942", product, accumulating("v[6:9]"), 5},
      {"gfx950", product, accumulating("v[6:9]"), 6},
      {"gfx942", product, "v_mfma_f32_16x16x16_f16 v[12:15], v[4:5], v[2:3], 0", 7},
      {"gfx942", "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, 0", "v_accvgpr_read_b32 v1, a3", 10},
      {"gfx942", "v_mfma_f32_4x4x4_16b_f16 v[4:7], v[0:1], v[2:3], 0", accumulating("v[4:7]"), 2},
      {"gfx950", scaled + "v[8:15], v[16:23], 0", kUse, 12},
      {"gfx950", scaled + "v[8:11], v[16:19], 0 cbsz:4 blgp:4", kUse, 8},
      {"gfx90a", dgemm, kUse, 11},
      {"gfx950", dgemm, kUse, 19},
      {"gfx942", dgemm, "ds_write_b32 v0, v4", 18},
      {"gfx942", dgemm, "v_fma_f64 v[20:21], v[0:1], v[0:1], v[0:1]", 2},
      {"gfx942", "v_mov_b32 v2, 0", product, 2},
      {"gfx942", "v_cmpx_eq_u32 vcc, v0, v0", product, 4},
  });
}

TEST_CASE("a sparse product accumulates in its result, and its indices are a factor") {
  const std::string sparse = "v_smfmac_f32_16x16x32_f16 v[4:7], v[0:1], v[8:11], v12";
  check_examples({
      {"gfx942", sparse, kUse, 7},
      {"gfx942", sparse, sparse, 0},
      {"gfx942", "v_mov_b32 v12, 0", sparse, 2},
      {"gfx942", sparse, "v_smfmac_f32_16x16x32_f16 v[16:19], v[0:1], v[8:11], v5", 7},
      {"gfx942", "v_smfmac_f32_32x32x16_f16 v[4:19], v[0:1], v[20:23], v2", kUse, 11},
  });
}

TEST_CASE("gfx908 has rules of its own for MFMA and the AGPRs") {
  const std::string product = "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[4:7]";
  const std::string read = "v_accvgpr_read_b32 v1, a0";
  const std::string write = "v_accvgpr_write_b32 a0, v1";
  check_examples({
      {"gfx908", product, read, 10},
      {"gfx908", product, write, 7},
      {"gfx908", product, "v_accvgpr_write_b32 a4, v1", 5},
      {"gfx908", product, "v_mfma_f32_16x16x16f16 a[8:11], a[0:1], v[2:3], a[8:11]", 4},
      {"gfx908", product, "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]", 0},
      {"gfx908", product, "v_mfma_f32_16x16x16f16 a[8:11], v[0:1], v[2:3], a[2:5]", 2},
      {"gfx908", write, read, 3},
      {"gfx908", "v_accvgpr_write_b32 a4, v1", product, 1},
      {"gfx908", "v_mov_b32 v1, 0", write, 2},
      {"gfx908", read, "global_store_dword v0, v1, s[0:1]", 2},
      {"gfx90a", write, read, 0},
  });
}

TEST_CASE("gfx906 has the hazards that are older than MFMA, and gfx1030 has one of its own") {
  const std::string write = "v_mov_b32 v1, v0";
  const std::string dpp = "v_mov_b32_dpp v2, v1 row_shr:1";
  const std::string atomic = "global_atomic_fmax v0, v1, s[0:1]";
  check_examples({
      {"gfx906", write, dpp, 2},
      {"gfx906", "global_store_dwordx4 v0, v[4:7], s[0:1]", "v_mov_b32 v6, 0", 1},
      {"gfx906", "v_dot4_i32_i8 v1, v2, v3, v1", "v_mov_b32 v2, v1", 0},
      {"gfx1030", write, dpp, 0},
      {"gfx1030", atomic, "s_denorm_mode 15", 3},
      {"gfx1030", atomic + ";" + write, "s_denorm_mode 15", 0},
  });
}

TEST_CASE("the other hazards of gfx9 need their wait states") {
  const std::string write = "v_mov_b32 v1, v0";
  const std::string dpp = "v_mov_b32_dpp v2, v1 row_shr:1";
  const std::string compare = "v_cmp_ne_u32 vcc, v0, v0";
  const std::string lane = "v_readfirstlane_b32 s4, v0";
  const std::string store = "global_store_dwordx4 v0, v[4:7], s[0:1]";
  const std::string offset_store =
      "s_mov_b64 s[4:5], 0; s_mov_b64 s[6:7], 0; buffer_store_dwordx4 v[4:7], v0, s[4:7], s4 offen";
  const std::string dot = "v_dot4_i32_i8 v1, v2, v3, v1";
  check_examples({
      {"gfx90a", write, dpp, 2},
      {"gfx942", "v_cmpx_eq_u32 vcc, v0, v0", dpp, 5},
      {"gfx942", "v_cmpx_eq_u32 vcc, v0, v0", store, 0},
      {"gfx90a", "v_mov_b32 v1, s0; s_nop 0; v_readfirstlane_b32 s0, v1", store, 5},
      {"gfx90a", "v_mov_b32 v1, s0; s_nop 0; v_readfirstlane_b32 s0, v1; s_or_b32 s0, s0, 0", store,
       0},
      {"gfx90a", compare, "v_div_fmas_f32 v1, v1, v1, v1", 4},
      {"gfx90a", lane, "v_readlane_b32 s5, v1, s4", 4},
      {"gfx90a", lane, "v_mov_b32 v1, s4", 0},
      {"gfx942", lane, "v_mov_b32 v1, s4", 2},
      {"gfx942", lane, "s_mov_b32 s5, s4", 0},
      {"gfx942", compare, "v_addc_co_u32 v1, vcc, v1, v1, vcc", 0},
      {"gfx942", write, "v_readfirstlane_b32 s4, v1", 1},
      {"gfx90a", store, "v_mov_b32 v6, 0", 1},
      {"gfx942", store, "v_mov_b32 v6, 0", 2},
      {"gfx942", "global_store_dwordx2 v0, v[6:7], s[0:1]", "v_mov_b32 v6, 0", 0},
      {"gfx90a", offset_store, "v_mov_b32 v6, 0", 0},
      {"gfx942", offset_store, "v_mov_b32 v6, 0", 1},
      {"gfx950", offset_store, "v_mov_b32 v6, 0", 1},
      {"gfx942", "v_cvt_sr_fp8_f32 v1, v0, v2 op_sel:[0,0,1,0]", "v_mov_b32 v2, v1", 1},
      {"gfx942", "v_cvt_sr_fp8_f32 v1, v0, v2", "v_mov_b32 v2, v1", 0},
      {"gfx950", "v_cvt_scalef32_pk_fp4_f32 v1, v0, v0, 1.0 op_sel:[0,0,1,0]", "v_mov_b32 v2, v1",
       1},
      {"gfx950", "v_cvt_scalef32_sr_pk_fp4_f32 v1, v[2:3], v0, 1.0 op_sel:[0,0,1,0]",
       "v_mov_b32 v2, v1", 1},
      {"gfx942", "s_mov_b32 m0, 4", "global_load_lds_dword v0, s[0:1]", 1},
      {"gfx942", "s_mov_b32 m0, 4", "buffer_load_dword v0, s[4:7], 0 offen lds", 0},
      {"gfx90a", "s_mov_b32 m0, 1", "s_movrels_b32 s4, s5", 1},
      {"gfx90a", "v_exp_f32 v1, v0", "v_add_f32 v2, v1, v1", 0},
      {"gfx942", "v_exp_f32 v1, v0", "v_add_f32 v2, v1, v1", 1},
      {"gfx942", "v_exp_f32 v1, v0", "v_rcp_f32 v2, v1", 0},
      {"gfx942", "v_mov_b32_sdwa v1, v0 dst_sel:WORD_1", "v_mov_b32 v2, v1", 1},
      {"gfx942", "v_fma_f16 v1, v0, v0, v0 op_sel:[0,0,0,1]", "v_mov_b32 v2, v1", 1},
      {"gfx950", write, "v_permlane32_swap_b32 v1, v2", 2},
      {"gfx942", dot, dot, 0},
      {"gfx942", dot, "v_dot4_i32_i8 v5, v1, v3, v5", 3},
      {"gfx90a", dot, "v_mov_b32 v2, v1", 3},
      {"gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0",
       "s_getreg_b32 s4, hwreg(HW_REG_MODE)", 2},
      {"gfx1100", write, dpp, 0},
  });
}

TEST_CASE("a wide store with an SGPR for its offset is an error only where that was measured") {
  const std::string code =
      "s_mov_b64 s[4:5], 0; s_mov_b64 s[6:7], 0;"
      "buffer_store_dwordx4 v[4:7], v0, s[4:7], s4 offen; v_mov_b32 v6, 0";
  CHECK(verdict("gfx950", code).starts_with("hazard: v6 is overwritten"));
  CHECK(verdict("gfx942", code).starts_with("hazard (precaution): v6 is overwritten"));
}

TEST_CASE("wait states are counted along the path that a wave takes") {
  const auto skipping = [](const char* branch) {
    return "s_cmp_eq_u32 0, 0;" + kMfma + ";" + branch + " past; s_nop 5; past:" + kUse;
  };
  CHECK(verdict("gfx942", skipping("s_cbranch_scc0")).empty());
  CHECK_THAT(verdict("gfx942", skipping("s_cbranch_scc1")), test::contains("1 wait state after"));
  CHECK(verdict("gfx942", "s_cmp_eq_u32 0, 0;" + kMfma +
                              "; s_cbranch_scc1 near; s_branch far; near: s_nop 4;" + kUse +
                              "; far:")
            .empty());
  CHECK_FALSE(is_watched("gfx942", "hazard", kMfma + "; s_nop 6;" + kUse));
}

TEST_CASE("a 64-bit MFMA of gfx90a hides a result from the memory instruction after it") {
  const std::string write = "v_mov_b32 v20, 0;";
  const std::string dgemm = "v_mfma_f64_16x16x4f64 v[4:11], v[0:1], v[2:3], 0;";
  const std::string store = "ds_write_b32 v0, v20";
  CHECK_THAT(verdict("gfx90a", write + dgemm + store),
             test::contains("across a 64-bit MFMA, 1 wait state after"));
  CHECK(verdict("gfx90a", write + dgemm + "s_nop 0;" + store).empty());
  CHECK(verdict("gfx90a", write + store).empty());
  CHECK(verdict("gfx942", write + dgemm + store).empty());
}

}  // namespace
}  // namespace wavecheck::check
