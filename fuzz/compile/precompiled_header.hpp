// HIP's header and those of a source's headers that use no parameter, parsed once for all configs.
#pragma once

#include "fuzz/compile/program_compiler.hpp"
#include "harness/settings.hpp"

namespace wavecheck::fuzz {

struct PrecompiledHeader {
  Arguments arguments;  // that make the compiler use it
  Files inputs;
};

// For configs with the parameters of this one. Nothing if the user's arguments rule it out, as more
// sources do, or an -include that uses a parameter.
std::optional<PrecompiledHeader> precompile(const ProgramCompiler& compiler,
                                            const CompilerSetup& setup,
                                            const harness::Config& config,
                                            const std::stop_token& stop);

}  // namespace wavecheck::fuzz
