// Pooling as the reduction of a matrix along its rows. A row is an output element, with the channel
// fastest, and a column is a tap of its window. A workgroup takes m.block rows, n.block taps at a
// time.
#pragma once

#include "device/pooling/reducers.hpp"
#include "device/tile/reduce.hpp"

namespace wavecheck::device {

// Each axis is repeats x waves x lanes x thread tile, and waves and lanes both run N fastest. A
// warp tile of more thread tiles than there are lanes shrinks along its longer side.
template <PoolTile kM, PoolTile kN>
constexpr Distribution pooling_distribution() {
  static_assert(lesser(lesser(lesser(kM.block, kN.block), lesser(kM.warps, kN.warps)),
                       lesser(lesser(kM.warp_tile, kN.warp_tile),
                              lesser(kM.thread_tile, kN.thread_tile))) > 0,
                "positivity: a tile parameter is not positive");
  static_assert(divides(kM.thread_tile, kM.warp_tile) && divides(kN.thread_tile, kN.warp_tile),
                "thread_tile_alignment: a warp tile is not a multiple of its thread tile");
  constexpr int kTilesM = kM.warp_tile / kM.thread_tile, kTilesN = kN.warp_tile / kN.thread_tile;
  static_assert(divides(kWaveSize, kTilesM * kTilesN),
                "warp_thread_distribution: the thread tiles of a warp tile do not fill the lanes");
  static_assert(divides(lesser(kTilesM, kTilesN), kWaveSize),
                "lane_split: the lanes do not span the shorter side of the warp tile");
  constexpr int kLanesN = kTilesM > kTilesN ? kTilesN : kWaveSize / kTilesM;
  constexpr int kThreads = kM.warps * kN.warps * kWaveSize;
  constexpr Axis kRows = threads(kM.warps, kN.warps * kWaveSize) *
                         threads(kWaveSize / kLanesN, kLanesN) * own(kM.thread_tile);
  constexpr Axis kColumns = threads(kN.warps, kWaveSize) * threads(kLanesN) * own(kN.thread_tile);
  static_assert(divides(kRows.length(), kM.block) && divides(kColumns.length(), kN.block),
                "block_tile_coverage: the waves do not cover the block evenly");
  static_assert(kThreads <= 1024, "block_size: a workgroup has at most 1024 threads");
  static_assert(kM.block * kN.block / kThreads <= 256,
                "registers: a thread holds at most 256 taps");
  return {kThreads, own(kM.block / kRows.length()) * kRows,
          own(kN.block / kColumns.length()) * kColumns};
}

// The descriptor of that matrix.
template <int kDimensions, int kVector>
struct Taps {
  static constexpr Vectors kVectors{kVector, Along::rows};
  static constexpr int kChannel = kDimensions + 1;
  const PoolArguments& a;

  WAVECHECK_DEVICE Run<long long> locate(unsigned output, unsigned tap) const {
    const auto at = a.outputs.digits<kDimensions + 2>(output);
    const auto within = a.taps.digits<kDimensions>(tap);
    Run<long long> run{
        .offset = at[0] * a.input_strides[0] + at[kChannel] * a.input_strides[kChannel],
        .exists = (output < a.outputs.size) && (tap < a.taps.size) &&
                  (at[kChannel] < a.outputs.last_length),
        .step = a.input_strides[kChannel],
        .count = static_cast<int>(a.outputs.last_length - at[kChannel])};
#pragma unroll
    for (int i = 0; i < kDimensions; ++i) {
      const PoolAxis& axis = a.axes[i];
      // In the left padding this wraps around, and so lies past the end too.
      const unsigned position = at[i + 1] * axis.stride - axis.pad_left + within[i] * axis.dilation;
      run.exists &= position < axis.input_length;
      run.offset += position * a.input_strides[i + 1];
    }
    return run;
  }
};

template <class In, class Out, PoolConfig kConfig>
WAVECHECK_DEVICE void pool(const PoolArguments& a) {
  static_assert(kConfig.op != PoolOp::avg || !kConfig.output_index,
                "output_index: an average has no index");
  constexpr Distribution kTile = pooling_distribution<kConfig.m, kConfig.n>();
  constexpr int kVector = kConfig.vector(sizeof(In));
  using Op = Reducer<In, kConfig>;
  using State = typename Op::State;
  const auto combine = [](State x, State y) { return Op::combine(x, y); };

  const unsigned first = workgroup_id() * kConfig.m.block;
  Window input{static_cast<const In*>(a.input), Taps<kConfig.dimensions, kVector>{a}, first};
  auto so_far = filled<with_columns(kTile, kTile.columns.across_threads())>(Op::empty());
  for (; input.column < a.taps.size; input.column += kConfig.n.block) {
    const auto taps = map([](In tap, Place place) { return Op::of(tap, place); },
                          load<kTile>(input), places<kTile>(input));
    so_far = map(combine, so_far, reduce_in_thread(taps, combine));
  }
  const auto states = reduce(so_far, combine);

  const auto outputs = strided<Vectors{kVector, Along::rows}>(
      Merged<kConfig.dimensions + 2>{a.outputs, a.output_strides}, Single{});
  store(Window{static_cast<Out*>(a.output), outputs, first},
        map([&](State state) { return convert<Out>(Op::result(state, a.taps.size)); }, states));
  if constexpr (kConfig.output_index)
    store(Window{a.index, outputs, first},
          map([](State state) { return static_cast<int>(state.offset); }, states));
}

}  // namespace wavecheck::device
