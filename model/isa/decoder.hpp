#pragma once

#include <cstddef>
#include <span>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::isa {

// Turns machine code into instructions with LLVM's disassembler. Thread-safe.
// Setting that up takes half a millisecond, so the decoders of a target share one.
class Decoder {
 public:
  // The size of the wave decides whether a lane mask is one SGPR or a pair.
  Decoder(const Target& target, std::uint32_t wave_size);
  explicit Decoder(const Target& target) : Decoder(target, target.wave_size) {}

  // The instruction at the start of `code`. Bytes that are none give an invalid one of size 4.
  Instruction decode(std::span<const std::byte> code) const;

 private:
  struct Llvm;
  Llvm* llvm_;
};

}  // namespace wavecheck::isa
