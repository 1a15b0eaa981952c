#include "model/isa/target_id.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/BinaryFormat/ELF.h>

#include <algorithm>

namespace wavecheck::isa {
namespace {

using namespace llvm::ELF;

struct Processor {
  unsigned machine;
  llvm::StringRef name;  // as in the constant
};

// LLVM's own function for this takes an unknown number for impossible.
#define GFX(name) \
  Processor { EF_AMDGPU_MACH_AMDGCN_GFX##name, #name }
// clang-format off
constexpr Processor kProcessors[] = {
    GFX(803), GFX(900), GFX(902), GFX(904), GFX(906), GFX(908), GFX(909), GFX(90A), GFX(90C),
    GFX(942), GFX(950), GFX(1010), GFX(1011), GFX(1012), GFX(1013), GFX(1030), GFX(1031), GFX(1032),
    GFX(1033), GFX(1034), GFX(1035), GFX(1036), GFX(1100), GFX(1101), GFX(1102), GFX(1103),
    GFX(1150), GFX(1151), GFX(1152), GFX(1153), GFX(1200), GFX(1201), GFX(1250), GFX(1251),
    GFX(9_GENERIC), GFX(9_4_GENERIC), GFX(10_1_GENERIC), GFX(10_3_GENERIC), GFX(11_GENERIC),
    GFX(12_GENERIC), {0x5b, "12_5_GENERIC"},  // which LLVM 22 does not name
};
// clang-format on
#undef GFX

std::string processor_of(unsigned machine) {
  const Processor* known = std::ranges::find(kProcessors, machine, &Processor::machine);
  if (known == std::end(kProcessors)) return fmt::format("processor-{:#x}", machine);
  std::string name = "gfx" + known->name.lower();
  std::ranges::replace(name, '_', '-');
  return name;
}

}  // namespace

TargetFeatures TargetFeatures::needed_by(std::string_view target_id) {
  const llvm::StringRef id = target_id;
  return {.sram_ecc = !id.contains(":sramecc-"), .xnack = id.contains(":xnack+")};
}

bool TargetFeatures::admit(std::string_view target_id) const {
  const llvm::StringRef id = target_id;
  return !id.contains(sram_ecc ? ":sramecc-" : ":sramecc+") &&
         !id.contains(xnack ? ":xnack-" : ":xnack+");
}

std::string TargetFeatures::suffix() const {
  return fmt::format(":sramecc{}:xnack{}", sram_ecc ? '+' : '-', xnack ? '+' : '-');
}

std::string target_id_in(std::uint32_t elf_flags) {
  std::string id = processor_of(elf_flags & EF_AMDGPU_MACH);
  const unsigned ecc = elf_flags & EF_AMDGPU_FEATURE_SRAMECC_V4;
  if (ecc == EF_AMDGPU_FEATURE_SRAMECC_ON_V4) id += ":sramecc+";
  if (ecc == EF_AMDGPU_FEATURE_SRAMECC_OFF_V4) id += ":sramecc-";
  const unsigned xnack = elf_flags & EF_AMDGPU_FEATURE_XNACK_V4;
  if (xnack == EF_AMDGPU_FEATURE_XNACK_ON_V4) id += ":xnack+";
  if (xnack == EF_AMDGPU_FEATURE_XNACK_OFF_V4) id += ":xnack-";
  return id;
}

}  // namespace wavecheck::isa
