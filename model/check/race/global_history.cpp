#include "model/check/race/global_history.hpp"

#include <bit>
#include <utility>

#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {
namespace {

constexpr u64 kWholeLine = ~u64{0};

// The lanes whose bytes directly follow those of the lane before them.
LaneMask following_lanes(const wave::Access& access) {
  const LaneMask neighbours = access.lanes & access.lanes << 1;
  if (access.contiguous || neighbours == 0) return neighbours;
  LaneMask following = 0;
  for (u32 block = 0; block < wave::kMaxLanes && neighbours >> block != 0;
       block += wave::kLaneBlock) {
    const u32* offsets = &access.offsets[block];
    u32 lanes = 0;
    for (u32 lane = 1; lane < wave::kLaneBlock; ++lane)
      lanes |= offsets[lane] - offsets[lane - 1] == access.bytes ? wave::kLaneBits[lane] : 0;
    following |= LaneMask{lanes} << block;
  }
  return following & neighbours;
}

// Calls visit(line, bytes) for the access. A line may come more than once.
template <class Visit>
void for_each_line(const wave::Access& access, u64 start, Visit visit) {
  const LaneMask following = following_lanes(access);
  LaneMask firsts = access.lanes & ~following, lasts = access.lanes & ~(following >> 1);
  u64 line = (start + access.offsets[wave::first_lane(firsts)]) / kLineBytes;
  u64 bytes = 0;
  for (; firsts != 0; firsts &= firsts - 1, lasts &= lasts - 1) {
    const u32 first = wave::first_lane(firsts);
    u64 at = start + access.offsets[first];
    const u64 end = at + u64{wave::first_lane(lasts) - first + 1} * access.bytes;
    for (; at < end; at += kLineBytes - at % kLineBytes) {
      if (at / kLineBytes != line)
        visit(std::exchange(line, at / kLineBytes), std::exchange(bytes, 0));
      bytes |= bytes_in_line(at, end - at);
    }
  }
  visit(line, bytes);
}

// The lanes that touch these bytes of the line.
LaneMask lanes_in(const wave::Access& access, u64 start, u64 line, u64 bytes) {
  LaneMask lanes = 0;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    const u64 at = std::max(start + access.offsets[lane], line * kLineBytes);
    const u64 end = start + access.offsets[lane] + access.bytes;
    if (at < end && at / kLineBytes == line && (bytes_in_line(at, end - at) & bytes) != 0)
      lanes |= wave::lane_bit(lane);
  });
  return lanes;
}

bool is_plain(Style style, AccessKind kind) {
  return style.kind == kind && style.declared == Scope::wave;
}

bool may_settle(Style style) {
  return style.kind == AccessKind::atomic || is_plain(style, AccessKind::read);
}

// If it comes after the other, then whatever races with the other races with it too.
bool replaces(Style style, Style other) {
  return style.is_like(other) || is_plain(style, AccessKind::write);
}

}  // namespace

GlobalHistory::GlobalHistory(DeviceHistory& device, WorkgroupOrder& order, Reporter& reporter,
                             bool checks)
    : device_(device),
      order_(order),
      reporter_(reporter),
      accesses_(device.accesses),
      flags_(device.flags),
      checks_(checks) {
  device.add_store_marker(store_in_flight_);
}

void GlobalHistory::begin_launch(FlagUse flags) {
  accesses_.catch_up();
  flags_.catch_up();
  flag_use_ = flags;
  first_workgroup_ = device_.running().first_workgroup;
  entry_ = device_.running().entry;
  last_poll_ = {};
}

void GlobalHistory::access(const wave::Site& site, const AccessNote& note,
                           const wave::Access& access) {
  const memory::Allocation& allocation = *access.allocation;
  if (!allocation.writable && allocation.kind != memory::MemoryKind::registered) return;
  const u32 wave = site.wave.wave;
  const Current current{site,
                        note,
                        access,
                        {.workgroup = order_.workgroup(),
                         .time = order_.time(wave, note.global_channel),
                         .code = static_cast<i32>(site.operation.address - entry_),
                         .wave = static_cast<u8>(wave),
                         .channel = note.global_channel,
                         .style = note.style_of(access.kind)},
                        access.base - allocation.address};
  if (flag_use_.global) use_flags(current);
  // The host takes part in the runtime's own protocols, unseen.
  if (!checks_ || allocation.kind == memory::MemoryKind::runtime) return;
  if (!device_.concurrent_transfers().empty()) check_transfers(current);
  if (access.kind == AccessKind::write)
    store_in_flight_.store(DeviceHistory::marker_of(current.stamp), std::memory_order_relaxed);

  const bool atomic = access.kind == AccessKind::atomic;
  const bool may_skip = atomic || (is_plain(current.stamp.style, AccessKind::read) &&
                                   order_.knowledge(wave).ordered == nullptr);
  const u32 launch = device_.launch_number();
  auto* const slots = accesses_.slots_of(allocation);
  std::unique_lock<Page> held;
  for_each_line(access, current.start, [&](u64 line, u64 bytes) {
    Page& page = accesses_.page_in(slots[line / kPageLines]);
    if (may_skip && page.launch.load(std::memory_order_acquire) == launch &&
        (page.settled[atomic ? 1 : 0].load(std::memory_order_relaxed) >> line % kPageLines & 1) !=
            0)
      return;
    if (held.mutex() != &page) {
      held = {};
      held = std::unique_lock(page);
      if (page.launch.load(std::memory_order_relaxed) != launch) {
        for (std::atomic<u64>& lines : page.settled) lines.store(0, std::memory_order_relaxed);
        page.launch.store(launch, std::memory_order_release);
      }
    }
    if (bytes != kWholeLine || !touch_whole(current, page.lines[line % kPageLines]))
      touch(current, page, line, bytes);
  });
}

// The lines that an access is the first to touch can share one entry, which then never changes and
// is never freed. So can those that only the same wave had touched, but not again and again.
bool GlobalHistory::touch_whole(const Current& current, AccessEntry*& head) {
  constexpr u8 kGenerations = 3;
  u8 generation = 1;
  if (head != nullptr) {
    const Stamp& other = head->stamp;
    if (other.style.generation == 0 || other.style.generation == kGenerations ||
        other.workgroup != current.stamp.workgroup || other.wave != current.stamp.wave ||
        !replaces(current.stamp.style, other.style))
      return false;
    generation += other.style.generation;
  }
  AccessEntry*& entry = current.for_whole_lines;
  if (entry == nullptr || entry->stamp.style.generation < generation) {
    entry = accesses_.make({kWholeLine, nullptr, current.stamp});
    entry->stamp.style.generation = generation & kGenerations;
  }
  head = entry;
  return true;
}

void GlobalHistory::touch(const Current& current, Page& page, u64 line, u64 bytes) {
  AccessEntry*& head = page.lines[line % kPageLines];
  if (head == nullptr) return accesses_.insert(head, {bytes, nullptr, current.stamp});

  Cover cover;
  const AccessKind kind = current.access.kind;
  u64 by_two = 0;      // bytes that two workgroups have touched in this way
  bool mixed = false;  // the line is touched in another way too
  for (AccessEntry** link = &head; *link != nullptr;) {
    AccessEntry& entry = **link;
    if ((entry.bytes & bytes) != 0 && meet(current, entry, line, bytes, cover)) {
      if (entry.stamp.style.generation != 0) {
        Stamp own = entry.stamp;
        own.style.generation = 0;
        *link = nullptr;  // a shared entry is the last
        if (bytes != kWholeLine) accesses_.insert(*link, {~bytes, nullptr, own});
        continue;
      }
      entry.bytes &= ~bytes;
      if (entry.bytes == 0) {
        accesses_.remove(*link);
        continue;
      }
    }
    const bool of_this_launch = entry.stamp.workgroup >= first_workgroup_;
    if (entry.stamp.style.kind != kind)
      mixed |= of_this_launch || device_.has_concurrent_launches();
    else if (of_this_launch && entry.stamp.style.shared && may_settle(entry.stamp.style))
      by_two |= entry.bytes;
    link = &entry.next;
  }

  const u64 news = bytes & ~cover.by_two_workgroups;
  Stamp stamp = current.stamp;
  add(head, stamp, news & ~cover.by_other_workgroup & ~cover.by_two_waves);
  stamp.style.shared = true;
  add(head, stamp, news & cover.by_other_workgroup);
  if (may_settle(stamp.style)) by_two |= news & cover.by_other_workgroup;

  const u64 bit = u64{1} << line % kPageLines;
  for (const AccessKind settled : {AccessKind::read, AccessKind::atomic}) {
    std::atomic<u64>& lines = page.settled[settled == AccessKind::atomic ? 1 : 0];
    const u64 before = lines.load(std::memory_order_relaxed);
    lines.store(kind == settled && !mixed && by_two == kWholeLine ? before | bit : before & ~bit,
                std::memory_order_relaxed);
  }
}

bool GlobalHistory::meet(const Current& current, const AccessEntry& entry, u64 line, u64 bytes,
                         Cover& cover) {
  const Style style = current.stamp.style;
  const Stamp& other = entry.stamp;
  const u32 wave = current.stamp.wave;
  const bool within = other.workgroup == current.stamp.workgroup;
  if (within && other.wave == wave) return replaces(style, other.style);
  const Conflict conflict =
      conflict_of(style, other.style, within ? Scope::workgroup : Scope::device);
  const auto race = [&](Gap gap) {
    report(current, other, line, entry.bytes & bytes, conflict, gap);
  };

  if (other.workgroup < first_workgroup_) {
    if (!device_.has_concurrent_launches() || !device_.launch_of(other).concurrent)
      return replaces(style, other.style);
    if (conflict != Conflict::none)
      race(Gap::streams);
    else if (current.note.acquires_globally && other.style.kind != AccessKind::read)
      device_.launch_of(other).concurrent = false;
    return false;
  }

  // Old reads have to make room for new ones, but that is not worth a long search.
  const bool harmless = conflict == Conflict::none;
  if ((within || !harmless || is_plain(style, AccessKind::read)) &&
      order_.comes_after(wave, other, harmless)) {
    if (!harmless && style.kind == AccessKind::read && !order_.sees(wave, other, style.reach))
      race(Gap::acquire);
    return replaces(style, other.style);
  }
  if (!harmless) race(within ? Gap::fenced_barrier : Gap::release);
  if (!style.is_like(other.style)) return false;
  if (other.style.shared) {
    cover.by_two_workgroups |= entry.bytes;
  } else if (!within) {
    cover.by_other_workgroup |= entry.bytes;
  } else {
    cover.by_two_waves |= cover.by_one_wave & entry.bytes;
    cover.by_one_wave |= entry.bytes;
  }
  return false;
}

// A loop mostly fills a line piece by piece. One entry serves, with the time of the first piece.
void GlobalHistory::add(AccessEntry*& head, const Stamp& stamp, u64 bytes) {
  if (bytes == 0) return;
  for (AccessEntry* entry = head; entry != nullptr; entry = entry->next) {
    const Stamp& other = entry->stamp;
    if (other.workgroup != stamp.workgroup || other.code != stamp.code ||
        other.wave != stamp.wave || other.style.shared != stamp.style.shared ||
        other.style.generation != 0 ||
        (other.time != stamp.time && order_.may_have_released(other)))
      continue;
    entry->bytes |= bytes;
    return;
  }
  accesses_.insert(head, {bytes, nullptr, stamp});
}

void GlobalHistory::report(const Current& current, const Stamp& other, u64 line, u64 bytes,
                           Conflict conflict, Gap gap) {
  const memory::Allocation& allocation = *current.access.allocation;
  const PastLaunch& launch = device_.launch_of(other);
  const bool compares_values = conflict == Conflict::race_unless_same_value;
  if (compares_values && gap == Gap::release && !device_.has_landed(other)) return;
  const LaneMask lanes = lanes_in(current.access, current.start, line, bytes);
  const u64 start = line * kLineBytes;
  const Race race{
      .kind = current.access.kind,
      .lanes = lanes,
      .allocation = &allocation,
      .offset = std::max(start + static_cast<u64>(std::countr_zero(bytes)),
                         current.start + current.access.offsets[wave::first_lane(lanes)]),
      .other = other,
      .other_address = launch.entry + static_cast<u64>(i64{other.code}),
      .other_launch = &launch,
      .gap = gap};
  if (compares_values)
    reporter_.report_if_changed(race, allocation.data + start, bytes);
  else
    reporter_.report(current.site, race);
}

void GlobalHistory::check_transfers(const Current& current) {
  const wave::Access& access = current.access;
  // A kernel may wait for a flag that a copy sets.
  if (current.stamp.style.polls) return;
  if (!device_.conflicting_transfer(access.kind, access.allocation->address,
                                    access.allocation->size))
    return;
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    const u64 address = access.base + access.offsets[lane];
    if (const Transfer* transfer = device_.conflicting_transfer(access.kind, address, access.bytes))
      reporter_.report(current.site, {.kind = access.kind,
                                      .lanes = wave::lane_bit(lane),
                                      .allocation = access.allocation,
                                      .offset = address - access.allocation->address,
                                      .other = Stamp{.style = Style{.kind = transfer->kind}},
                                      .transfer = transfer,
                                      .gap = Gap::streams});
  });
}

bool GlobalHistory::may_be_flag_write(const Current& current) {
  constexpr u32 kWidestFlag = 8;
  const Style style = current.stamp.style;
  const wave::Access& access = current.access;
  const Repeat now{current.stamp.workgroup, current.stamp.wave, current.site.operation.address,
                   access.base + access.offsets[wave::first_lane(access.lanes)]};
  const bool repeats = std::exchange(last_poll_, now) == now && style.polls;
  if (style.kind == AccessKind::read || repeats) return false;
  return style.declared != Scope::wave ||
         (access.bytes <= kWidestFlag && (style.reach == Scope::device || flag_use_.plain));
}

// A flag's link is there before its value, and is taken after its value, whatever other threads do.
void GlobalHistory::use_flags(const Current& current) {
  const bool writes = may_be_flag_write(current);
  if (!writes && !current.note.acquires_globally) return;
  const Link* link =
      writes ? order_.release_globally(current.stamp.wave, current.stamp.channel) : nullptr;
  auto* const slots = flags_.slots_of(*current.access.allocation);
  // The runtime's flags are the grid barrier's counter and those of printf, which acquires anyway.
  const bool is_runtimes = current.access.allocation->kind == memory::MemoryKind::runtime;
  for_each_line(current.access, current.start, [&](u64 line, u64 bytes) {
    auto& slot = slots[line / kPageLines];
    if (current.note.acquires_globally)
      flag_reads_.push_back({&slot, line % kPageLines, bytes, is_runtimes});
    if (!writes) return;
    auto& page = flags_.page_in(slot);
    const std::scoped_lock lock(page);
    publish(page.lines[line % kPageLines], bytes, link);
  });
}

// A store does not end what earlier writers of the flag released, since a reader on another thread
// may have seen their value and not yet taken their link.
void GlobalHistory::publish(FlagEntry*& head, u64 bytes, const Link* link) {
  u64 unused = bytes;
  for (FlagEntry* entry = head; entry != nullptr; entry = entry->next) {
    const u64 both = entry->bytes & bytes;
    if (both == 0) continue;
    unused &= ~both;
    const bool whole = both == entry->bytes;
    const Link* joined = order_.links().append(link, entry->link, whole);
    if (whole) {
      entry->link = joined;
    } else {
      entry->bytes &= ~both;
      flags_.insert(head, {both, nullptr, joined});
    }
  }
  if (unused != 0) flags_.insert(head, {unused, nullptr, link});
}

void GlobalHistory::finish(u32 wave) {
  store_in_flight_.store(0, std::memory_order_release);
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
      }
    }
  }
  flag_reads_.clear();
}

}  // namespace wavecheck::check::race
