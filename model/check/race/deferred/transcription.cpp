// No two accesses of a ledger race, so this has only to keep enough of them to show later races.
// The log does not say how the waves were ordered. So a byte keeps the latest read of each wave,
// until a second workgroup has read it: whoever writes next then differs from one of the two.
#include "model/check/race/deferred/transcription.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>
#include <vector>

#include "model/check/race/global/entries.hpp"

namespace wavecheck::check::race {
namespace {

constexpr u64 kSmallLedgerBytes = 256 << 10;
constexpr std::size_t kLongestFullList = 32;
constexpr u64 kLogBytesPerSaturated = 256;

class Transcription {
 public:
  // A line's list keeps all its reads while it is shorter than `room`.
  Transcription(const Ledger& ledger, u64 ledger_bytes, LineTable<AccessEntry>::Cursor& lines,
                std::size_t room)
      : ledger_(ledger),
        lines_(lines),
        slots_(lines.slots_of(ledger.allocation)),
        room_(room),
        saturated_(std::bit_ceil(std::min(ledger_bytes / kLogBytesPerSaturated,
                                          ledger.allocation.size / kLineBytes + 1))) {}

  void add(const LoggedAccess& access) {
    // A write may have taken the place of a read in the log, whose count this is.
    const u32 unreleased =
        access.stamp.style.kind == AccessKind::write ? 0 : static_cast<u32>(access.unreleased);
    AccessEntry* for_whole_lines = nullptr;
    const auto add_line = [&](u64 line, u64 bytes) {
      if (saturated_at(line).leaves_out(line, access.stamp, bytes)) return;
      AccessEntry*& head = lines_.page_in(slots_[line / kPageLines]).lines[line % kPageLines];
      if (head != nullptr || bytes != kWholeLine)
        return add_to_line({line, head, access.stamp, bytes, unreleased});
      if (for_whole_lines == nullptr) {
        for_whole_lines = lines_.make({kWholeLine, nullptr, access.stamp});
        for_whole_lines->stamp.style.generation = 1;
      }
      head = for_whole_lines;
    };
    const u64 start = ledger_.allocation.address;
    access.for_each_run(
        [&](u64 begin, u64 end) { for_each_line_in(begin - start, end - start, add_line); });
  }

 private:
  // One line of an access.
  struct Line {
    u64 number;
    AccessEntry*& head;
    Stamp stamp;
    u64 bytes;
    u32 unreleased;

    // The bytes that have entries of its launch and style.
    u64 by_other_workgroup = 0;
    u64 by_two_workgroups = 0;
    u64 replaced = 0;
    std::size_t length = 0;  // of the list
  };

  // The bytes of a line that have all the entries of one style that they need. A table that every
  // workgroup reads would otherwise cost a walk of a long list for each lane.
  struct Saturated {
    u64 line = 0;
    u64 bytes = 0;
    // The bit_of each that has an entry there, which a later access may replace.
    u64 workgroups = 0;
    Style style;

    static u64 bit_of(const Stamp& stamp) { return u64{1} << stamp.workgroup % 64; }
    [[nodiscard]] bool is_about(u64 its_line, const Stamp& stamp) const {
      return line == its_line && style.is_like(stamp.style);
    }
    [[nodiscard]] bool leaves_out(u64 its_line, const Stamp& stamp, u64 its_bytes) const {
      return (its_bytes & ~bytes) == 0 && is_about(its_line, stamp) &&
             (workgroups & bit_of(stamp)) == 0;
    }
  };

  Saturated& saturated_at(u64 line) { return saturated_[line & (saturated_.size() - 1)]; }
  // Whether that access is of the same launch and style.
  [[nodiscard]] bool is_peer(const Line& line, const Stamp& other) const {
    return other.workgroup - u64{ledger_.first_workgroup} < ledger_.workgroups &&
           line.stamp.style.is_like(other.style);
  }
  static bool is_of_one_wave(const Stamp& a, const Stamp& b) {
    return a.workgroup == b.workgroup && a.wave == b.wave;
  }
  static void mark_absorbing(Stamp& stamp) {
    if (stamp.style.kind == AccessKind::read) stamp.style.absorbed = Absorbed::for_all;
  }

  void add_to_line(Line line) {
    for (AccessEntry** link = &line.head; *link != nullptr;) {
      if (((*link)->bytes & line.bytes) != 0 && meet(line, **link) &&
          remove_bytes(lines_, *link, line.bytes))
        continue;
      ++line.length;
      link = &(*link)->next;
    }
    if (line.length >= room_ && line.stamp.style.kind != AccessKind::write) thin_out(line);
    add_piece(line, line.bytes & ~line.by_other_workgroup);
    line.stamp.style.shared = true;
    add_piece(line, line.bytes & line.by_other_workgroup);
  }

  // Says whether the access replaces the entry.
  bool meet(Line& line, const AccessEntry& entry) const {
    Stamp& own = line.stamp;
    const Stamp& other = entry.stamp;
    if (other.workgroup < ledger_.first_workgroup)
      return replaces_in_other_launch(own.style, other.style);
    if (other.workgroup - ledger_.first_workgroup >= ledger_.workgroups) {
      if (replaces_in_other_launch(other.style, own.style)) line.bytes &= ~entry.bytes;
      return false;
    }
    if (own.style.kind == AccessKind::write) return replaces(own.style, other.style);
    if (!own.style.is_like(other.style)) return false;
    if (is_of_one_wave(own, other) && own.code == other.code) {
      if (other.style.absorbed != Absorbed::nothing) mark_absorbing(own);
      if (!have_same_lanes(own, other)) own.has_lanes = 0;
      line.replaced |= entry.bytes;
      return true;
    }
    if (other.style.shared)
      line.by_two_workgroups |= entry.bytes;
    else if (other.workgroup != own.workgroup)
      line.by_other_workgroup |= entry.bytes;
    return false;
  }

  // Leaves out the access where two workgroups have entries. Elsewhere it stands for the earlier
  // ones of its wave, and for all but one of another workgroup.
  void thin_out(Line& line) {
    const u64 left_out = line.bytes & line.by_two_workgroups & ~line.replaced;
    line.bytes &= ~left_out;
    u64 kept = 0, workgroups = 0;
    for (AccessEntry** link = &line.head; *link != nullptr;) {
      AccessEntry& entry = **link;
      u64 spare = 0;
      if (is_peer(line, entry.stamp)) {
        const Style style = entry.stamp.style;
        if ((entry.bytes & left_out) != 0) {
          workgroups |= Saturated::bit_of(entry.stamp);
          if (style.generation == 0) mark_absorbing(entry.stamp);
        }
        if (is_of_one_wave(line.stamp, entry.stamp)) {
          spare = entry.bytes & line.bytes;
        } else if (!style.shared && entry.stamp.workgroup != line.stamp.workgroup) {
          spare = entry.bytes & line.bytes & kept;
          kept |= entry.bytes;
        }
      }
      if (spare != 0) mark_absorbing(line.stamp);
      if (spare == 0 || !remove_bytes(lines_, *link, spare)) link = &entry.next;
    }
    if (left_out == 0) return;
    Saturated& saturated = saturated_at(line.number);
    if (!saturated.is_about(line.number, line.stamp))
      saturated = {.line = line.number, .style = line.stamp.style};
    saturated.bytes |= left_out;
    saturated.workgroups |= workgroups;
  }

  // As in GlobalHistory::add_piece, pieces with no release between them share an entry.
  void add_piece(const Line& line, u64 bytes) {
    if (bytes == 0) return;
    const Stamp& own = line.stamp;
    for (AccessEntry* entry = line.head; entry != nullptr; entry = entry->next) {
      Stamp& other = entry->stamp;
      if (!is_of_one_wave(own, other) || other.code != own.code ||
          (other.time != own.time && own.time - other.time >= line.unreleased) ||
          std::bit_cast<u16>(other.style) != std::bit_cast<u16>(own.style))
        continue;
      entry->bytes |= bytes;
      if (!have_same_lanes(own, other)) other.has_lanes = 0;
      return;
    }
    lines_.insert(line.head, {bytes, nullptr, own});
  }

  const Ledger& ledger_;
  LineTable<AccessEntry>::Cursor& lines_;
  LineTable<AccessEntry>::Slot* slots_;
  std::size_t room_;
  std::vector<Saturated> saturated_;  // a cache, by the low bits of the line
};

}  // namespace

// A read that stands for others gives only a warning if it is unused. So all are kept where that is
// cheap, and in the workgroups that may still race with themselves.
void transcribe(const Ledger& ledger, LineTable<AccessEntry>::Cursor& lines, bool goes_on) {
  lines.catch_up();
  u64 accesses = 0;
  for (const Strand* strand : ledger.strands) accesses += strand->size();
  const u64 bytes = std::max(ledger.bytes, accesses * sizeof(LoggedAccess));  // if not compressed
  const auto add_all = [&](std::size_t room, auto is_chosen) {
    Transcription transcription(ledger, bytes, lines, room);
    for (const Strand* strand : ledger.strands)
      strand->for_each(is_chosen, [&](const LoggedAccess& access) { transcription.add(access); });
  };
  if (!goes_on || bytes <= kSmallLedgerBytes)
    return add_all(goes_on ? kLongestFullList : 0, [](u32) { return true; });
  std::unordered_set<u32> latest;  // those that are still running are among them
  for (const Strand* strand : ledger.strands) latest.insert(strand->workgroup());
  add_all(0, [&](u32 workgroup) { return !latest.contains(workgroup); });
  add_all(kLongestFullList, [&](u32 workgroup) { return latest.contains(workgroup); });
}

}  // namespace wavecheck::check::race
