// The half of GlobalHistory that judges a pair of accesses.
#include <algorithm>
#include <bit>
#include <cstring>

#include "model/check/race/global/global_history.hpp"

namespace wavecheck::check::race {
namespace {

bool touches_one_word(const wave::Access& access) {
  const u32 first = access.offsets[wave::first_lane(access.lanes)];
  bool same = access.bytes <= Race::kWidestFlag;
  wave::for_each_lane(access.lanes,
                      [&](u32 lane) { same = same && access.offsets[lane] == first; });
  return same;
}

}  // namespace

GlobalHistory::Fate GlobalHistory::meet(const Current& current, Line& line,
                                        const AccessEntry& entry) {
  const Style style = current.stamp.style;
  const Stamp& other = entry.stamp;
  const u64 both = entry.bytes & line.bytes;
  const u32 wave = current.stamp.wave;
  const bool within = other.workgroup == current.stamp.workgroup;
  if (!within && !device_.running().holds(other))
    return meet_other_launch(current, line, other, both);
  if (other.style.kind == AccessKind::read && other.style.absorbed != Absorbed::nothing) {
    const bool are_logged =
        within && other.style.absorbed != Absorbed::for_all && displaced_.is_complete();
    (are_logged ? line.with_displaced_reads : line.with_lost_reads) |= both;
  }
  const Fate if_ordered = replaces(style, other.style) ? Fate::replaced : Fate::stays;
  if (within && other.wave == wave) return if_ordered;

  const Scope scope = order_.scope_with(other, current.note.memory);
  const Conflict conflict = conflict_of(style, other.style, scope);
  // Between two reads the order only decides whether the old entry can go, so that search of the
  // links may give up.
  const bool harmless = conflict == Conflict::none;
  if ((within || !harmless || style.is_plain(AccessKind::read)) &&
      order_.comes_after(wave, other, harmless)) {
    if (!harmless && style.kind == AccessKind::read && !order_.sees(wave, other, style.reach))
      report_read_and_write(current, line, other, both, Gap::acquire);
    return if_ordered;
  }
  if (!harmless) {
    const Gap gap = lack_scope(style, other.style, scope) ? Gap::scope
                    : within                              ? Gap::fenced_barrier
                                                          : Gap::release;
    if (style.kind == AccessKind::read || other.style.kind == AccessKind::read)
      return report_read_and_write(current, line, other, both, gap);
    report_conflict(current, line, other, both, conflict, gap);
  }
  if (!style.is_like(other.style)) return Fate::stays;
  if (other.style.shared) {
    line.by_two_workgroups |= entry.bytes;
  } else if (!within) {
    line.by_other_workgroup |= entry.bytes;
  } else {
    line.by_two_waves |= line.by_one_wave & entry.bytes;
    line.by_one_wave |= entry.bytes;
  }
  return Fate::stays;
}

// A read gets the same value in either order if the store rewrites what is there. So it does if it
// comes after another store of that value, as where several waves fill a table and each reads it
// back. If those stores differ, their own race is reported.
GlobalHistory::Fate GlobalHistory::report_read_and_write(const Current& current, Line& line,
                                                         const Stamp& other, u64 bytes, Gap gap) {
  const bool reads = current.access.kind == AccessKind::read;
  const Style writer = reads ? other.style : current.stamp.style;
  if (writer.rewrites) {
    report_same_value(current, other, line.number, bytes, gap);
    return Fate::stays;
  }
  if (writer.is_plain(AccessKind::write) && !current.frees && gap != Gap::acquire) {
    const u64 repeated = bytes & (reads ? bytes_with_known_value(current, line)
                                        : bytes_stored_by_others(current, line));
    if (!reads && repeated != 0) suspects_.push_back({other, line.number, repeated, gap});
    if (repeated == bytes) return Fate::stays;
    if (repeated != 0) {
      reporter_.report(current.site,
                       race_with(current, other, line.number, bytes & ~repeated, gap));
      return Fate::stays;
    }
  }

  Race race = race_with(current, other, line.number, bytes, gap);
  if (!reads && (bytes & line.with_lost_reads) != 0) race.reading_lanes = 0;
  const Reporter::Verdict verdict = reporter_.report(current.site, race);
  if (reads || verdict < Reporter::Verdict::pending) return Fate::stays;
  line.needs_displaced_reads |= (bytes & line.with_displaced_reads) != 0;
  return verdict == Reporter::Verdict::load_is_unused ? Fate::harmless : Fate::stays;
}

// The bytes in which the current read gets the value of a store that it comes after. Such a store
// is still in the history only if no later one has changed its bytes.
u64 GlobalHistory::bytes_with_known_value(const Current& current, const Line& line) {
  const auto is_before = [&](const Stamp& store) {
    return device_.running().holds(store) &&
           order_.sees(current.stamp.wave, store, current.stamp.style.reach);
  };
  u64 known = 0;
  for (const AccessEntry* entry = line.head; entry != nullptr; entry = entry->next)
    if (entry->stamp.style.is_plain(AccessKind::write) && is_before(entry->stamp))
      known |= entry->bytes;
  const std::byte* data = current.line_data(line.number);
  for (const RepeatedStores::Store& store : repeated_.in_line(current.line_address(line.number)))
    if (is_before(store.stamp))
      known |= store.bytes & ~differing_bytes(store.values, data, store.bytes);
  return known;
}

// The bytes that have a store of this launch which the current access does not come after.
u64 GlobalHistory::bytes_stored_by_others(const Current& current, const Line& line) {
  u64 stored = 0;
  for (const AccessEntry* entry = line.head; entry != nullptr; entry = entry->next)
    if (entry->stamp.style.kind == AccessKind::write && device_.running().holds(entry->stamp) &&
        !order_.comes_after(current.stamp.wave, entry->stamp))
      stored |= entry->bytes;
  return stored;
}

void GlobalHistory::report_conflict(const Current& current, const Line& line, const Stamp& other,
                                    u64 bytes, Conflict conflict, Gap gap) {
  if (conflict == Conflict::race_unless_same_value && !current.frees)
    return suspects_.push_back({other, line.number, bytes, gap});
  Race race = race_with(current, other, line.number, bytes, gap);
  if (conflict == Conflict::rounding) race.conflict = conflict;
  reporter_.report(current.site, race);
}

void GlobalHistory::report_same_value(const Current& current, const Stamp& other, u64 line,
                                      u64 bytes, Gap gap) {
  if (!reporter_.wants_same_values()) return;
  Race race = race_with(current, other, line, bytes, gap);
  race.conflict = Conflict::race_unless_same_value;
  reporter_.report(current.site, race);
}

// No page is locked now, so this may wait for another thread.
void GlobalHistory::judge_suspects(const Current& current) {
  const wave::Access& access = current.access;
  u32 landed = current.stamp.workgroup;
  for (const auto& [other, line, bytes, gap] : suspects_) {
    const bool within = other.workgroup == current.stamp.workgroup;
    if (!within && other.workgroup != landed) {
      if (!stores_.wait_for(other.workgroup, marker_)) continue;
      landed = other.workgroup;
    }
    const std::byte* data = current.line_data(line);
    if (access.stored == nullptr) {
      LateSuspect& late = late_suspects_.emplace_back(
          LateSuspect{race_with(current, other, line, bytes, gap), data, bytes, {}});
      std::memcpy(late.before.data(), data, static_cast<std::size_t>(std::bit_width(bytes)));
      continue;
    }
    const u64 changed = differing_bytes(values_in(access, current.start, line), data, bytes);
    const bool races_with_absorbed =
        changed == 0 && other.style.kind == AccessKind::write &&
        other.style.absorbed >= (within ? Absorbed::for_all : Absorbed::for_other_workgroups);
    if (changed == 0 && !races_with_absorbed) {
      if (other.style.kind == AccessKind::write)
        report_same_value(current, other, line, bytes, gap);
      continue;
    }
    Race race = race_with(current, other, line, bytes, gap);
    race.races_with_absorbed = races_with_absorbed;
    if (other.style.absorbed != Absorbed::nothing) race.reading_lanes = 0;
    reporter_.report(current.site, race);
  }
  suspects_.clear();
}

void GlobalHistory::judge_late_suspects(const wave::Site& site) {
  for (LateSuspect& suspect : late_suspects_) {
    if (differing_bytes(suspect.before, suspect.data, suspect.bytes) == 0)
      suspect.race.conflict = Conflict::race_unless_same_value;
    reporter_.report(site, suspect.race);
  }
  late_suspects_.clear();
}

Race GlobalHistory::race_with(const Current& current, const Stamp& other, u64 line, u64 bytes,
                              Gap gap) const {
  const wave::Access& access = current.access;
  const LaneMask lanes =
      current.frees ? access.lanes : lanes_in(access, current.start, line, bytes);
  const bool within = other.workgroup == current.stamp.workgroup;
  const bool other_reads = other.style.kind == AccessKind::read && !is_between_streams(gap);
  return {.kind = access.kind,
          .declared = current.stamp.style.declared,
          .frees = current.frees,
          .bytes = access.bytes,
          .lanes = lanes,
          .allocation = access.allocation,
          .offset = std::max(line * kLineBytes + static_cast<u64>(std::countr_zero(bytes)),
                             current.start + access.offsets[wave::first_lane(lanes)]),
          .gap = gap,
          .within = within,
          .in_one_cache = within && order_.has_one_cache(),
          .other = other,
          .reading_lanes = other_reads ? reporter_.lanes_of(other, line, bytes) : lanes,
          .is_on_flag = touches_one_word(access)};
}

}  // namespace wavecheck::check::race
