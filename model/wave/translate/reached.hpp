// An instruction on its way through the translator.
#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "model/wave/translate/liveness.hpp"

namespace wavecheck::wave {

// An instruction under one value of MODE.
struct Place {
  u64 address;
  u32 mode;

  auto operator<=>(const Place&) const = default;
};

struct Decoded {
  Operation operation;
  bool described = false;  // it has its registers and effects
  bool studied = false;
};

// An instruction between its lowering and its place among the steps.
struct Reached {
  Decoded* decoded = nullptr;
  std::optional<Place> next;    // where it falls through to
  std::optional<Place> target;  // of a branch
  // The instruction at `next`, if it is in the same batch and nothing else leads to it.
  Reached* following = nullptr;
  std::vector<Step> delayed;  // steps of an earlier instruction, which run first
  std::vector<Step> steps;
  std::vector<Role> roles;  // of the steps, unless it only computes
  // If it only computes: what may run instead of `steps` while its sources are defined.
  std::optional<std::vector<TypedStep>> shortcut;
  RegisterUse use;
  LiveRegisters live_after;
  bool ends_wave = false;
  bool approximate = false;
  bool is_entry = false;  // more leads to it than one instruction that falls through
  // A pass has left work of an earlier instruction undone here, so a later jump may not enter.
  bool is_sealed = false;
};

}  // namespace wavecheck::wave
