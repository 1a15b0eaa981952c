// The sums of one tile of E. At each step along K, tiles of A and B go from memory to registers, to
// LDS, and on to the waves' fragments. The next step's loads are in flight during the products.
#pragma once

#include "device/contraction/operations.hpp"
#include "device/contraction/views.hpp"
#include "device/tile/lds.hpp"
#include "device/tile/warp_product.hpp"

namespace wavecheck::device {

template <class T, class OnA, class OnB, ContractionConfig kConfig>
struct ContractionPipeline {
  static constexpr ContractionAxis kM = kConfig.m, kN = kConfig.n, kK = kConfig.k;
  static_assert(lesser(lesser(kM.tile, kN.tile), kK.tile) > 0 && lesser(kM.warps, kN.warps) > 0 &&
                    lesser(lesser(kM.warp_tile, kN.warp_tile), kK.warp_tile) > 0,
                "positivity: a tile parameter is not positive");
  static_assert(kK.warps == 1, "warp_k: the waves of a workgroup do not split K");
  static_assert(kM.warps * kN.warps * kWaveSize <= 1024,
                "block_size: a workgroup has at most 1024 threads");

  // A piece is what all the waves cover with one warp tile each.
  static constexpr int kPieceM = kM.warps * kM.warp_tile, kPieceN = kN.warps * kN.warp_tile;
  static_assert(divides(kPieceM, kM.tile) && divides(kPieceN, kN.tile) &&
                    divides(kK.warp_tile, kK.tile),
                "block_tile_coverage: the warp tiles do not cover the tile evenly");
  static constexpr int kDown = kM.tile / kPieceM, kAcross = kN.tile / kPieceN;

  static_assert(!kConfig.structured_sparsity || (kConfig.matrix_unit && kSame<OnA, PassThrough>),
                "structured_sparsity: it needs the matrix unit, and A as it is");
  static constexpr MatrixUnit kUnit = kConfig.structured_sparsity ? MatrixUnit::sparse
                                      : kConfig.matrix_unit       ? MatrixUnit::hardware
                                                                  : MatrixUnit::fma;
  using Product =
      WarpProduct<T, kM.warp_tile, kN.warp_tile, kK.warp_tile, kUnit, kM.warps, kN.warps>;
  using Piece = Tile<Accumulator<T>, Product::kC>;
  using Sums = Array<Piece, kDown * kAcross>;

  static constexpr Distribution kLoadA = striped(kM.tile, kK.tile, kConfig.a, Product::kThreads);
  static constexpr Distribution kLoadB = striped(kN.tile, kK.tile, kConfig.b, Product::kThreads);
  struct Staged {
    Tile<T, kLoadA> a;
    Tile<T, kLoadB> b;
  };
  static_assert(sizeof(Sums) <= 1024 && sizeof(Staged) <= 1024,
                "registers: a thread holds at most 1 KiB of sums, and 1 KiB of A and B");

  struct Buffer {
    LdsTile<T, kM.tile, kK.tile> a;
    LdsTile<T, kN.tile, kK.tile> b;
  };
  static constexpr unsigned kBuffers = kConfig.pipeline == Pipeline::double_buffer ? 2 : 1;
  using Lds = Array<Buffer, kBuffers>;

  // Padding must stay zero, whatever the operation makes of a zero.
  template <class Op, Distribution kLoad, class AnyWindow>
  WAVECHECK_DEVICE static Tile<T, kLoad> fetch(const AnyWindow& window) {
    if constexpr (kSame<Op, PassThrough>)
      return load<kLoad>(window);
    else
      return map([](T x, Place place) { return place.exists ? convert<T>(Op::apply(x)) : T{}; },
                 load<kLoad>(window), places<kLoad>(window));
  }

  WAVECHECK_DEVICE static void multiply(Sums& sums, const Buffer& buffer) {
    // Unrolled, the multiply-adds would be thousands of instructions.
    constexpr int kUnrolled = kConfig.matrix_unit ? kK.tile / kK.warp_tile : 1;
#pragma unroll kUnrolled
    for (int k = 0; k < kK.tile; k += kK.warp_tile) {
      Tile<T, Product::kB> b[kAcross];
#pragma unroll
      for (int j = 0; j < kAcross; ++j) b[j] = load<Product::kB>(buffer.b.at(j * kPieceN, k));
#pragma unroll
      for (int i = 0; i < kDown; ++i) {
        const auto a = load<Product::kA>(buffer.a.at(i * kPieceM, k));
#pragma unroll
        for (int j = 0; j < kAcross; ++j) Product::multiply_add(sums[i * kAcross + j], a, b[j]);
      }
    }
  }

  // LDS must be free when this is called, and is free again when it returns.
  WAVECHECK_DEVICE static Sums run(const ContractionArguments& args, const Work& work, Lds& lds) {
    const unsigned share = args.steps_per_split * kK.tile;
    const unsigned begin = work.split * share, end = lesser(begin + share, args.k.size);
    auto a =
        factor_window<T, kConfig, kM, kConfig.a>(args, args.a, args.m, work.batch, work.row, begin);
    auto b = factor_window<T, kConfig, kN, kConfig.b>(args, args.b, args.n, work.batch, work.column,
                                                      begin);

    // A turn fetches one step and multiplies the one before it. The first has none before it, and
    // the last fetches from past the end of K, where nothing is read.
    Sums sums{};
#pragma unroll 1
    for (unsigned k = begin, turn = 0; k < end + kK.tile; k += kK.tile, ++turn) {
      a.column = b.column = k < end ? k : args.k.size;
      const Staged next{fetch<OnA, kLoadA>(a), fetch<OnB, kLoadB>(b)};
      if (turn > 0) multiply(sums, lds[(turn - 1) % kBuffers]);
      if (kBuffers == 1) barrier();  // others may still be reading the only buffer
      store(lds[turn % kBuffers].a.for_writing(), next.a);
      store(lds[turn % kBuffers].b.for_writing(), next.b);
      barrier();
    }
    return sums;
  }
};

}  // namespace wavecheck::device
