// What an instruction means for races, under the memory model of LLVM's AMDGPUUsage.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "model/check/common/setup.hpp"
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

// An entry of the history of global memory may stand for accesses that were dropped in its favour.
// This says for whom that matters. For a read they are other reads, which may be used although it
// is not. For a store they are reads and other values, which race even with an equal store.
enum class Absorbed : u8 { nothing, for_other_workgroups, for_all };

// How an access touches memory. Machine code does not always show that a load or a store is atomic.
struct [[gnu::packed]] Style {
  AccessKind kind : 3 = AccessKind::read;
  Scope reach : 2 = Scope::wave;     // with whom it is coherent without a cache operation
  Scope declared : 2 = Scope::wave;  // with whom it is known to be atomic
  bool polls : 1 = false;
  bool compares : 1 = false;  // a compare-and-swap
  bool rounds : 1 = false;    // an atomic sum of floats; set only if `nondeterministic` is checked
  bool rewrites : 1 = false;  // a store of what is there already, and not by mere chance

  // The rest are about an entry of the history of global memory.
  bool shared : 1 = false;  // another workgroup had touched its bytes in the same style
  u8 generation : 2 = 0;    // not 0 if it serves several lines: see GlobalHistory::touch_whole
  Absorbed absorbed : 2 = Absorbed::nothing;

  [[nodiscard]] bool is_plain(AccessKind its_kind) const {
    return kind == its_kind && declared == Scope::wave;
  }
  [[nodiscard]] bool is_like(Style other) const {
    other.shared = shared;
    other.generation = generation;
    other.absorbed = absorbed;
    return std::memcmp(this, &other, sizeof other) == 0;
  }
};

// `rounding`: both are atomic, but the result depends on their order.
enum class Conflict { none, race, race_unless_same_value, rounding };

// What it means that two accesses of the same bytes are not ordered. `scope` holds both waves.
Conflict conflict_of(Style a, Style b, Scope scope);
// Whether both are atomic, so that they race only because the scope of one is too narrow.
bool lack_scope(Style a, Style b, Scope scope);
// Whether an atomic load or store of global memory may be the same instruction as a plain one.
// With `in_one_cache`, it need only be atomic for waves that share their first cache.
bool hides_atomic(const Target& target, AccessKind kind, bool in_one_cache);

struct AccessNote : wave::Note {
  MemoryEffect memory;
  Style style;    // its kind is that of each access
  u8 number = 0;  // it counts the instructions that may access global memory, and wraps
  u8 lds_channel = channel::kLds;
  u8 global_channel = channel::kLoad;
  wave::BarrierUse barrier = wave::BarrierUse::none;
  // It may read a flag, and so acquire what the flag's writers had released.
  bool acquires_in_lds = false;
  bool acquires_globally = false;
  bool selects = false;           // the wave's Activity records what it chooses
  bool jumps = false;             // likewise, where it goes
  bool may_begin_update = false;  // a load whose value may be stored back: see LaneRaces
  bool exchanges = false;         // values between lanes, as a shuffle does
  bool stores_constants = false;  // see uses/constant_stores.hpp
  bool in_lockstep = false;       // so the waits around it give no events
  // Of a load from global memory, once it has run: how much each lane reads.
  mutable std::atomic<u8> lane_bytes = 0;
};

// What a look at the code around an instruction has shown.
struct Surroundings {
  bool is_worth_following = false;  // see uses/loads.hpp
  bool stores_constants = false;
  bool in_lockstep = false;  // see lockstep.hpp
};

// Null if the instruction does not matter.
std::unique_ptr<AccessNote> note_of(const CheckerSetup& setup, const wave::Operation& operation,
                                    Surroundings surroundings);
// The one that an instruction has been given, if any.
const AccessNote* note_on(const wave::Operation& operation);

// Which flags a kernel might read. Most read none, and then no write has to be kept as a release.
struct FlagUse {
  bool in_lds = false;
  bool global = false;
  bool plain = false;   // a global one, with a load that shows no scope
  bool awaits = false;  // a global one, rather than only draw tickets with atomics

  // The widest scopes that its code has, for kernels in other streams.
  Scope of_stores = Scope::wave;
  Scope of_write_backs = Scope::wave;
  Scope of_invalidations = Scope::wave;

  static FlagUse of_unknown_code() { return {true, true, true, true}; }
  void add(const AccessNote& note);
  [[nodiscard]] bool may_signal_other_streams() const {
    return std::max(of_stores, of_write_backs) >= Scope::device;
  }
};

// Of all code that `entry` leads to, whose notes must be complete.
FlagUse flag_use_of(const wave::Operation& entry);

}  // namespace wavecheck::check::race
