#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "model/isa/instruction.hpp"
#include "model/target/target.hpp"

namespace wavecheck::isa {

// Turns machine code into instructions with LLVM's disassembler. For one thread at a time.
class Decoder {
 public:
  explicit Decoder(const Target& target);
  ~Decoder();

  // The instruction at the start of `code`. Bytes that are none give an invalid one of size 4.
  Instruction decode(std::span<const std::byte> code);

 private:
  struct Llvm;
  std::unique_ptr<Llvm> llvm_;
};

}  // namespace wavecheck::isa
