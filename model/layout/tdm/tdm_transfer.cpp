#include "model/layout/tdm/tdm_transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "model/layout/base/reject.hpp"
#include "model/number/integers.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::layout {
namespace {

using namespace tdm;
using Coordinate = std::array<u64, TdmTransfer::kMostRank>;

constexpr u64 kBarrierBytes = 8;

void validate(const TdmTransfer& transfer) {
  if (!std::has_single_bit(transfer.element_bytes) || transfer.element_bytes > 8)
    reject("a TDM element has 1, 2, 4 or 8 bytes, not {}", transfer.element_bytes);
  if (transfer.strides[0] != 1) reject("dimension 0 has stride 1, not {}", transfer.strides[0]);
  if (const auto& padding = transfer.padding) {
    if (!std::has_single_bit(padding->interval_bytes) || padding->interval_bytes < 8 ||
        padding->interval_bytes > 1024)
      reject("the padding interval is {} bytes, but must be a power of two from 8 to 1024",
             padding->interval_bytes);
    if (padding->amount_bytes % 4 != 0 || padding->amount_bytes < 4 || padding->amount_bytes > 512)
      reject("the padding is {} bytes, but must be a multiple of 4 from 4 to 512",
             padding->amount_bytes);
  }
  if (transfer.barrier_address.value_or(0) % kBarrierBytes != 0)
    reject("the barrier's address {} is not a multiple of 8", *transfer.barrier_address);
  if (transfer.gather) {
    if (transfer.iteration) reject("a gather cannot iterate");
    if (transfer.tile[1] != transfer.gather->rows.size())
      reject("tile_dim1 is {}, but the gather has {} rows", transfer.tile[1],
             transfer.gather->rows.size());
  }
  if (transfer.iteration && transfer.iteration->passes == 0) reject("an iteration has no passes");
  if (transfer.tile[0] == 0 || transfer.gather) return;
  const std::size_t rank = transfer.rank();
  for (std::size_t d = 1; d < rank; ++d)
    if (transfer.tile[d] == 0) reject("tile_dim{} is 0, but tile_dim{} is not", d, rank - 1);
  if (transfer.iteration && rank != 2 && rank != 3)
    reject("only a tile of rank 2 or 3 can iterate, not one of rank {}", rank);
}

// Calls visit(field, value) for the dimensions that the transfer's mode has room for, and
// absent(field, value) for the others.
template <class Transfer, class Visit, class Absent>
void for_each_dimension(Transfer& transfer, Visit visit, Absent absent) {
  const auto one = [&](std::size_t d, const TdmField& field, auto& value) {
    const bool displaced =
        transfer.gather ? field.group >= 2 || field == kTileDim[2] : transfer.iteration && d == 3;
    displaced ? absent(field, value) : visit(field, value);
  };
  for (std::size_t d = 0; d < TdmTransfer::kMostRank; ++d) {
    one(d, kTileDim[d], transfer.tile[d]);
    one(d, kTensorDim[d], transfer.tensor[d]);
    if (d > 0) one(d, kStride[d - 1], transfer.strides[d]);
  }
}

bool moves_nothing(const TdmTransfer& transfer) {
  return !transfer.active || transfer.tile[0] == 0 || (transfer.gather && transfer.tile[1] == 0);
}

u64 padded(const TdmTransfer& transfer, TdmDirection direction, u64 offset) {
  if (!transfer.padding || direction == TdmDirection::store) return offset;
  return offset + (offset >> std::countr_zero(transfer.padding->interval_bytes)) *
                      transfer.padding->amount_bytes;
}

// Where a pass starts in the tensor, for the bounds. This follows AMD's emulator and is unverified.
Coordinate origin_of(const TdmTransfer& transfer, u64 advance) {
  Coordinate origin{};
  if (advance == 0) return origin;
  std::vector<std::size_t> order(transfer.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](std::size_t d) { return std::pair(transfer.strides[d], d); });
  for (std::size_t i = 0; i < order.size(); ++i) {
    const u64 stride = transfer.strides[order[i]];
    if (stride == 0 ||
        (i > 0 && transfer.strides[order[i - 1]] / stride < transfer.tensor[order[i]]))
      throw Unsupported("the bounds of a TDM iteration over overlapping dimensions");
    origin[order[i]] = advance / stride;
    advance %= stride;
  }
  return origin;
}

// Splits bytes of the unpadded tile at the gaps.
void emit(const TdmTransfer& transfer, TdmDirection direction, TdmRun rest,
          const std::function<void(const TdmRun&)>& visit) {
  while (rest.bytes != 0) {
    u64 bytes = rest.bytes;
    if (const auto& padding = transfer.padding; padding && direction == TdmDirection::load)
      bytes = std::min(
          bytes, padding->interval_bytes - (rest.lds_address & (padding->interval_bytes - 1)));
    visit({rest.global_address,
           transfer.lds_address + padded(transfer, direction, rest.lds_address), bytes,
           rest.in_bounds});
    rest = {rest.global_address + bytes, rest.lds_address + bytes, rest.bytes - bytes,
            rest.in_bounds};
  }
}

}  // namespace

std::size_t TdmTransfer::rank() const {
  if (gather) return 2;
  std::size_t result = kMostRank;
  while (result > 0 && tile[result - 1] == 0) --result;
  return result;
}

TdmDescriptor encode(const TdmTransfer& transfer) {
  validate(transfer);
  TdmDescriptor bits;
  bits.set(kCount, transfer.active)
      .set(kGlobalAddr, transfer.global_address)
      .set(kLdsAddr, transfer.lds_address)
      .set(kDataSize, static_cast<u64>(std::countr_zero(transfer.element_bytes)))
      .set(kWorkgroupMask, transfer.workgroup_mask)
      .set(kEarlyTimeout, transfer.early_timeout);
  for_each_dimension(
      transfer, [&](const TdmField& field, u64 value) { bits.set(field, value); },
      [&](const TdmField& field, u64 value) {
        if (value != 0)
          reject("{} has no room for {}", transfer.gather ? "a gather" : "an iteration",
                 field.name);
      });
  if (const auto& padding = transfer.padding)
    bits.set(kPadEnable, 1)
        .set(kPadInterval, static_cast<u64>(std::countr_zero(padding->interval_bytes / 8)))
        .set(kPadAmount, padding->amount_bytes / 4 - 1);
  if (const auto& iteration = transfer.iteration)
    bits.set(kIterateEnable, 1)
        .set(kIterateCount, iteration->passes - 1)
        .set(kLdsAddrIncrement, iteration->lds_increment)
        .set(kGlobalAddrIncrement, iteration->global_increment);
  if (const auto& gather = transfer.gather) {
    bits.set(kGatherMode, 1).set(kGatherIndexSize, gather->index_bits == 32);
    for (std::size_t i = 0; i < gather->rows.size(); ++i)
      bits.set(gather_index(i, gather->index_bits), gather->rows[i]);
  }
  if (transfer.barrier_address)
    bits.set(kAtomicBarrierEnable, 1)
        .set(kAtomicBarrierAddress, *transfer.barrier_address / kBarrierBytes);
  return bits;
}

TdmTransfer decode(const TdmDescriptor& bits) {
  if (bits.get(kCount) == 0) return {.active = false};
  if (bits.get(kCount) != 1) reject("count is {}, but must be 0 or 1", bits.get(kCount));
  if (bits.get(kType) != 2) reject("type is {}, but must be 2", bits.get(kType));
  TdmTransfer transfer{.global_address = bits.get(kGlobalAddr),
                       .lds_address = bits.get(kLdsAddr),
                       .element_bytes = u64{1} << bits.get(kDataSize),
                       .workgroup_mask = bits.get(kWorkgroupMask),
                       .early_timeout = bits.get(kEarlyTimeout) != 0};
  if (bits.get(kPadEnable) != 0)
    transfer.padding = {u64{8} << bits.get(kPadInterval), 4 * (bits.get(kPadAmount) + 1)};
  if (bits.get(kAtomicBarrierEnable) != 0)
    transfer.barrier_address = bits.get(kAtomicBarrierAddress) * kBarrierBytes;
  if (bits.get(kGatherMode) != 0) {
    TdmGather gather{16 << bits.get(kGatherIndexSize), {}};
    for (std::size_t i = 0; i < bits.get(kTileDim[1]); ++i)
      gather.rows.push_back(bits.get(gather_index(i, gather.index_bits)));
    transfer.gather = std::move(gather);
  } else if (bits.get(kGatherIndexSize) != 0) {
    reject("gather_index_size is set, but gather_mode is not");
  } else if (bits.get(kIterateEnable) != 0) {
    transfer.iteration = {bits.get(kIterateCount) + 1, bits.get(kLdsAddrIncrement),
                          bits.get(kGlobalAddrIncrement)};
  }
  for_each_dimension(
      transfer, [&](const TdmField& field, u64& value) { value = bits.get(field); },
      [](const TdmField&, u64) {});
  validate(transfer);
  return transfer;
}

u64 lds_end(const TdmTransfer& transfer, TdmDirection direction) {
  validate(transfer);
  if (moves_nothing(transfer)) return 0;
  constexpr u64 kMostElements = u64{1} << 40;
  u64 elements = 1;
  for (std::size_t d = 0; d < transfer.rank(); ++d) {
    if (__builtin_mul_overflow(elements, transfer.tile[d], &elements) || elements > kMostElements)
      reject("the tile has more than 2^40 elements");
  }
  if (const auto& iteration = transfer.iteration)
    elements += (iteration->passes - 1) * iteration->lds_increment;
  return transfer.lds_address + padded(transfer, direction, elements * transfer.element_bytes - 1) +
         1;
}

void for_each_run(const TdmTransfer& transfer, TdmDirection direction,
                  const std::function<void(const TdmRun&)>& visit) {
  if (lds_end(transfer, direction) == 0) return;
  const std::size_t rank = transfer.rank();
  const u64 size = transfer.element_bytes;
  const TdmIteration iteration = transfer.iteration.value_or(TdmIteration{1, 0, 0});
  u64 rows = 1;
  for (std::size_t d = 1; d < rank; ++d) rows *= transfer.tile[d];

  for (u64 pass = 0; pass < iteration.passes; ++pass) {
    const Coordinate origin = origin_of(transfer, pass * iteration.global_increment);
    Coordinate place{};  // of the row in the tile
    for (u64 row = 0; row < rows; ++row) {
      u64 element = pass * iteration.global_increment;
      u64 inside =
          std::min(transfer.tile[0], transfer.tensor[0] - std::min(transfer.tensor[0], origin[0]));
      for (std::size_t d = 1; d < rank; ++d) {
        const u64 c = transfer.gather ? transfer.gather->rows[row] : place[d];
        element += c * transfer.strides[d];
        if (origin[d] + c >= transfer.tensor[d]) inside = 0;
      }
      const u64 global = transfer.global_address + element * size;
      const u64 lds = (pass * iteration.lds_increment + row * transfer.tile[0]) * size;
      emit(transfer, direction, {global, lds, inside * size, true}, visit);
      emit(transfer, direction,
           {global + inside * size, lds + inside * size, (transfer.tile[0] - inside) * size, false},
           visit);
      for (std::size_t d = 1; d < rank && ++place[d] == transfer.tile[d]; ++d) place[d] = 0;
    }
  }
}

void perform(const TdmTransfer& transfer, TdmDirection direction, std::span<std::byte> global,
             u64 global_base, std::span<std::byte> lds) {
  encode(transfer);  // bounds every value
  const bool arrives = transfer.active && transfer.barrier_address;
  const u64 end = std::max(lds_end(transfer, direction),
                           arrives ? *transfer.barrier_address + kBarrierBytes : 0);
  if (end > lds.size())
    throw std::out_of_range(
        fmt::format("the transfer needs {} bytes of LDS, but there are {}", end, lds.size()));
  for_each_run(transfer, direction, [&](const TdmRun& run) {
    const u64 offset = run.global_address - global_base;
    if (run.in_bounds && (offset > global.size() || run.bytes > global.size() - offset))
      throw std::out_of_range(fmt::format("the transfer's {} bytes at {:#x} leave global memory",
                                          run.bytes, run.global_address));
  });

  for_each_run(transfer, direction, [&](const TdmRun& run) {
    std::byte* const in_lds = lds.data() + run.lds_address;
    if (!run.in_bounds) {
      if (direction == TdmDirection::load) std::memset(in_lds, 0, run.bytes);
      return;
    }
    std::byte* const in_global = global.data() + (run.global_address - global_base);
    if (direction == TdmDirection::load)
      std::memcpy(in_lds, in_global, run.bytes);
    else
      std::memcpy(in_global, in_lds, run.bytes);
  });
  if (!arrives) return;
  u64 cell = 0;
  std::memcpy(&cell, lds.data() + *transfer.barrier_address, sizeof cell);
  cell = after_arrival(cell);
  std::memcpy(lds.data() + *transfer.barrier_address, &cell, sizeof cell);
}

u64 after_arrival(u64 cell, std::uint32_t count) {
  // Bits 28:0 count the pending arrivals, 31:29 are the phase, and 47:32 reload the count.
  constexpr std::uint32_t kPending = (1U << 29) - 1;
  std::uint32_t low = static_cast<std::uint32_t>(cell) - count;
  const bool underflows = (low >> 28 & 1) != 0;  // and so has borrowed from the phase
  if (underflows) low = (low & ~kPending) | static_cast<std::uint16_t>(cell >> 32);
  return (cell >> 32 << 32) | low;
}

}  // namespace wavecheck::layout
