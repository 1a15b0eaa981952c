#include "model/wave/schedule/repetition.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

namespace wavecheck::wave {
namespace {

// A wave that polls usually gets its value soon, so its first yields are not hashed.
constexpr u64 kPollsBeforeLooking = 16;

u64 mixed(u64 hash, const void* data, std::size_t bytes) {
  return std::rotl(hash, 7) * 0x9e3779b97f4a7c15 ^
         std::hash<std::string_view>{}({static_cast<const char*>(data), bytes});
}

u64 hash_of(Wave& wave, u32 vgprs, u64 of_lds) {
  u64 hash = of_lds + wave.id.wave + std::bit_cast<std::uintptr_t>(wave.next) * kMaxLanes;
  hash = mixed(hash, wave.slots.data(), isa::scalar::kCount * sizeof(u32));
  hash = mixed(hash, wave.row(kVgprRows), std::size_t{vgprs} * kMaxLanes * sizeof(u32));
  if (wave.scratch.bytes == 0) return hash;
  return mixed(hash, wave.scratch.data, std::size_t{wave.scratch.lane_stride} * wave.lane_count);
}

}  // namespace

void Repetition::restart() {
  if (rounds_ != 0) *this = {};
}

void Repetition::note(std::span<Wave* const> waves, u32 vgprs, WorkerState::Reach reach,
                      bool all_wait) {
  const Counters& counters = *waves[0]->worker->counters;
  if (counters.clusters ||
      std::ranges::any_of(counters.grid_arrivals, [](const auto& count) { return count != 0; }))
    reach = std::max(reach, WorkerState::Reach::device);
  if (reach != WorkerState::Reach::workgroup && !all_wait) return restart();
  ++rounds_;
  if (rounds_ < next_look_ ||
      (rounds_ < kPollsBeforeLooking && std::ranges::any_of(waves, &Wave::polled)))
    return;

  // The clock moves only when it is read, and then a wave may be waiting for a certain time.
  const u64 of_lds = mixed(counters.clock, waves[0]->lds.data, waves[0]->lds.bytes);
  bool is_new = false;
  latest_state_ = 0;
  for (Wave* wave : waves) {
    const u64 hash = hash_of(*wave, vgprs, of_lds);
    latest_state_ += hash;
    is_new |= seen_.insert(hash).second;
  }
  repeats_ = is_new ? 0 : repeats_ + 1;
  reach_ = is_new ? reach : std::max(reach_, reach);
  // Hash at growing intervals, so that a workgroup that makes progress pays little.
  if (is_new) next_look_ = rounds_ + rounds_ / 8 + 1;
}

}  // namespace wavecheck::wave
