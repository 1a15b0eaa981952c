// The rules of Spread, for the scalars or for lanes whose sources have the same undefined bits.
#pragma once

#include <array>
#include <optional>

#include "model/memory/origin.hpp"
#include "model/wave/lowering/function.hpp"

namespace wavecheck::wave {

constexpr u32 kMostSources = 4;

// A probe runs the function with each source's undefined bits at one of two extremes, such as all
// clear or all set. Bit i of its number chooses for source i. This says what the probes changed.
struct Probed {
  // Flags. The bits below them say, for each source, that it alone changed the result.
  static constexpr u32 kCarryChanged = 1U << kMostSources;
  // Clear undefined bits gave set ones; under the carry rule, in the lowest field.
  static constexpr u32 kInverted = 2U << kMostSources;

  u64 changed;
  u32 facts;
};

// The lowest run of set bits.
template <class Word>
constexpr Word lowest_field(Word bits) {
  return bits & ~(bits + (bits & -bits));
}

// The undefined bits of a sum or product, given those that probes changed and those of its sources.
// All above a changed bit are spoilt, unless the lowest field was added to zeros.
constexpr u64 carried_upward(u64 changed, u64 undefined, bool field_was_clear) {
  const u64 field = lowest_field(changed);
  const bool contained = field_was_clear && field == lowest_field(undefined);
  const u64 rest = contained ? (changed | undefined) & ~field : changed;
  return changed | rest | -rest;
}

struct UndefinedResult {
  u64 bits = 0;
  bool carry = false;
  memory::Origin origin = memory::kOwnMemory;
  bool computed = true;  // and not just moved
};

class UndefinedSources {
 public:
  explicit UndefinedSources(const Function& function) : function_(function) {}

  // Adds undefined bits to a source; those that its type lacks are left out.
  void add(u32 source, u64 bits, memory::Origin origin) {
    bits &= function_.source_bits[source];
    if (bits == 0) return;
    bits_[source] |= bits;
    origins_[source] = std::max(origins_[source], origin);
    tainted_ |= 1U << source;
  }

  [[nodiscard]] u64 bits(u32 source) const { return bits_[source]; }
  [[nodiscard]] u32 tainted() const { return tainted_; }  // a bit for each source

  // Takes memory::kFallback off the origins if the function combines such a value with another, and
  // says whether it did.
  bool use_up_fallbacks();

  // The undefined bits of the result, if they are known without running any probe.
  [[nodiscard]] std::optional<UndefinedResult> foregone() const;

  // In a probe, a source's undefined bits are (the other source & `copied`) ^ `flipped`.
  struct Filling {
    u64 copied;
    u64 flipped;
  };
  [[nodiscard]] Filling filling(u32 source, u32 probe) const;

  [[nodiscard]] UndefinedResult conclude(Probed probed) const;

 private:
  [[nodiscard]] memory::Origin greatest_origin(u32 sources) const;

  const Function& function_;
  std::array<u64, kMostSources> bits_{};
  std::array<memory::Origin, kMostSources> origins_{};
  u32 tainted_ = 0;
};

}  // namespace wavecheck::wave
