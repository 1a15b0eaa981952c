// The bank conflicts of moving a whole tile between registers and LDS, and a layout without them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "model/layout/lds/banks.hpp"
#include "model/layout/lds/swizzle.hpp"
#include "model/layout/tile/distribution.hpp"

namespace wavecheck::layout {

// Consecutive lanes take consecutive vectors: along a row and on into the next, or down a column
// and on into the next. Unlike a distribution, this covers a tile of any size.
struct Walk {
  enum class Order { row_wise, column_wise } order;
  std::int64_t vector;  // elements of one row
};

// A distribution of (row, column) is stepped over the tile until it has covered it. Each
// instruction moves the widest vector that both a thread's elements and the layout allow.
struct TileAccess {
  Access access;
  std::variant<Distribution, Walk> pattern;
  std::int64_t most_bytes = 16;  // for each lane and instruction
};

struct LaneAccess {
  int lane;
  std::int64_t row, column;  // of the first element
};

struct AccessCost {
  BankModel model;
  std::int64_t instructions = 0;  // of all waves together
  std::int64_t cycles = 0;
  std::int64_t conflicts = 0;           // how many of the cycles
  std::int64_t ways = 0;                // the most cycles that one lane group takes
  std::vector<LaneAccess> worst_group;  // the first group that takes so many
};

// Throws unless the layout fits the LDS and its elements have a power of two of bits.
void require_fits(const Target& target, const LdsLayout& layout);

AccessCost count_conflicts(const Target& target, const LdsLayout& layout, const TileAccess& access);

struct RatedLayout {
  LdsLayout layout;
  std::vector<AccessCost> costs;  // one for each access
  bool is_conflict_free() const;
};

RatedLayout rate(const Target& target, const LdsLayout& layout,
                 std::span<const TileAccess> accesses);

// Layouts are ranked by cycles, then conflicts, then instructions, then size; the plain one wins a
// tie. So narrower accesses are chosen only where they pay.
struct LayoutSearch {
  RatedLayout plain, swizzled, padded;
  const RatedLayout& best() const;
};

// Tries each XOR swizzle made of powers of two, and each padding in bytes or whole dwords after a
// power of two of rows, up to one line of banks and as far as it fits the target's LDS.
LayoutSearch search_layouts(const Target& target, TileShape shape,
                            std::span<const TileAccess> accesses);

}  // namespace wavecheck::layout
