#include "python/storages.hpp"

#include <algorithm>

#include "model/memory/memory_shadow.hpp"

namespace wavecheck::python {
namespace {

void set_undefined(const memory::Allocation& allocation, u64 address, u64 bytes,
                   memory::Origin origin) {
  constexpr u64 kMostAtOnce = 8;
  for (u64 done = 0; done < bytes; done += kMostAtOnce)
    allocation.shadow->set(address - allocation.address + done, std::min(kMostAtOnce, bytes - done),
                           ~u64{0}, origin);
}

}  // namespace

const memory::Allocation* Storages::shadowed(const TensorView& view) const {
  const Footprint footprint(view);
  const memory::Allocation* allocation = device_.find(footprint.begin());
  const bool fits = allocation != nullptr &&
                    allocation->holds(footprint.begin(), footprint.end() - footprint.begin());
  return fits && allocation->shadow != nullptr ? allocation : nullptr;
}

void Storages::apply(const Json& changes) {
  for (const Json& address : changes.at("freed")) {
    device_.discard(address);
    addresses_.erase(address.get<u64>());
  }
  for (const Json& storage : changes.at("new")) {
    const memory::Allocation& allocation =
        device_.adopt(host_bytes(storage.at(0), storage.at(1)), "a tensor", true);
    addresses_.insert(allocation.address);
    const bool is_undefined = storage.at(2);
    if (!is_undefined && allocation.shadow != nullptr)
      allocation.shadow->define_for_host(0, allocation.size);
  }
  for (const Json& written : changes.at("written")) {
    const TensorView view = view_of(written);
    if (const memory::Allocation* allocation = shadowed(view))
      Footprint(view).for_each_run([&](u64 address, u64 bytes) {
        allocation->shadow->define_for_host(address - allocation->address, bytes);
      });
  }
}

std::vector<u64> Storages::with_garbage() const {
  std::vector<u64> found;
  for (const u64 address : addresses_) {
    const memory::MemoryShadow* shadow = device_.find(address)->shadow;
    if (shadow != nullptr && shadow->find_computed(0, shadow->size()) != shadow->size())
      found.push_back(address);
  }
  return found;
}

void Storages::make_undefined(const TensorView& view) const {
  if (const memory::Allocation* allocation = shadowed(view))
    Footprint(view).for_each_run([&](u64 address, u64 bytes) {
      set_undefined(*allocation, address, bytes, memory::kOwnMemory);
    });
}

Json Storages::find_garbage(const TensorView& view, std::byte* mask) const {
  Json first;
  if (const memory::Allocation* allocation = shadowed(view))
    view.for_each_element([&](u64 address) {
      const u64 offset = address - allocation->address, end = offset + view.item_bytes;
      const u64 found = allocation->shadow->find_computed(offset, end);
      *mask++ = std::byte{found != end};
      if (found != end && first.is_null())
        first = {{"address", allocation->address + found},
                 {"origin", allocation->shadow->origin(found, 1)}};
    });
  return first;
}

void Storages::spread_garbage(const TensorView& view, const std::byte* mask,
                              memory::Origin origin) const {
  if (const memory::Allocation* allocation = shadowed(view))
    view.for_each_element([&](u64 address) {
      if (*mask++ != std::byte{0}) set_undefined(*allocation, address, view.item_bytes, origin);
    });
}

}  // namespace wavecheck::python
