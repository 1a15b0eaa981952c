// Moves data between rows and the memory that the step before has located.
#pragma once

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// What one lane moves. Less than a dword is extended in the register.
struct Element {
  u32 bytes;
  bool sign_extends = false;

  [[nodiscard]] u32 dwords() const { return (bytes + 3) / 4; }
};

void emit_load(Lowering& lowering, Row dst, Element element);
void emit_store(Lowering& lowering, Row source, Element element);

}  // namespace wavecheck::wave
