// What lint makes of a few lines of assembly.
#include "model/lint/function.hpp"

#include <algorithm>

#include "properties/support/catch.hpp"
#include "properties/wave/assembler.hpp"

namespace wavecheck::lint {
namespace {

// Semicolons separate instructions.
FunctionFaults lint_of(std::string code, std::string_view name = "gfx942", u8 llvm_release = 0) {
  std::ranges::replace(code, ';', '\n');
  const Target& target = target_named(name);
  const std::vector<std::byte> text = test::assemble(target, code + "\n s_endpgm");
  return lint_function(target, check::Selection::all(), text, 0, {0, text.size()},
                       {target.wave_size}, llvm_release);
}

// "!" for each certain fault, and "?" for each other.
std::string verdict(const std::string& code, std::string_view target = "gfx942") {
  std::string marks;
  for (const check::StaticFault& fault : lint_of(code, target).faults)
    marks += fault.is_certain ? '!' : '?';
  return marks;
}

const std::string load = "global_load_dword v1, v0, s[0:1];";
const std::string use = "v_add_f32 v2, v1, v1;";
const std::string wait = "s_waitcnt vmcnt(0);";

TEST_CASE("lint names the weakest wait, once for all the loads that it would complete") {
  const auto faults = lint_of("global_load_dword v3, v0, s[0:1];" + load +
                              "global_load_dword v4, v0, s[0:1]; v_add_f32 v2, v1, v3;" + use)
                          .faults;
  REQUIRE(faults.size() == 1);
  CHECK(
      faults[0].message ==
      "v1 is read before the operation that fills it is waited for; `s_waitcnt vmcnt(1)` would do");
  CHECK(faults[0].address == 24);
  CHECK(faults[0].other_address == 8);
  CHECK(verdict(load + wait + use).empty());
  CHECK(verdict("s_load_b32 s4, s[0:1], 0; s_wait_dscnt 0; s_mov_b32 s5, s4", "gfx1201") == "!");
}

TEST_CASE("a fault is certain if either of its instructions cannot run without it") {
  CHECK(verdict(load + "s_cbranch_scc0 end;" + use + "end:") == "!");
  CHECK(verdict("s_cbranch_scc0 on;" + load + "on:" + use) == "!");
  CHECK(verdict(load + "again:" + use + wait + "s_cbranch_scc0 again") == "!");
}

TEST_CASE("a fault that branches, lanes or addresses could avoid is marked") {
  CHECK(verdict(load + "s_cbranch_scc0 on;" + wait + "on:" + use) == "?");
  CHECK(verdict("again:" + use + load + "s_cbranch_scc0 again") == "?");
  CHECK(verdict(load + "s_not_b64 exec, exec; v_mov_b32 v1, 0") == "?");
  const std::string flat = "flat_load_dword v1, v[4:5];";
  CHECK(verdict(flat + wait + use) == "?");
  CHECK(verdict(flat + "s_waitcnt lgkmcnt(0);" + use) == "?");
  CHECK(verdict(flat + use) == "!");
}

TEST_CASE("lint asks for the most wait states that an instruction lacks") {
  const auto faults = lint_of("v_readfirstlane_b32 s1, v3; v_readfirstlane_b32 s0, v2;" + load +
                              "s_nop 0;" + "global_load_dword v5, v0, s[0:1]")
                          .faults;
  REQUIRE(faults.size() == 1);
  CHECK_THAT(faults[0].message, test::contains("but needs 5; `s_nop 4` before it would do"));
  const std::string write = "v_readfirstlane_b32 s0, v2;";
  CHECK(verdict(write + "s_nop 4;" + load).empty());
  CHECK(verdict(write + "s_cbranch_scc0 on; s_nop 4; on:" + load) == "?");
  CHECK(verdict(write + load, "gfx1100").empty());
}

TEST_CASE("a hazard is certain only if every path has set the stage for it") {
  const std::string read = "v_mov_b32 v1, s4;";
  CHECK(verdict(read + "s_mov_b32 s4, 1;" + read, "gfx1201") == "!");
  CHECK(verdict("s_cbranch_scc0 on;" + read + "on: s_mov_b32 s4, 1;" + read, "gfx1201") == "?");
  const std::string expert = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2;";
  const std::string reuse = "ds_store_b32 v0, v1; v_mov_b32 v1, 0";
  CHECK(verdict(expert + reuse, "gfx1250") == "!");
  CHECK(verdict("s_cbranch_scc0 on;" + expert + "on:" + reuse, "gfx1250") == "?");
}

TEST_CASE("a hazard is disputed in code whose compiler did not know of it") {
  const auto symptom = [](const std::string& code, std::string_view target, u8 llvm_release) {
    return lint_of(code, target, llvm_release).faults.at(0).symptom;
  };
  const std::string rewritten = "v_mov_b32 v1, s4; s_mov_b32 s4, 1; v_mov_b32 v1, s4";
  CHECK(symptom(rewritten, "gfx1201", 19) == finding::Symptom::disputed);
  CHECK(symptom(rewritten, "gfx1201", 22) == finding::Symptom::none);
  const std::string dual = "v_exp_f32 v1, v2; v_dual_mov_b32 v2, 0 :: v_dual_mov_b32 v3, 0";
  CHECK(symptom(dual, "gfx1250", 22) == finding::Symptom::disputed);
  CHECK(symptom(dual, "gfx1250", 0) == finding::Symptom::none);
}

TEST_CASE("a write of VCC that LLVM loses sight of is disputed in compiled code alone") {
  // "!" for each error, and "d" for each disputed fault.
  const auto marks = [](const std::string& code, u8 llvm_release = 22) {
    std::string found;
    const std::string primed = "v_cndmask_b32 v1, v2, v3, vcc_lo;" + code;
    for (const check::StaticFault& fault : lint_of(primed, "gfx1201", llvm_release).faults)
      found += fault.symptom == finding::Symptom::disputed ? 'd' : '!';
    return found;
  };
  const std::string compare = "v_cmp_eq_u32 vcc_lo, v0, v0;";
  const std::string select = "v_cndmask_b32 v1, v2, v3, vcc_lo;";
  const std::string scalar_read = "s_and_saveexec_b32 s0, vcc_lo;";
  const std::string one_arm = "s_cbranch_execz on; s_mov_b32 vcc_lo, 1; on:";
  CHECK(marks(compare + one_arm + scalar_read) == "d");
  CHECK(marks(compare + one_arm + "s_cbranch_vccz end; end:") == "d");
  CHECK(marks(compare + one_arm + scalar_read + select) == "d");
  CHECK(marks(compare + one_arm + scalar_read, 0) == "!");
  // LLVM guards all of these.
  CHECK(marks(one_arm + scalar_read) == "!");
  CHECK(marks(compare + "s_mov_b32 vcc_lo, 1;" + scalar_read) == "!");
  CHECK(marks(compare + "s_wait_alu depctr_va_vcc(0);" + one_arm + scalar_read) == "!");
  CHECK(marks(compare + scalar_read + one_arm + scalar_read) == "!");
  CHECK(marks(compare + one_arm + select) == "!!");

  const std::string high = "s_mov_b32 vcc_hi, 1;";
  CHECK(marks(high + compare + "s_mov_b32 s4, vcc_hi") == "d");
  CHECK(marks(compare + high + select) == "d");
  CHECK(marks(compare + high + select, 0) == "!");
  CHECK(marks(high + "s_mov_b32 vcc_lo, 1; s_mov_b32 s4, vcc_hi") == "!");
}

TEST_CASE("lint goes on after a call, a computed jump and an instruction that it does not know") {
  CHECK(verdict("s_swappc_b64 s[30:31], s[4:5];" + load + use) == "!");
  CHECK(verdict("s_setpc_b64 s[4:5]; s_endpgm;" + load + use) == "!");
  CHECK(verdict("s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s4;" + load + use) == "!");
  CHECK(verdict("s_endpgm;" + load + use).empty());

  const FunctionFaults found = lint_of("s_rfe_b64 s[4:5];" + load + use);
  CHECK(found.faults.size() == 1);
  CHECK(found.instructions == 4);
  CHECK(found.unsupported ==
        std::vector<std::string>{"s_rfe_b64: this instruction is not modelled"});
}

}  // namespace
}  // namespace wavecheck::lint
