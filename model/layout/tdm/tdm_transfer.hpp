// What a TDM descriptor means, and a host model of the copy that it asks for.
//
// Dimension 0 is the fastest. Tile coordinate c lies at global_address + sum(c[d] * strides[d])
// elements, and packed in LDS. Where some c[d] >= tensor[d], a load writes zeros and a store writes
// nothing. There is no origin: the producer advances the address and shrinks the bounds.
// The law: decode undoes encode.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/layout/tdm/tdm.hpp"

namespace wavecheck::layout {

// Loads only: after every `interval_bytes` of data, LDS skips `amount_bytes`.
struct TdmPadding {
  std::uint64_t interval_bytes;  // a power of two from 8 to 1024
  std::uint64_t amount_bytes;    // a multiple of 4 from 4 to 512
  bool operator==(const TdmPadding&) const = default;
};

// Repeats a tile of rank 2 or 3. The increments count elements.
struct TdmIteration {
  std::uint64_t passes, lds_increment, global_increment;
  bool operator==(const TdmIteration&) const = default;
};

// Row j of a tile of rank 2 pairs with row rows[j] of the tensor; tile[1] is the number of rows.
struct TdmGather {
  int index_bits;
  std::vector<std::uint64_t> rows;
  bool operator==(const TdmGather&) const = default;
};

struct TdmTransfer {
  static constexpr std::size_t kMostRank = 5;

  bool active = true;
  std::uint64_t global_address = 0, lds_address = 0;
  std::uint64_t element_bytes = 1;
  std::array<std::uint64_t, kMostRank> tile{}, tensor{};  // the tile's unused dimensions are 0
  std::array<std::uint64_t, kMostRank> strides{1};        // the first is always 1
  std::optional<TdmPadding> padding;
  std::optional<TdmIteration> iteration;
  std::optional<TdmGather> gather;
  std::optional<std::uint64_t> barrier_address;  // a multiple of 8
  std::uint64_t workgroup_mask = 0;              // who else in the cluster loads this tile
  bool early_timeout = false;

  std::size_t rank() const;
  bool operator==(const TdmTransfer&) const = default;
};

// Both throw std::invalid_argument for a transfer that the hardware does not take, and encode for
// a value that its field cannot hold. A null descriptor decodes to a default, inactive transfer.
TdmDescriptor encode(const TdmTransfer& transfer);
TdmTransfer decode(const TdmDescriptor& descriptor);

enum class TdmDirection { load, store };

// Bytes that are consecutive on both sides. Out of bounds, the global address is never touched.
struct TdmRun {
  std::uint64_t global_address, lds_address, bytes;
  bool in_bounds;
  bool operator==(const TdmRun&) const = default;
};

// One past the last LDS byte of the tile; 0 if nothing moves. This and the next take a transfer
// that a descriptor can hold.
std::uint64_t lds_end(const TdmTransfer& transfer, TdmDirection direction);

// Visits the whole tile in order: compare lds_end() with the LDS's size first. Throws Unsupported
// for an iteration over overlapping dimensions, whose bounds are not known.
void for_each_run(const TdmTransfer& transfer, TdmDirection direction,
                  const std::function<void(const TdmRun&)>& visit);

// Does the copy and the arrival on the barrier. `global` is the memory from `global_base` on.
// Throws std::out_of_range, having changed nothing, if the transfer leaves either memory.
void perform(const TdmTransfer& transfer, TdmDirection direction, std::span<std::byte> global,
             std::uint64_t global_base, std::span<std::byte> lds);

// An LDS barrier's 64-bit cell after an arrival that counts for `count`.
std::uint64_t after_arrival(std::uint64_t cell, std::uint32_t count = 1);

}  // namespace wavecheck::layout
