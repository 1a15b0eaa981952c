#include "model/check/race/global_history.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/check/race/access_lines.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::check::race {
namespace {

constexpr u64 kWholeLine = ~u64{0};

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

bool touches_one_word(const wave::Access& access) {
  const u32 first = access.offsets[wave::first_lane(access.lanes)];
  bool same = access.bytes <= Race::kWidestFlag;
  wave::for_each_lane(access.lanes,
                      [&](u32 lane) { same = same && access.offsets[lane] == first; });
  return same;
}

bool is_plain(Style style, AccessKind kind) {
  return style.kind == kind && style.declared == Scope::wave;
}

// Accesses of such a style do not race with each other: see LineTable::Page::settled.
bool may_settle(Style style) {
  return style.kind == AccessKind::atomic || is_plain(style, AccessKind::read);
}

// Whether an access can stand for an earlier one that it comes after: all that races with the
// earlier one then races with it too.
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
      flags_(device, order),
      code_paths_(device.code_paths),
      checks_(checks) {
  device.add_store_marker(store_in_flight_);
}

void GlobalHistory::begin_launch(FlagUse flags) {
  accesses_.catch_up();
  flags_.begin_launch(flags);
  first_workgroup_ = device_.running().first_workgroup;
  entry_ = device_.running().entry;
}

void GlobalHistory::access(const wave::Site& site, const AccessNote& note,
                           const wave::Access& access) {
  const memory::Allocation& allocation = *access.allocation;
  if (!allocation.writable && allocation.kind != memory::MemoryKind::registered) return;
  // The host shares the runtime's own buffers, and that cannot be seen. Nor do printf and malloc
  // promise any order to the waves that call them.
  if (allocation.kind == memory::MemoryKind::runtime) return;
  const u32 wave = site.wave.wave;
  const Current current{site,
                        note,
                        access,
                        {.workgroup = order_.workgroup(),
                         .time = order_.time(wave, note.global_channel),
                         .code = code_paths_.code_of(site, entry_),
                         .wave = static_cast<u8>(wave),
                         .channel = note.global_channel,
                         .style = note.style_of(access.kind)},
                        access.base - allocation.address};
  if (flags_.are_read()) flags_.access(site, note, access, current.stamp);
  if (!checks_ || allocation.kind == memory::MemoryKind::grid_barrier) return;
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
    if (bytes != kWholeLine || !touch_whole(current, page.lines[line % kPageLines], line))
      touch(current, page, line, bytes);
  });
}

// The fast path for streaming: all whole lines that an access is the first to touch share one
// entry, which never changes and is never freed. Lines that only the same wave had touched can
// share one too, but only for a few generations, so that a loop does not leak an entry in each
// round.
bool GlobalHistory::touch_whole(const Current& current, AccessEntry*& head, u64 line) {
  constexpr u8 kGenerations = 3;
  u8 generation = 1;
  if (head != nullptr) {
    const Stamp& other = head->stamp;
    if (other.style.generation == 0 || other.style.generation == kGenerations ||
        other.workgroup != current.stamp.workgroup || other.wave != current.stamp.wave ||
        !replaces(current.stamp.style, other.style))
      return false;
    generation += other.style.generation;
    displace(current, other, line, kWholeLine);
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

  current.entries = &head;
  Cover cover;
  const AccessKind kind = current.access.kind;
  u64 by_two = 0;      // bytes that two workgroups have touched in this way
  bool mixed = false;  // the line is touched in another way too
  for (AccessEntry** link = &head; *link != nullptr;) {
    AccessEntry& entry = **link;
    if ((entry.bytes & bytes) != 0 && meet(current, entry, line, bytes, cover)) {
      displace(current, entry.stamp, line, entry.bytes & bytes);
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

  if (std::exchange(current.met_unused_read, false)) meet_displaced_reads(current, line, bytes);

  const u64 news = bytes & ~cover.by_two_workgroups;
  Stamp stamp = current.stamp;
  const u64 unshared = news & ~cover.by_other_workgroup;
  add(head, stamp, unshared & ~cover.by_two_waves);
  if (const u64 left_out = unshared & cover.by_two_waves; left_out != 0 && kind == AccessKind::read)
    displaced_.add({current.line_address(line), left_out, stamp});
  if (const u64 left_out = (bytes & ~news) | (unshared & cover.by_two_waves);
      left_out != 0 && kind == AccessKind::write)
    repeated_.add(current.line_data(line), left_out, stamp);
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

  // Between two reads the order only decides whether the old entry can go, so that search of the
  // links may give up.
  const bool harmless = conflict == Conflict::none;
  if ((within || !harmless || is_plain(style, AccessKind::read)) &&
      order_.comes_after(wave, other, harmless)) {
    if (!harmless && style.kind == AccessKind::read && !order_.sees(wave, other, style.reach))
      race(Gap::acquire);
    return replaces(style, other.style);
  }
  const Gap gap = within ? Gap::fenced_barrier : Gap::release;
  if (!harmless && std::minmax<AccessKind>({style.kind, other.style.kind}) ==
                       std::pair(AccessKind::read, AccessKind::write))
    report_read_and_write(current, other, line, entry.bytes & bytes, gap);
  else if (!harmless)
    race(gap);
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

// Where several waves store one value, each may read it back after its own store: whichever store
// the read sees, the value is the same. If the stores differ, their own race is reported.
void GlobalHistory::report_read_and_write(const Current& current, const Stamp& other, u64 line,
                                          u64 bytes, Gap gap) {
  u64 repeated = 0;
  if (current.access.kind == AccessKind::write) {
    repeated = bytes & bytes_stored_by_others(current);
    if (repeated != 0)
      report(current, other, line, repeated, Conflict::race_unless_same_value, gap);
  } else {
    repeated = bytes & bytes_with_known_value(current, line);
  }
  if (repeated != bytes) report(current, other, line, bytes & ~repeated, Conflict::race, gap);
}

// The bytes in which the current read gets the value of a store that it comes after. Such a store
// is still in the history only if no later one has come after it.
u64 GlobalHistory::bytes_with_known_value(const Current& current, u64 line) {
  const auto is_before = [&](const Stamp& store) {
    return store.workgroup == current.stamp.workgroup &&
           order_.sees(current.stamp.wave, store, current.stamp.style.reach);
  };
  u64 known = 0;
  for (const AccessEntry* entry = *current.entries; entry != nullptr; entry = entry->next)
    if (is_plain(entry->stamp.style, AccessKind::write) && is_before(entry->stamp))
      known |= entry->bytes;
  const std::byte* data = current.line_data(line);
  for (const RepeatedStores::Store& store : repeated_.in_line(data)) {
    if (!is_before(store.stamp)) continue;
    for (u64 left = store.bytes; left != 0; left &= left - 1) {
      const auto byte = static_cast<std::size_t>(std::countr_zero(left));
      if (store.value[byte] == data[byte]) known |= u64{1} << byte;
    }
  }
  return known;
}

// The bytes that have a store of this launch which the current access does not come after.
u64 GlobalHistory::bytes_stored_by_others(const Current& current) {
  u64 stored = 0;
  for (const AccessEntry* entry = *current.entries; entry != nullptr; entry = entry->next)
    if (entry->stamp.style.kind == AccessKind::write &&
        entry->stamp.workgroup >= first_workgroup_ &&
        !order_.comes_after(current.stamp.wave, entry->stamp))
      stored |= entry->bytes;
  return stored;
}

// Logs a read that the current one replaces, unless both are one wave's at one instruction.
void GlobalHistory::displace(const Current& current, const Stamp& other, u64 line, u64 bytes) {
  const Stamp& own = current.stamp;
  if (own.style.kind != AccessKind::read || other.workgroup < first_workgroup_) return;
  if (other.code != own.code || other.wave != own.wave || other.workgroup != own.workgroup)
    displaced_.add({current.line_address(line), bytes, other});
}

void GlobalHistory::meet_displaced_reads(const Current& current, u64 line, u64 bytes) {
  for (const DisplacedReads::Read& read : displaced_.in_line(current.line_address(line))) {
    Cover unneeded;
    if ((read.bytes & bytes) != 0)
      meet(current, {read.bytes, nullptr, read.stamp}, line, bytes, unneeded);
  }
  current.met_unused_read = false;
}

// A loop often fills a line piece by piece. Unless the wave has released in between, the pieces
// share one entry, which has the time of the first.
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
  const bool compares_values = conflict == Conflict::race_unless_same_value;
  if (compares_values && gap == Gap::release && !device_.has_landed(other)) return;
  const LaneMask lanes = lanes_in(current.access, current.start, line, bytes);
  const u64 start = line * kLineBytes;
  const bool stands_for_others =
      other.style.kind == AccessKind::read && (other.style.shared || !displaced_.is_complete());
  const Race race{
      .kind = current.access.kind,
      .is_known_atomic = current.stamp.style.declared == Scope::device,
      .bytes = current.access.bytes,
      .lanes = lanes,
      .allocation = &allocation,
      .offset = std::max(start + static_cast<u64>(std::countr_zero(bytes)),
                         current.start + current.access.offsets[wave::first_lane(lanes)]),
      .gap = gap,
      .other = other,
      .reading_lanes = stands_for_others ? 0 : Race::kAnyLane,
      .is_on_flag = touches_one_word(current.access)};
  if (compares_values)
    reporter_.report_if_changed(race, allocation.data + start, bytes);
  else if (reporter_.report(current.site, race) == Reporter::Verdict::load_is_unused)
    current.met_unused_read |= other.style.kind == AccessKind::read;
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
                                      .bytes = access.bytes,
                                      .lanes = wave::lane_bit(lane),
                                      .allocation = access.allocation,
                                      .offset = address - access.allocation->address,
                                      .gap = Gap::streams,
                                      .other = Stamp{.style = Style{.kind = transfer->kind}},
                                      .transfer = transfer});
  });
}

void GlobalHistory::finish(u32 wave) {
  store_in_flight_.store(0, std::memory_order_release);
  repeated_.finish();
  flags_.finish(wave);
}

}  // namespace wavecheck::check::race
