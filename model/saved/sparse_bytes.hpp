// Some of the bytes of a buffer, in blocks. A block that repeats one word costs only that word.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "model/number/integers.hpp"

namespace wavecheck::saved {

using Bytes = std::vector<std::byte>;

// A buffer's last block is shorter, unless its size is a multiple of this.
constexpr u64 kBlockBytes = 16 << 10;

constexpr u64 blocks_in(u64 bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes; }

constexpr u64 size_of_block(u64 index, u64 buffer_bytes) {
  const u64 rest = buffer_bytes - index * kBlockBytes;
  return rest < kBlockBytes ? rest : kBlockBytes;
}

struct Block {
  u64 word = 0;  // what it repeats, if `bytes` is empty
  Bytes bytes;

  static Block of(std::span<const std::byte> contents);
  // `offset` counts from the start of the block.
  void copy_to(std::span<std::byte> destination, u64 offset = 0) const;

  bool operator==(const Block&) const = default;
};

// By the index of each block.
using SparseBytes = std::map<u64, Block>;

// Copies what is stored of this range over `destination`. False if some of it is not stored.
bool overlay(const SparseBytes& blocks, u64 offset, std::span<std::byte> destination);

}  // namespace wavecheck::saved
