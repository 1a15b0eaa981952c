// Where undefined bits come from, and whether a kernel has computed with them.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/number/integers.hpp"

namespace wavecheck::memory {

// The number of a History, and two flags. Where undefined values meet, the greatest is kept.
using Origin = u16;

constexpr Origin kOwnMemory = 0;  // in memory only: nothing has written this byte
constexpr Origin kUnwrittenRegister = 1;
constexpr Origin kForgotten = 2;  // the table was full
// A compare-and-swap returned these bits, and had been told to expect the same undefined ones.
constexpr Origin kEchoed = 1U << 14;
constexpr Origin kComputed = 1U << 15;

constexpr bool is_computed(Origin origin) { return (origin & kComputed) != 0; }

struct History {
  enum class Source : u8 { registers, scratch, lds, allocation, forgotten };

  Source source = Source::registers;  // what nothing had written
  std::string allocation;             // its name
  u64 offset = 0;                     // of the first such read
  std::vector<u64> read;              // as Site::path; empty if the host copied it
  u64 read_kernel_entry = 0;
  std::vector<u64> computation;
  u64 kernel_entry = 0;  // of the computation
};

// The histories of one device. Any thread may use it.
class Origins {
 public:
  Origins();

  // Events with equal keys share a history, so `describe` is called for the first alone.
  Origin intern(u64 key, const std::function<History()>& describe);
  [[nodiscard]] History history(Origin origin) const;

  static constexpr u64 key_of(u64 key, u64 more) {
    const u64 product = (key ^ more) * 0x9e3779b97f4a7c15;
    return (product ^ product >> 29) * 0xbf58476d1ce4e5b9;
  }

 private:
  mutable std::mutex mutex_;
  std::deque<History> histories_;
  std::unordered_map<u64, Origin> by_key_;
  std::array<std::atomic<u64>, 1021> recent_{};  // the top of a key, then its origin
};

}  // namespace wavecheck::memory
