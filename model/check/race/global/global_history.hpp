// Checks one workgroup's accesses to global memory against the device's history, and adds them.
//
// To keep the lists short, an access replaces the earlier ones of its style that it comes after,
// and a plain write replaces all that it comes after. Of many unordered accesses, such as the reads
// of a shared input, a byte keeps those of two waves and two workgroups. That is enough to find a
// race, since the next writer differs from at least one of the two.
//
// Most accesses never get here, since AccessLog can tell that they meet no other wave's.
//
// global_history.cpp keeps the lists, global_conflicts.cpp judges a pair of accesses of one launch,
// and streams/other_work.cpp judges an access against other launches and copies.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "model/check/race/deferred/log_writer.hpp"
#include "model/check/race/device_history.hpp"
#include "model/check/race/global/entries.hpp"
#include "model/check/race/global/global_flags.hpp"
#include "model/check/race/global/left_out.hpp"
#include "model/check/race/global/stores_in_flight.hpp"
#include "model/check/race/reporter.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

class GlobalHistory {
 public:
  // Without `checks` it only follows flags, which may order accesses to LDS.
  GlobalHistory(DeviceHistory& device, WorkgroupOrder& order, Reporter& reporter,
                StoresInFlight& stores, bool checks);
  ~GlobalHistory() { stores_.remove(marker_); }
  GlobalHistory(const GlobalHistory&) = delete;
  GlobalHistory& operator=(const GlobalHistory&) = delete;

  void begin_launch(FlagUse flags) {
    flags_.begin_launch(flags);
    catch_up();
  }
  void begin_workgroup() {
    displaced_.clear();
    repeated_.clear();
  }
  // Must come before each `access`. Returns whether that has a use for the extent.
  bool prepare() {
    if (turn_ != device_.turn()) catch_up();
    return defers_;
  }
  template <AccessKind Kind>
  WAVECHECK_INLINE void access(const wave::Site& site, const AccessNote& note, Style style,
                               i32 code, const wave::Access& access, Extent extent) {
    if constexpr (Kind == AccessKind::write)
      style.rewrites = access.changes_nothing && style.is_plain(AccessKind::write) &&
                       (note.stores_constants || !looks_constant(access));
    const Stamp stamp = stamp_of(site, note, style, code);
    if (flags_.are_read()) flags_.access(site, note, access, stamp);
    if (checks_ && access.allocation->kind != memory::MemoryKind::grid_barrier)
      log_or_touch<Kind>(open_tail_in(*access.allocation), site, note, access, extent, stamp);
  }

  // What `access` has worked out for an instruction that goes straight to the log. It holds for the
  // instruction's next accesses to the same allocation, unless their style or their code differs.
  struct Routine {
    const AccessNote* note = nullptr;
    const memory::Allocation* allocation = nullptr;
    u64 era = 0;
    LogWriter::Tail* tail = nullptr;
    i32 code = 0;
    Style style;
  };
  // After `access`. It does nothing if the instruction has no such routine.
  void learn_routine(const AccessNote& note, Style style, i32 code, const wave::Access& access);
  void forget_routine(const AccessNote& note) { routines_[note.number].note = nullptr; }
  template <AccessKind Kind>
  [[nodiscard]] WAVECHECK_INLINE const Routine* routine_for(const AccessNote& note,
                                                            const wave::Access& access) const {
    const Routine& routine = routines_[note.number];
    const bool holds = routine.note == &note && routine.allocation == access.allocation &&
                       routine.era == era_ && turn_ == device_.turn() &&
                       routine.style.kind == Kind &&
                       (Kind == AccessKind::read || !access.changes_nothing);
    return holds && routine.tail->is_open() ? &routine : nullptr;
  }
  // In place of `prepare` and `access`.
  template <AccessKind Kind>
  WAVECHECK_INLINE void follow(const Routine& routine, const wave::Site& site,
                               const AccessNote& note, const wave::Access& access, Extent extent) {
    LogWriter::Tail& tail = *routine.tail;
    log_or_touch<Kind>(&tail, site, note, access, extent,
                       stamp_of(site, note, routine.style, routine.code));
  }

  // Checks a free as a write to all of the block, and drops the block's history.
  void free(const wave::Site& site, const AccessNote& note, const memory::Allocation& block,
            u32 lane);
  // After the data has moved.
  void finish(const wave::Site& site) {
    marker_.end();
    if (!late_suspects_.empty()) judge_late_suspects(site);
    if (flags_.are_read()) flags_.finish(site.wave.wave);
  }

 private:
  using Page = LineTable<AccessEntry>::Page;

  // The access that is being checked.
  struct Current {
    const wave::Site& site;
    const AccessNote& note;
    const wave::Access& access;
    Stamp stamp;
    u64 start;  // of the access's base in its allocation
    bool frees = false;
    mutable AccessEntry* for_whole_lines = nullptr;

    [[nodiscard]] const std::byte* line_data(u64 line) const {
      return access.allocation->data + line * kLineBytes;
    }
    [[nodiscard]] u64 line_address(u64 line) const {
      return access.allocation->address + line * kLineBytes;
    }
  };
  // Masks of bytes, by Absorbed.
  struct AbsorbedBytes {
    u64 for_other_workgroups = 0;
    u64 for_all = 0;

    void add(Absorbed level, u64 bytes) {
      if (level == Absorbed::for_other_workgroups) for_other_workgroups |= bytes;
      if (level == Absorbed::for_all) for_all |= bytes;
    }
  };
  // What the current access learns from the entries of one line.
  struct Line {
    u64 number;
    u64 bytes;  // that the access touches
    AccessEntry*& head;

    // The bytes that already have unordered accesses of the current style.
    u64 by_one_wave = 0;  // of this workgroup, as is the next
    u64 by_two_waves = 0;
    u64 by_other_workgroup = 0;
    u64 by_two_workgroups = 0;

    u32 in_other_streams = 0;  // harmless entries of concurrent launches, which stay

    u64 replaced = 0;  // it must stay in these bytes, for an entry of this launch that has gone
    AbsorbedBytes taken_over;   // from the entries that the access replaces
    bool lanes_differ = false;  // it replaces a read of its own by other lanes

    // For a write: the bytes with reads that were dropped for good, or that `displaced_` has.
    u64 with_lost_reads = 0;
    u64 with_displaced_reads = 0;
    bool needs_displaced_reads = false;
  };
  enum class Fate { stays, replaced, harmless };
  // An earlier access that races with the current store, unless that leaves the bytes as they are.
  struct Suspect {
    Stamp other;
    u64 line, bytes;
    Gap gap;
  };
  // The same for a tensor store, whose values are known only once they are in memory.
  struct LateSuspect {
    Race race;
    const std::byte* data;
    u64 bytes;
    LineValues before;
  };

  void catch_up();
  static bool looks_constant(const wave::Access& store);
  [[nodiscard]] WAVECHECK_INLINE Stamp stamp_of(const wave::Site& site, const AccessNote& note,
                                                Style style, i32 code) const {
    return make_stamp(order_.workgroup(), site.wave.wave, note.global_channel,
                      order_.time(site.wave.wave, note.global_channel), code, style);
  }
  // Null if accesses to the allocation are not logged.
  WAVECHECK_INLINE LogWriter::Tail* open_tail_in(const memory::Allocation& allocation) {
    LogWriter::Tail* const tail = defers_ ? &log_.tail_in(allocation) : nullptr;
    return tail != nullptr && tail->is_open() ? tail : nullptr;
  }
  template <AccessKind Kind>
  WAVECHECK_INLINE void log_or_touch(LogWriter::Tail* tail, const wave::Site& site,
                                     const AccessNote& note, const wave::Access& access,
                                     Extent extent, Stamp stamp) {
    if constexpr (Kind == AccessKind::write) marker_.begin(stamp.workgroup);
    if (Kind == AccessKind::read && note.memory.role == MemoryEffect::Role::load)
      note_lanes(note, access, stamp);
    if (tail == nullptr || !log_.add<Kind>(*tail, access, extent, stamp)) [[unlikely]]
      touch_lines(site, note, access, stamp);
  }
  WAVECHECK_INLINE static void note_lanes(const AccessNote& note, const wave::Access& read,
                                          Stamp& stamp) {
    const u32 bytes = read.bytes;
    if ((!read.contiguous && !std::has_single_bit(read.lanes)) || !std::has_single_bit(bytes))
      return;
    const u32 lane = wave::first_lane(read.lanes);
    const u64 offset = read.base - read.allocation->address + read.offsets[lane];
    if (const u8 known = note.lane_bytes.load(std::memory_order_relaxed); known != bytes)
        [[unlikely]] {
      if (known != 0) return;
      note.lane_bytes = static_cast<u8>(bytes);
    }
    if ((offset & (bytes - 1)) != 0) return;
    stamp.has_lanes = 1;
    stamp.first_element = ((offset >> std::countr_zero(bytes)) - lane) % wave::kMaxLanes;
  }
  void touch_lines(const wave::Site& site, const AccessNote& note, const wave::Access& access,
                   Stamp stamp);
  bool touch_whole(const Current& current, AccessEntry*& head, u64 number);
  void touch(const Current& current, Page& page, u64 number, u64 bytes);
  void absorb(const Current& current, Line& line, const Stamp& other, u64 bytes);
  void restore_displaced_reads(const Current& current, Line& line);
  void record(const Current& current, Line& line, bool keeps_all);
  void mark_absorbing(const Current& current, const Line& line, u64 bytes, Absorbed level);
  void add(const Line& line, Stamp stamp, u64 bytes);
  void add_piece(AccessEntry*& head, const Stamp& stamp, u64 bytes);
  void settle(const Current& current, Page& page, const Line& line);

  // Reports a race with the entry, if there is one. Says what becomes of the entry in the bytes
  // that both touch.
  Fate meet(const Current& current, Line& line, const AccessEntry& entry);
  Fate report_read_and_write(const Current& current, Line& line, const Stamp& other, u64 bytes,
                             Gap gap);
  void report_conflict(const Current& current, const Line& line, const Stamp& other, u64 bytes,
                       Conflict conflict, Gap gap);
  Race race_with(const Current& current, const Stamp& other, u64 line, u64 bytes, Gap gap) const;
  void report_same_value(const Current& current, const Stamp& other, u64 line, u64 bytes, Gap gap);
  void judge_suspects(const Current& current);
  void judge_late_suspects(const wave::Site& site);
  u64 bytes_with_known_value(const Current& current, const Line& line);
  u64 bytes_stored_by_others(const Current& current, const Line& line);

  Fate meet_other_launch(const Current& current, Line& line, const Stamp& other, u64 bytes);
  std::optional<Gap> gap_to_signalled(const Current& current, const PastLaunch& launch,
                                      const Stamp& other);
  [[nodiscard]] bool needs_system_scope(const Current& current, const PastLaunch& other,
                                        const PastLaunch& accessor) const;
  void set_crowd_aside(const Current& current, const Line& line);
  void meet_crowd(const Current& current, Line& line);
  bool may_meet_transfers(const memory::Allocation& allocation);
  void check_transfers(const Current& current);

  DeviceHistory& device_;
  WorkgroupOrder& order_;
  Reporter& reporter_;
  StoresInFlight& stores_;
  StoresInFlight::Marker& marker_;
  LineTable<AccessEntry>::Cursor accesses_;
  LogWriter log_;
  GlobalFlags flags_;
  DisplacedReads displaced_;
  RepeatedStores repeated_;
  std::vector<std::pair<u64, u64>> stored_so_far_;  // lines and bytes of the current store
  std::vector<Suspect> suspects_;
  std::vector<LateSuspect> late_suspects_;
  bool checks_;
  bool defers_ = false;  // accesses go to the log, as long as it takes them
  u64 turn_ = 0;         // see DeviceHistory::turn
  u64 era_ = 0;          // it counts the calls of `catch_up`, each of which ends all routines
  // Recent answers of may_meet_transfers.
  std::array<std::pair<const memory::Allocation*, bool>, 13> with_transfers_{};
  std::array<Routine, 256> routines_;  // by AccessNote::number
};

}  // namespace wavecheck::check::race
