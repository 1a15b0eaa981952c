#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "model/target/target.hpp"
#include "model/wave/types.hpp"

namespace wavecheck::wave {

class Translator;

// The code of one loaded code object. Nothing is decoded until a wave can reach it.
class Program {
 public:
  // `code` lies at `address` on the device, and outlives the program.
  Program(const Target& target, u64 address, std::span<const std::byte> code);
  ~Program();

  Translator& translator() { return *translator_; }

 private:
  std::unique_ptr<Translator> translator_;
};

}  // namespace wavecheck::wave
