// Target ids, such as "gfx942:sramecc+:xnack-": a processor, and the settings that code needs.
#pragma once

#include <cstdint>
#include <string>

namespace wavecheck::isa {

// From the flags in a code object's ELF header, which is where ROCm reads it. Hand-written assembly
// often has no amdhsa.target in its metadata.
std::string target_id_in(std::uint32_t elf_flags);

}  // namespace wavecheck::isa
