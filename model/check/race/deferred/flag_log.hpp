// Any atomic that returns a value may read a flag, and following that costs a link for each lane.
// But most only draw a ticket, and nobody ever asks what they have ordered. So a launch that awaits
// no flag just lists its atomics here, and a reader gets a blank link. The list is replayed into
// the table of flags, which fills the blanks, before a link is searched or that table is used.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "model/check/race/global/flag_entry.hpp"
#include "model/check/race/shapes.hpp"
#include "model/check/race/workgroup_order.hpp"

namespace wavecheck::check::race {

class FlagLog {
 public:
  // The bytes of an access.
  struct Place {
    const memory::Allocation* allocation;
    u64 start;
    std::span<const Run> runs;  // from there
  };

  FlagLog(LinkStore& links, LineTable<FlagEntry>& table);

  // These come while no wave runs.

  // For a launch that comes after all other work, once the links have been cleared.
  void open() { is_open_ = true; }
  void forget(u64 allocation_address);
  void clear();

  // The rest are for any thread.

  // Before the data moves. If it `writes`, its wave releases. Gives nothing once the log has been
  // replayed.
  std::optional<Place> add(const wave::Access& access, const Stamp& stamp, bool writes,
                           WorkgroupOrder& order);
  // After the data has moved: what a reader of that place acquires. It may be null.
  const Link* read(const Place& place);
  // This also closes the log.
  void replay() {
    if (is_open_.load(std::memory_order_acquire)) replay_all();
  }

 private:
  struct Event {
    Place place;
    const Link* link;           // a release, or a blank
    std::optional<u32> writer;  // its workgroup
  };

  void replay_all();
  template <class Visit>
  void for_each_flag(const Place& place, Visit visit);
  const Link* links_at(const Place& place);

  std::mutex mutex_;
  std::atomic<bool> is_open_ = false;
  Links links_;
  Arena::Cursor memory_;
  LineTable<FlagEntry>::Cursor table_;
  std::vector<Event> events_;
  std::map<u64, memory::Allocation> allocations_;  // copies, as they may be freed
  u64 forgotten_ = 0;
};

}  // namespace wavecheck::check::race
