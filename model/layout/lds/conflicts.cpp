#include "model/layout/lds/conflicts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "model/layout/base/reject.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::layout {
namespace {

constexpr std::size_t kRow = 0, kColumn = 1;

using VisitInstruction = std::function<void(std::span<const LaneAccess>)>;

void require_compatible(const Target&, const TileShape& shape, const Walk& walk) {
  require_positive(walk.vector, "the vector");
  if (shape.columns % walk.vector != 0)
    reject("a vector of {} does not divide a row of {}", walk.vector, shape.columns);
}

void require_compatible(const Target& target, const TileShape& shape,
                        const Distribution& distribution) {
  const Index& window = distribution.lengths();
  if (window.size() != 2)
    reject("an LDS tile has 2 axes, but the distribution has {}", window.size());
  if (shape.rows % window[kRow] != 0 || shape.columns % window[kColumn] != 0)
    reject("a distribution of {} does not tile {}x{}", joined(window, "x"), shape.rows,
           shape.columns);
  if (distribution.lanes() > target.wave_size ||
      (distribution.waves() > 1 && distribution.lanes() != target.wave_size))
    reject("the distribution has {} lanes, but a wave of {} has {}", distribution.lanes(),
           target.name, target.wave_size);
}

// How many consecutive columns a thread always holds: the last digits of that axis that are Ys.
std::int64_t run_in_thread(const Distribution& distribution) {
  const Encoding& encoding = distribution.encoding();
  std::int64_t run = 1;
  for (Digit digit{kColumn + 1, std::ssize(encoding.h[kColumn])}; digit.minor-- > 0;) {
    if (distribution.radix(digit) > 1 && std::ranges::count(encoding.y, digit) == 0) break;
    run *= distribution.radix(digit);
  }
  return run;
}

std::int64_t run_in_thread(const Walk& walk) { return walk.vector; }

// Each instruction moves `vector` elements a lane.
void for_each_instruction(const Target& target, const TileShape& shape, const Walk& walk,
                          std::int64_t vector, const VisitInstruction& visit) {
  const std::int64_t across = shape.columns / walk.vector, count = shape.rows * across;
  std::vector<LaneAccess> lanes;
  for (std::int64_t first = 0; first < count; first += target.wave_size) {
    for (std::int64_t part = 0; part < walk.vector; part += vector) {
      lanes.clear();
      for (std::int64_t i = first; i < std::min(first + target.wave_size, count); ++i) {
        const auto [row, column] = walk.order == Walk::Order::row_wise
                                       ? std::pair(i / across, i % across)
                                       : std::pair(i % shape.rows, i / shape.rows);
        lanes.push_back({static_cast<int>(i - first), row, column * walk.vector + part});
      }
      visit(lanes);
    }
  }
}

void for_each_instruction(const Target&, const TileShape& shape, const Distribution& distribution,
                          std::int64_t vector, const VisitInstruction& visit) {
  std::vector<LaneAccess> lanes(static_cast<std::size_t>(distribution.lanes()));
  const Index& window = distribution.lengths();
  const Index steps{shape.rows / window[kRow], shape.columns / window[kColumn],
                    distribution.waves()};
  Index step(steps.size());
  do {
    for (std::int64_t slot = 0; slot < distribution.slots(); ++slot) {
      if (distribution.coordinate({0, slot}, kColumn) % vector != 0) continue;
      for (int lane = 0; LaneAccess& each : lanes) {
        const Holder holder{step.back() * distribution.lanes() + lane, slot};
        each = {lane++, step[kRow] * window[kRow] + distribution.coordinate(holder, kRow),
                step[kColumn] * window[kColumn] + distribution.coordinate(holder, kColumn)};
      }
      visit(lanes);
    }
  } while (advance(step, steps));
}

void add_instruction(AccessCost& cost, const LdsLayout& layout, std::span<const LaneAccess> lanes) {
  std::array<std::int64_t, 64> addresses;
  for (std::size_t i = 0; i < lanes.size(); ++i)
    addresses[i] = layout.byte_address(lanes[i].row, lanes[i].column);
  ++cost.instructions;
  for (const std::vector<int>& group : cost.model.lane_groups) {
    const std::int64_t cycles = group_cycles(cost.model, group, {addresses.data(), lanes.size()});
    cost.cycles += cycles;
    cost.conflicts += std::max<std::int64_t>(cycles - 1, 0);
    if (cycles <= cost.ways) continue;
    cost.ways = cycles;
    cost.worst_group.clear();
    for (const int lane : group)
      if (lane < std::ssize(lanes))
        cost.worst_group.push_back(lanes[static_cast<std::size_t>(lane)]);
  }
}

std::array<std::int64_t, 4> rank(const RatedLayout& rated) {
  std::array<std::int64_t, 4> key{0, 0, 0, rated.layout.bytes()};
  for (const AccessCost& cost : rated.costs) {
    key[0] += cost.cycles;
    key[1] += cost.conflicts;
    key[2] += cost.instructions;
  }
  return key;
}

}  // namespace

void require_fits(const Target& target, const LdsLayout& layout) {
  const TileShape& shape = layout.shape();
  if (layout.bytes() > target.lds_bytes)
    reject("the tile takes {} bytes, but {} has {} of LDS", layout.bytes(), target.name,
           target.lds_bytes);
  if (!std::has_single_bit(static_cast<std::uint64_t>(shape.element_bits)))
    throw Unsupported(fmt::format("bank conflicts of {}-bit elements; describe the tile in bytes",
                                  shape.element_bits));
}

AccessCost count_conflicts(const Target& target, const LdsLayout& layout,
                           const TileAccess& access) {
  const TileShape& shape = layout.shape();
  require_fits(target, layout);
  if (access.most_bytes > 16 || !std::has_single_bit(static_cast<std::uint64_t>(access.most_bytes)))
    reject("the widest access is 1, 2, 4, 8 or 16 bytes, not {}", access.most_bytes);
  const auto count = [&](const auto& pattern) {
    require_compatible(target, shape, pattern);
    const std::int64_t vector = std::min(std::gcd(run_in_thread(pattern), layout.widest_vector()),
                                         access.most_bytes * 8 / shape.element_bits);
    if (vector * shape.element_bits < 8)
      reject("no access of 1 to {} bytes moves whole {}-bit elements of one thread",
             access.most_bytes, shape.element_bits);
    AccessCost cost{bank_model(target, access.access, vector * shape.element_bits / 8)};
    for_each_instruction(target, shape, pattern, vector, [&](std::span<const LaneAccess> lanes) {
      add_instruction(cost, layout, lanes);
    });
    return cost;
  };
  return std::visit(count, access.pattern);
}

bool RatedLayout::is_conflict_free() const {
  return std::ranges::all_of(costs, [](const AccessCost& cost) { return cost.conflicts == 0; });
}

RatedLayout rate(const Target& target, const LdsLayout& layout,
                 std::span<const TileAccess> accesses) {
  RatedLayout rated{layout, {}};
  for (const TileAccess& access : accesses)
    rated.costs.push_back(count_conflicts(target, layout, access));
  return rated;
}

const RatedLayout& LayoutSearch::best() const {
  return rank(padded) < rank(swizzled) ? padded : swizzled;
}

LayoutSearch search_layouts(const Target& target, TileShape shape,
                            std::span<const TileAccess> accesses) {
  const RatedLayout plain = rate(target, LdsLayout(shape), accesses);
  // A layout with no conflicts and accesses as wide as the plain one's can lose only on size.
  const auto is_ideal = [&](const RatedLayout& rated) {
    return rated.is_conflict_free() && rank(rated)[2] == rank(plain)[2];
  };
  const auto consider = [&](RatedLayout& best, const LdsLayout& layout) {
    if (layout.bytes() > target.lds_bytes ||
        (is_ideal(best) && layout.bytes() >= best.layout.bytes()))
      return;
    RatedLayout rated = rate(target, layout, accesses);
    if (rank(rated) < rank(best)) best = std::move(rated);
  };

  LayoutSearch found{plain, plain, plain};
  const std::int64_t line = target.lds_banks * kBankBytes * 8 / shape.element_bits;
  const std::int64_t byte = std::max<std::int64_t>(8 / shape.element_bits, 1);
  for (std::int64_t vector = line / 2; vector >= byte; vector /= 2)
    for (std::int64_t phases = 2; phases * vector <= line; phases *= 2)
      for (std::int64_t rows = 1; rows < shape.rows; rows *= 2)
        if (const XorSwizzle swizzle{vector, rows, phases}; permutes(swizzle, shape))
          consider(found.swizzled, LdsLayout(shape, swizzle));
  const std::int64_t dword = std::max<std::int64_t>(8 * kBankBytes / shape.element_bits, 1);
  for (std::int64_t rows = 1; rows < shape.rows; rows *= 2)
    for (std::int64_t elements = byte; elements < line; elements += elements < dword ? byte : dword)
      consider(found.padded, LdsLayout(shape, {}, {elements, rows}));
  return found;
}

}  // namespace wavecheck::layout
