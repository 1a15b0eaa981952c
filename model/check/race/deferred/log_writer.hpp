// Adds the accesses of one workgroup after another to the AccessLog.
//
// What most accesses need is inline, so that the record can stay in registers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <unordered_map>

#include "model/check/race/deferred/access_log.hpp"
#include "model/check/race/deferred/own_accesses.hpp"
#include "model/check/race/global/entries.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

class LogWriter {
 public:
  LogWriter(AccessLog& log, const WorkgroupOrder& order) : log_(log), order_(order) {
    log_.add_writer(lock_);
  }
  ~LogWriter() { log_.remove_writer(lock_); }
  LogWriter(const LogWriter&) = delete;
  LogWriter& operator=(const LogWriter&) = delete;

  // Must come first in each DeviceHistory::turn.
  void catch_up(u64 turn);

  // Where this writer appends to a ledger.
  struct Tail {
    Ledger* ledger = nullptr;  // null if the allocation's accesses are not logged
    Strand* strand = nullptr;
    bool has_adopted_reads = false;

    // Since the ledger's size was last brought up to date.
    u64 size_then = 0;        // of the strand
    u64 strand_bytes = 0;     // that it has taken
    u64 scattered_bytes = 0;  // taken by the runs of accesses with no Shape

    [[nodiscard]] bool is_open() const {
      return ledger != nullptr &&
             ledger->state.load(std::memory_order_acquire) != Ledger::State::transcribed;
    }
  };

  // The log must be open. The tail lasts until `catch_up`.
  WAVECHECK_INLINE Tail& tail_in(const memory::Allocation& allocation) {
    for (const auto& [known, tail] : recent_)
      if (known == &allocation) return *tail;
    return find_tail(allocation);
  }

  // The tail must have been open. If this returns false, all that the launch has done to the
  // allocation is in the shadow, and this access has to go there too.
  template <AccessKind Kind>
  WAVECHECK_INLINE bool add(Tail& tail, const wave::Access& access, Extent extent, Stamp stamp) {
    const State wanted = Kind == AccessKind::read    ? State::reads
                         : Kind == AccessKind::write ? State::mapped
                         : may_settle(stamp.style)   ? State::atomics
                                                     : State::transcribed;
    const std::scoped_lock held(lock_);
    State state = tail.ledger->state.load(std::memory_order_acquire);
    if (wanted == State::transcribed || !admits(state, wanted)) [[unlikely]] {
      state = change(tail, wanted);
      if (state == State::transcribed) return false;
    }
    if (try_to_add<Kind>(tail, state == State::mapped, access, extent, stamp)) [[likely]]
      return true;
    change(tail, State::transcribed);
    return false;
  }

 private:
  using State = Ledger::State;

  static constexpr bool admits(State state, State wanted) {
    return state == wanted || (state == State::mapped && wanted == State::reads);
  }

  Tail& find_tail(const memory::Allocation& allocation);
  // Returns a state that admits `wanted`, or else `transcribed`. It lets go of the lock meanwhile.
  State change(Tail& tail, State wanted);

  // These return false if the ledger is too large, or the access may meet another wave's.
  template <AccessKind Kind>
  WAVECHECK_INLINE bool try_to_add(Tail& tail, bool is_mapped, const wave::Access& access,
                                   Extent extent, Stamp stamp) {
    LoggedAccess logged = described(tail, access, extent, stamp);
    if (Kind != AccessKind::atomic && (Kind == AccessKind::write || is_mapped)) {
      own_.turn_to(stamp.workgroup);
      if (!tail.has_adopted_reads) [[unlikely]]
        adopt_reads(tail, stamp.workgroup);
      TouchMap& map = *tail.ledger->map;
      if constexpr (Kind == AccessKind::read) {
        if (!map.read(logged, own_, map_memory_)) return false;
      } else if (LoggedAccess* read = own_.guess(logged);
                 read != nullptr || map.write(logged, map_memory_).anything()) {
        if (read == nullptr) [[unlikely]]
          read = own_.find(logged.copy());
        const bool changes_memory = access.stored != nullptr && !access.changes_nothing;
        if (read == nullptr || !mark_update(map, logged, read->stamp, changes_memory)) return false;
        if (take_place_of(tail, *read, logged.stamp)) return true;
      }
      own_.add(logged);
    }
    if (tail.strand == nullptr || !tail.strand->has_room_for(stamp.workgroup)) [[unlikely]]
      if (!make_room(tail, stamp.workgroup, logged.address)) return false;
    tail.strand->add(logged);
    return true;
  }
  bool make_room(Tail& tail, u32 workgroup, u64 address);

  // Of the writes to bytes that have been touched, the log takes only an update in place: one that
  // follows its wave's read of just those bytes. For any other, only the shadow can tell which
  // earlier accesses the write stands for (see Absorbed), as that depends on each byte's values.
  WAVECHECK_INLINE bool mark_update(TouchMap& map, LoggedAccess& write, const Stamp& read,
                                    bool changes_memory) {
    Style& style = write.stamp.style;
    if (read.style.kind != AccessKind::read || !style.is_plain(AccessKind::write)) return false;
    const TouchMap::Found found = map.overwrite(write, map_memory_);
    if (found.read_by_several || (found.written && !changes_memory)) return false;
    if (changes_memory) style.absorbed = absorbed_level(order_, write.stamp, read);
    return true;
  }
  // The write of an update needs no record of its own if the read is the strand's latest.
  WAVECHECK_INLINE static bool take_place_of(Tail& tail, LoggedAccess& read, Stamp write) {
    LoggedAccess* const latest = tail.strand->latest();
    if (latest == nullptr || !latest->is_repeated_by(read) ||
        !replaces(write.style, read.stamp.style))
      return false;
    latest->stamp = write;
    read.stamp = write;
    return true;
  }
  void adopt_reads(Tail& tail, u32 workgroup);

  WAVECHECK_INLINE LoggedAccess described(Tail& tail, const wave::Access& access, Extent extent,
                                          Stamp stamp) {
    const Shape* shape = extent.shape;
    const Run* runs = nullptr;
    std::size_t count = extent.bytes;
    if (shape != nullptr && shape->runs.size() > 1) {
      if (shape->logged_in_turn != turn_) [[unlikely]]
        keep_runs_of(*shape);
      runs = shape->logged_runs;
      count = shape->runs.size();
    } else if (!extent.is_known() || count > LoggedAccess::kMostCount) [[unlikely]] {
      const std::span<const Run> own = keep_runs_of(tail, access, extent.lowest);
      runs = own.data();
      count = own.size();
    }
    const u32 unreleased = std::min(order_.unreleased(stamp), LoggedAccess::kMostUnreleased);
    return {stamp, (access.base + extent.lowest) & LoggedAccess::kAddressBits,
            static_cast<u16>(count), std::bit_cast<u64>(runs) & LoggedAccess::kAddressBits,
            static_cast<u16>(unreleased)};
  }
  void keep_runs_of(const Shape& shape);
  std::span<const Run> keep_runs_of(Tail& tail, const wave::Access& access, u32 lowest);

  AccessLog& log_;
  const WorkgroupOrder& order_;
  SpinLock lock_;
  StrandStore store_{log_.arena};
  TouchMap::Memory map_memory_{log_.map_arena};
  u64 turn_ = 0;
  std::array<std::pair<const memory::Allocation*, Tail*>, 8> recent_{};
  std::unordered_map<const memory::Allocation*, Tail> tails_;
  std::size_t searches_ = 0;  // in tails_
  OwnAccesses own_;           // to ledgers that have a map
};

}  // namespace wavecheck::check::race
