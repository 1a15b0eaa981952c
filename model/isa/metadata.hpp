// Reads the MessagePack document in a code object's note.
#pragma once

#include <string_view>
#include <vector>

#include "model/isa/kernel_info.hpp"

namespace wavecheck::isa {

// All but the descriptors' offsets, which the symbol table has.
std::vector<KernelInfo> read_kernels(std::string_view metadata);

}  // namespace wavecheck::isa
