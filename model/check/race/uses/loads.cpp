#include "model/check/race/uses/loads.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "model/check/common/access.hpp"
#include "model/check/race/lanes/copies.hpp"
#include "model/check/race/uses/dependence.hpp"

namespace wavecheck::check::race {
namespace {

using wave::Addressing;
using wave::Operation;
using wave::RegisterRange;
using Role = wave::MemoryEffect::Role;

constexpr std::size_t kMostAnswers = 1 << 16;

// For each register, a bit for each of the last 64 vector loads that it comes from.
class Sources {
 public:
  [[nodiscard]] u64 of(std::span<const RegisterRange> ranges) const {
    u64 loads = 0;
    for (const RegisterRange range : ranges)
      for (u32 i = 0; i < range.count; ++i) loads |= by_register_[Dependence::place_of(range, i)];
    return loads;
  }
  [[nodiscard]] const Operation& load(u64 bits) const {
    return *loads_[static_cast<std::size_t>(std::countr_zero(bits))];
  }

  void follow(const Operation& operation) {
    const wave::MemoryEffect& memory = operation.effects.memory;
    u64 loads = of(operation.reads);
    if (memory.role == Role::load && memory.addressing != Addressing::scalar) {
      loads = u64{1} << count_ % loads_.size();
      loads_[count_++ % loads_.size()] = &operation;
    }
    for (const RegisterRange range : operation.writes)
      for (u32 i = 0; i < range.count; ++i) by_register_[Dependence::place_of(range, i)] = loads;
  }

 private:
  std::vector<u64> by_register_ = std::vector<u64>(Dependence::kRegisters);
  std::array<const Operation*, 64> loads_{};
  std::size_t count_ = 0;
};

}  // namespace

void Loads::add(std::span<const Operation* const> operations) {
  const std::scoped_lock lock(mutex_);
  for (const Operation* operation : operations)
    not_indexed_.emplace_back(operation->address, operation);
  if (!answers_.empty()) answers_.clear();  // other code may have lain at these addresses
}

const Operation* Loads::operation_at(u64 address) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [its_address, operation] : not_indexed_) by_address_[its_address] = operation;
  not_indexed_.clear();
  const auto found = by_address_.find(address);
  return found == by_address_.end() ? nullptr : found->second;
}

template <class Ask>
u64 Loads::answer(u64 question, CodePlace load, const Activity* activity, Flow flow, Ask ask) {
  const u64 key = variety_of({question, load.entry, static_cast<u64>(load.code)});
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
  }
  const u64 found = ask(uses_of(paths_.path_of(load.code, load.entry), activity, flow,
                                [this](u64 address) { return operation_at(address); }));
  const std::scoped_lock lock(mutex_);
  if (answers_.size() == kMostAnswers) answers_.clear();
  return answers_[key] = found;
}

wave::LaneMask Loads::used_lanes(CodePlace load, const Activity* activity) {
  return answer(activity != nullptr ? activity->digest() : 0, load, activity,
                activity != nullptr ? Flow::possible : Flow::certain,
                [](const ValueUses& uses) { return uses.lanes; });
}

bool Loads::is_updated_by(CodePlace load, const wave::Site& store, const Activity& activity) {
  const u64 key = Activity::key_of(store.operation.address, store.calls, Activity::Facet::store);
  return answer(key, load, &activity, Flow::certain, [&](const ValueUses& uses) {
           return static_cast<u64>(std::ranges::count(uses.updating_stores, key));
         }) != 0;
}

std::unordered_set<const Operation*> worth_following(std::span<const Operation* const> operations) {
  std::unordered_set<const Operation*> worth;
  Sources sources;
  const Operation* exchange = nullptr;  // the latest that has no event anyway
  for (const Operation* operation : operations) {
    const wave::Effects& effects = operation->effects;
    // A value that decides the select is used whichever way that goes.
    for (const wave::Select& select : effects.selects)
      if ((sources.of(std::array{select.if_clear, select.if_set}) &
           ~sources.of({&select.mask, 1})) != 0)
        worth.insert(operation);
    if (effects.memory.role == Role::store && effects.memory.addressing == Addressing::lds)
      for (u64 loads = sources.of(std::span(operation->reads).subspan(effects.address_reads));
           loads != 0; loads &= loads - 1)
        worth.insert(&sources.load(loads));
    if (exchanges_lanes(*operation) && effects.memory.role == Role::none) exchange = operation;
    if (effects.memory.role == Role::store && exchange != nullptr) worth.insert(exchange);
    sources.follow(*operation);
  }
  return worth;
}

}  // namespace wavecheck::check::race
