// Target ids, such as "gfx942:sramecc+:xnack-": a processor, and the settings that code needs.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wavecheck::isa {

// How a card is set up. These are the defaults.
struct TargetFeatures {
  bool sram_ecc = true;
  bool xnack = false;

  // Those that the target id names, and the defaults for the rest.
  static TargetFeatures needed_by(std::string_view target_id);
  // Whether code for the target id may run: it names no other setting.
  [[nodiscard]] bool admit(std::string_view target_id) const;
  // ":sramecc+:xnack-"
  [[nodiscard]] std::string suffix() const;
};

// From the flags in a code object's ELF header, which is where ROCm reads it. Hand-written assembly
// often has no amdhsa.target in its metadata.
std::string target_id_in(std::uint32_t elf_flags);

}  // namespace wavecheck::isa
