#include "model/trace/registers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wavecheck::trace {

std::string name_of(Register named) {
  using namespace isa::scalar;
  const u16 index = named.index;
  if (!named.is_scalar())
    return fmt::format("{}{}", named.file == RegisterFile::vgpr ? 'v' : 'a', index);
  if (index < kVcc) return fmt::format("s{}", index);
  if (index >= kTtmp && index < kM0) return fmt::format("ttmp{}", index - kTtmp);
  if (index == kM0 || index == kScc) return index == kM0 ? "m0" : "scc";
  const char* pair = index < kTtmp          ? "vcc"
                     : index < kFlatScratch ? "exec"
                     : index < kXnackMask   ? "flat_scratch"
                                            : "xnack_mask";
  return fmt::format("{}_{}", pair, index % 2 == 0 ? "lo" : "hi");
}

std::vector<Register> registers_in(const std::vector<wave::RegisterRange>& ranges) {
  std::vector<Register> all;
  for (const wave::RegisterRange& range : ranges)
    for (u32 i = 0; i < range.count; ++i) all.push_back(Register{range.file, range.first}.plus(i));
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

bool indexes_registers(const wave::Operation& operation) {
  const Register m0{RegisterFile::scalar, isa::scalar::kM0};
  return operation.effects.memory.role == wave::MemoryEffect::Role::none &&
         std::ranges::any_of(operation.reads, [&](auto& range) { return m0.is_in(range); });
}

}  // namespace wavecheck::trace
