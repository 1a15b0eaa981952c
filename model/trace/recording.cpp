#include "model/trace/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "model/target/unsupported.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/wave_values.hpp"

namespace wavecheck::trace {
namespace {

using wave::AccessKind;
using wave::Space;

constexpr u16 kWorkItemIdRegisters = 3;
constexpr u16 kIndexableVgprs = 256;

// Stores are found by the lines that they touch. Unoptimised code keeps each variable in scratch.
constexpr u64 line_bytes(Space space) { return space == Space::scratch ? 16 : 256; }

}  // namespace

class Recording::Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(Recording& recording) : recording_(recording) {}

  void begins(const wave::PreparedLaunch&, wave::Dim3 workgroup, u32) override {
    is_traced_ = recording_.traced_.contains(workgroup_of({workgroup}));
    waves_.clear();
  }

  void instruction(const wave::Site& site, const wave::Note&, wave::LaneMask exec) override {
    if (recording_.unfinished_ != nullptr) recording_.keep_results();
    if (!is_traced_) return;
    recording_.begin_event(site, index_of(site), exec);
    recording_.unfinished_ = site.state;
  }

  void access(const wave::Site& site, const wave::Note&, const wave::Access& access) override {
    if (!is_traced_) {
      if (access.space != Space::global || access.kind == AccessKind::read || !is_watched(access))
        return;
      recording_.begin_event(site, index_of(site), access.lanes);
    }
    recording_.keep_access(site, access);
  }

  void tensor_copy(const wave::Site&, u64 from, u64 to, u64 bytes) override {
    if (!is_traced_) return;
    recording_.charge(sizeof(RecordedCopy));
    recording_.copies_[static_cast<Time>(recording_.events_.size() - 1)].push_back(
        {from, to, bytes});
  }

  void ends() override {
    if (recording_.unfinished_ != nullptr) recording_.keep_results();
    if (is_traced_ && ++recording_.traced_ended_ == recording_.traced_.size()) throw IsComplete{};
  }

 private:
  [[nodiscard]] bool is_watched(const wave::Access& access) const {
    if (!recording_.traced_.empty()) return true;
    const u64 first = recording_.watched_address_, bytes = recording_.watched_bytes_;
    if (!access.allocation->holds(first, 1)) return false;
    wave::LaneMask touching = 0;
    for (u32 lane = 0; lane < wave::kMaxLanes; ++lane) {
      const u64 end = access.base + access.offsets[lane] + access.bytes;
      touching |= wave::LaneMask{end - first - 1 < bytes + access.bytes - 1} << lane;
    }
    return (touching & access.lanes) != 0;
  }

  // A wave gets its record when it first does something that is kept.
  u32 index_of(const wave::Site& site) {
    const auto [entry, is_new] =
        waves_.try_emplace(site.wave.wave, static_cast<u32>(recording_.waves_.size()));
    if (!is_new) return entry->second;
    if (waves_.size() == 1) first_ = entry->second;
    recording_.charge(sizeof(RecordedWave));
    recording_.waves_.push_back({site.wave, is_traced_, first_});
    for (u16 i = 0; is_traced_ && i < isa::scalar::kCount; ++i)
      recording_.keep_register(*site.state, entry->second, {RegisterFile::scalar, i}, kAtLaunch);
    for (u16 i = 0; is_traced_ && i < kWorkItemIdRegisters; ++i)
      recording_.keep_register(*site.state, entry->second, {RegisterFile::vgpr, i}, kAtLaunch);
    return entry->second;
  }

  Recording& recording_;
  bool is_traced_ = false;
  std::map<u32, u32> waves_;  // from the number in the workgroup to that in the recording
  u32 first_ = 0;
};

Recording::Recording(std::set<Workgroup> traced) : traced_(std::move(traced)) {}

Recording::Recording(u64 address, u64 bytes) : watched_address_(address), watched_bytes_(bytes) {}

Recording::~Recording() = default;

std::unique_ptr<const wave::Note> Recording::study(const wave::Operation& operation) {
  const wave::MemoryEffect& memory = operation.effects.memory;
  auto note = std::make_unique<wave::Note>();
  note->before = note->copies = !traced_.empty();
  note->accesses =
      note->before || (memory.is_access() && memory.addressing != wave::Addressing::lds &&
                       memory.role != wave::MemoryEffect::Role::load);
  if (!note->accesses) return nullptr;
  return note;
}

std::unique_ptr<wave::WorkgroupObserver> Recording::follow_workgroups() {
  return std::make_unique<Follower>(*this);
}

void Recording::charge(u64 bytes) {
  bytes_ += bytes;
  if (bytes_ > kMostBytes)
    throw Unsupported(fmt::format("tracing this launch takes more than {} GiB; save a smaller one",
                                  kMostBytes >> 30));
}

void Recording::begin_event(const wave::Site& site, u32 wave, wave::LaneMask exec) {
  charge(sizeof(Event));
  const std::vector<u64>* calls = events_.back().calls;
  if (site.calls.empty())
    calls = nullptr;
  else if (calls == nullptr || !std::ranges::equal(*calls, site.calls))
    calls = &*call_stacks_.emplace(site.calls.begin(), site.calls.end()).first;
  events_.push_back({&site.operation, calls, exec, wave, static_cast<u32>(accesses_.size())});
}

// A jump has no event for its end, so an instruction's results are read when the next one begins.
void Recording::keep_results() {
  const wave::Wave& state = *std::exchange(unfinished_, nullptr);
  const Event& last = events_.back();
  const auto time = static_cast<Time>(events_.size() - 1);
  for (const wave::RegisterRange& range : last.operation->writes)
    for (u32 i = 0; i < range.count; ++i)
      keep_register(state, last.wave, Register{range.file, range.first}.plus(i), time);
  if (!indexes_registers(*last.operation)) return;

  const bool is_scalar = last.operation->effects.unit == wave::Unit::scalar;
  for (u16 index = 0; index < (is_scalar ? isa::scalar::kVcc : kIndexableVgprs); ++index) {
    const Register each{is_scalar ? RegisterFile::scalar : RegisterFile::vgpr, index};
    bool has_changed = false;
    wave::for_each_lane(is_scalar ? 1 : last.exec, [&](u32 lane) {
      has_changed |=
          value_of(state, each.file, index, lane) != value_before(last.wave, each, lane, kAtEnd);
    });
    if (has_changed) keep_register(state, last.wave, each, time);
  }
}

void Recording::keep_register(const wave::Wave& state, u32 wave, Register written, Time time) {
  std::vector<RegisterWrite>& writes = waves_[wave].writes[written];
  if (written.is_scalar()) {
    charge(sizeof(RegisterWrite));
    return writes.push_back({time, state.slots[written.index]});
  }
  charge(sizeof(RegisterWrite) + sizeof(Row));
  writes.push_back({time, static_cast<u32>(rows_.size())});
  std::ranges::copy(lanes_of(state, wave::row_of(written.file, written.index)),
                    rows_.emplace_back().begin());
}

void Recording::keep_access(const wave::Site& site, const wave::Access& access) {
  RecordedAccess& kept =
      accesses_.emplace_back(RecordedAccess{static_cast<Time>(events_.size() - 1), access.space,
                                            access.kind, access.bytes, access.lanes, access.base});
  const u32 first = wave::first_lane(access.lanes);
  const auto lanes = static_cast<u32>(std::bit_width(access.lanes));
  if (access.contiguous)
    kept.base += access.offsets[first] - u64{first} * access.bytes;
  else
    kept.offsets.assign(access.offsets.begin(), access.offsets.begin() + lanes);

  const u32 wave = events_.back().wave;
  if (access.kind != AccessKind::write && waves_[wave].is_traced) {
    kept.data.resize(lanes * access.bytes);
    wave::for_each_lane(access.lanes, [&](u32 lane) {
      const u64 address = kept.address(lane);
      const std::byte* from = access.space == Space::global
                                  ? access.allocation->data + (address - access.allocation->address)
                              : access.space == Space::lds
                                  ? lds_of(*site.state).data() + address
                                  : scratch_of(*site.state, lane).data() + address;
      std::memcpy(&kept.data[lane * access.bytes], from, access.bytes);
    });
  }
  charge(sizeof kept + kept.offsets.size() * sizeof(u32) + kept.data.size());
  if (access.kind == AccessKind::read) return;

  u64 last_line = ~u64{0};
  wave::for_each_lane(access.lanes, [&](u32 lane) {
    for (const u64 address : {kept.address(lane), kept.address(lane) + access.bytes - 1}) {
      const u64 line = line_of({access.space, address, wave});
      if (line == std::exchange(last_line, line)) continue;
      std::vector<const RecordedAccess*>& stores = stores_by_line_[line];
      if (!stores.empty() && stores.back() == &kept) continue;
      charge(stores.empty() ? 8 * sizeof(u64) : sizeof(u64));
      stores.push_back(&kept);
    }
  });
}

// Global addresses have 48 bits, and those of LDS and scratch 32.
u64 Recording::line_of(const MemoryByte& byte) const {
  const u64 line = byte.address / line_bytes(byte.space);
  if (byte.space == Space::global) return line;
  const u64 owner = byte.space == Space::lds ? waves_[byte.wave].first_of_workgroup : byte.wave;
  return u64{byte.space == Space::lds ? 1U : 2U} << 62 | owner << 28 | line;
}

std::vector<u64> Recording::path(Time time) const {
  const Event& at = events_[time];
  const wave::WaveId& id = waves_[at.wave].id;
  return wave::Site{id, *at.operation, at.calls != nullptr ? *at.calls : std::span<const u64>()}
      .path();
}

std::vector<const RecordedAccess*> Recording::accesses(Time time) const {
  std::vector<const RecordedAccess*> made;
  for (u32 i = events_[time].first_access; i < accesses_.size() && accesses_[i].time == time; ++i)
    made.push_back(&accesses_[i]);
  return made;
}

std::span<const RecordedCopy> Recording::copies(Time time) const {
  const auto found = copies_.find(time);
  return found != copies_.end() ? found->second : std::span<const RecordedCopy>();
}

std::span<const RegisterWrite> Recording::writes(u32 wave, Register written, Time before) const {
  const auto found = waves_[wave].writes.find(written);
  if (found == waves_[wave].writes.end()) return {};
  return {found->second.begin(),
          std::ranges::lower_bound(found->second, before, {}, &RegisterWrite::time)};
}

u32 Recording::value(Register written, RegisterWrite write, u32 lane) const {
  return written.is_scalar() ? write.value : rows_[write.value][lane];
}

u32 Recording::value_before(u32 wave, Register read, u32 lane, Time time) const {
  const std::span<const RegisterWrite> earlier = writes(wave, read, time);
  return earlier.empty() ? 0 : value(read, earlier.back(), lane);
}

std::optional<Recording::Store> Recording::last_store(const MemoryByte& byte, Time before) const {
  const auto line = stores_by_line_.find(line_of(byte));
  if (line == stores_by_line_.end()) return std::nullopt;
  const std::vector<const RecordedAccess*>& stores = line->second;
  for (auto next = std::ranges::lower_bound(stores, before, {}, &RecordedAccess::time);
       next != stores.begin();) {
    const RecordedAccess* access = *--next;
    // Of several lanes that write one address, the highest wins.
    std::optional<Store> store;
    wave::for_each_lane(
        byte.space == Space::scratch ? access->lanes & wave::lane_bit(byte.lane) : access->lanes,
        [&](u32 lane) {
          if (byte.address - access->address(lane) < access->bytes) store = {access, lane};
        });
    if (store) return store;
  }
  return std::nullopt;
}

}  // namespace wavecheck::trace
