// Compilers build an 8- or 16-bit atomic from a load and an atomic of the aligned dword around it,
// which may straddle the end of an allocation. So the report of such a load is deferred, and is
// dropped if the atomic follows. The atomic is reported only if it changes a byte outside.
#pragma once

#include <array>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::wave {

struct Step;
struct Wave;

// A load whose report is put off.
struct StraddlingLoad {
  const Operation* operation;  // null if there is none
  StrayAccess access;
  std::array<u64, Site::kMostCalls> calls;
  u32 call_count;
};

// A wave defers one load at a time, so this reports any that was deferred before.
void put_off_straddling_load(Wave& wave, const Step* step, const StrayAccess& access);
void report_straddling_load(Wave& wave);

}  // namespace wavecheck::wave
