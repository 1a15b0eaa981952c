// The one seam between execution and checkers. Events are about whole waves.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "model/isa/instruction.hpp"
#include "model/memory/address_space.hpp"
#include "model/wave/base/types.hpp"
#include "model/wave/interface/effects.hpp"
#include "model/wave/interface/undefined_use.hpp"

namespace wavecheck::wave {

class Hung;
struct PreparedLaunch;
struct Wave;

// What an observer has worked out about an instruction, and which of its events it wants.
// Observers derive their own. All threads share it.
struct Note {
  bool before = false;    // WorkgroupObserver::instruction
  bool accesses = false;  // WorkgroupObserver::access, given Needs::accesses
  // As `accesses`, but only those to an allocation that has parts, or that is on the host.
  bool accesses_to_parts = false;
  bool accesses_on_host = false;
  // Makes `accesses` leave out those to the runtime's own memory, such as a kernel's arguments.
  bool ignores_runtime = false;
  bool after = false;   // WorkgroupObserver::instruction_done; not for a jump or a wave's end
  bool copies = false;  // WorkgroupObserver::tensor_copy, given Needs::accesses

  virtual ~Note() = default;
};

// An instruction at its place in the code. It lives as long as its Program.
struct Operation {
  u64 address = 0;
  isa::Instruction instruction;
  std::vector<RegisterRange> reads;  // implicit ones too, but EXEC only where it is a value
  std::vector<RegisterRange> writes;
  Effects effects;  // none, like its registers, if the model refuses the instruction
  u8 wave_size = 0;
  u8 llvm_release = 0;  // of the compiler of its code object, such as 19; 0 for assembly
  const Operation* next = nullptr;    // what it falls through to, if it does
  const Operation* target = nullptr;  // of a direct branch or call

  struct Listener {
    u32 observer;  // its position in PreparedLaunch::observers
    std::shared_ptr<const Note> note;
  };
  std::vector<Listener> listeners;
  // Those of them that want all its accesses, for the path that runs most often.
  std::vector<std::pair<u32, const Note*>> access_listeners;
  bool any_wants_runtime = false;  // see Note::ignores_runtime

  void add_listener(u32 observer, std::shared_ptr<const Note> note) {
    if (note->accesses) access_listeners.emplace_back(observer, note.get());
    any_wants_runtime |= note->accesses && !note->ignores_runtime;
    listeners.push_back({observer, std::move(note)});
  }
  // If not, an access to the allocation need not be reported.
  [[nodiscard]] bool may_be_watched_in(const memory::Allocation& allocation) const {
    return any_wants_runtime || allocation.kind != memory::MemoryKind::runtime;
  }
  [[nodiscard]] std::span<const RegisterRange> address_inputs() const {
    return std::span(reads).first(effects.address_reads);
  }
  [[nodiscard]] bool has_opcode_of(const Operation& other) const {
    return instruction.mnemonic == other.instruction.mnemonic;
  }
};

// Who does what.
struct Site {
  static constexpr std::size_t kMostCalls = 16;

  const WaveId& wave;
  const Operation& operation;
  std::span<const u64> calls{};  // the addresses of the calls that led here, innermost first
  const Wave* state = nullptr;   // its registers: see model/wave/state/wave_values.hpp
  const u32* scalars = nullptr;  // the scalar ones alone, numbered as in isa::scalar

  // The instruction's address, then those of the nearest calls.
  [[nodiscard]] std::vector<u64> path() const {
    std::vector<u64> addresses{operation.address};
    for (const u64 call : calls.first(std::min(calls.size(), kMostCalls)))
      addresses.push_back(call);
    return addresses;
  }
};

enum class Space { global, lds, scratch };
enum class AccessKind { read, write, atomic };

// The lanes of one memory instruction that fall into one allocation, or into LDS, or scratch.
struct Access {
  Space space;
  AccessKind kind;
  u32 bytes;                             // for each lane
  LaneMask lanes;                        // a scalar access is lane 0
  const memory::Allocation* allocation;  // global only
  u64 base;  // lane i is at base + offsets[i]; in scratch, of its own segment
  std::span<const u32, kMaxLanes> offsets;
  // Each lane's offset is `bytes` more than that of the lane before it. False may mean unknown.
  bool contiguous = false;
  const std::byte* data = nullptr;  // what lies at `base`; null in scratch, or if unknown
  // What a store writes: dword i of a lane is at [i * kMaxLanes + lane]. Null if that is unknown.
  const u32* stored = nullptr;
  bool changes_nothing = false;  // every lane stores the defined bytes that are there already
};

// Lanes whose access is not wholly inside something that they may read, or write. Such a load
// gives zeros and such a store is dropped. What a buffer's range check drops is no stray access.
struct StrayAccess {
  Space space;
  AccessKind kind;
  u32 bytes;
  LaneMask lanes;
  u64 address;                         // of the lowest of these lanes
  u32 segment_bytes;                   // the size of LDS or of a lane's scratch
  std::span<const u32> lds_offsets{};  // of each of the lanes, by its number; may be empty
};

// Lanes of a buffer instruction that its resource's range check has dropped, wholly or in part.
struct DroppedAccess {
  AccessKind kind;
  u32 bytes;
  LaneMask lanes;
  u64 resource_base;
  u64 resource_bytes;  // if it is raw
  bool is_raw;         // it is addressed by a byte offset alone
  u64 base;            // lane i is at base + low[i] + (high[i] << 32)
  const u32* low;
  const u32* high;
};

// What a call of the host's does to one range: a side of a copy, a fill, or the end of its use.
struct HostAccess {
  AccessKind kind;
  u64 address;
  u64 bytes;
  std::string_view call;  // "hipMemcpy"
  // The source of a copy that the program did not ask for. Which bytes it then reads is unknown.
  bool is_handed_back = false;
};

// Barriers are numbered: the workgroup's, the named ones from 1 to 16, the cluster's, and those of
// a whole grid.
constexpr u32 kWorkgroupBarrier = 0;
constexpr u32 kClusterBarrier = 31;
constexpr u32 kFirstGridBarrier = 32;

// Follows one workgroup from its beginning to its end, and then another, perhaps of a later
// launch. All its events come in order, from one thread. If the launch stops, it is destroyed.
class WorkgroupObserver {
 public:
  // Each stands for the calls below that it names.
  struct Events {
    bool begins_and_ends = false;
    bool wave_ends = false;
    bool barrier_signalled = false;
    bool barrier_completed = false;
    bool barrier_passed = false;
  };

  virtual ~WorkgroupObserver() = default;

  // Asked before its first workgroup of each launch, when the kernel's entry has been studied.
  [[nodiscard]] virtual Events events_in(const PreparedLaunch&) {
    return {true, true, true, true, true};
  }

  // The waves are numbered from 0, as in Site::wave.
  virtual void begins(const PreparedLaunch&, Dim3 /*workgroup*/, u32 /*waves*/) {}
  virtual void ends() {}
  // Comes before the completion of a barrier that was waiting for just this wave.
  virtual void wave_ends(const Site&) {}

  // A whole s_barrier gives both a signal and a passing.
  virtual void barrier_signalled(const Site&, u32 /*barrier*/) {}
  // Bit i of `waves` says that wave i may now pass. A cluster's or a grid's has no such event.
  virtual void barrier_completed(u32 /*barrier*/, u32 /*waves*/) {}
  virtual void barrier_passed(const Site&, u32 /*barrier*/) {}

  // These come only if the observer's note asks for them, and in this order.
  virtual void instruction(const Site&, const Note&, LaneMask /*exec*/) {}
  // Before the data moves. One instruction may make none, or many.
  virtual void access(const Site&, const Note&, const Access&) {}
  // One row that the Tensor Data Mover copies. Its accesses do not say which bytes go where.
  virtual void tensor_copy(const Site&, u64 /*from*/, u64 /*to*/, u64 /*bytes*/) {}
  // With the accesses of the atomic by which this lane frees a block of the kernels' heap.
  virtual void block_freed(const Site&, const Note&, const memory::Allocation&, u32 /*lane*/) {}
  virtual void instruction_done(const Site&, const Note&) {}
};

// One that hears only what its notes ask for.
class InstructionObserver : public WorkgroupObserver {
 public:
  [[nodiscard]] Events events_in(const PreparedLaunch&) override { return {}; }
};

// Follows launches. A Program keeps its notes, so it is always launched with the same observers.
class Observer {
 public:
  // Code is translated without the events, and without the tracking, that nobody needs.
  struct Needs {
    bool accesses = false;
    bool definedness = false;
    // These need definedness too.
    bool inactive_lanes = false;  // a value that is taken from one counts as undefined
    bool invalid_floats = false;  // NaNs and infinities are followed from where they are made

    bool operator==(const Needs&) const = default;
  };

  virtual ~Observer() = default;
  [[nodiscard]] virtual Needs needs() const { return {}; }

  virtual void launch_begins(const PreparedLaunch&) {}
  // A suspended launch is the running one again. Other launches may have run meanwhile.
  virtual void launch_resumes(const PreparedLaunch&) {}
  virtual void launch_ends(const PreparedLaunch&) {}
  virtual void launch_hangs(const Hung&) {}

  // The host's events come while no wave runs, before any data moves.

  virtual void host_access(const HostAccess&) {}
  // Before the host_access of each side.
  virtual void host_copy(const HostAccess& /*source*/, const HostAccess& /*destination*/) {}
  // In place of host_access, for a range that the call may not touch. With `variable_bytes`, its
  // address is an offset into a variable of that size.
  virtual void stray_host_access(const HostAccess&, std::optional<u64> /*variable_bytes*/) {}
  // A stream has found the value in these bytes that it was waiting for.
  virtual void value_awaited(const HostAccess&) {}
  // The host has waited for some work; check::WorkOrder says for which.
  virtual void host_has_waited() {}
  virtual void allocation_ends(const memory::Allocation&) {}

  // The rest come from any thread.

  // With all instructions that are translated together, just before each of them is studied.
  virtual void survey(std::span<const Operation* const>) {}
  // Once for each instruction, one call at a time, before it first runs. All that it leads to has
  // been decoded. Null asks for no event; otherwise follow_workgroups must give an observer.
  virtual std::unique_ptr<const Note> study(const Operation&) { return nullptr; }
  // Once for each workgroup that is resident at one time. May give null.
  virtual std::unique_ptr<WorkgroupObserver> follow_workgroups() { return nullptr; }

  virtual void stray_access(const Site&, const StrayAccess&) {}
  virtual void dropped_access(const Site&, const DroppedAccess&) {}
  virtual void misaligned_access(const Site&, const StrayAccess&) {}
  // Needs::definedness.
  virtual void undefined_use(const Site&, const UndefinedUse&) {}
  // Needs::invalid_floats.
  virtual void invalid_float_shared(const Site&, const SharedFloat&) {}
};

}  // namespace wavecheck::wave
