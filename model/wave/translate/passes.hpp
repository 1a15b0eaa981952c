#pragma once

namespace wavecheck::wave {

// The translator's optimisations. None changes a result or a finding, and the baseline CPU level
// has none of them.
struct Passes {
  bool fusing = true;           // shortcut.hpp
  bool dead_results = true;     // liveness.hpp
  bool idioms = true;           // idioms.hpp
  bool alike_lanes = true;      // likewise
  bool sequences = true;        // fused/scalar_sequence.hpp
  bool indexing = true;         // accesses.hpp
  bool direct_accesses = true;  // likewise
  bool whole_barriers = true;   // Translator::join_barriers
};

constexpr Passes kNoPasses{false, false, false, false, false, false, false, false};

}  // namespace wavecheck::wave
