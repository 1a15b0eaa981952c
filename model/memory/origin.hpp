// Where undefined bits come from, and whether a kernel has computed with them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/number/integers.hpp"

namespace wavecheck::memory {

struct FloatBirth;
struct FloatStore;
template <class Record>
class RecordTable;

// The number of a History, and flags. Where undefined values meet, the greatest is kept.
using Origin = u16;

constexpr Origin kOwnMemory = 0;  // in memory only: nothing has written this byte
// The origins below this are those of values taken from an inactive lane. They spread as undefined
// bits do, but are only a warning, and so lose to all others.
constexpr Origin kUnwrittenRegister = 2048;
constexpr Origin kForgotten = kUnwrittenRegister + 1;  // the table was full
// A compare-and-swap returned these bits, and had been told to expect the same undefined ones.
constexpr Origin kEchoed = 1U << 14;
constexpr Origin kComputed = 1U << 15;
// With an inactive lane only: DPP or a permlane gave zero or the old value instead, and no
// instruction has combined that with another value yet. Correct code passes an identity that way.
constexpr Origin kFallback = 1;

constexpr bool is_computed(Origin origin) { return (origin & kComputed) != 0; }
constexpr bool is_from_inactive_lane(Origin origin) {
  return origin % kEchoed != kOwnMemory && origin % kEchoed < kUnwrittenRegister;
}
// Whether it is a finding that such bits reach the host. Others have only been moved, as padding
// is.
constexpr bool is_garbage(Origin origin) {
  return is_computed(origin) || is_from_inactive_lane(origin);
}

struct History {
  enum class Source : u8 { registers, scratch, lds, allocation, inactive_lane, forgotten };

  Source source = Source::registers;  // what nothing had written
  std::string allocation;             // its name
  u64 offset = 0;                     // of the first such read; or the number of the inactive lane
  std::vector<u64> read;              // as Site::path; empty if the host copied it
  u64 read_kernel_entry = 0;
  std::vector<u64> computation;
  u64 kernel_entry = 0;  // of the computation
};

// The histories of the values of one address space. Any thread may use it.
class Origins {
 public:
  Origins();
  ~Origins();

  // Events with equal keys share a history, so `describe` is called for the first alone.
  Origin intern(u64 key, const std::function<History()>& describe);
  Origin intern_inactive_lane(u64 key, const std::function<History()>& describe);
  [[nodiscard]] History history(Origin origin) const;

  // See made_floats.hpp.
  [[nodiscard]] RecordTable<FloatBirth>& float_births() const;
  [[nodiscard]] RecordTable<FloatStore>& float_stores() const;

  static constexpr u64 key_of(u64 key, u64 more) {
    const u64 product = (key ^ more) * 0x9e3779b97f4a7c15;
    return (product ^ product >> 29) * 0xbf58476d1ce4e5b9;
  }

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace wavecheck::memory
