// The hazards and waits of RDNA and gfx1250. Each example must give the same in a run and in lint.
#include <fmt/core.h>

#include "properties/check/timing_bench.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

std::string times(int count, const std::string& code) {
  return fmt::format(".rept {}; {}; .endr;", count, code);
}

struct Example {
  std::string target, first, second;
  std::string remedy;  // empty if the two need none
  std::string kind = "hazard";
  unsigned wave_size = 32;
};

// Without the remedy there is one finding, which names it, and with it there is none.
void check_examples(std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    CAPTURE(example.target, example.first, example.second, example.remedy);
    const auto verdict_with = [&](const std::string& between) {
      return agreed_verdict_of(example.target,
                               fmt::format("{}; {}; {}", example.first, between, example.second),
                               example.wave_size);
    };
    CHECK(verdict_with(example.remedy).empty());
    if (example.remedy.empty()) continue;
    const std::string found = verdict_with("");
    CAPTURE(found);
    CHECK(found.starts_with(example.kind + ": "));
    CHECK_THAT(found, test::contains("`" + example.remedy + "`"));
    CHECK(found.find('\n') == std::string::npos);
  }
}

const std::string kOther = "v_mov_b32 v60, 0";
const std::string kWmma = "v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], v[24:31];";
const std::string kExpert = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2; s_wait_alu 0;";
const std::string kLateReplay = "s_setreg_imm32_b32 hwreg(1, 25, 1), 1;";

TEST_CASE("v_permlane needs a real vector instruction after v_cmpx") {
  const std::string compare = "v_cmpx_eq_u32 v0, v0";
  const std::string permlane = "v_permlanex16_b32 v1, v2, s2, s3";
  for (const char* target : {"gfx1100", "gfx1201", "gfx1250"})
    check_examples(
        {{target, compare, permlane, "v_mov_b32 v0, v0"},
         {target, compare + "; s_nop 9", permlane, "v_mov_b32 v0, v0"},
         {target, compare + "; v_nop", permlane, "v_mov_b32 v0, v0", "hazard (precaution)"},
         {target, "s_mov_b32 exec_lo, -1", permlane, ""}});
}

TEST_CASE("a WMMA of RDNA cannot take the last one's result as a factor at once") {
  const std::string wide = "v_wmma_f32_16x16x16_f16 v[16:23], v[4:11], v[4:11], 0";
  const std::string narrow = "v_wmma_f32_16x16x16_f16 v[16:23], v[4:7], v[8:11], 0";
  check_examples({
      {"gfx1100", wide, "v_wmma_f32_16x16x16_f16 v[24:31], v[4:11], v[16:23], 0", "v_nop"},
      {"gfx1100", wide, "v_wmma_f32_16x16x16_f16 v[24:31], v[4:11], v[4:11], v[16:23]", ""},
      {"gfx1201", narrow + "; s_nop 9", "v_wmma_f32_16x16x16_f16 v[24:31], v[20:23], v[8:11], 0",
       "v_nop"},
      {"gfx1201", narrow, "v_add_f32 v1, v16, v16", ""},
      {"gfx1151", wide, "v_wmma_f32_16x16x16_f16 v[24:31], v[4:11], v[16:23], 0", "v_nop"},
      {"gfx1200", narrow, "v_swmmac_f32_16x16x32_f16 v[24:31], v[4:7], v[8:15], v16", "v_nop"},
      {"gfx1200", narrow, "v_swmmac_f32_16x16x32_f16 v[16:23], v[4:7], v[8:15], v1", ""},
  });
}

TEST_CASE("vector instructions run beside a WMMA of gfx1250 for as long as its shape says") {
  struct Row {
    std::string first, second;
    int nops;
  };
  const std::string use = "v_add_f32 v40, v16, v16";
  const std::string mixed = "v_wmma_f32_16x16x128_f8f6f4 v[16:23], ";
  for (const auto& [first, second, nops] : std::initializer_list<Row>{
           {kWmma, use, 4},
           {kWmma, "v_exp_f32 v40, v23", 4},
           {"v_swmmac_f32_16x16x64_f16 v[16:23], v[0:7], v[24:39], v8;", use, 2},
           {kWmma, "v_mov_b32 v17, 0", 4},
           {kWmma, "v_dual_mov_b32 v40, 0 :: v_dual_mov_b32 v9, 0", 4},
           {kWmma, "v_mov_b32 v24, 0", 4},
           {kWmma, "v_add_f32 v40, v8, v24", 0},
           {kWmma, "ds_store_b32 v60, v16", 0},
           {kWmma, "v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], v[16:23]", 0},
           {kWmma, "v_wmma_f32_16x16x32_f16 v[32:39], v[16:23], v[8:15], 0", 5},
           {"v_wmma_i32_16x16x64_iu8 v[16:23], v[0:7], v[8:15], 0;", use, 8},
           {"v_wmma_f32_16x16x64_fp8_fp8 v[16:23], v[0:7], v[8:15], 0;", use, 1},
           {"v_wmma_f32_16x16x128_fp8_fp8 v[16:23], v[0:15], v[0:15], 0;", use, 3},
           {mixed + "v[0:15], v[0:15], 0;", use, 3},
           {mixed + "v[0:7], v[0:7], 0 matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP4;",
            use, 1},
           {"v_wmma_f32_16x16x4_f32 v[16:23], v[0:1], v[2:3], 0;", use, 0}}) {
    CAPTURE(first, second);
    const std::string start = fmt::format("{};{}s_nop 15;", kOther, first);
    CHECK(agreed_verdict_of("gfx1250", fmt::format("{}{}{}", start, times(nops, "v_nop"), second))
              .empty());
    if (nops > 0)
      CHECK_THAT(agreed_verdict_of("gfx1250",
                                   fmt::format("{}{}{}", start, times(nops - 1, kOther), second)),
                 test::contains(fmt::format("but needs {}; `v_nop` before it would do", nops)));
  }
  check_examples(
      {{"gfx1250", kWmma + times(3, kOther), "v_mov_b32 v24, 0", "v_nop", "hazard (precaution)"},
       {"gfx1250", kWmma + times(3, kOther), "v_mov_b32 v8, 0", "v_nop"}});
  CHECK(agreed_verdict_of("gfx1250", kWmma + "v_nop;" + use + "; v_mov_b32 v41, v17") ==
        "hazard: v16 is read 1 vector instruction after a WMMA began to write it, but needs 4; 3 "
        "times `v_nop` before it would do");
}

TEST_CASE("a transcendental is not interlocked on gfx1100 and gfx1250") {
  const std::string root = "v_sqrt_f32 v1, v2;";
  const std::string use = "v_add_f32 v3, v1, v1";
  const std::string wait = "s_waitcnt_depctr depctr_va_vdst(0)";
  check_examples({
      {"gfx1100", root + times(5, kOther), use, wait},
      {"gfx1100", root + times(6, kOther), use, ""},
      {"gfx1151", root, use, ""},
      {"gfx1100", root + "v_exp_f32 v4, v2", "v_exp_f32 v5, v1", wait},
      {"gfx1100", root + times(2, "v_exp_f32 v4, v2"), use, ""},
      {"gfx1100", root + "ds_store_b32 v0, v0", use, ""},
      {"gfx1100", root + "s_waitcnt_depctr depctr_va_vdst(1)", use, wait},
      {"gfx1201", root, use, ""},
      {"gfx1250", root, use, "v_nop"},
      {"gfx1250", root, "v_mov_b32 v2, 0", "v_nop"},
      {"gfx1250", root, "v_exp_f32 v2, v1", ""},
      {"gfx1250", root + kOther, use, ""},
  });
}

TEST_CASE("a wave of 64 lanes on gfx11 forwards nothing across EXEC, and no new mask") {
  const std::string wait = "s_waitcnt_depctr depctr_va_vdst(0)";
  const auto across = [](int before, int after) {
    return "v_mov_b32 v1, 0;" + times(before, kOther) + "s_mov_b64 exec, -1; v_mov_b32 v2, 0;" +
           times(after, kOther);
  };
  const std::string both = "v_add_f32 v3, v1, v2";
  const std::string masked = "v_cndmask_b32 v1, 0, 1, s[4:5];";
  const std::string rewritten = masked + "s_mov_b64 s[4:5], 0";
  check_examples({
      {"gfx1100", across(2, 4), both, wait, "hazard", 64},
      {"gfx1100", across(3, 0), both, "", "hazard", 64},
      {"gfx1100", across(0, 5), both, "", "hazard", 64},
      {"gfx1100", across(0, 0), "v_add_f32 v3, v2, v2", "", "hazard", 64},
      {"gfx1100", across(0, 0), "v_cvt_f32_f64 v3, v[1:2]", "", "hazard", 64},
      {"gfx1151", across(0, 0), "v_mov_b16 v1.h, v2.h", "", "hazard", 64},
      {"gfx1100", across(0, 0), both, ""},
      {"gfx1201", across(0, 0), both, "", "hazard", 64},
      {"gfx1100", rewritten, "s_mov_b32 s6, s5", "s_waitcnt_depctr depctr_sa_sdst(0)", "hazard",
       64},
      {"gfx1100", masked + "v_cmp_eq_u32 s[4:5], v0, v0", masked,
       "s_waitcnt_depctr depctr_va_sdst(0)", "hazard", 64},
      {"gfx1100", "v_mov_b32 v1, s4; s_mov_b32 s4, 0", "s_mov_b32 s6, s4", "", "hazard", 64},
      {"gfx1100", "v_cndmask_b32 v1, 0, 1, s4; s_mov_b32 s4, 0", "s_mov_b32 s6, s4", ""},
  });
}

TEST_CASE("gfx1201 forwards no new value of an SGPR that a vector instruction has read") {
  const std::string read = "v_mov_b32 v1, s4;";
  const std::string scalar = "s_wait_alu depctr_sa_sdst(0)";
  const std::string select = "v_cndmask_b32 v1, v2, v3, vcc_lo;";
  check_examples({
      {"gfx1201", read + "s_mov_b32 s4, 1", read, scalar},
      {"gfx1201", read + "s_mov_b32 s5, 1", "s_mov_b32 s8, s5", scalar},
      {"gfx1201", read + "s_mov_b32 s6, 1", "v_mov_b32 v1, s6", ""},
      {"gfx1201", "s_mov_b32 s4, 1", read, ""},
      {"gfx1201", read + "v_readfirstlane_b32 s4, v0", read, "s_wait_alu depctr_va_sdst(0)"},
      {"gfx1201",
       read + "v_readfirstlane_b32 s4, v0; s_mov_b32 s8, 0; s_wait_alu depctr_va_sdst(1)", read,
       "s_wait_alu depctr_va_sdst(0)"},
      {"gfx1201",
       read +
           "v_readfirstlane_b32 s4, v0; v_readfirstlane_b32 s8, v0; s_wait_alu depctr_va_sdst(1)",
       read, ""},
      {"gfx1201", read + "v_readfirstlane_b32 s4, v0; s_mov_b32 s8, s4", read, ""},
      {"gfx1201", select + "v_cmp_eq_u32 vcc_lo, v0, v0", select, "s_wait_alu depctr_va_vcc(0)"},
      {"gfx1201", "v_add_co_ci_u32 v1, vcc_lo, v0, v0, vcc_lo", select,
       "s_wait_alu depctr_va_vcc(0)"},
      {"gfx1201", read + "s_mov_b32 s4, 1; s_load_b32 s9, s[0:1], 0", read, ""},
      {"gfx1201", read + "s_mov_b32 s4, 1;" + times(9, "s_mov_b32 s9, 0"), read, scalar},
      {"gfx1201", read + "s_mov_b32 s4, 1;" + times(10, "s_mov_b32 s9, 0"), read, ""},
      {"gfx1201", read + times(3, "ds_nop") + "s_mov_b32 s4, 1", read, scalar},
      {"gfx1201", read + times(4, "ds_nop") + "s_mov_b32 s4, 1", read, ""},
      {"gfx1250", read + "s_mov_b32 s4, 1", read, ""},
  });
  // A run knows whether the wave has passed the first read.
  const auto skipping = [&](const std::string& branch) {
    return verdict_of(
        "gfx1201", "hazard",
        "s_cmp_eq_u32 0, 0;" + branch + " on;" + read + "on: s_mov_b32 s4, 1;" + read);
  };
  CHECK(skipping("s_cbranch_scc1").empty());
  CHECK_FALSE(skipping("s_cbranch_scc0").empty());
}

TEST_CASE("gfx1250 does not interlock the state of a wave") {
  const std::string arrive = "ds_atomic_async_barrier_arrive_b64 v60";
  const std::string sources = "s_wait_alu depctr_vm_vsrc(0)";
  const std::string base = "s_mov_b32 s4, src_flat_scratch_base_hi";
  check_examples({
      {"gfx1250", kOther + "; v_nop", "s_setreg_imm32_b32 hwreg(1, 0, 1), 1", "v_nop"},
      {"gfx1250", kOther + "; v_nop", "s_setreg_imm32_b32 hwreg(1, 0, 4), 1", "v_nop",
       "hazard (disputed)"},
      {"gfx1250", kOther, kLateReplay, ""},
      {"gfx1250", kLateReplay, "s_set_vgpr_msb 0", "s_nop 0"},
      {"gfx1250", kLateReplay + "s_mov_b32 s4, 0", "s_set_vgpr_msb 0", ""},
      {"gfx1250", "s_setreg_imm32_b32 hwreg(26, 0, 2), 0", "s_set_vgpr_msb 0", ""},
      {"gfx1250", kOther, "s_getreg_b32 s4, hwreg(HW_REG_WAVE_STATUS)", "s_wait_alu 0"},
      {"gfx1201", kOther, "s_getreg_b32 s4, hwreg(2)", ""},
      {"gfx1250", "s_mov_b32 s103, 0", base, "s_wait_alu depctr_sa_sdst(0)"},
      {"gfx1250", "v_readfirstlane_b32 s102, v0", "v_mov_b32 v1, src_flat_scratch_base_lo",
       "s_wait_alu depctr_va_sdst(0)"},
      {"gfx1250", "s_mov_b32 s102, 0", base, ""},
      {"gfx1250", kOther + "; ds_store_b32 v0, v0", arrive, sources},
      {"gfx1250", kOther + "; ds_store_b32 v0, v0; s_wait_dscnt 0", arrive, ""},
      {"gfx1250", kOther + ";" + arrive, "ds_store_b32 v0, v0", sources},
  });
}

TEST_CASE("v_perm_pk16 is followed by a quick vector instruction, as a precaution") {
  const std::string lookup = "v_perm_pk16_b4_u4 v[2:3], v0, v0, v[4:5];";
  check_examples({
      {"gfx1250", lookup, "s_mov_b32 s4, 0", "v_nop", "hazard (precaution)"},
      {"gfx1250", lookup, lookup + kOther, "v_nop", "hazard (precaution)"},
      {"gfx1250", lookup, kOther, ""},
  });
}

TEST_CASE("a twelfth tensor transfer in flight is a warning") {
  const std::string start = ".irp n,4,5,6,7,8,9,10,11,12,13,14,15; s_mov_b32 s\\n, 0; .endr;";
  const std::string transfer = "tensor_store_from_lds s[4:7], s[8:15]";
  check_examples({
      {"gfx1250", start + times(10, transfer), transfer, ""},
      {"gfx1250", start + times(11, transfer), transfer, "s_wait_tensorcnt 10",
       "hazard (precaution)"},
  });
}

TEST_CASE(
    "expert scheduling mode leaves the waits between vector and memory instructions to the code") {
  const std::string write = "v_mov_b32 v1, 0;";
  const std::string store = "ds_store_b32 v0, v1;";
  const std::string global_store = "global_store_b32 v0, v1, s[0:1];";
  const std::string wait = "missing-wait";
  const auto results = [](int n) { return fmt::format("s_wait_alu depctr_va_vdst({})", n); };
  const auto sources = [](int n) { return fmt::format("s_wait_alu depctr_vm_vsrc({})", n); };
  for (const char* target : {"gfx1201", "gfx1250"})
    check_examples({
        {target, write, store + write, ""},
        {target, kExpert + write, store, results(0), wait},
        {target, kExpert + write + times(3, kOther), store, results(3), wait},
        {target, kExpert + write + times(3, kOther) + results(4), store, results(3), wait},
        {target, kExpert + write + times(15, kOther), store, ""},
        {target, kExpert + "v_exp_f32 v1, v0;" + times(3, kOther), store, results(0), wait},
        {target, kExpert + write, "ds_load_b32 v1, v0", results(0), wait},
        {target, kExpert + "v_mov_b32 v2, v1", "ds_load_b32 v1, v0", results(0), wait},
        {target, kExpert + write, "v_add_f32 v2, v1, v1", ""},
        {target, write + "s_setreg_imm32_b32 hwreg(26, 0, 2), 2", store, results(0), wait},
        {target, kExpert + store, write, sources(0), wait},
        {target, kExpert + store + times(2, "ds_store_b32 v0, v2"), write, sources(2), wait},
        {target, kExpert + store + "global_store_b32 v0, v2, s[0:1]", write, sources(0), wait},
        {target, kExpert + store + "s_wait_dscnt 0", write, ""},
        {target, kExpert + global_store, write, sources(0), wait},
        {target, kExpert + global_store + "global_load_b32 v2, v0, s[0:1]; s_wait_loadcnt 0", write,
         ""},
        {target, kExpert + store + "s_setreg_imm32_b32 hwreg(26, 0, 2), 0", write + store, ""},
    });
  check_examples({{"gfx1250", kExpert + global_store + "s_wait_xcnt 0", write, ""}});
}

TEST_CASE("expert scheduling mode lasts across a computed jump") {
  const std::string jump =
      "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 12; s_addc_u32 s5, s5, 0; s_setpc_b64 s[4:5];";
  CHECK_THAT(agreed_verdict_of("gfx1250", kExpert + jump + "ds_store_b32 v0, v1; v_mov_b32 v1, 0"),
             test::contains("v1 is overwritten in expert scheduling mode"));
}

TEST_CASE("an atomic of gfx1250 waits until earlier accesses can no longer be replayed") {
  const std::string load = "global_load_b32 v1, v0, s[0:1];";
  const std::string store = "global_store_b32 v0, v3, s[0:1];";
  const std::string atomic = "global_atomic_add_u32 v0, v2, s[0:1];";
  const std::string wait = "missing-wait";
  check_examples({
      {"gfx1250", load, atomic + atomic, "s_wait_xcnt 0", wait},
      {"gfx1250", load + kOther, atomic, ""},
      {"gfx1250", kLateReplay + load + kOther, atomic, "s_wait_xcnt 0", wait},
      {"gfx1250", kLateReplay + load + store + "s_wait_xcnt 1", atomic, "s_wait_xcnt 0", wait},
      {"gfx1250", kLateReplay + store + "s_wait_loadcnt 0", atomic, "s_wait_xcnt 0", wait},
      {"gfx1250", kLateReplay + store + load + "s_wait_loadcnt 0", atomic, ""},
      {"gfx1250", kLateReplay + load + "s_cbranch_execz end", atomic + "end:", ""},
      {"gfx1250", kLateReplay + load + "s_load_b32 s4, s[0:1], 0", atomic, ""},
      {"gfx1250", kLateReplay + load, "ds_add_u32 v0, v2", ""},
      {"gfx1201", load, atomic, ""},
      {"gfx1250", load, "global_store_b32 v0, v3, s[0:1] scope:SCOPE_DEV", "s_wait_xcnt 0",
       "missing-wait (precaution)"},
      {"gfx1250", load, store, ""},
  });
}

TEST_CASE("to overwrite a source that a replay would need is disputed, and hides no error") {
  const std::string store = "global_store_b32 v0, v3, s[0:1];";
  const std::string disputed = "missing-wait (disputed)";
  check_examples({
      {"gfx1250", store, "v_mov_b32 v3, 0", ""},
      {"gfx1250", kLateReplay + store, "v_mov_b32 v3, 0", "s_wait_xcnt 0", disputed},
      {"gfx1250", kLateReplay + store + "global_load_b32 v1, v0, s[0:1]", "v_mov_b32 v3, 0",
       "s_wait_xcnt 1", disputed},
      {"gfx1250", kLateReplay + store, "s_mov_b32 exec_lo, 1", "s_wait_xcnt 0", disputed},
      {"gfx1250", kLateReplay + "s_load_b32 s4, s[0:1], 0", "s_mov_b32 s0, 0", "s_wait_xcnt 0",
       disputed},
  });
  CHECK_THAT(
      agreed_verdict_of(
          "gfx1250", kLateReplay + store + "v_mov_b32 v3, 0; global_atomic_add_u32 v0, v2, s[0:1]"),
      test::contains("\nmissing-wait: an atomic may run twice"));
}

TEST_CASE("code that has its guards runs without events") {
  CHECK_FALSE(is_watched("gfx1250", "hazard,missing-wait",
                         kLateReplay + kWmma + times(4, "v_nop") + "v_mov_b32 v1, v16"));
  CHECK_FALSE(is_watched("gfx1201", "hazard",
                         "v_mov_b32 v1, s4; s_mov_b32 s4, 1; s_wait_alu 0xfffe; v_mov_b32 v1, s4"));
}

}  // namespace
}  // namespace wavecheck::check
