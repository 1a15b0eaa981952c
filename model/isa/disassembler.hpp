#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "model/target/target.hpp"

namespace wavecheck::isa {

// LLVM's disassembler and printer for a target, kept from their faults. Thread-safe.
class Disassembler {
 public:
  Disassembler(const Target& target, std::uint32_t wave_size);
  ~Disassembler();

  // Gives the size of the instruction at the start of `code`, or 0, and sets its text.
  std::size_t print(std::span<const std::uint8_t> code, std::string& text);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace wavecheck::isa
