// Turns races into findings.
#pragma once

#include <optional>
#include <vector>

#include "model/check/race/device_history.hpp"

namespace wavecheck::check::race {

// What is missing between two accesses.
enum class Gap {
  barrier,
  wait,  // for the earlier access, before a barrier that is there
  fenced_barrier,
  release,
  acquire,
  streams,
};

// Between an access that a wave is making, and an earlier one.
struct Race {
  AccessKind kind;
  LaneMask lanes = 0;
  const memory::Allocation* allocation = nullptr;  // null in LDS
  u64 offset = 0;
  Stamp other;
  u64 other_address = 0;  // of its instruction
  std::optional<u32> other_lane;
  const PastLaunch* other_launch = nullptr;
  const Transfer* transfer = nullptr;  // if the other is no kernel's
  Gap gap;
};

// For one workgroup.
class Reporter {
 public:
  explicit Reporter(const CheckerSetup& setup) : setup_(setup) {}

  void begin(u32 workgroup) { workgroup_ = workgroup; }
  void report(const wave::Site& site, const Race& race) const;
  // For two stores. It waits for `finish`, to see if the second changes these bytes after `data`.
  void report_if_changed(const Race& race, const std::byte* data, u64 bytes);
  void finish(const wave::Site& site) {
    if (!suspects_.empty()) judge_suspects(site);
  }

 private:
  struct Suspect {
    Race race;
    const std::byte* data;
    u64 bytes;
    std::array<std::byte, kLineBytes> before;
  };

  void judge_suspects(const wave::Site& site);

  CheckerSetup setup_;
  u32 workgroup_ = 0;
  std::vector<Suspect> suspects_;
};

// For a copy or fill that comes second.
void report_transfers(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                      const Transfer& other);
void report_transfer(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                     u64 offset, const Stamp& other, const PastLaunch& launch);

}  // namespace wavecheck::check::race
