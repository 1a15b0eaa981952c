// The slabs from which the device library's malloc cuts blocks of up to 3 KiB. The facts are those
// of its ockl/src/dm.cl.
//
// A slab begins with four words, of which the first is its size class. Then come a bit for each
// block, which is set while the block is in use, and the blocks.
#pragma once

#include <cstddef>
#include <optional>

#include "model/number/integers.hpp"

namespace wavecheck::memory {

class Slab {
 public:
  static constexpr u64 kBytes = u64{2} << 20;
  static constexpr u64 kLargestHeader = 16288;

  // Empty unless these kBytes hold a slab that the library has set up.
  static std::optional<Slab> recognise(std::byte* data);

  [[nodiscard]] u64 header_bytes() const { return header_bytes_; }
  [[nodiscard]] u64 block_bytes() const { return block_bytes_; }

  // All offsets are from the slab's start.

  // Where the block that holds this byte starts, if that block is in use.
  [[nodiscard]] std::optional<u64> used_block_at(u64 offset) const;
  // Where the block starts that an atomic with this operand frees, if it is a free.
  [[nodiscard]] std::optional<u64> block_freed_by(u64 offset, u64 operand) const;

 private:
  Slab(std::byte* data, u64 header_bytes, u64 block_bytes)
      : data_(data), header_bytes_(header_bytes), block_bytes_(block_bytes) {}

  [[nodiscard]] u64 blocks() const { return (kBytes - header_bytes_) / block_bytes_; }
  [[nodiscard]] u64 start_of(u64 block) const { return header_bytes_ + block * block_bytes_; }
  [[nodiscard]] bool has_bit(u64 block) const;

  std::byte* data_;
  u64 header_bytes_;
  u64 block_bytes_;
};

}  // namespace wavecheck::memory
