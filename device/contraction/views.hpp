// The tensors of a contraction as matrices, and the share of the work that falls to a workgroup.
#pragma once

#include "device/contraction/arguments.hpp"
#include "device/tile/window.hpp"

namespace wavecheck::device {

struct Work {
  unsigned batch, split;
  unsigned row, column;  // of the tile's first element in E
};

// Work is numbered by batch, then by split, then by tile in the order of the remap.
template <ContractionConfig kConfig>
WAVECHECK_DEVICE Work work_numbered(unsigned number, const ContractionArguments& a) {
  const unsigned layer = number / a.tile_count, batch = layer / a.splits;
  const GridPlace tile =
      place_of<kConfig.remap>(number - layer * a.tile_count.value, a.tiles, a.bands);
  return {batch, layer - batch * a.splits.value, static_cast<unsigned>(tile.row * kConfig.m.tile),
          static_cast<unsigned>(tile.column * kConfig.n.tile)};
}

constexpr Vectors vectors_of(TensorLayout layout, bool whole = true) {
  return {layout.vector, layout.transposed ? Along::rows : Along::columns, whole};
}

// Stripes that follow a tensor's vectors.
constexpr Distribution striped(int rows, int columns, TensorLayout layout, int thread_count) {
  if (!layout.transposed) return striped(rows, columns, gcd(layout.vector, columns), thread_count);
  return transposed(striped(columns, rows, gcd(layout.vector, rows), thread_count));
}

// The first element of a batch, by all the G axes.
template <class T, int kRank>
WAVECHECK_DEVICE T* batch_of(const TensorArgument& tensor, const Shape& g, unsigned batch) {
  return static_cast<T*>(tensor.data) + g.offset<kRank>(batch, tensor.g);
}

// A or B, whose rows are M or N. K always counts as padded: the pipeline reads one step ahead.
template <class T, ContractionConfig kConfig, ContractionAxis kRows, TensorLayout kLayout>
WAVECHECK_DEVICE auto factor_window(const ContractionArguments& a, const TensorArgument& tensor,
                                    const Shape& rows, unsigned batch, unsigned row, unsigned k) {
  return Window{batch_of<const T, kConfig.g_rank>(tensor, a.g, batch),
                strided<vectors_of(kLayout)>(Merged<kRows.rank, kRows.padded>{rows, tensor.rows},
                                             Merged<kConfig.k.rank>{a.k, tensor.columns}),
                row, k};
}

// E, or anything of its shape.
template <class T, ContractionConfig kConfig, bool kWholeVectors = true>
WAVECHECK_DEVICE auto result_window(const ContractionArguments& a, const TensorArgument& tensor,
                                    const Work& work) {
  return Window{batch_of<T, kConfig.g_rank>(tensor, a.g, work.batch),
                strided<vectors_of(kConfig.e, kWholeVectors)>(
                    Merged<kConfig.m.rank, kConfig.m.padded>{a.m, tensor.rows},
                    Merged<kConfig.n.rank, kConfig.n.padded>{a.n, tensor.columns}),
                work.row, work.column};
}

template <class T, ContractionConfig kConfig>
WAVECHECK_DEVICE auto partial_sums_window(const ContractionArguments& a, const Work& work) {
  auto window = result_window<T, kConfig>(a, a.partial_sums, work);
  window.data += work.split * a.split_stride;
  return window;
}

}  // namespace wavecheck::device
