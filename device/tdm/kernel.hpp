// Copies a box of a tensor through LDS with the Tensor Data Mover, a tile for each workgroup. The
// launch gives the LDS for one tile.
#pragma once

#include "device/platform.hpp"
#include "device/tdm/arguments.hpp"
#include "device/tdm/descriptor.hpp"

#ifdef __gfx1250__

namespace wavecheck::device {

template <CopyConfig kConfig>
struct TileCopy {
  static_assert(divides(kConfig.element_bytes, 8), "element_bytes: it is 1, 2, 4 or 8");
  static_assert(kConfig.rank >= 1 && kConfig.rank <= kMostAxes, "rank: it is from 1 to 5");
  static_assert(kConfig.warps >= 1 && kConfig.warps * kWaveSize <= 1024,
                "block_size: a workgroup has from 1 to 1024 threads");
  static_assert(kConfig.gather_bits == 0 ||
                    (kConfig.rank == 2 && (kConfig.gather_bits == 16 || kConfig.gather_bits == 32)),
                "gather: it needs rank 2, and indices of 16 or 32 bits");
  using T = Unsigned<kConfig.element_bytes>;

  const CopyArguments& a;
  Array<unsigned, kMostAxes> corner{};  // of this tile, in the destination

  WAVECHECK_DEVICE static unsigned left(unsigned length, unsigned start) {
    return start < length ? length - start : 0;
  }

  WAVECHECK_DEVICE unsigned pitch() const {
    return a.dimensions[0].tile + (kConfig.padded ? a.pad : 0);
  }

  // A descriptor has no origin: its address moves to the tile, and its bounds shrink.
  template <class Side>
  WAVECHECK_DEVICE TdmDescriptor describe(const void* tensor, Side side) const {
    TdmDescriptor descriptor;
    long long offset = 0;
#pragma unroll
    for (int d = 0; d < kConfig.rank; ++d) {
      const auto [start, length, stride] = side(a.dimensions[d], d);
      offset += start * stride;
      descriptor.set(tdm::tensor_dim(d), left(length, start));
      descriptor.set(tdm::tile_dim(d), a.dimensions[d].tile);
      if (d > 0) descriptor.set(tdm::stride_of(d), stride);
    }
    return descriptor.set_element_bytes(sizeof(T))
        .set(tdm::kLdsAddr, lds_address(dynamic_lds()))
        .set(tdm::kGlobalAddr, reinterpret_cast<unsigned long long>(tensor) + offset * sizeof(T));
  }

  struct Extent {
    unsigned start, length;
    long long stride;
  };

  WAVECHECK_DEVICE TdmDescriptor loading() const {
    TdmDescriptor descriptor = describe(a.source, [&](const CopyDimension& dimension, int d) {
      const bool by_index = kConfig.gather_bits != 0 && d == 1;
      return Extent{by_index ? 0 : dimension.origin + corner[d], dimension.source_length,
                    dimension.source_stride};
    });
    if (kConfig.padded) descriptor.set_padding(a.dimensions[0].tile * sizeof(T), a.pad * sizeof(T));
    if constexpr (kConfig.gather_bits != 0) {
      const CopyDimension& rows = a.dimensions[1];
      const unsigned count = lesser(rows.tile, rows.destination_length - corner[1]);
      descriptor.set_gather(kConfig.gather_bits).set(tdm::tile_dim(1), count);
#pragma unroll
      for (int i = 0; i < 256 / kConfig.gather_bits; ++i)
        if (i < count)
          descriptor.set(tdm::gather_index(i, kConfig.gather_bits), a.rows[corner[1] + i]);
    }
    return descriptor;
  }

  // A store does not skip the gaps. So its rows are as wide as the pitch, and end at their bound.
  WAVECHECK_DEVICE TdmDescriptor storing() const {
    TdmDescriptor descriptor = describe(a.destination, [&](const CopyDimension& dimension, int d) {
      return Extent{corner[d], lesser(dimension.destination_length, corner[d] + dimension.tile),
                    dimension.destination_stride};
    });
    return descriptor.set(tdm::tile_dim(0), pitch());
  }

  WAVECHECK_DEVICE void store_by_lanes() const {
    unsigned elements = 1;
#pragma unroll
    for (int d = 0; d < kConfig.rank; ++d) elements *= a.dimensions[d].tile;
    for (unsigned i = thread_id(); i < elements; i += kConfig.warps * kWaveSize) {
      long long offset = 0;
      bool inside = true;
      unsigned rest = i;
#pragma unroll
      for (int d = 0; d < kConfig.rank; rest /= a.dimensions[d++].tile) {
        const unsigned at = corner[d] + rest % a.dimensions[d].tile;
        inside &= at < a.dimensions[d].destination_length;
        offset += at * a.dimensions[d].destination_stride;
      }
      const unsigned width = a.dimensions[0].tile, in_lds = i / width * pitch() + i % width;
      if (inside)
        static_cast<T*>(a.destination)[offset] = reinterpret_cast<const T*>(dynamic_lds())[in_lds];
    }
  }
};

template <CopyConfig kConfig>
WAVECHECK_DEVICE void copy_box(const CopyArguments& a) {
  TileCopy<kConfig> copy{a};
  const auto tile = a.tiles.digits<kConfig.rank>(workgroup_id());
#pragma unroll
  for (int d = 0; d < kConfig.rank; ++d)
    copy.corner[d] = tile[kConfig.rank - 1 - d] * a.dimensions[d].tile;

  if (wave_id() == 0) {
    start_tensor_load(copy.loading().words);
    wait_for_tensors();
  }
  barrier();
  if constexpr (kConfig.store_by_lanes) {
    copy.store_by_lanes();
  } else if (wave_id() == kConfig.warps - 1) {
    start_tensor_store(copy.storing().words);
    wait_for_tensors();  // the workgroup's LDS must outlive the store
  }
}

}  // namespace wavecheck::device

#endif
