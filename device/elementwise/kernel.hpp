// Elementwise operations and casts on strided matrices. A workgroup takes one block.
#pragma once

#include "device/elementwise/arguments.hpp"
#include "device/tile/cast.hpp"
#include "device/tile/lds.hpp"

namespace wavecheck::device {

template <class T, ElementwiseConfig kConfig>
WAVECHECK_DEVICE auto block_of(const ElementwiseArguments& a, const MatrixArgument& matrix) {
  const unsigned down = workgroup_id() / a.blocks_across;
  const unsigned across = workgroup_id() - down * a.blocks_across.value;
  return Window{static_cast<T*>(matrix.data),
                strided<Vectors{kConfig.vector}>(Merged<1>{a.rows, matrix.row_stride},
                                                 Merged<1>{a.columns, matrix.column_stride}),
                down * kConfig.block_m, across * kConfig.block_n};
}

template <class In, class Out, CastPath kPath, ElementwiseConfig kConfig>
WAVECHECK_DEVICE void elementwise(const ElementwiseArguments& a) {
  using Op = ElementwiseOp;
  static_assert(kSame<Wide<In>, float> && kSame<Wide<Out>, float>,
                "dtype: the types are floats of up to 32 bits");
  constexpr int kThreads = kConfig.warps * kWaveSize;
  static_assert(kConfig.block_m > 0 && kConfig.block_n > 0 && kThreads > 0 && kConfig.vector > 0,
                "positivity: a tile parameter is not positive");
  static_assert(divides(kConfig.vector, kConfig.block_n),
                "thread_tile_alignment: block_n is not a multiple of the thread tile");
  static_assert(kThreads <= 1024, "block_size: a workgroup has at most 1024 threads");
  constexpr Distribution kTile =
      striped(kConfig.block_m, kConfig.block_n, kConfig.vector, kThreads);
  static_assert(kTile.rows.owned() * kTile.columns.owned() <= 256,
                "registers: a thread holds at most 256 elements");

  const auto x = block_of<const In, kConfig>(a, a.x), y = block_of<const In, kConfig>(a, a.y);
  const auto z = block_of<Out, kConfig>(a, a.z);
  const auto subtract = [](auto left, auto right) { return widen(left) - widen(right); };
  const auto finish = [&](const auto& tile) { store(z, cast<Out, kPath>(tile)); };

  if constexpr (kConfig.op == Op::cast) {
    finish(load<kTile>(x));
  } else if constexpr (kConfig.op == Op::in) {
    finish(map(subtract, load<kTile>(x), load<kTile>(y)));
  } else if constexpr (kConfig.op == Op::redistribute) {
    constexpr Distribution kDown =
        transposed(striped(kConfig.block_n, kConfig.block_m, 1, kThreads));
    finish(map(subtract, load<kTile>(x), redistribute<kTile>(load<kDown>(y))));
  } else if constexpr (kConfig.op == Op::null) {
    auto xs = load<kTile>(x);
    NullTile absent;
    for_each([](In& element, auto...) { element = {}; }, xs, absent);
    finish(xs);
    finish(map(subtract, xs, absent));
  } else if constexpr (kConfig.op == Op::set || kConfig.op == Op::clear) {
    Tile<Out, kTile> zs;
    set(zs, bit_cast<float>(a.value_bits));
    if (kConfig.op == Op::clear) clear(zs);
    store(z, zs);
  } else {
    // A copy must not read what the first copy is about to overwrite.
    if (!holds_first_copy<kTile>(thread_id())) return;
    auto zs = cast<float>(load<kTile>(block_of<const Out, kConfig>(a, a.z)));
    const auto xs = load<kTile>(x);
    const auto reduce_by = [](float& left, In right) { left -= widen(right); };
    if constexpr (kConfig.op == Op::inout) {
      for_each(reduce_by, zs, xs);
      finish(zs);
    } else {
      const auto ys = load<kTile>(y);
      for_each(reduce_by, tie(zs, xs));
      finish(map(subtract, tie(ys, zs)));
    }
  }
}

}  // namespace wavecheck::device
