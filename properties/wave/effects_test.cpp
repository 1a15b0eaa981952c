// The effects that lowering records, for every instruction of every target.
#include <regex>

#include "model/isa/decoder.hpp"
#include "model/isa/listing.hpp"
#include "model/target/unsupported.hpp"
#include "model/wave/instructions/chapters.hpp"
#include "properties/support/catch.hpp"
#include "properties/wave/assembler.hpp"
#include "properties/wave/llvm_descriptions.hpp"

namespace wavecheck::wave {
namespace {

using MemoryRole = MemoryEffect::Role;

std::optional<Effects> effects_of(const Target& target, const isa::Instruction& instruction) {
  try {
    return instruction_set()
        .lower(target, {target.wave_size}, {.instruction = instruction})
        .effects;
  } catch (const Unsupported&) {
    return std::nullopt;
  }
}

Effects effects_of(std::string_view name, const std::string& text) {
  const Target& target = target_named(name);
  return effects_of(target, isa::Decoder(target).decode(test::assemble(target, text))).value();
}

// LLVM marks these as loads or stores only to keep them in their place.
bool is_only_pinned(std::string_view mnemonic) {
  return mnemonic.find("prefetch") != std::string_view::npos || mnemonic == "s_wakeup" ||
         mnemonic == "s_waitcnt_expcnt";
}

void check_against(const Effects& effects, const test::LlvmDescription& llvm, bool pinned) {
  const MemoryEffect& memory = effects.memory;
  const bool reads = memory.is_access() && memory.role != MemoryRole::store;
  const bool writes = memory.is_access() && memory.role != MemoryRole::load;
  if (memory.is_access()) {
    CHECK(reads == llvm.may_load);
    CHECK(writes == llvm.may_store);
    CHECK(memory.joins(memory.queue));
  } else if ((llvm.may_load || llvm.may_store) && !pinned) {
    CHECK((memory.role != MemoryRole::none || effects.barrier != BarrierUse::none));
  }
  // LLVM counts a transfer to or from LDS as a vector instruction too.
  CHECK((effects.unit == Unit::vector || effects.unit == Unit::matrix || memory.is_transfer()) ==
        llvm.is_vector_alu);
  CHECK((effects.control == Control::call) == llvm.is_call);
}

TEST_CASE("every instruction that LLVM says touches memory declares that, and no other does") {
  for (const Target& target : representative_targets()) {
    const test::LlvmDescriptions descriptions(target);
    std::size_t accesses = 0;
    for (const auto& [mnemonic, samples] : isa::sample_instructions(target)) {
      for (const isa::Instruction& sample : samples) {
        const std::optional<Effects> effects = effects_of(target, sample);
        const std::optional<test::LlvmDescription> llvm = descriptions.of(sample);
        if (!effects) continue;
        CAPTURE(target.name, sample.text);
        if (llvm) check_against(*effects, *llvm, is_only_pinned(mnemonic));
        // LLVM has no entry for half of a dual issue, or for what only the decoder can read.
        CHECK((llvm || effects->unit == Unit::vector || effects->unit == Unit::matrix ||
               effects->memory.addressing == Addressing::tensor));
        accesses += effects->memory.is_access() ? 1U : 0U;
      }
    }
    CHECK(accesses > 500);
  }
}

// The race checker trusts that a value stays in its lane unless an effect says otherwise. LLVM's
// tables do not tell, so this goes by the words that AMD uses in the names of such instructions.
TEST_CASE("every instruction that moves values between lanes declares that") {
  const std::regex crosses(R"(lane(?!64|_idx_gen)|permute|swizzle|_tr\d*_|^v_cvt_scale_pk)");
  for (const Target& target : representative_targets()) {
    std::size_t crossings = 0;
    for (const auto& [mnemonic, samples] : isa::sample_instructions(target)) {
      if (!std::regex_search(mnemonic, crosses)) continue;
      for (const isa::Instruction& sample : samples) {
        const std::optional<Effects> effects = effects_of(target, sample);
        if (!effects) continue;
        CAPTURE(target.name, sample.text);
        CHECK(effects->crossing != LaneCrossing::none);
        ++crossings;
      }
    }
    CHECK(crossings > 5);
  }
}

TEST_CASE("an access's scope comes from the cache bits of its target") {
  const auto scope = [](const char* target, const char* text) {
    return effects_of(target, text).memory.scope;
  };
  CHECK(scope("gfx90a", "global_load_dword v0, v[2:3], off") == Scope::wave);
  CHECK(scope("gfx90a", "global_load_dword v0, v[2:3], off glc") == Scope::device);
  CHECK(scope("gfx90a", "global_store_dword v[2:3], v0, off") == Scope::device);
  CHECK(scope("gfx942", "global_store_dword v[2:3], v0, off sc0") == Scope::workgroup);
  CHECK(scope("gfx942", "global_atomic_add v1, v[2:3], v0, off sc0") == Scope::device);
  CHECK(scope("gfx942", "buffer_wbl2 sc0 sc1") == Scope::system);
  CHECK(scope("gfx1100", "buffer_gl0_inv") == Scope::workgroup);
  CHECK(scope("gfx1201", "global_load_b32 v0, v[2:3], off scope:SCOPE_DEV") == Scope::device);
}

TEST_CASE("calls, computed jumps and a MODE from an SGPR lead to unknown code") {
  const auto leads = [](const char* text) {
    return effects_of("gfx942", text).leads_to_unknown_code();
  };
  CHECK(leads("s_swappc_b64 s[30:31], s[0:1]"));
  CHECK(leads("s_setpc_b64 s[30:31]"));
  CHECK(leads("s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0"));
  CHECK(!leads("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 1"));
  CHECK(!leads("s_branch 0"));
}

TEST_CASE("only masks that are as wide as the wave have their logic recorded") {
  CHECK(effects_of("gfx942", "s_mov_b64 s[0:1], exec").mask_logic == MaskLogic::copy);
  CHECK(effects_of("gfx942", "s_mov_b32 s0, exec_lo").mask_logic == MaskLogic::other);
  CHECK(effects_of("gfx1100", "s_xor_b32 s0, exec_lo, s0").mask_logic == MaskLogic::differ);
  const Effects saving = effects_of("gfx1100", "s_and_not1_saveexec_b32 s0, s1");
  CHECK((saving.saves_exec && saving.mask_logic == MaskLogic::first_only));
  CHECK(!effects_of("gfx1100", "s_and_not1_wrexec_b32 s0, s1").saves_exec);
}

TEST_CASE("a copy between memory and LDS is one effect, in its own queue") {
  const auto is = [](const char* target, const char* text, MemoryRole role, WaitQueue queue) {
    const MemoryEffect memory = effects_of(target, text).memory;
    return memory.role == role && memory.queue == queue && memory.addressing != Addressing::lds;
  };
  CHECK(is("gfx942", "buffer_load_dword v0, s[0:3], 0 offen lds", MemoryRole::load_to_lds,
           WaitQueue::load));
  CHECK(is("gfx1250", "global_store_async_from_lds_b32 v[2:3], v0, off", MemoryRole::store_from_lds,
           WaitQueue::async_store));
  CHECK(is("gfx1250", "tensor_load_to_lds s[0:3], s[4:11]", MemoryRole::load_to_lds,
           WaitQueue::tensor));
}

}  // namespace
}  // namespace wavecheck::wave
