#include "model/wave/interface/polling.hpp"

#include <algorithm>
#include <bitset>

namespace wavecheck::wave {
namespace {

using Role = MemoryEffect::Role;
using Path = std::vector<const Operation*>;

// How many instructions a search looks at.
constexpr std::size_t kLoopReach = 96;
constexpr std::size_t kUnoptimisedReach = 400;
constexpr std::size_t kPeelReach = 32;

class Registers {
 public:
  void assign(const std::vector<RegisterRange>& ranges, bool value) {
    for (const RegisterRange& range : ranges)
      for (std::size_t i = 0; i < range.count; ++i) bits_[first_of(range) + i] = value;
  }
  [[nodiscard]] bool any_of(const std::vector<RegisterRange>& ranges) const {
    for (const RegisterRange& range : ranges)
      for (std::size_t i = 0; i < range.count; ++i)
        if (bits_[first_of(range) + i]) return true;
    return false;
  }
  // What an instruction writes is in the set if, and only if, it reads something that is.
  void follow(const Operation& operation) { assign(operation.writes, any_of(operation.reads)); }

 private:
  static constexpr std::size_t kFileSize = 1024;
  static std::size_t first_of(const RegisterRange& range) {
    return static_cast<std::size_t>(range.file) * kFileSize + range.first;
  }

  std::bitset<3 * kFileSize> bits_;
};

// A loop that does such work is not waiting. Spilling a register is no work.
bool is_work(const Operation& operation) {
  const Effects& effects = operation.effects;
  if (effects.barrier != BarrierUse::none || effects.unit == Unit::matrix) return true;
  return (effects.memory.role == Role::store || effects.memory.is_transfer()) &&
         effects.memory.addressing != Addressing::scratch;
}

// The shortest way from `start`, which comes first, to just before an instruction that is a goal.
// Empty if there is none within reach.
template <class Goal, class Blocked>
Path shortest_path(const Operation& start, std::size_t reach, Goal is_goal, Blocked is_blocked) {
  Path seen{&start};
  std::vector<std::size_t> came_from{0};
  for (std::size_t at = 0; at < std::min(seen.size(), reach); ++at) {
    for (const Operation* next : {seen[at]->next, seen[at]->target}) {
      if (next == nullptr) continue;
      if (is_goal(*next)) {
        Path path{seen[at]};
        for (std::size_t i = at; i != 0; i = came_from[i]) path.push_back(seen[came_from[i]]);
        std::ranges::reverse(path);
        return path;
      }
      if (std::ranges::find(seen, next) != seen.end() || is_blocked(*next)) continue;
      seen.push_back(next);
      came_from.push_back(at);
    }
  }
  return {};
}

template <class Blocked>
Path shortest_loop(const Operation& start, std::size_t reach, Blocked is_blocked) {
  return shortest_path(
      start, reach, [&](const Operation& operation) { return &operation == &start; }, is_blocked);
}

// The conditional branches of the path that the result of its first instruction decides.
Path branches_on_result(const Path& path) {
  Path branches;
  Registers derived;
  derived.assign(path[0]->writes, true);
  for (const Operation* operation : std::span(path).subspan(1)) {
    if (operation->target != nullptr && derived.any_of(operation->reads))
      branches.push_back(operation);
    derived.follow(*operation);
  }
  return branches;
}

bool reads_one_place(const Path& loop) {
  Registers changing;
  for (const Operation* operation : loop) changing.assign(operation->writes, true);
  for (const Operation* operation : std::span(loop).subspan(1)) changing.follow(*operation);
  return !changing.any_of(loop[0]->reads);
}

bool result_ends(const Path& loop) {
  const auto [lowest, highest] = std::ranges::minmax(loop, {}, &Operation::address);
  const auto outside = [low = lowest->address, high = highest->address](const Operation* side) {
    return side != nullptr && (side->address < low || side->address > high);
  };
  return std::ranges::any_of(branches_on_result(loop), [&](const Operation* branch) {
    return outside(branch->next) || outside(branch->target);
  });
}

bool is_in_polling_loop(const Operation& operation) {
  const Path loop = shortest_loop(operation, kLoopReach, is_work);
  if (loop.empty()) return false;
  // An atomic's operands may change: a failed compare-and-swap tries again with what it saw.
  const bool atomic = operation.effects.memory.role == Role::atomic;
  return (atomic || reads_one_place(loop)) && result_ends(loop);
}

bool is_peeled_poll(const Operation& first) {
  const auto is_twin = [&](const Operation& other) {
    return &other != &first && other.has_opcode_of(first) &&
           other.effects.memory.offset == first.effects.memory.offset && is_in_polling_loop(other);
  };
  const Path path = shortest_path(first, kPeelReach, is_twin, is_work);
  return !path.empty() && !branches_on_result(path).empty();
}

// Unoptimised code keeps its variables in memory, where they cannot be followed. But it reaches
// LDS with FLAT instructions, which show their scope.
bool is_unoptimised_poll(const Operation& operation) {
  const MemoryEffect& own = operation.effects.memory;
  if (own.addressing != Addressing::flat || own.scope == Scope::wave) return false;
  const Path loop = shortest_loop(operation, kUnoptimisedReach, [](const Operation& other) {
    const MemoryEffect& memory = other.effects.memory;
    const bool is_volatile_store = memory.role == Role::store &&
                                   memory.addressing == Addressing::flat && memory.has_cache_bits;
    return is_volatile_store || other.effects.barrier != BarrierUse::none;
  });
  return std::ranges::any_of(loop, [](const Operation* other) {
    const MemoryEffect& memory = other->effects.memory;
    return memory.addressing == Addressing::scratch ||
           (memory.addressing == Addressing::buffer && memory.role == Role::load);
  });
}

}  // namespace

bool may_poll(const MemoryEffect& memory) {
  if (memory.addressing == Addressing::lds || memory.addressing == Addressing::scratch)
    return false;
  return memory.returns || (memory.role == Role::load && memory.scope != Scope::wave);
}

// A turn ends at the head of a loop, which often has no source line. What the loop reads says more.
const Operation& awaited_read(const Operation& next) {
  constexpr int kReach = 24;
  const Operation* at = &next;
  for (int i = 0; at != nullptr && i < kReach; ++i) {
    const MemoryEffect& memory = at->effects.memory;
    if (memory.role == Role::load || memory.role == Role::load_to_lds || memory.returns) return *at;
    if (at->effects.barrier != BarrierUse::none) break;
    const bool loops = at->target != nullptr && at->target->address <= at->address;
    at = loops || at->next == nullptr ? at->target : at->next;
  }
  return next;
}

bool is_poll(const Operation& operation) {
  constexpr u16 kWidestFlag = 2;  // dwords
  if (operation.writes.empty() || operation.writes[0].count > kWidestFlag) return false;
  return is_in_polling_loop(operation) || is_peeled_poll(operation) ||
         is_unoptimised_poll(operation);
}

}  // namespace wavecheck::wave
