#pragma once

#include <bit>
#include <span>

#include "model/check/race/release.hpp"
#include "model/check/race/shapes.hpp"

namespace wavecheck::check::race {

// One wave's access to global memory, as the log holds it.
struct LoggedAccess {
  static constexpr u32 kMostCount = 0xffff, kMostUnreleased = 0xffff;
  static constexpr u64 kAddressBits = memory::kDeviceEnd - 1;
  // Bitmaps have a bit for each grain of bytes. Waves that share one are taken to meet.
  static constexpr u64 kGrain = 2, kWordBytes = 64 * kGrain;

  Stamp stamp;
  u64 address : 48;
  u64 count : 16;  // of the runs; or of the bytes, if there are no runs
  u64 runs_pointer : 48;
  u64 unreleased : 16;  // WorkgroupOrder::unreleased at the time, or less

  // From `address`. They may overlap, and come in any order.
  [[nodiscard]] const Run* runs() const { return std::bit_cast<const Run*>(u64{runs_pointer}); }

  // For a call that is not inlined. If that took the original, it could not stay in registers.
  [[nodiscard]] WAVECHECK_INLINE LoggedAccess copy() const { return *this; }
  // The same access by another workgroup, at another place. The shift may wrap.
  [[nodiscard]] LoggedAccess moved(u32 workgroup, u64 shift) const {
    LoggedAccess other = *this;
    other.stamp.workgroup = workgroup;
    other.address = (address + shift) & kAddressBits;
    return other;
  }

  // Calls visit(begin, end) with addresses.
  template <class Visit>
  WAVECHECK_INLINE void for_each_run(Visit visit) const {
    const u64 first = address;
    if (runs() == nullptr) return visit(first, first + count);
    for (const Run run : std::span(runs(), count)) visit(first + run.begin, first + run.end);
  }

  // Calls visit(address / kWordBytes, bits), with a bit for each grain that it touches there.
  template <class Visit>
  WAVECHECK_INLINE void for_each_word(Visit visit) const {
    for_each_run([&](u64 begin, u64 end) WAVECHECK_INLINE_LAMBDA {
      const u64 first = begin / kGrain, last = (end - 1) / kGrain;
      u64 bits = ~u64{0} << first % 64;
      for (u64 word = first / 64; word <= last / 64; ++word, bits = ~u64{0})
        visit(word, word < last / 64 ? bits : bits & ~u64{0} >> (63 - last % 64));
    });
  }

  // Whether one wave has made both, to the same bytes. It may miss that for scattered ones.
  [[nodiscard]] WAVECHECK_INLINE bool is_repeated_by(const LoggedAccess& other) const {
    return address == other.address && count == other.count && runs() == other.runs() &&
           stamp.workgroup == other.stamp.workgroup && stamp.wave == other.stamp.wave;
  }
};

static_assert(sizeof(LoggedAccess) == 32);

}  // namespace wavecheck::check::race
