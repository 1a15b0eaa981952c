#include "model/wave/interface/polling.hpp"

#include <algorithm>
#include <bitset>
#include <utility>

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

bool is_flat(const Operation& operation, Role role) {
  return operation.effects.memory.addressing == Addressing::flat &&
         operation.effects.memory.role == role;
}

// Whether the next access stores what this one has loaded, and the one after that is a load.
bool is_stored_at_once(const Operation& load) {
  Path accesses;
  for (const Operation* at = load.next;
       at != nullptr && at->target == nullptr && accesses.size() < 2; at = at->next)
    if (at->effects.memory.addressing == Addressing::flat) accesses.push_back(at);
  return accesses.size() == 2 && is_flat(*accesses[0], Role::store) &&
         is_flat(*accesses[1], Role::load) && accesses[0]->reads.back() == load.writes[0];
}

// All instructions of a loop, of which `loop` is the shortest way round: in the order of their
// addresses, but from the same first one.
Path whole_body(const Path& loop) {
  const auto [lowest, highest] = std::ranges::minmax(loop, {}, &Operation::address);
  Path body{loop[0]};
  for (std::size_t at = 0; at < body.size(); ++at)
    for (const Operation* next : {body[at]->next, body[at]->target})
      if (next != nullptr && next->address >= lowest->address &&
          next->address <= highest->address && std::ranges::find(body, next) == body.end())
        body.push_back(next);
  std::ranges::sort(body, {},
                    [&](const Operation* one) { return one->address - loop[0]->address; });
  return body;
}

// Whether an unoptimised loop reads one word again and again: the load's address depends on no
// index, and the loop stores nothing but its result. That of an atomic load goes through a
// temporary, so there is at least one such store.
bool only_rereads(const Path& body) {
  Registers result, index;
  result.assign(body[0]->writes, true);
  bool has_stored = false, has_just_stored = false;
  for (const Operation* operation : std::span(body).subspan(1)) {
    if (operation->effects.control == Control::call) return false;
    if (is_flat(*operation, Role::store)) {
      if (!result.any_of({operation->reads.back()})) return false;
      has_stored = has_just_stored = true;
    } else if (is_flat(*operation, Role::load)) {
      result.assign(operation->writes, std::exchange(has_just_stored, false));
      index.assign(operation->writes, operation->writes[0].count == 1);
    } else {
      result.follow(*operation);
      index.follow(*operation);
    }
  }
  return has_stored && body[0]->writes[0].count == 1 && !index.any_of(body[0]->reads);
}

bool spills(const Operation* operation) {
  const MemoryEffect& memory = operation->effects.memory;
  return memory.addressing == Addressing::scratch ||
         (memory.addressing == Addressing::buffer && memory.role == Role::load) ||
         operation->effects.crossing == LaneCrossing::write_lane;
}

// Unoptimised code spills in every loop, keeps its variables in memory, where they cannot be
// followed, and reaches all memory with FLAT instructions. An atomic one shows its scope, unless
// that is a workgroup with one cache.
bool is_unoptimised_poll(const Operation& operation) {
  const MemoryEffect& own = operation.effects.memory;
  if (own.addressing != Addressing::flat ||
      (own.scope == Scope::wave && !is_stored_at_once(operation)))
    return false;
  const Path loop = shortest_loop(operation, kUnoptimisedReach, [](const Operation& other) {
    const bool is_volatile_store =
        is_flat(other, Role::store) && other.effects.memory.has_cache_bits;
    return is_volatile_store || other.effects.barrier != BarrierUse::none;
  });
  return std::ranges::any_of(loop, spills) &&
         (own.scope != Scope::wave || only_rereads(whole_body(loop)));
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
  return next;  // NOLINT(bugprone-return-const-ref-from-parameter): its program owns it
}

bool retries_float_sum(const Operation& compare_and_swap) {
  const Path loop = shortest_loop(compare_and_swap, kUnoptimisedReach, [](const Operation& other) {
    return other.effects.barrier != BarrierUse::none;
  });
  const bool is_unoptimised = std::ranges::any_of(loop, spills);
  Registers derived;
  derived.assign(compare_and_swap.writes, true);
  for (const Operation* operation : loop) {
    if (operation->effects.accumulation == Accumulation::of_floats &&
        (is_unoptimised || derived.any_of(operation->reads)))
      return true;
    if (operation != &compare_and_swap) derived.follow(*operation);
  }
  return false;
}

bool is_poll(const Operation& operation) {
  constexpr u16 kWidestFlag = 2;  // dwords
  if (operation.writes.empty() || operation.writes[0].count > kWidestFlag) return false;
  return is_in_polling_loop(operation) || is_peeled_poll(operation) ||
         is_unoptimised_poll(operation);
}

}  // namespace wavecheck::wave
