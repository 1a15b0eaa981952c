// Read-modify-write operations on the memory that the step before has located.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// Lanes of one atomic that are aligned, in one piece of memory, and meet no undefined bit.
struct AtomicLanes {
  LaneMask lanes;
  std::byte* data;
  const u32* offsets;
  const u32* first;  // the rows of the operands, and those for the old values
  const u32* second;
  u32* old;
  bool is_shared;  // another thread or process may be using the memory
};

struct Atomic {
  // How undefined bits spread.
  enum class Rule { any, replaces, bitwise, sum, expects_first, expects_second };

  std::string_view names;      // after "global_atomic_" and the like, in each generation
  std::string_view lds_names;  // after "ds_", without "_rtn"
  u32 bytes;
  u64 (*update)(u64 old, u64 first, u64 second);
  u32 operands = 1;
  Rule rule = Rule::any;
  bool on_floats = false;
  Type type = Type::none;                     // of one that has a single operand
  void (*update_all)(AtomicLanes) = nullptr;  // as `update` for each lane in turn, but quicker
};

std::span<const Atomic> all_atomics();
const Atomic& lds_atomic(std::string_view name);  // by its first spelling

// Lanes take their turns from the lowest. `returned` gets the old values.
void emit_atomic(Lowering& lowering, const Atomic& atomic, Row first, Row second,
                 std::optional<Row> returned);

}  // namespace wavecheck::wave
