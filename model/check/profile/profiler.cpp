#include "model/check/profile/profiler.hpp"

#include <algorithm>
#include <array>

#include "model/check/common/byte_set.hpp"
#include "model/layout/lds/banks.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace {

using finding::Counts;

struct ProfileNote : wave::Note {
  std::size_t row = 0;
  bool in_library = false;     // if its function was called, the row is that of the user's call
  bool has_lds_lanes = false;  // a transfer's side in LDS is not served lane by lane
};

void count_traffic(ByteSet& bytes, u64 line_bytes, finding::Traffic& traffic) {
  u64 next_line = 0;
  for (const ByteSet::Run run : bytes.runs()) {
    const u64 first_line = std::max(next_line, run.begin / line_bytes);
    next_line = (run.end - 1) / line_bytes + 1;
    traffic.used += run.end - run.begin;
    traffic.moved += (next_line - first_line) * line_bytes;
  }
  bytes.clear();
}

}  // namespace

class Profiler::Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(Profiler& profiler) : profiler_(profiler) {}

  void begins(const wave::PreparedLaunch& launch, wave::Dim3, u32) override {
    calls_.clear();
    if (std::exchange(wave_size_, launch.descriptor.wave_size()) != launch.descriptor.wave_size())
      banks_.clear();
  }

  void instruction(const wave::Site& site, const wave::Note& base, wave::LaneMask) override {
    const auto& note = static_cast<const ProfileNote&>(base);
    row_ = note.in_library && !site.calls.empty() ? row_of_caller(site, note) : note.row;
    if (row_ >= counts_.size()) counts_.resize(row_ + 1);
    if (counts_[row_].instructions++ == 0) used_rows_.push_back(row_);
  }

  void access(const wave::Site&, const wave::Note& base, const wave::Access& access) override {
    const auto& note = static_cast<const ProfileNote&>(base);
    if (access.space == wave::Space::global)
      (access.kind == wave::AccessKind::read ? loaded_ : stored_).add(access);
    else if (access.space == wave::Space::lds && note.has_lds_lanes)
      count_cycles(access, counts_[row_]);
  }

  void instruction_done(const wave::Site&, const wave::Note&) override {
    Counts& counts = counts_[row_];
    const u64 line_bytes = profiler_.target_.cache_line_bytes;
    count_traffic(loaded_, line_bytes, counts.loaded);
    count_traffic(stored_, line_bytes, counts.stored);
  }

  void ends() override {
    const std::scoped_lock lock(profiler_.mutex_);
    for (const std::size_t row : used_rows_)
      profiler_.counts_[row] += std::exchange(counts_[row], {});
    used_rows_.clear();
  }

 private:
  std::size_t row_of_caller(const wave::Site& site, const ProfileNote& note) {
    if (!std::ranges::equal(site.calls, calls_)) {
      calls_.assign(site.calls.begin(), site.calls.end());
      callers_row_ = profiler_.row_of_users_call(site.path());
    }
    return callers_row_.value_or(note.row);
  }

  void count_cycles(const wave::Access& access, Counts& counts) {
    const auto kind =
        access.kind == wave::AccessKind::read ? layout::Access::read : layout::Access::write;
    const auto [entry, is_new] = banks_.try_emplace({kind, access.bytes});
    if (is_new)
      entry->second = layout::bank_model(profiler_.target_, kind, access.bytes, wave_size_);
    std::array<std::int64_t, wave::kMaxLanes> addresses;
    for (u32 lane = 0; lane < wave::kMaxLanes; ++lane)
      addresses[lane] = (access.lanes >> lane & 1) != 0
                            ? static_cast<std::int64_t>(access.base + access.offsets[lane])
                            : -1;
    for (const std::vector<int>& group : entry->second.lane_groups) {
      const auto cycles = static_cast<u64>(layout::group_cycles(entry->second, group, addresses));
      counts.lds_cycles += cycles;
      counts.lds_conflicts += std::max<u64>(cycles, 1) - 1;
    }
  }

  Profiler& profiler_;
  std::size_t row_ = 0;     // of the current instruction
  std::vector<u64> calls_;  // that last led into a library
  std::optional<std::size_t> callers_row_;
  std::vector<Counts> counts_;
  std::vector<std::size_t> used_rows_;
  u32 wave_size_ = 0;
  ByteSet loaded_, stored_;  // by the current instruction
  std::map<std::pair<layout::Access, u32>, layout::BankModel> banks_;
};

finding::Profile Profiler::profile() const {
  const std::scoped_lock lock(mutex_);
  finding::Profile profile;
  for (const auto& [line, row] : rows_)
    if (counts_[row].instructions != 0) profile.emplace(line, counts_[row]);
  return profile;
}

std::unique_ptr<const wave::Note> Profiler::study(const wave::Operation& operation) {
  const finding::Location location = locate_({&operation.address, 1});
  const wave::MemoryEffect& memory = operation.effects.memory;
  auto note = std::make_unique<ProfileNote>();
  note->before = true;
  // Scalar loads have a cache of their own, and mostly fetch arguments.
  note->accesses = note->after =
      memory.is_access() && memory.addressing != wave::Addressing::scalar;
  note->has_lds_lanes = !memory.is_transfer();
  note->in_library = location.source.in_library;

  const std::scoped_lock lock(mutex_);
  note->row = row_at(location);
  callers_.clear();  // new code may lie where unloaded code did
  return note;
}

std::size_t Profiler::row_at(const finding::Location& location) {
  const finding::SourceLine line =
      location.source.file.empty()
          ? finding::SourceLine{location.symbol}
          : finding::SourceLine{location.source.file, location.source.line};
  const std::size_t row = rows_.try_emplace(line, rows_.size()).first->second;
  counts_.resize(rows_.size());
  return row;
}

std::optional<std::size_t> Profiler::row_of_users_call(const std::vector<u64>& path) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = callers_.try_emplace({path.begin() + 1, path.end()});
  if (!is_new) return entry->second;
  if (const finding::Location location = locate_(path); !location.source.in_library)
    entry->second = row_at(location);
  return entry->second;
}

std::unique_ptr<wave::WorkgroupObserver> Profiler::follow_workgroups() {
  return std::make_unique<Follower>(*this);
}

}  // namespace wavecheck::check
