#include "model/check/race/load_uses.hpp"

#include <algorithm>

#include "model/check/common/data_flow.hpp"

namespace wavecheck::check::race {

StoreNumber Loads::add(const wave::Operation& operation) {
  const wave::MemoryEffect& memory = operation.effects.memory;
  if (!memory.is_access()) return 0;
  const std::scoped_lock lock(mutex_);
  if (memory.role == wave::MemoryEffect::Role::load) {
    loads_[operation.address] = {&operation};
    return 0;
  }
  loads_.erase(operation.address);  // of code that has been unloaded
  return stores_.try_emplace(operation.address, static_cast<StoreNumber>(stores_.size()))
      .first->second;
}

const Load* Loads::at(u64 address) {
  const std::scoped_lock lock(mutex_);
  const auto found = loads_.find(address);
  if (found == loads_.end()) return nullptr;
  Entry& entry = found->second;
  if (entry.load != nullptr) return entry.load;

  const ValueUses uses = uses_of(*entry.operation);
  Load& load = analysed_.emplace_back(Load{entry.operation, uses.always});
  for (const ValueUses::Store& store : uses.stores)
    load.stores.push_back({stores_.at(store.operation->address), store.from_any_lane});
  return entry.load = &load;
}

bool ExecutedStores::use(const Load& load, wave::LaneMask lanes) const {
  return load.always_used || std::ranges::any_of(load.stores, [&](const Load::Store& store) {
           return executed_[store.number] &&
                  (store.from_any_lane || (lanes_[store.number] & lanes) != 0);
         });
}

}  // namespace wavecheck::check::race
