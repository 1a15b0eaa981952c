#include "model/check/race/uses/branches.hpp"

#include <algorithm>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check::race {
namespace {

using wave::Operation;
using Role = wave::MemoryEffect::Role;

constexpr std::size_t kMostInstructions = 256;

bool only_computes(const Operation& operation) {
  const wave::Effects& effects = operation.effects;
  const Role role = effects.memory.role;
  return (role == Role::none || role == Role::load || role == Role::wait || role == Role::other) &&
         effects.barrier == wave::BarrierUse::none && effects.trap == wave::Trap::none &&
         effects.control < wave::Control::call &&
         (operation.next != nullptr || operation.target != nullptr) &&
         !overlap(operation.writes, {isa::Operand::Kind::scalar, isa::scalar::kExec, 2});
}

// Empty unless all paths from the branch only compute until they come to `end`.
std::optional<Computation> computation_until(const Operation& branch, const Operation& end) {
  Computation computation{&end};
  std::vector<const Operation*> seen{&branch};
  for (std::size_t at = 0; at < seen.size(); ++at) {
    for (const Operation* next : {seen[at]->next, seen[at]->target}) {
      if (next == nullptr || next == &end) continue;
      if (next == &branch || seen.size() == kMostInstructions || !only_computes(*next))
        return std::nullopt;
      if (std::ranges::count(seen, next) != 0) continue;
      seen.push_back(next);
      computation.written.insert(computation.written.end(), next->writes.begin(),
                                 next->writes.end());
    }
  }
  return computation;
}

}  // namespace

// The end lies on every path, so also on the one that takes this branch and then no other.
std::optional<Computation> computation_after(const Operation& branch) {
  const Operation* end = branch.target;
  for (std::size_t i = 0; i < kMostInstructions && end != nullptr && end != &branch; ++i) {
    if (std::optional<Computation> found = computation_until(branch, *end)) return found;
    if (!only_computes(*end)) break;
    end = end->next != nullptr ? end->next : end->target;
  }
  return std::nullopt;
}

}  // namespace wavecheck::check::race
