// From addresses to host memory. Each function declares the instruction's memory effect, and emits
// a step that fills the worker's `located` and tells the observers of lanes that stray. No access
// reaches the host's memory in any other way.
#pragma once

#include "model/wave/lowering/lowering.hpp"
#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

struct AccessShape {
  AccessKind kind;
  u32 bytes;
};

// Each lane's address is a scalar, plus one or two rows, plus an offset.
struct Addresses {
  enum class Form {
    global,
    flat,  // global, or LDS or scratch by the high word
    lds,   // this and the next wrap at 32 bits
    scratch,
  };

  Form form;
  Slot scalar = kZeroSlots;
  Row low = kZeroRow;
  Row high = kZeroRow;
  i64 offset = 0;
};

void emit_locate(Lowering& lowering, const Addresses& addresses, AccessShape shape);

// A buffer resource in four scalar registers, with its range check.
struct BufferAddresses {
  Slot resource;
  ScalarSource scalar_offset;
  std::optional<Row> index;
  Row offset_row = kZeroRow;
  u32 offset = 0;
};

void emit_locate(Lowering& lowering, const BufferAddresses& addresses, AccessShape shape);

// One address for the whole wave, as lane 0. `base` holds an address, or a buffer resource.
struct ScalarAddress {
  Slot base;
  bool is_resource;
  Slot scalar_offset = kZeroSlots;
  i64 offset = 0;
  u32 scale = 1;  // of the scalar offset
};

void emit_locate(Lowering& lowering, const ScalarAddress& address, AccessShape shape);
// Locates and loads, in one step. The slots are filled up with zeros.
void emit_scalar_load(Lowering& lowering, const ScalarAddress& address, Slot dst, u32 bytes);

}  // namespace wavecheck::wave
