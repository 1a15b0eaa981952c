// The one seam between execution and checkers. Events are about whole waves. They come from all
// worker threads at once, but those of one workgroup come in order, from one thread.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "model/isa/instruction.hpp"
#include "model/wave/types.hpp"

namespace wavecheck::wave {

struct Allocation;
struct Launch;

struct RegisterRange {
  isa::Operand::Kind file;  // vgpr, agpr or scalar
  u16 first;
  u16 count;

  bool operator==(const RegisterRange&) const = default;
};

// An instruction at its place in the code. It lives as long as its Program.
struct Operation {
  u64 address = 0;
  isa::Instruction instruction;
  std::vector<RegisterRange> reads;  // implicit ones too, but EXEC only where it is a value
  std::vector<RegisterRange> writes;
};

// Who does what.
struct Site {
  static constexpr std::size_t kMostCalls = 16;

  const WaveId& wave;
  const Operation& operation;
  std::span<const u64> calls{};  // the addresses of the calls that led here, innermost first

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
  u32 bytes;                     // for each lane
  LaneMask lanes;                // a scalar access is lane 0
  const Allocation* allocation;  // global only
  u64 base;                      // lane i is at base + offsets[i]; in scratch, of its own segment
  std::span<const u32, kMaxLanes> offsets;
};

// Lanes whose access is not wholly inside something that they may read, or write. Such a load
// gives zeros and such a store is dropped. What a buffer's range check drops is no stray access.
struct StrayAccess {
  Space space;
  AccessKind kind;
  u32 bytes;
  LaneMask lanes;
  u64 address;        // of the lowest of these lanes
  u32 segment_bytes;  // the size of LDS or of a lane's scratch
};

enum class UndefinedUse { branch, address };

class Observer {
 public:
  // Code is translated without the events, and without the tracking, that nobody needs.
  struct Needs {
    bool instructions = false;
    bool accesses = false;
    bool definedness = false;

    bool operator==(const Needs&) const = default;
  };

  virtual ~Observer() = default;
  [[nodiscard]] virtual Needs needs() const { return {}; }

  virtual void launch_begins(const Launch&) {}
  virtual void launch_ends(const Launch&) {}
  virtual void workgroup_begins(Dim3) {}
  virtual void workgroup_ends(Dim3) {}
  virtual void barrier_reached(const Site&) {}
  virtual void barrier_released(Dim3) {}
  virtual void wave_ends(const Site&) {}
  virtual void stray_access(const Site&, const StrayAccess&) {}

  // Needs::instructions: before each one. Waits, cache operations and scopes are in its text.
  virtual void instruction(const Site&, LaneMask /*exec*/) {}
  // Needs::accesses: before the data moves.
  virtual void access(const Site&, const Access&) {}
  // Needs::definedness.
  virtual void undefined_use(const Site&, UndefinedUse, LaneMask) {}
};

}  // namespace wavecheck::wave
