// Compilers build an 8- or 16-bit atomic from a load and an atomic of the aligned dword around it,
// which may reach past the end of an allocation. So a load of such a dword is a stray access only
// if its wave does not follow it with such an atomic, and that only if it changes a byte outside.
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

// Also reports the one before.
void put_off_straddling_load(Wave& wave, const Step* step, const StrayAccess& access);
void report_straddling_load(Wave& wave);

}  // namespace wavecheck::wave
