// What happened in a launch, kept so that it can be walked backwards. Of a few workgroups it has
// every instruction with its results; of the others, only the stores to global memory.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>

#include "model/trace/registers.hpp"

namespace wavecheck::trace {

using Workgroup = std::array<u32, 3>;

inline Workgroup workgroup_of(const wave::WaveId& id) {
  return {id.workgroup.x, id.workgroup.y, id.workgroup.z};
}

// Events are numbered in their order, from 1.
using Time = u32;
constexpr Time kAtLaunch = 0;
constexpr Time kAtEnd = ~Time{0};

// One instruction of one wave.
struct Event {
  const wave::Operation* operation = nullptr;
  const std::vector<u64>* calls = nullptr;  // null outside any function
  wave::LaneMask exec = 0;
  u32 wave = 0;  // an index into the recording's waves
  u32 first_access = 0;
};

struct RecordedAccess {
  Time time;
  wave::Space space;
  wave::AccessKind kind;
  u32 bytes;
  wave::LaneMask lanes;
  u64 base;
  std::vector<u32> offsets;     // by lane; empty if lane i is at base + i * bytes
  std::vector<std::byte> data;  // what each lane found there; empty for a store

  [[nodiscard]] u64 address(u32 lane) const {
    return base + (offsets.empty() ? lane * bytes : offsets[lane]);
  }
};

// A row of the Tensor Data Mover's.
struct RecordedCopy {
  u64 from, to, bytes;
};

struct RegisterWrite {
  Time time;
  u32 value;  // of a scalar register; for a vector register, the number of the recorded row
};

struct RecordedWave {
  wave::WaveId id;
  bool is_traced = false;
  u32 first_of_workgroup = 0;
  std::map<Register, std::vector<RegisterWrite>> writes;
};

// A byte of memory, as one lane of one wave addresses it.
struct MemoryByte {
  wave::Space space;
  u64 address;
  u32 wave = 0;
  u32 lane = 0;
};

class Recording : public wave::Observer {
 public:
  static constexpr u64 kMostBytes = u64{4} << 30;

  // Thrown through the launch, once the last of the traced workgroups has ended.
  struct IsComplete {};

  struct Store {
    const RecordedAccess* access;
    u32 lane;
  };

  // A launch that makes it outgrow kMostBytes ends with Unsupported.
  explicit Recording(std::set<Workgroup> traced);
  // Traces no workgroup, and keeps only the stores that touch this range.
  Recording(u64 address, u64 bytes);
  ~Recording() override;

  [[nodiscard]] const Event& event(Time time) const { return events_[time]; }
  [[nodiscard]] const RecordedWave& wave(u32 index) const { return waves_[index]; }
  // As wave::Site::path.
  [[nodiscard]] std::vector<u64> path(Time time) const;
  [[nodiscard]] std::vector<const RecordedAccess*> accesses(Time time) const;
  [[nodiscard]] std::span<const RecordedCopy> copies(Time time) const;

  // Those before that time, oldest first. The first may be at kAtLaunch.
  [[nodiscard]] std::span<const RegisterWrite> writes(u32 wave, Register, Time before) const;
  [[nodiscard]] u32 value(Register written, RegisterWrite write, u32 lane) const;
  [[nodiscard]] u32 value_before(u32 wave, Register, u32 lane, Time time) const;
  // The last store or atomic to this byte before that time.
  [[nodiscard]] std::optional<Store> last_store(const MemoryByte& byte, Time before) const;

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;

 private:
  class Follower;
  using Row = std::array<u32, wave::kMaxLanes>;

  void begin_event(const wave::Site& site, u32 wave, wave::LaneMask exec);
  void keep_results();
  void keep_register(const wave::Wave& state, u32 wave, Register written, Time time);
  void keep_access(const wave::Site& site, const wave::Access& access);
  [[nodiscard]] u64 line_of(const MemoryByte& byte) const;
  void charge(u64 bytes);

  std::set<Workgroup> traced_;
  std::size_t traced_ended_ = 0;
  u64 watched_address_ = 0, watched_bytes_ = ~u64{0};
  u64 bytes_ = 0;

  std::deque<Event> events_{1};
  std::deque<RecordedWave> waves_;
  std::deque<RecordedAccess> accesses_;
  std::deque<Row> rows_;
  std::map<Time, std::vector<RecordedCopy>> copies_;
  std::set<std::vector<u64>> call_stacks_;
  std::unordered_map<u64, std::vector<const RecordedAccess*>> stores_by_line_;
  const wave::Wave* unfinished_ =
      nullptr;  // the wave of the last event, until its results are kept
};

}  // namespace wavecheck::trace
