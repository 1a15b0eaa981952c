// For this folder's sources only.
#pragma once

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include "model/isa/source_variable.hpp"

namespace wavecheck::isa {

// Those in scope at this offset of the loaded code, innermost first.
std::vector<SourceVariable> variables_in(llvm::DWARFContext& context, std::uint64_t offset);

}  // namespace wavecheck::isa
