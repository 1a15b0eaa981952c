// What an instruction means for races, under the memory model of LLVM's AMDGPUUsage.
#pragma once

#include <array>
#include <cstring>

#include "model/check/common/wait_tracker.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

using wave::AccessKind;
using wave::LaneMask;
using wave::Scope;

// A channel is a class of a wave's accesses that complete in the order of their issue, so one
// number says how many are done. Each follows a wait queue. A queue may have two, since on gfx9 its
// LDS side and its global side complete at different times.
namespace channel {
constexpr u8 kLds = 0, kFlatLds = 1, kLdsFill = 2, kLdsDrain = 3, kLdsTensor = 4;
constexpr u8 kLoad = 5, kStore = 6, kAsyncStore = 7, kTensor = 8, kAsyncLoad = 9, kScalar = 10;
constexpr u8 kCount = 11;
}  // namespace channel

std::array<WaitQueue, channel::kCount> queues_of_channels(const Target& target);

// How an access touches memory. Machine code does not always show that a load or a store is atomic.
struct [[gnu::packed]] Style {
  AccessKind kind : 3 = AccessKind::read;
  Scope reach : 2 = Scope::wave;     // with whom it is coherent without a cache operation
  Scope declared : 2 = Scope::wave;  // with whom it is known to be atomic
  bool polls : 1 = false;
  bool compares : 1 = false;  // a compare-and-swap

  // The rest are about an entry of the history of global memory.
  bool shared : 1 = false;  // another workgroup had touched its bytes in the same style
  u8 generation : 6 = 0;    // not 0 if it serves several lines: see GlobalHistory::touch_whole

  [[nodiscard]] bool is_like(Style other) const {
    other.shared = shared;
    other.generation = generation;
    return std::memcmp(this, &other, sizeof other) == 0;
  }
};

enum class Conflict { none, race, race_unless_same_value };

// What it means that two accesses of the same bytes are not ordered. `scope` holds both waves.
Conflict conflict_of(Style a, Style b, Scope scope);

struct AccessNote : wave::Note {
  MemoryEffect memory;
  Style style;  // its kind is that of each access
  u8 lds_channel = channel::kLds;
  u8 global_channel = channel::kLoad;
  u8 store_number = 0;  // see load_uses.hpp
  wave::BarrierUse barrier = wave::BarrierUse::none;
  // It may read a flag, and so acquire what the flag's writers had released.
  bool acquires_in_lds = false;
  bool acquires_globally = false;

  [[nodiscard]] Style style_of(AccessKind kind) const {
    Style result = style;
    result.kind = kind;
    return result;
  }
};

// Null if the instruction does not matter.
std::unique_ptr<AccessNote> note_of(const Target& target, const wave::Operation& operation);

// Which flags a kernel might read. Most read none, and then no write has to be kept as a release.
struct FlagUse {
  bool in_lds = false;
  bool global = false;
  bool plain = false;  // a global one, with a load that shows no scope
};

// Of all code that `entry` leads to, whose notes must be complete.
FlagUse flag_use_of(const wave::Operation& entry);

}  // namespace wavecheck::check::race
