#include "model/check/race/global/global_flags.hpp"

#include <utility>

#include "model/check/race/access_lines.hpp"

namespace wavecheck::check::race {

void GlobalFlags::begin_launch(FlagUse flags) {
  flag_use_ = flags;
  last_poll_ = {};
}

bool GlobalFlags::may_be_flag_write(const wave::Site& site, const wave::Access& access,
                                    const Stamp& stamp) {
  constexpr u32 kWidestFlag = 8;
  const Style style = stamp.style;
  const Repeat now{stamp.workgroup, stamp.wave, site.operation.address,
                   access.base + access.offsets[wave::first_lane(access.lanes)]};
  const bool repeats = std::exchange(last_poll_, now) == now && style.polls;
  if (style.kind == AccessKind::read || repeats) return false;
  return style.kind == AccessKind::atomic || style.declared != Scope::wave ||
         (access.bytes <= kWidestFlag && (style.reach == Scope::device || flag_use_.plain));
}

// The link is stored before the flag's value, and is loaded after it. So a wave on another thread
// that sees the value also gets the link.
void GlobalFlags::access(const wave::Site& site, const AccessNote& note, const wave::Access& access,
                         Stamp stamp) {
  const bool writes = may_be_flag_write(site, access, stamp);
  if (!writes && !note.acquires_globally) return;
  const bool is_grid_barrier = access.allocation->kind == memory::MemoryKind::grid_barrier;
  if (!flag_use_.awaits && !is_grid_barrier && !device_.has_concurrent_work()) {
    if (const auto place = device_.flag_log.add(access, stamp, writes, order_)) {
      if (note.acquires_globally) logged_reads_.push_back(*place);
      return;
    }
  }
  device_.flag_log.replay();
  const Link* link = writes ? order_.release_globally(stamp.wave, stamp.channel) : nullptr;
  auto* const slots = table_.slots_of(*access.allocation);
  for_each_line(access, access.base - access.allocation->address, [&](u64 line, u64 bytes) {
    auto& slot = slots[line / kPageLines];
    if (note.acquires_globally)
      flag_reads_.push_back({&slot, line % kPageLines, bytes, is_grid_barrier});
    if (!writes) return;
    auto& page = table_.page_in(slot);
    const std::scoped_lock lock(page);
    publish(order_.links(), table_, page.lines[line % kPageLines], bytes, link);
  });
}

void GlobalFlags::finish(u32 wave) {
  for (const FlagLog::Place& place : logged_reads_)
    if (const Link* link = device_.flag_log.read(place)) order_.acquire(wave, link);
  logged_reads_.clear();
  for (const auto& [slot, line, bytes, is_grid_barrier] : flag_reads_) {
    auto* page = slot->load(std::memory_order_acquire);
    if (page == nullptr) continue;
    const std::scoped_lock lock(*page);
    for (const FlagEntry* entry = page->lines[line]; entry != nullptr; entry = entry->next) {
      if ((entry->bytes & bytes) == 0) continue;
      if (is_grid_barrier) {
        order_.pass_grid_barrier(wave, entry->link);
      } else {
        order_.acquire(wave, entry->link);
        device_.note_acquired(*entry);
      }
    }
  }
  flag_reads_.clear();
}

}  // namespace wavecheck::check::race
