// Two accesses that race, and the findings that say so.
#pragma once

#include <memory>
#include <optional>

#include "model/check/race/device_history.hpp"
#include "model/check/race/lanes/disputes.hpp"

namespace wavecheck::check::race {

// What is missing between two accesses.
enum class Gap {
  barrier,
  wait,  // for the earlier access, before a barrier that is there
  fenced_barrier,
  release,
  acquire,
  scope,  // of an atomic, which does not hold both waves
  // The rest lie between two launches, or a launch and a copy.
  streams,
  streams_release,
  streams_acquire,
  devices_scope,
};

inline bool is_between_streams(Gap gap) { return gap >= Gap::streams; }

// Between an access that a wave is making, and an earlier one.
struct Race {
  static constexpr LaneMask kAnyLane = ~LaneMask{0};
  static constexpr u32 kWidestFlag = 8;  // bytes

  AccessKind kind;
  Scope declared = Scope::wave;  // as in Style
  bool frees = false;            // the write is the end of a block of the kernels' heap
  // With race_unless_same_value, the values are the same.
  Conflict conflict = Conflict::race;
  u32 bytes = 0;  // of each lane
  LaneMask lanes = 0;
  const memory::Allocation* allocation = nullptr;  // null in LDS
  u64 offset = 0;
  Gap gap = Gap::barrier;
  bool within = false;        // both waves are of one workgroup
  bool in_one_cache = false;  // and share their first cache

  Stamp other;
  u32 other_bytes = 0;  // this and the next are known only in LDS
  std::optional<u32> other_lane;
  const Transfer* transfer = nullptr;      // if the other is a copy or fill
  std::shared_ptr<const Dispute> dispute;  // if this reads what the lanes of a store raced for
  bool races_with_absorbed = false;        // the values are the same, but see Absorbed

  // If one of the two is a read: its lanes that may have seen the other's value. None if the read
  // also stands for others, of which nothing is known.
  LaneMask reading_lanes = kAnyLane;
  bool is_on_flag = false;  // all lanes touch one word, as they do a flag or a lock
};

Sink::Description description_of(const Target& target, const DeviceHistory& device,
                                 const Race& race);

// For a copy or fill that comes second, at this address: after another, or after a wave's access.
void report_transfer(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                     u64 address, const Transfer& other);
void report_transfer(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                     u64 address, const DeviceHistory& device, const Stamp& other);

}  // namespace wavecheck::check::race
