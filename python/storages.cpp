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

// The offset of the first such byte in the range, or its end.
u64 first_suspect(Suspect kind, const memory::MemoryShadow& shadow, u64 offset, u64 end) {
  if (kind == Suspect::garbage) return shadow.find_computed(offset, end);
  if (kind == Suspect::invalid) return shadow.made_floats().find(offset, end);
  if (shadow.widest_store() == 0) return end;
  while ((offset = shadow.find_undefined(offset, end)) != end &&
         shadow.origin(offset, 1) != memory::kOwnMemory)
    ++offset;
  return offset;
}

// Of fresh memory, defines all but the runs that Storages::undefined_runs gave.
void restore(const memory::Allocation& allocation, const Json& runs) {
  u64 done = 0;
  for (const Json& run : runs) {
    const u64 offset = run.at(0), bytes = run.at(1);
    if (offset > done) allocation.shadow->define_for_host(done, offset - done);
    if (run.at(2).get<bool>())
      set_undefined(allocation, allocation.address + offset, bytes,
                    memory::kForgotten | memory::kComputed);
    done = offset + bytes;
  }
  if (done < allocation.size) allocation.shadow->define_for_host(done, allocation.size - done);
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
  for (const Json& address : changes.at("freed")) device_.discard(address);
  for (const Json& storage : changes.at("new")) {
    const memory::Allocation& allocation =
        device_.adopt(host_bytes(storage.at(0), storage.at(1)), "a tensor", true);
    if (allocation.shadow != nullptr) restore(allocation, storage.at(2));
  }
  for (const Json& written : changes.at("written")) {
    const TensorView view = view_of(written);
    if (const memory::Allocation* allocation = shadowed(view))
      Footprint(view).for_each_run([&](u64 address, u64 bytes) {
        allocation->shadow->define_for_host(address - allocation->address, bytes);
      });
  }
}

Json Storages::undefined_runs(u64 address) const {
  constexpr std::size_t kMostRuns = 1 << 16;  // the rest counts as defined
  Json runs = Json::array();
  const memory::Allocation* allocation = device_.find(address);
  if (allocation == nullptr || allocation->shadow == nullptr) return runs;
  const memory::MemoryShadow& shadow = *allocation->shadow;
  const u64 size = shadow.size();
  u64 offset = 0, garbage = shadow.find_computed(0, size);
  while (runs.size() < kMostRuns && (offset = shadow.find_undefined(offset, size)) != size) {
    const bool is_garbage = offset == garbage;
    u64 end = is_garbage ? offset : shadow.find_defined(offset, garbage);
    while (is_garbage && garbage == end && end < size) garbage = shadow.find_computed(++end, size);
    if (end != offset) runs.push_back({offset, end - offset, is_garbage});
    offset = std::max(end, offset + 1);
  }
  return runs;
}

void Storages::make_undefined(const TensorView& view) const {
  if (const memory::Allocation* allocation = shadowed(view))
    Footprint(view).for_each_run([&](u64 address, u64 bytes) {
      set_undefined(*allocation, address, bytes, memory::kOwnMemory);
    });
}

std::vector<Suspect> Storages::suspects_in(u64 address) const {
  std::vector<Suspect> kinds;
  if (memory::MemoryShadow* shadow = device_.find(address)->shadow) {
    for (const Suspect kind : {Suspect::garbage, Suspect::unwritten, Suspect::invalid})
      if (first_suspect(kind, *shadow, 0, shadow->size()) != shadow->size()) kinds.push_back(kind);
  }
  return kinds;
}

std::optional<Storages::Run> Storages::find(Suspect kind, const TensorView& view,
                                            std::byte* mask) const {
  std::optional<Run> first;
  if (const memory::Allocation* allocation = shadowed(view))
    view.for_each_element([&](u64 address) {
      const u64 offset = address - allocation->address, end = offset + view.item_bytes;
      const bool is_suspect = first_suspect(kind, *allocation->shadow, offset, end) != end;
      *mask++ = std::byte{is_suspect};
      if (is_suspect && !first) first = {address, 0};
      if (is_suspect && first->address + first->bytes == address) first->bytes += view.item_bytes;
    });
  return first;
}

memory::Origin Storages::origin_of_garbage(Run run) const {
  const memory::Allocation& allocation = *device_.find(run.address);
  const u64 offset = run.address - allocation.address;
  return allocation.shadow->origin(allocation.shadow->find_computed(offset, offset + run.bytes), 1);
}

void Storages::spread_garbage(const TensorView& view, const std::byte* mask,
                              memory::Origin origin) const {
  if (const memory::Allocation* allocation = shadowed(view))
    view.for_each_element([&](u64 address) {
      if (*mask++ != std::byte{0}) set_undefined(*allocation, address, view.item_bytes, origin);
    });
}

}  // namespace wavecheck::python
