#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "model/isa/kernel_descriptor.hpp"
#include "model/target/target.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::wave {

class HeapRequests;
class Program;

// One dispatch, as the command processor sees it. Its shape has been checked by the caller.
struct PreparedLaunch {
  Program* program = nullptr;
  isa::KernelDescriptor descriptor;
  u64 entry = 0;    // descriptor address + entry_offset; see first_instruction_of
  Dim3 work_items;  // of the whole grid; a last workgroup may be short
  Dim3 workgroup_size;
  Dim3 cluster_size;      // in workgroups; it divides the grid
  u32 lds_bytes = 0;      // static and dynamic
  u32 scratch_bytes = 0;  // for each lane, with room for a dynamic stack
  u64 kernarg_address = 0;
  u64 dispatch_packet_address = 0;
  u64 queue_address = 0;
  u64 dispatch_id = 0;
  u32 resident_workgroups = 1;  // how many the target would hold at once
  // As on every MI200 and later card, unless the code was built for sramecc-. With it, a 16-bit
  // load clears the other half of its register.
  bool register_ecc = true;
  // Called, on any worker thread, when a wave sends the host an interrupt or sleeps.
  std::function<void()> serve_host;
  HeapRequests* heap_requests = nullptr;
  std::span<Observer* const> observers;
  // If there is one, and another thread sets it, the launch ends with Hung.
  const std::atomic<bool>* time_is_up = nullptr;
  // Likewise, but the launch is only suspended.
  const std::atomic<bool>* must_pause = nullptr;
  u32 device = 0;       // which GPU of the system runs it
  u64 peers = ~u64{0};  // a bit for each GPU whose memory it may access, its own included

  [[nodiscard]] bool may_access(const memory::Allocation& allocation) const {
    return allocation.device == memory::Allocation::kOfHost ||
           ((peers >> allocation.device | allocation.shared_with >> device) & 1) != 0;
  }
};

// Where its waves begin. Firmware that cannot preload arguments runs a header that loads them; the
// model skips that.
inline u64 first_instruction_of(const Target& target, const PreparedLaunch& launch) {
  return launch.entry + (launch.descriptor.preload_dwords != 0 ? target.preload_header_bytes : 0);
}

// The grid, counted in workgroups.
inline Dim3 workgroups_of(const PreparedLaunch& launch) {
  const auto groups = [](u32 items, u32 size) {
    return static_cast<u32>((u64{items} + size - 1) / size);
  };
  return {groups(launch.work_items.x, launch.workgroup_size.x),
          groups(launch.work_items.y, launch.workgroup_size.y),
          groups(launch.work_items.z, launch.workgroup_size.z)};
}

// A wave could not go on, which ends the launch.
class WaveStopped : public std::runtime_error {
 public:
  enum class Cause {
    trap,         // s_trap: a failed assert, or abort()
    unsupported,  // what() names the instruction and what is not modelled
    bad_code,     // no instruction, or a jump out of the code object
  };

  WaveStopped(Cause why, const std::string& message, WaveId who, std::vector<u64> where)
      : std::runtime_error(message), cause(why), wave(who), path(std::move(where)) {}

  Cause cause;
  WaveId wave;
  std::vector<u64> path;  // as Site::path
};

// The launch will not end by itself, or has had all its time.
class Hung : public std::runtime_error {
 public:
  enum class Cause {
    barrier,  // every wave of a workgroup that has not ended waits at a barrier
    spin,     // the waves go round in circles, and change nothing
    timeout,
  };
  struct Place {
    WaveId wave;
    std::vector<u64> path;  // as Site::path, of the instruction that is next
    bool at_barrier = false;
  };

  Hung(Cause why, std::vector<Place> where, u64 left)
      : std::runtime_error("the launch hangs"),
        cause(why),
        waves(std::move(where)),
        workgroups_not_started(left) {}

  Cause cause;
  std::vector<Place> waves;  // those that have begun and not ended; at a barrier, one workgroup's
  u64 workgroups_not_started;
};

}  // namespace wavecheck::wave
