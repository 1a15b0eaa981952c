#include "model/saved/sparse_bytes.hpp"

#include <algorithm>
#include <cstring>

namespace wavecheck::saved {

Block Block::of(std::span<const std::byte> contents) {
  Block block;
  const std::size_t period = sizeof block.word;
  if (contents.size() >= period &&
      std::memcmp(contents.data(), contents.data() + period, contents.size() - period) == 0)
    std::memcpy(&block.word, contents.data(), period);
  else
    block.bytes.assign(contents.begin(), contents.end());
  return block;
}

void Block::copy_to(std::span<std::byte> destination, u64 offset) const {
  if (!bytes.empty()) {
    std::memcpy(destination.data(), bytes.data() + offset, destination.size());
    return;
  }
  for (std::byte& byte : destination) byte = static_cast<std::byte>(word >> offset++ % 8 * 8);
}

bool overlay(const SparseBytes& blocks, u64 offset, std::span<std::byte> destination) {
  bool is_whole = true;
  while (!destination.empty()) {
    const u64 within = offset % kBlockBytes;
    const u64 piece = std::min<u64>(kBlockBytes - within, destination.size());
    if (const auto block = blocks.find(offset / kBlockBytes); block != blocks.end())
      block->second.copy_to(destination.first(piece), within);
    else
      is_whole = false;
    destination = destination.subspan(piece);
    offset += piece;
  }
  return is_whole;
}

}  // namespace wavecheck::saved
