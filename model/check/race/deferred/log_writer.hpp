// Adds the accesses of one workgroup after another to the AccessLog.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>

#include "model/check/race/deferred/access_log.hpp"
#include "model/check/race/deferred/own_accesses.hpp"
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
  // The log must be open. If this returns false, all that the launch has done to the allocation is
  // in the shadow, and this access has to go there too.
  bool add(const wave::Access& access, const Extent& extent, Stamp stamp);

 private:
  using State = Ledger::State;

  // Where this writer appends to a ledger.
  struct Tail {
    Ledger* ledger = nullptr;  // null if the allocation's accesses are not logged
    LogChunk* chunk = nullptr;
    // Taken since the chunk was begun, by the runs of accesses with no Shape.
    u64 scattered_bytes = 0;
    bool has_adopted_reads = false;
  };

  Tail& tail_in(const memory::Allocation& allocation) {
    for (const auto& [known, tail] : recent_)
      if (known == &allocation) return *tail;
    return find_tail(allocation);
  }
  Tail& find_tail(const memory::Allocation& allocation);
  LoggedAccess described(Tail& tail, const wave::Access& access, const Extent& extent, Stamp stamp);
  std::span<const Run> keep_runs_of(const wave::Access& access, u32 lowest);
  const Run* keep(std::span<const Run> runs);

  // Returns the state that the ledger needs first, if it cannot take the access.
  std::optional<State> try_to_add(Tail& tail, const wave::Access& access, const Extent& extent,
                                  Stamp stamp);
  bool add_chunk(Tail& tail, u64 address);
  void adopt_reads(Tail& tail, u32 workgroup);
  // The access lies just past the end of the tail's chunk. These add it to the chunk and the map,
  // or return false if it may meet another wave's.
  bool add_mapped(Tail& tail, LoggedAccess& logged, bool changes_memory);
  bool add_update(Tail& tail, LoggedAccess& write, LoggedAccess* read, bool changes_memory);

  AccessLog& log_;
  const WorkgroupOrder& order_;
  SpinLock lock_;
  Arena::Cursor memory_{log_.arena};
  Arena::Cursor map_memory_{log_.map_arena};
  u64 turn_ = 0;
  std::unordered_map<const memory::Allocation*, Tail> tails_;
  std::array<std::pair<const memory::Allocation*, Tail*>, 8> recent_{};
  std::size_t searches_ = 0;  // in tails_
  OwnAccesses own_;           // to ledgers that have a map
};

}  // namespace wavecheck::check::race
