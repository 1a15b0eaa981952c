// The backward slice of some bytes: each value that they came from, as a graph.
//
// Addresses are not followed, nor the branches that a whole wave takes. The condition of a select
// or of a divergent branch is, and the lane number of a shuffle; but only if they come from data,
// and not from ids and arguments alone.
#pragma once

#include <vector>

#include "model/trace/dependence.hpp"

namespace wavecheck::trace {

struct Value {
  enum class Kind {
    stored,    // by a store, an atomic or a transfer
    moved,     // from another lane
    product,   // of matrices
    computed,  // by any other instruction
    loaded,    // by a load or a returning atomic; without sources if it was dropped
    input,     // in memory that the launch had not written
    initial,   // in a register that the wave had not written
  };

  Kind kind;
  Time time = kAtLaunch;
  u32 wave = 0;
  u32 lane = 0;
  u64 word = 0;
  u32 bits = 0;
  const number::Format* format = nullptr;

  Piece piece;  // if it is in a register
  // If it is in memory; for a loaded one, where its first byte was.
  wave::Space space = wave::Space::global;
  u64 address = 0;

  std::vector<u32> sources;     // indices of values
  std::vector<u32> conditions;  // what chose among the sources
  bool is_followed = false;     // otherwise its sources are not known

  [[nodiscard]] bool is_in_memory() const { return kind == Kind::stored || kind == Kind::input; }
};

struct Slice {
  std::vector<Value> values;
  std::vector<u32> roots;  // several, if the bytes were written separately
  // It has as many values as it may: before all data, or before all conditions, were followed.
  bool is_cut = false;
  bool lacks_conditions = false;
  // Those that stored some of the values, but were not traced.
  std::set<Workgroup> missing_workgroups;
};

// Of at most eight bytes of global memory, which hold `word` when the launch ends.
Slice slice_of(const saved::Launch& launch, const Recording& recording, Dependence& dependence,
               u64 address, u32 bytes, u64 word, std::size_t most_values);

}  // namespace wavecheck::trace
