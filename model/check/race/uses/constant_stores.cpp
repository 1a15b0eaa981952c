#include "model/check/race/uses/constant_stores.hpp"

#include <bitset>
#include <unordered_map>
#include <utility>

#include "model/check/race/uses/dependence.hpp"

namespace wavecheck::check::race {
namespace {

using wave::Control;
using wave::Operation;
using wave::RegisterRange;

// The registers that may hold loaded data, by Dependence::place_of.
using Loaded = std::bitset<Dependence::kRegisters>;

bool has_any(const Loaded& loaded, std::span<const RegisterRange> ranges) {
  for (const RegisterRange range : ranges)
    for (u32 i = 0; i < range.count; ++i)
      if (loaded[Dependence::place_of(range, i)]) return true;
  return false;
}

void step(const Operation& operation, Loaded& loaded) {
  const bool keeps_some_lanes = operation.effects.crossing == wave::LaneCrossing::write_lane;
  const bool is_loaded = operation.effects.memory.is_access() || has_any(loaded, operation.reads) ||
                         (keeps_some_lanes && has_any(loaded, operation.writes));
  for (const RegisterRange range : operation.writes)
    for (u32 i = 0; i < range.count; ++i) loaded[Dependence::place_of(range, i)] = is_loaded;
  if (operation.effects.control == Control::call) loaded.set();
}

}  // namespace

// A forward data flow. States are kept only at the targets of branches.
std::unordered_set<const Operation*> stores_of_constants(
    std::span<const Operation* const> operations) {
  std::unordered_set<const Operation*> constant;
  std::unordered_map<const Operation*, Loaded> at_targets;
  bool returns = false;
  for (const Operation* operation : operations) {
    if (operation->effects.memory.role == wave::MemoryEffect::Role::store)
      constant.insert(operation);
    if (operation->target != nullptr) at_targets.try_emplace(operation->target);
    returns |= operation->effects.control == Control::jump;
  }

  for (bool has_changed = !constant.empty(); std::exchange(has_changed, false);) {
    Loaded loaded = returns ? ~Loaded() : Loaded();
    for (const Operation* operation : operations) {
      if (const auto joined = at_targets.find(operation); joined != at_targets.end())
        loaded |= joined->second;
      if (has_any(loaded, operation->effects.stored)) constant.erase(operation);
      step(*operation, loaded);
      if (operation->target != nullptr) {
        Loaded& there = at_targets[operation->target];
        has_changed |= operation->target->address <= operation->address && (loaded & ~there).any();
        there |= loaded;
      }
      if (operation->next == nullptr && !returns) loaded.reset();
    }
  }
  return constant;
}

}  // namespace wavecheck::check::race
