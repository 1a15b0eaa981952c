// For this folder's sources only.
#pragma once

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include "model/isa/source_variable.hpp"

namespace wavecheck::isa {

// Those in scope at this offset of the loaded code, innermost first.
std::vector<SourceVariable> variables_in(llvm::DWARFContext& context, std::uint64_t offset);

// As SourceMap::output_element_bytes.
std::uint64_t output_element_bytes(llvm::DWARFContext& context, std::uint64_t offset);

}  // namespace wavecheck::isa
