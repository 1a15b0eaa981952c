#include "model/check/race/deferred/flag_log.hpp"

#include <array>

namespace wavecheck::check::race {

FlagLog::FlagLog(LinkStore& links, LineTable<FlagEntry>& table)
    : links_(links), memory_(links.arena), table_(table) {
  links.fill_blanks = [this] { replay(); };
}

// What its flags have ordered still counts. So its events stay, under an address that no later
// allocation can have.
void FlagLog::forget(u64 allocation_address) {
  auto node = allocations_.extract(allocation_address);
  if (!node) return;
  node.key() = node.mapped().address = memory::kDeviceEnd + forgotten_++;
  allocations_.insert(std::move(node));
}

void FlagLog::clear() {
  is_open_ = false;
  events_.clear();
  allocations_.clear();
}

std::optional<FlagLog::Place> FlagLog::add(const wave::Access& access, const Stamp& stamp,
                                           bool writes, WorkgroupOrder& order) {
  if (!is_open_.load(std::memory_order_acquire)) return std::nullopt;
  std::array<Run, wave::kMaxLanes> storage;
  const std::span<const Run> runs = runs_of(access, 0, storage);

  const std::scoped_lock lock(mutex_);
  if (!is_open_ || links_.is_full()) return std::nullopt;
  if (allocations_.empty()) {
    memory_.catch_up();
    links_.begin(0);
  }
  memory::Allocation& allocation = allocations_[access.allocation->address];
  allocation.address = access.allocation->address;
  allocation.size = access.allocation->size;
  const Place place{&allocation, access.base - allocation.address, memory_.copy(runs)};
  if (writes)
    events_.push_back({place, order.release_globally(stamp.wave, stamp.channel), stamp.workgroup});
  return place;
}

const Link* FlagLog::read(const Place& place) {
  const std::scoped_lock lock(mutex_);
  if (!is_open_) return links_at(place);
  const Link* blank = links_.blank();
  if (blank != &kKnowsEverything) events_.push_back({place, blank, std::nullopt});
  return blank;
}

// Calls visit(head, bytes) for each line.
template <class Visit>
void FlagLog::for_each_flag(const Place& place, Visit visit) {
  auto* const slots = table_.slots_of(*place.allocation);
  for (const Run run : place.runs) {
    for_each_line_in(place.start + run.begin, place.start + run.end, [&](u64 line, u64 bytes) {
      auto& page = table_.page_in(slots[line / kPageLines]);
      const std::scoped_lock lock(page);
      visit(page.lines[line % kPageLines], bytes);
    });
  }
}

const Link* FlagLog::links_at(const Place& place) {
  const Link* joined = nullptr;
  for_each_flag(place, [&](const FlagEntry* entry, u64 bytes) {
    for (; entry != nullptr; entry = entry->next)
      if ((entry->bytes & bytes) != 0) joined = links_.join(entry->link, joined);
  });
  return joined;
}

void FlagLog::replay_all() {
  const std::scoped_lock lock(mutex_);
  if (!is_open_) return;
  table_.catch_up();
  for (const Event& event : events_) {
    if (!event.writer) {
      event.link->shortcut = links_at(event.place);
      continue;
    }
    links_.begin(*event.writer);
    for_each_flag(event.place, [&](FlagEntry*& head, u64 bytes) {
      publish(links_, table_, head, bytes, event.link);
    });
  }
  events_.clear();
  is_open_.store(false, std::memory_order_release);
}

}  // namespace wavecheck::check::race
