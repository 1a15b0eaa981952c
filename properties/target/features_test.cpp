// Each target's row against what LLVM knows of that processor.
#include <llvm-c/Target.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>
#include <array>
#include <memory>

#include "model/isa/decoder.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck {
namespace {

class LlvmProcessor {
 public:
  explicit LlvmProcessor(std::string_view name) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    const llvm::Triple triple("amdgcn-amd-amdhsa");
    std::string error;
    info_.reset(
        llvm::TargetRegistry::lookupTarget(triple, error)->createMCSubtargetInfo(triple, name, ""));
  }

  // LLVM itself only warns of a feature that it does not know.
  [[nodiscard]] bool has(std::string_view feature) const {
    for (const llvm::SubtargetFeatureKV& known : info_->getAllProcessorFeatures())
      if (feature == known.Key) return info_->hasFeature(known.Value);
    throw std::invalid_argument("LLVM has no feature " + std::string(feature));
  }

 private:
  std::unique_ptr<llvm::MCSubtargetInfo> info_;
};

isa::Instruction decoded(const Target& target, std::uint32_t word) {
  const std::array words{word, 0U};
  return isa::Decoder(target).decode(std::as_bytes(std::span(words)));
}

// s_getreg_b32 s0, hwreg(id), whose opcode depends on the target.
std::string name_of_hardware_register(const Target& target, std::uint32_t id) {
  for (std::uint32_t opcode = 0; opcode < 29; ++opcode)
    if (const auto read = decoded(target, 0xb000f800 | opcode << 23 | id);
        read.mnemonic == "s_getreg_b32")
      return read.operands.at(1).text;
  return {};
}

TEST_CASE("each target's features are LLVM's") {
  for (const Target& target : all_targets()) {
    CAPTURE(target.name);
    const LlvmProcessor llvm(target.name);
    const bool gfx12 = llvm.has("gfx12-insts"), gfx1250 = llvm.has("gfx1250-insts");
    const llvm::AMDGPU::IsaVersion version = llvm::AMDGPU::getIsaVersion(target.name);
    CHECK(target.major == version.Major);
    CHECK(target.minor == version.Minor);
    CHECK(llvm.has("addressablelocalmemorysize" + std::to_string(target.lds_bytes)));
    CHECK((target.vector_registers_per_simd == 1536) == llvm.has("allocate1_5xvgprs"));

    const unsigned attributes =
        llvm::AMDGPU::getArchAttrAMDGCN(llvm::AMDGPU::parseArchAMDGCN(target.name));
    CHECK(target.wave_size == ((attributes & llvm::AMDGPU::FEATURE_WAVE32) != 0 ? 32 : 64));
    CHECK(target.workgroup_processors == ((attributes & llvm::AMDGPU::FEATURE_WGP) != 0));
    CHECK(target.has_both_wave_sizes == (llvm.has("gfx10-insts") && !gfx1250));
    CHECK((target.vgprs() == 1024) == llvm.has("1024-addressable-vgprs"));
    CHECK((target.sgprs_per_simd == 0) == llvm.has("gfx10-insts"));
    CHECK(target.sram_ecc == llvm.has("sramecc-support"));
    CHECK(target.architected_scratch == llvm.has("architected-flat-scratch"));
    CHECK(target.architected_sgprs == llvm.has("architected-sgprs"));
    CHECK(target.packed_ids == llvm.has("packed-tid"));
    CHECK((target.preload_header_bytes != 0) == (llvm.has("kernarg-preload") && !gfx1250));

    CHECK(target.true16 == llvm.has("true16"));
    CHECK(target.clears_high_half == llvm.has("gfx9"));
    CHECK(target.ieee_mode_bit == !gfx12);
    CHECK((target.fp8 != Fp8Kind::none) == llvm.has("fp8-conversion-insts"));
    CHECK(target.fp8_byte_sel == (gfx12 && llvm.has("fp8-conversion-insts")));
    CHECK(target.fp8_e5m3 == llvm.has("fp8e5m3-insts"));
    CHECK(target.packed_scalars_are_single == (gfx12 && llvm.has("packed-fp32-ops")));
    CHECK(target.matrix_cores.is_mfma() == llvm.has("mai-insts"));
    CHECK(target.matrix_cores.negates_f64 == llvm.has("gfx940-insts"));
    CHECK(target.matrix_cores.f32_pipeline == llvm.has("gfx940-insts"));
    CHECK((target.matrix_cores.extra_delay != 0) == llvm.has("gfx950-insts"));

    CHECK((target.buffer_layout == BufferLayout::wide_records) ==
          llvm.has("45-bit-num-records-buffer-resource"));
    CHECK(target.global_scratch == llvm.has("globally-addressable-scratch"));
    CHECK(target.lane_offsets_have_sign == gfx1250);
    CHECK(target.loads_to_lds == llvm.has("vmem-to-lds-load-insts"));
    CHECK(target.tensor_data_mover == gfx1250);
    CHECK(target.split_barriers == gfx12);
    CHECK(target.hazards.need_wait_states == !llvm.has("no-data-dep-hazard"));
    CHECK(target.hazards.in_separate_agprs == (llvm.has("mai-insts") && !llvm.has("gfx90a-insts")));
    CHECK(target.hazards.exec_before_permlane == llvm.has("vcmpx-permlane-hazard"));
    CHECK(target.hazards.transcendental_use == llvm.has("valu-trans-use-hazard"));
    CHECK(target.hazards.in_replay == llvm.has("wait-xcnt"));
    CHECK(target.hazards.in_forwarding == llvm.has("gfx940-insts"));

    CHECK((target.wait_counters == WaitCounters::shared) == !llvm.has("vscnt"));
    CHECK((target.wait_counters == WaitCounters::split) == gfx12);
    CHECK(target.loads_write_in_order == llvm.has("vmem-write-vgpr-in-order"));
    CHECK((target.cache_control == CacheControl::scope_bits) == llvm.has("gfx940-insts"));
    CHECK((target.cache_control == CacheControl::scope_field) == gfx12);
    CHECK(target.atomic_denormals == llvm.has("memory-atomic-fadd-f32-denormal-support"));
  }
}

TEST_CASE("each target's hardware registers have the numbers that LLVM names them by") {
  for (const Target& target : all_targets()) {
    const HardwareRegisters& ids = target.hardware_registers;
    for (const auto& [id, name] : {std::pair{ids.mode, "MODE)"},
                                   {ids.place_in_engine, "HW_ID)"},
                                   {ids.place_in_processor, "HW_ID1)"},
                                   {ids.chiplet, "XCC_ID)"},
                                   {ids.memory_bases, "SH_MEM_BASES)"},
                                   {ids.scheduling, "SCHED_MODE)"},
                                   {ids.cluster, "IB_STS2)"},
                                   {ids.clock_low, "SHADER_CYCLES"},
                                   {ids.clock_high, "SHADER_CYCLES_HI)"}}) {
      CAPTURE(target.name, name);
      if (id != 0) CHECK_THAT(name_of_hardware_register(target, id), test::contains(name));
    }
  }
}

}  // namespace
}  // namespace wavecheck
