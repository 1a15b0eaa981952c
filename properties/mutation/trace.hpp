// What each wave of the unchanged kernel did.
#pragma once

#include <vector>

#include "properties/mutation/mutant.hpp"
#include "properties/mutation/subject.hpp"

namespace wavecheck::mutation {

struct Executed {
  std::uint64_t offset;  // in the listing
  wave::LaneMask exec;
};

struct WaveTrace {
  std::size_t workgroup;
  std::vector<Executed> instructions;
};

// An instruction of a trace.
struct Moment {
  std::size_t wave, index;

  auto operator<=>(const Moment&) const = default;
};

struct Trace {
  std::vector<WaveTrace> waves;
  // Accesses of two waves to one byte, of which one writes and one is no atomic.
  std::vector<std::pair<Moment, Moment>> conflicts;
};

Trace trace_of(const Subject& subject, const Target& target,
               std::span<const std::byte> code_object);

}  // namespace wavecheck::mutation
