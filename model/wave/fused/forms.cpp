#include "model/wave/fused/forms.hpp"

#include "model/wave/lowering/unfused.hpp"
#include "model/wave/state/wave.hpp"

namespace wavecheck::wave {
namespace {

template <CpuLevel Level, u32 Lanes>
const FusedTable* table_for() {
  static const FusedTable kTable = [] {
    FusedTable table;
    for (const auto add : {add_fused_bits, add_fused_comparisons, add_fused_conversions,
                           add_fused_floats, add_fused_integers, add_fused_pairs})
      add(table, Level, Lanes);
    return table;
  }();
  return &kTable;
}

template <CpuLevel Level>
const FusedTable* table_for(u32 lane_count) {
  return lane_count == kMaxLanes ? table_for<Level, kMaxLanes>()
                                 : table_for<Level, kMaxLanes / 2>();
}

}  // namespace

const FusedTable* FusedTable::of(CpuLevel level, u32 lane_count) {
  if (level == CpuLevel::baseline) return nullptr;
  return level == CpuLevel::avx2 ? table_for<CpuLevel::avx2>(lane_count)
                                 : table_for<CpuLevel::avx512>(lane_count);
}

constinit const Step kGiveUp{
    .run = [](Wave& wave, const Step*) { return run_unfused(wave, wave.next); }};

}  // namespace wavecheck::wave
