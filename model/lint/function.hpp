// Translates all of one kernel or function, as a launch would, and looks at it in place of running
// it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/check/waits/static_faults.hpp"
#include "model/isa/code_object.hpp"
#include "model/wave/state/variant.hpp"

namespace wavecheck::lint {

struct FunctionFaults {
  u64 instructions = 0;
  std::vector<check::StaticFault> faults;
  // "MNEMONIC: why", for each instruction whose registers and effects the model does not know.
  std::vector<std::string> unsupported;
};

// `text` is the machine code at the offset `text_offset`, and `function` a part of it that starts
// with the entry. The faults' addresses are such offsets.
FunctionFaults lint_function(const Target& target, check::Selection selection,
                             std::span<const std::byte> text, u64 text_offset, isa::Extent function,
                             wave::Variant variant, u8 llvm_release = 0,
                             const check::IsInlineAssembly& is_inline_assembly = {});

}  // namespace wavecheck::lint
