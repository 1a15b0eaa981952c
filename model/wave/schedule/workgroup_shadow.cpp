#include "model/wave/schedule/workgroup_shadow.hpp"

#include <utility>

namespace wavecheck::wave {
namespace {

memory::MemoryShadow* of_size(std::unique_ptr<memory::MemoryShadow>& shadow, u64 size) {
  if (!shadow || shadow->size() != size)
    shadow = std::make_unique<memory::MemoryShadow>(size, memory::Storage::Use::sparse);
  return shadow.get();
}

}  // namespace

void WorkgroupShadow::attach(std::span<Wave* const> waves) {
  while (waves_.size() < waves.size()) waves_.push_back(std::make_unique<OfWave>());
  for (std::size_t i = 0; i < waves.size(); ++i) {
    Wave& wave = *waves[i];
    wave.shadow = &waves_[i]->registers;
    wave.shadow->lds = of_size(lds_, wave.lds.bytes);
    wave.shadow->scratch =
        of_size(waves_[i]->scratch, u64{wave.scratch.lane_stride} * wave.lane_count);
  }
}

void WorkgroupShadow::forget_memory(std::span<Wave* const> waves) {
  lds_->forget(lds_->size(), 0);
  for (const Wave* wave : waves) {
    const u32 stride = wave->scratch.lane_stride;
    if (const u32 written = std::exchange(wave->shadow->scratch_written, 0); written != 0)
      wave->shadow->scratch->forget(std::min(written, stride), stride, wave->lane_count);
  }
}

}  // namespace wavecheck::wave
