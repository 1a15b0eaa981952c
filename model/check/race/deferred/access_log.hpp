// Accesses to global memory that are known to race with nothing so far.
//
// Nearly every launch only reads some allocations, and gives each byte of the others to one wave.
// Its accesses are then just appended to a log, with a ledger for each allocation. When one may
// meet another wave's, or other work is concurrent with the launch, the ledger is *transcribed*
// into the shadow of global memory, and GlobalHistory takes over. So the log never judges a race.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "model/check/race/deferred/strand.hpp"
#include "model/check/race/deferred/touch_map.hpp"
#include "model/check/race/line_table.hpp"
#include "model/check/race/streams/past_launch.hpp"

namespace wavecheck::check::race {

// What one launch has done to one allocation.
struct Ledger {
  enum class State {
    empty,
    reads,     // and nothing else
    atomics,   // likewise; they are of a style that may_settle
    mapped,    // reads and writes, which `map` keeps apart
    changing,  // one thread is making its map, or transcribing it
    transcribed,
  };

  Ledger(const memory::Allocation& of, const PastLaunch& launch)
      : allocation{of.address, of.size},
        first_workgroup(launch.first_workgroup),
        workgroups(launch.grid.volume()) {}

  const memory::Allocation allocation;  // only its address and size: it may be freed
  const u32 first_workgroup;
  const u64 workgroups;
  std::atomic<State> state{State::empty};
  std::optional<TouchMap> map;  // while the launch runs

  std::mutex mutex;  // for the rest, while writers may add to it
  std::vector<const Strand*> strands;
  u64 bytes = 0;                      // that they take
  u64 lowest = ~u64{0}, highest = 0;  // among some of their addresses
};

class AccessLog {
 public:
  explicit AccessLog(LineTable<AccessEntry>& lines) : lines_(lines) {}

  // These come while no wave runs.

  // For a launch that comes after all other work. It lasts until `close` or `transcribe_all`.
  void open(const PastLaunch& launch);
  void close();
  void transcribe_all();
  void forget(u64 allocation_address) { ledgers_.erase(allocation_address); }
  void clear();

  // The rest are for any thread.

  [[nodiscard]] bool is_open() const { return launch_ != nullptr; }
  Ledger& ledger_of(const memory::Allocation& allocation);
  // Brings the ledger into a state in which it can take what needs `wanted`; at worst, transcribes
  // it. The caller must not hold its lock.
  void change(Ledger& ledger, Ledger::State wanted);

  // A writer holds its lock from looking at a ledger's state until it has added to it.
  void add_writer(SpinLock& lock);
  void remove_writer(SpinLock& lock);

  Arena arena;
  Arena map_arena;  // only for the open launch

 private:
  [[nodiscard]] bool is_of_open_launch(const Ledger& ledger) const {
    return is_open() && ledger.first_workgroup == launch_->first_workgroup;
  }
  void make_map(Ledger& ledger);

  LineTable<AccessEntry>::Cursor lines_;
  TouchMap::Memory map_memory_{map_arena};
  OwnAccesses earlier_reads_;  // for make_map
  const PastLaunch* launch_ = nullptr;
  std::mutex mutex_;
  std::multimap<u64, Ledger> ledgers_;  // by the allocation's address, and then by age
  std::vector<u64> mapped_;             // the addresses of those that have a map
  std::vector<SpinLock*> writers_;
};

}  // namespace wavecheck::check::race
