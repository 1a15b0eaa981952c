// Where a kernel's __shared__ variables lie.
//
// LLVM packs them into one struct, and keeps neither symbols nor locations for them. But the debug
// information still has their names and types, so the same packing can be done again.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/isa/code_object.hpp"

namespace llvm {
class DWARFDie;
}

namespace wavecheck::isa {

struct LdsVariable {
  std::string name;
  Extent extent;
  std::vector<std::uint64_t> dimensions;  // none unless it is an array

  // "tile[3][17]", for an offset of LDS that the variable holds.
  [[nodiscard]] std::string element_at(std::uint64_t offset) const;
};

// By rising offset. Empty unless they add up to the kernel's static `lds_bytes`, which they do not
// if the optimiser has removed one, or one belongs to a function that was not inlined.
std::vector<LdsVariable> lds_variables_of(const llvm::DWARFDie& kernel, std::uint32_t lds_bytes);

}  // namespace wavecheck::isa
