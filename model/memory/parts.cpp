#include "model/memory/parts.hpp"

#include <utility>

namespace wavecheck::memory {

Parts::Table::const_iterator Parts::first_ending_after(u64 address) const {
  const auto after = parts_.upper_bound(address);
  return after != parts_.begin() && std::prev(after)->second.end() > address ? std::prev(after)
                                                                             : after;
}

void Parts::add(Part part) {
  if (part.size == 0) {
    empty_parts_.insert(part.address);
    return;
  }
  for (auto at = first_ending_after(part.address); at != parts_.end() && at->first < part.end();
       at = parts_.erase(at))
    if (!at->second.is_released) --live_count_;
  ++live_count_;
  const u64 address = part.address;
  parts_.emplace(address, std::move(part));
}

bool Parts::release(u64 address) {
  if (!empty_parts_.extract(address).empty()) return true;
  const auto at = parts_.find(address);
  if (at == parts_.end() || at->second.is_released) return false;
  at->second.is_released = true;
  at->second.backing = nullptr;
  --live_count_;
  return true;
}

const Part* Parts::find(u64 address) const {
  const auto at = first_ending_after(address);
  return at != parts_.end() && at->first <= address ? &at->second : nullptr;
}

Part* Parts::find(u64 address) { return const_cast<Part*>(std::as_const(*this).find(address)); }

const Part* Parts::find_live(u64 address) const {
  const Part* part = find(address);
  return part != nullptr && !part->is_released ? part : nullptr;
}

const Part* Parts::nearest(u64 address) const {
  constexpr u64 kBiasToOverruns = 16;
  const auto next = first_ending_after(address);
  if (next == parts_.begin()) return next != parts_.end() ? &next->second : nullptr;
  const Part& before = std::prev(next)->second;
  if (next == parts_.end()) return &before;
  const bool is_nearer =
      next->first <= address || (next->first - address) * kBiasToOverruns < address - before.end();
  return is_nearer ? &next->second : &before;
}

bool Parts::admit(u64 address, u64 bytes) const {
  if (kind == Kind::mappings) {
    u64 mapped = 0;
    for_each_in(address, bytes, [&](const Part&, u64, u64 piece) { mapped += piece; });
    return mapped == bytes;
  }
  const Part* part = find(address);
  if (kind == Kind::variables) return part == nullptr || part->holds(address, bytes);
  // A pool whose blocks have all been released is a plain allocation again, unless the access is
  // plainly meant for one of them.
  const bool is_inside = part != nullptr && part->holds(address, bytes);
  return has_live_parts() ? is_inside && !part->is_released : !is_inside;
}

}  // namespace wavecheck::memory
