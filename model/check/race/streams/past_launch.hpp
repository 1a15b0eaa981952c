#pragma once

#include <atomic>
#include <memory>

#include "model/check/common/work_order.hpp"
#include "model/check/race/release.hpp"

namespace wavecheck::check::race {

// A launch whose accesses are in the history. It may still be under way.
struct PastLaunch {
  u32 first_workgroup = 0;  // the Stamp::workgroup of its workgroup 0
  wave::Dim3 grid;
  u64 entry = 0;
  u32 number = 0;  // counts launches
  u32 device = 0;
  bool is_under_way = true;
  std::shared_ptr<const Mark> mark;

  // Links say what each of its flags has released, unless its code has made none, they have been
  // dropped, or a reader could not hold them. Then a reader of any flag comes after all of it.
  mutable std::atomic<bool> makes_links{false};
  mutable bool is_heard_as_whole = false;
  mutable std::atomic<Scope> write_back_scope{Scope::wave};  // the widest in its code
  // What its waves have acquired from other launches, once it has ended.
  const Link* acquired = nullptr;

  // Caches, which count in DeviceHistory's epochs: how it stands to the current work, and when
  // that last read a flag of its.
  mutable std::atomic<u64> order_and_epoch{0};
  mutable std::atomic<u64> heard_in_turn{0};

  [[nodiscard]] bool has_links() const { return makes_links && !is_heard_as_whole; }
  // Whether one of its waves made that access.
  [[nodiscard]] bool holds(const Stamp& stamp) const {
    return stamp.workgroup >= first_workgroup && stamp.workgroup - first_workgroup < grid.volume();
  }
};

// What has been done to some bytes of a line of global memory.
struct AccessEntry {
  u64 bytes;
  AccessEntry* next;
  Stamp stamp;
};

}  // namespace wavecheck::check::race
