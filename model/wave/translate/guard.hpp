#pragma once

#include <vector>

#include "model/wave/translate/liveness.hpp"

namespace wavecheck::wave {

// What lets a stretch run without tracking. If all that it reads is defined and unmarked, the guard
// defines what it will write. Otherwise the wave goes on among the stretch's tracked steps.
struct Guard {
  struct Registers {
    std::vector<u16> read;     // before the stretch writes them
    std::vector<u16> written;  // but for the dead ones
  };

  Registers rows, slots;
  u64 blocks = 0;                // of the written rows: see Shadow::define_each
  bool needs_all_lanes = false;  // a step crosses lanes, so it might read an inactive one
  bool uses_nan_tests = false;   // a step does: see TypedStep
  const Step* tracked = nullptr;

  Guard(const Stretch& stretch, u32 lane_count);

  [[nodiscard]] bool has_work() const;
  // It refers to this object.
  [[nodiscard]] Step step(const Operation* operation) const;
};

}  // namespace wavecheck::wave
