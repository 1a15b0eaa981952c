#include "model/check/race/global/global_history.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace wavecheck::check::race {
namespace {

constexpr std::size_t kLongestList = 48;  // up to which a line may keep all its reads

// Adds the rest of each aligned four bytes of which the mask has one.
u64 whole_words(u64 bytes) {
  bytes |= bytes >> 1;
  return ((bytes | bytes >> 2) & ~u64{0} / 15) * 15;
}

}  // namespace

GlobalHistory::GlobalHistory(DeviceHistory& device, WorkgroupOrder& order, Reporter& reporter,
                             StoresInFlight& stores, bool checks)
    : device_(device),
      order_(order),
      reporter_(reporter),
      stores_(stores),
      marker_(stores.add_marker()),
      accesses_(device.accesses),
      log_(device.log, order),
      flags_(device, order),
      checks_(checks) {}

// Other work may have run since the last access, and allocations may have gone.
void GlobalHistory::catch_up() {
  turn_ = device_.turn();
  ++era_;
  accesses_.catch_up();
  flags_.catch_up();
  with_transfers_.fill({});
  log_.catch_up(turn_);
  defers_ = checks_ && !flags_.use().awaits && device_.log.is_open();
}

// Test data is often constant, and then a store of loaded data changes nothing by mere chance. That
// is taken to be so if all lanes store one value, unless it goes to one place and is not zero.
bool GlobalHistory::looks_constant(const wave::Access& store) {
  const u32 first = wave::first_lane(store.lanes);
  const u32 used = store.bytes < 4 ? (1U << 8 * store.bytes) - 1 : ~0U;
  u32 bits = 0, differences = 0;
  for (u32 word = 0; 4 * word < store.bytes; ++word) {
    const u32* values = store.stored + word * wave::kMaxLanes;
    bits |= values[first];
    wave::for_all_lanes(wave::kMaxLanes, store.lanes, [&](std::size_t lane, u32 on) {
      differences |= (values[lane] ^ values[first]) & on;
    });
  }
  const u32 last_offset = store.offsets[static_cast<u32>(std::bit_width(store.lanes)) - 1];
  return (differences & used) == 0 && ((bits & used) == 0 || store.offsets[first] != last_offset);
}

void GlobalHistory::learn_routine(const AccessNote& note, Style style, i32 code,
                                  const wave::Access& access) {
  if (flags_.are_read() || access.allocation->kind == memory::MemoryKind::grid_barrier) return;
  if (LogWriter::Tail* tail = open_tail_in(*access.allocation))
    routines_[note.number] = {&note, access.allocation, era_, tail, code, style};
}

void GlobalHistory::touch_lines(const wave::Site& site, const AccessNote& note,
                                const wave::Access& access, Stamp stamp) {
  const Current current{site, note, access, stamp, access.base - access.allocation->address};
  if (device_.has_concurrent_work()) check_transfers(current);
  const bool atomic = access.kind == AccessKind::atomic;
  const bool may_skip = may_settle(current.stamp.style) &&
                        (atomic || order_.knowledge(current.stamp.wave).ordered == nullptr);
  const u32 launch = device_.launch_number();
  auto* const slots = accesses_.slots_of(*access.allocation);
  const bool may_repeat_bytes = access.stored != nullptr && !access.contiguous;
  stored_so_far_.clear();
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
    if (may_repeat_bytes) stored_so_far_.emplace_back(line, bytes);
  });
  held = {};
  if (!suspects_.empty()) judge_suspects(current);
}

void GlobalHistory::free(const wave::Site& site, const AccessNote& note,
                         const memory::Allocation& block, u32 lane) {
  if (!checks_) return;
  if (turn_ != device_.turn()) catch_up();
  static constexpr std::array<u32, wave::kMaxLanes> kOffsets{};
  const wave::Access access{wave::Space::global, AccessKind::write, 0, wave::lane_bit(lane), &block,
                            block.address,       kOffsets};
  Style style;
  style.kind = access.kind;
  const Stamp stamp = stamp_of(site, note, style, reporter_.code_of(site));
  const Current current{site, note, access, stamp, 0, true};
  auto* const slots = accesses_.slots_of(block);
  for (u64 first = 0; first * kLineBytes < block.size; first += kPageLines) {
    Page* page = slots[first / kPageLines].load();
    if (page == nullptr) continue;
    const std::scoped_lock lock(*page);
    for (u64 i = 0; i < kPageLines; ++i) {
      Line line{first + i, kWholeLine, page->lines[i]};
      for (const AccessEntry* entry = line.head; entry != nullptr; entry = entry->next)
        meet(current, line, *entry);
      if (line.needs_displaced_reads) restore_displaced_reads(current, line);
      while (line.head != nullptr) remove_bytes(accesses_, line.head, kWholeLine);
    }
    accesses_.release(slots[first / kPageLines]);
  }
}

// The fast path for streaming: all whole lines that an access is the first to touch share one
// entry, which never changes and is never freed. Lines that only the same wave had touched can
// share one too, but only for a few generations, so that a loop does not leak an entry in each
// round.
bool GlobalHistory::touch_whole(const Current& current, AccessEntry*& head, u64 number) {
  constexpr u8 kGenerations = 3;
  AccessEntry*& entry = current.for_whole_lines;
  if (head == nullptr && entry != nullptr && entry->stamp.style.generation == 1) {
    head = entry;
    return true;
  }
  Stamp stamp = current.stamp;
  stamp.style.generation = 1;
  if (head != nullptr) {
    const Stamp& other = head->stamp;
    if (other.style.generation == 0 || other.style.generation == kGenerations ||
        other.workgroup != stamp.workgroup || other.wave != stamp.wave ||
        !replaces(stamp.style, other.style))
      return false;
    Line line{number, kWholeLine, head};
    absorb(current, line, other, kWholeLine);
    const auto [for_other_workgroups, for_all] = line.taken_over;
    if (for_all == kWholeLine)
      stamp.style.absorbed = Absorbed::for_all;
    else if (for_all == 0 && for_other_workgroups == kWholeLine)
      stamp.style.absorbed = Absorbed::for_other_workgroups;
    else if ((for_all | for_other_workgroups) != 0)
      return false;
    if (line.lanes_differ) stamp.has_lanes = 0;
    stamp.style.generation = (other.style.generation + 1U) & kGenerations;
  }
  if (entry == nullptr ||
      std::bit_cast<u16>(entry->stamp.style) != std::bit_cast<u16>(stamp.style) ||
      entry->stamp.has_lanes != stamp.has_lanes)
    entry = accesses_.make({kWholeLine, nullptr, stamp});
  head = entry;
  return true;
}

void GlobalHistory::touch(const Current& current, Page& page, u64 number, u64 bytes) {
  AccessEntry*& head = page.lines[number % kPageLines];
  if (head == nullptr) return accesses_.insert(head, {bytes, nullptr, current.stamp});

  Line line{number, bytes, head};
  std::size_t length = 0;
  bool is_written = false;
  for (AccessEntry** link = &line.head; *link != nullptr;) {
    AccessEntry& entry = **link;
    const Fate fate = (entry.bytes & bytes) != 0 ? meet(current, line, entry) : Fate::stays;
    if (fate == Fate::replaced) absorb(current, line, entry.stamp, entry.bytes & bytes);
    if (fate != Fate::stays && remove_bytes(accesses_, *link, bytes)) continue;
    ++length;
    is_written |= entry.stamp.style.kind != AccessKind::read;
    link = &entry.next;
  }
  if (line.in_other_streams > CrowdedLines::kMostInList) set_crowd_aside(current, line);
  if (!device_.crowded_lines.is_empty()) meet_crowd(current, line);
  if (line.needs_displaced_reads) restore_displaced_reads(current, line);

  // Where reads may be unused, one cannot stand for another.
  record(current, line,
         is_written && length < kLongestList && current.stamp.style.is_plain(AccessKind::read) &&
             reporter_.has_pending_global_races());
  if (line.by_two_workgroups != 0 || (page.settled[0].load(std::memory_order_relaxed) |
                                      page.settled[1].load(std::memory_order_relaxed)) != 0)
    settle(current, page, line);
}

// Notes what the current access has to stand for, as it replaces the other in these bytes.
void GlobalHistory::absorb(const Current& current, Line& line, const Stamp& other, u64 bytes) {
  const Stamp& own = current.stamp;
  const bool within = other.workgroup == own.workgroup;
  const bool of_own_wave = within && other.wave == own.wave;
  const Absorbed inherited = other.style.absorbed;
  if (own.style.kind == AccessKind::read) {
    if (!within && !device_.running().holds(other)) return;
    line.replaced |= bytes;
    line.taken_over.add(within || inherited == Absorbed::nothing ? inherited : Absorbed::for_all,
                        bytes);
    if (of_own_wave && other.code == own.code) {
      line.lanes_differ |= !have_same_lanes(own, other);
    } else {
      displaced_.add({current.line_address(line.number), bytes, other});
      line.taken_over.add(Absorbed::for_other_workgroups, bytes);
    }
    return;
  }
  if (within && own.style.is_like(other.style)) line.replaced |= bytes;
  if (own.style.kind != AccessKind::write || !within) return;

  const Absorbed level = absorbed_level(order_, own, other);
  if (other.style.kind == AccessKind::write) line.taken_over.add(std::min(level, inherited), bytes);
  if (level == Absorbed::nothing || current.access.changes_nothing ||
      current.access.stored == nullptr || (bytes & ~line.taken_over.for_all) == 0)
    return;
  if (other.style.kind == AccessKind::write) {
    for (const auto& [number, stored] : stored_so_far_)
      if (number == line.number) bytes &= ~stored;  // by another lane of this very store
    const u64 changed = differing_bytes(values_in(current.access, current.start, line.number),
                                        current.line_data(line.number), bytes);
    bytes &= current.access.bytes % 4 == 0 ? whole_words(changed) : changed;
  }
  line.taken_over.add(level, bytes);
}

// A read that the line has kept may be unused, so those that it stands for come back.
void GlobalHistory::restore_displaced_reads(const Current& current, Line& line) {
  for (AccessEntry* entry = line.head; entry != nullptr; entry = entry->next) {
    Style& style = entry->stamp.style;
    if (entry->stamp.workgroup == current.stamp.workgroup && style.kind == AccessKind::read &&
        style.generation == 0 && style.absorbed == Absorbed::for_other_workgroups)
      style.absorbed = Absorbed::nothing;
  }
  for (auto [address, bytes, stamp] : displaced_.take(current.line_address(line.number))) {
    stamp.style.generation = 0;
    if (stamp.style.absorbed == Absorbed::for_other_workgroups &&
        stamp.workgroup == current.stamp.workgroup)
      stamp.style.absorbed = Absorbed::nothing;
    if ((bytes & line.bytes) != 0 && meet(current, line, {bytes, nullptr, stamp}) != Fate::stays)
      bytes &= ~line.bytes;
    if (bytes != 0) accesses_.insert(line.head, {bytes, nullptr, stamp});
  }
}

// Adds the current access to the line, but for the bytes that have enough of its style.
void GlobalHistory::record(const Current& current, Line& line, bool keeps_all) {
  if (keeps_all) line.by_two_waves = line.by_two_workgroups = 0;
  Stamp stamp = current.stamp;
  if (line.lanes_differ) stamp.has_lanes = 0;
  const u64 beyond_two_workgroups = line.bytes & line.by_two_workgroups & ~line.replaced;
  const u64 news = line.bytes & ~beyond_two_workgroups;
  const u64 beyond_two_waves = news & ~line.by_other_workgroup & line.by_two_waves;
  const u64 left_out = beyond_two_workgroups | beyond_two_waves;
  if (left_out != 0 && stamp.style.kind == AccessKind::read) {
    if (beyond_two_waves != 0)
      displaced_.add({current.line_address(line.number), beyond_two_waves, stamp});
    mark_absorbing(current, line, beyond_two_waves, Absorbed::for_other_workgroups);
    mark_absorbing(current, line, beyond_two_workgroups | (left_out & line.taken_over.for_all),
                   Absorbed::for_all);
  } else if (left_out != 0 && current.access.stored != nullptr) {
    repeated_.add(current.line_address(line.number),
                  {left_out, stamp, values_in(current.access, current.start, line.number)});
  }
  add(line, stamp, news & ~line.by_other_workgroup & ~left_out);
  stamp.style.shared = true;
  add(line, stamp, news & line.by_other_workgroup);
}

// Marks the reads that stand for the current one in these bytes. Of two, at least one is the line's
// own and can be changed.
void GlobalHistory::mark_absorbing(const Current& current, const Line& line, u64 bytes,
                                   Absorbed level) {
  if (bytes == 0) return;
  for (AccessEntry* entry = line.head; entry != nullptr; entry = entry->next) {
    Style& style = entry->stamp.style;
    if ((entry->bytes & bytes) != 0 && style.generation == 0 && style.absorbed < level &&
        current.stamp.style.is_like(style))
      style.absorbed = level;
  }
}

void GlobalHistory::add(const Line& line, Stamp stamp, u64 bytes) {
  if (bytes == 0) return;
  const auto [for_other_workgroups, for_all] = line.taken_over;
  add_piece(line.head, stamp, bytes & ~for_all & ~for_other_workgroups);
  if ((for_all | for_other_workgroups) == 0) return;
  stamp.style.absorbed = Absorbed::for_other_workgroups;
  add_piece(line.head, stamp, bytes & ~for_all & for_other_workgroups);
  stamp.style.absorbed = Absorbed::for_all;
  add_piece(line.head, stamp, bytes & for_all);
}

// A loop often fills a line piece by piece. Unless the wave has released in between, the pieces
// share one entry, which has the time of the first.
void GlobalHistory::add_piece(AccessEntry*& head, const Stamp& stamp, u64 bytes) {
  if (bytes == 0) return;
  for (AccessEntry* entry = head; entry != nullptr; entry = entry->next) {
    Stamp& other = entry->stamp;
    if (other.workgroup != stamp.workgroup || other.code != stamp.code ||
        other.wave != stamp.wave ||
        std::bit_cast<u16>(other.style) != std::bit_cast<u16>(stamp.style) ||
        (other.time != stamp.time && order_.may_have_released(other)))
      continue;
    entry->bytes |= bytes;
    if (!have_same_lanes(other, stamp)) other.has_lanes = 0;
    return;
  }
  accesses_.insert(head, {bytes, nullptr, stamp});
}

void GlobalHistory::settle(const Current& current, Page& page, const Line& line) {
  const AccessKind kind = current.access.kind;
  const bool is_full = may_settle(current.stamp.style) && line.by_two_workgroups != 0;
  u64 enough = 0;  // the bytes for which another access of this style would add nothing
  for (const AccessEntry* entry = line.head; is_full && entry != nullptr; entry = entry->next) {
    const Style style = entry->stamp.style;
    const bool of_this_launch = device_.running().holds(entry->stamp);
    if (style.kind != kind || (kind == AccessKind::atomic && !may_settle(style))) {
      if (!of_this_launch && !device_.has_concurrent_work()) continue;
      enough = 0;
      break;
    }
    if (of_this_launch && style.shared && may_settle(style) &&
        (kind == AccessKind::atomic || style.absorbed == Absorbed::for_all))
      enough |= entry->bytes;
  }
  const u64 bit = u64{1} << line.number % kPageLines;
  for (const AccessKind settled : {AccessKind::read, AccessKind::atomic}) {
    std::atomic<u64>& lines = page.settled[settled == AccessKind::atomic ? 1 : 0];
    const u64 before = lines.load(std::memory_order_relaxed);
    lines.store(kind == settled && enough == kWholeLine ? before | bit : before & ~bit,
                std::memory_order_relaxed);
  }
}

}  // namespace wavecheck::check::race
