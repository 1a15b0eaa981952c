// Batched tensor contraction. host/contraction.hpp checks a problem and makes the arguments.
//
// With split_k, `contract` leaves each split's sums in a workspace, and `finish_splits` adds them
// in order and applies the operation once. So the result is the same in every run.
#pragma once

#include "device/contraction/pipeline.hpp"

namespace wavecheck::device {

template <class... Ts>
struct Types {
  static constexpr int kCount = sizeof...(Ts);
};

// T is the type of A and B, and Ds is a list of Types.
template <class T, class E, class Ds, class Op, ContractionConfig kConfig, class OnA = PassThrough,
          class OnB = PassThrough>
struct Contraction {
  using Steps = ContractionPipeline<T, OnA, OnB, kConfig>;
  using Sum = Accumulator<T>;

  static_assert(kConfig.g_rank >= 0 &&
                    lesser(kConfig.m.rank, lesser(kConfig.n.rank, kConfig.k.rank)) >= 1 &&
                    greater(greater(kConfig.g_rank, kConfig.m.rank),
                            greater(kConfig.n.rank, kConfig.k.rank)) <= kMostAxes,
                "rank: G has 0 to 5 axes, and M, N and K have 1 to 5");
  static_assert(!kSame<T, fp64> && !kSame<T, int32>, "dtype: there is no product of this type");
  static_assert(Ds::kCount <= kMostDs, "num_d_tensors: there are at most 4");

  static constexpr bool fits(TensorLayout layout, int element_bytes, int rows, int columns) {
    return is_power_of_two(layout.vector) && layout.vector * element_bytes <= kWidestAccess &&
           divides(layout.vector, layout.transposed ? rows : columns);
  }
  static_assert(fits(kConfig.a, sizeof(T), kConfig.m.tile, kConfig.k.tile) &&
                    fits(kConfig.b, sizeof(T), kConfig.n.tile, kConfig.k.tile) &&
                    fits(kConfig.e, sizeof(E), kConfig.m.tile, kConfig.n.tile),
                "vector_size: a vector is a power of two, within 16 bytes, that divides its tile");

  static constexpr int kPieces = Steps::kDown * Steps::kAcross;
  static constexpr bool kShuffles = kConfig.epilogue == Epilogue::shuffled;
  static constexpr Distribution kStriped =
      striped(Steps::kPieceM, Steps::kPieceN, kConfig.e, Steps::Product::kThreads);

  union Lds {
    typename Steps::Lds factors;
    Choose<kShuffles, LdsTileFor<Sum, kStriped>, char> piece;
  };
  static_assert(sizeof(Lds) <= kLdsBytes, "lds_size: the tiles do not fit in LDS");

  WAVECHECK_DEVICE static Work piece_of(Work work, int piece) {
    work.row += piece / Steps::kAcross * Steps::kPieceM;
    work.column += piece % Steps::kAcross * Steps::kPieceN;
    return work;
  }

  // Loads the Ds one by one, and then stores op(sums, Ds...) to E.
  template <class D, class... Rest, Distribution kTile, class... Loaded>
  WAVECHECK_DEVICE static void finish(Types<D, Rest...> /*ds*/, const ContractionArguments& a,
                                      const Work& piece, const Tile<Sum, kTile>& sums,
                                      const Loaded&... loaded) {
    // A D may be broadcast, or lie otherwise than E, so its vectors are not promised to be whole.
    const auto d = result_window<const D, kConfig, false>(a, a.d[sizeof...(Loaded)], piece);
    finish(Types<Rest...>{}, a, piece, sums, loaded..., load<kTile>(d));
  }

  WAVECHECK_DEVICE static void finish(Types<> /*ds*/, const ContractionArguments& a,
                                      const Work& piece, const auto&... tiles) {
    store(result_window<E, kConfig>(a, a.e, piece),
          map([](auto... values) { return convert<E>(Op::apply(values...)); }, tiles...));
  }

  WAVECHECK_DEVICE static void emit(const ContractionArguments& a, const Work& piece,
                                    const auto& sums) {
    if constexpr (kConfig.split_k)
      store(partial_sums_window<Sum, kConfig>(a, piece), sums);
    else
      finish(Ds{}, a, piece, sums);
  }

  WAVECHECK_DEVICE static void contract_tile(const ContractionArguments& a, unsigned number) {
    WAVECHECK_LDS Lds lds;  // NOLINT(bugprone-dynamic-static-initializers): LDS has none
    const Work work = work_numbered<kConfig>(number, a);
    auto sums = Steps::run(a, work, lds.factors);
    // Registers cannot be indexed, so the pieces queue up. Unrolled, that costs nothing; but the
    // code for Ds or for single elements is too long to repeat.
    constexpr bool kIsLong = (Ds::kCount > 0 && !kConfig.split_k) || kConfig.e.vector == 1;
    constexpr int kUnrolled = kIsLong ? 1 : kPieces;
#pragma unroll kUnrolled
    for (int piece = 0; piece < kPieces; ++piece) {
      if constexpr (kShuffles)
        emit(a, piece_of(work, piece), redistribute<kStriped>(sums[0], lds.piece));
      else
        emit(a, piece_of(work, piece), sums[0]);
#pragma unroll
      for (int i = 1; i < kPieces; ++i) sums[i - 1] = sums[i];
    }
  }

  WAVECHECK_DEVICE static void contract(const ContractionArguments& a) {
    if constexpr (kConfig.persistent) {
      for (unsigned number = workgroup_id(); number < a.work; number += a.workgroups) {
        contract_tile(a, number);
        if (kShuffles) barrier();  // the next tile overwrites the last piece
      }
    } else {
      contract_tile(a, workgroup_id());
    }
  }

  // One workgroup for each tile of each batch.
  WAVECHECK_DEVICE static void finish_splits(const ContractionArguments& a) {
    const unsigned batch = workgroup_id() / a.tile_count;
    const Work work = work_numbered<kConfig>(
        workgroup_id() + batch * (a.splits.value - 1) * a.tile_count.value, a);
#pragma unroll 1
    for (int number = 0; number < kPieces; ++number) {
      Work piece = piece_of(work, number);
      Tile<Sum, kStriped> sums{};
      for (; piece.split < a.splits.value; ++piece.split) {
        const auto part = load<kStriped>(partial_sums_window<const Sum, kConfig>(a, piece));
        for_each([](Sum& sum, Sum term) { sum = accumulate(sum, term); }, sums, part);
      }
      finish(Ds{}, a, piece, sums);
    }
  }
};

}  // namespace wavecheck::device
