#include "model/memory/slab.hpp"

#include <array>
#include <atomic>
#include <bit>

namespace wavecheck::memory {
namespace {

constexpr u64 kBitsOffset = 16;
constexpr u64 kBitsInWord = 32;
// The library takes an address on such a boundary for a large block. So it sets the bits of the
// small ones that lie there, and never hands them out.
constexpr u64 kLargeAlignment = 4096;
// By size class. The sizes are 16, 24, 32, 48 and so on.
constexpr std::array<u64, 16> kHeaderBytes{Slab::kLargestHeader,
                                           10904,
                                           8192,
                                           5504,
                                           4160,
                                           2816,
                                           2176,
                                           1472,
                                           1280,
                                           896,
                                           1024,
                                           512,
                                           1024,
                                           512,
                                           2048,
                                           2048};

u32 word_at(std::byte* place) { return std::atomic_ref(*reinterpret_cast<u32*>(place)).load(); }

}  // namespace

std::optional<Slab> Slab::recognise(std::byte* data) {
  const u32 size_class = word_at(data);
  if (size_class >= kHeaderBytes.size()) return std::nullopt;
  const Slab slab(data, kHeaderBytes[size_class], u64{16 + size_class % 2 * 8} << size_class / 2);
  // A program's own block of this size does not have just these bits set.
  u64 marked = 0;
  for (u64 block = 0; block < slab.blocks(); ++block) {
    if (slab.start_of(block) % kLargeAlignment == 0 && !slab.has_bit(block)) return std::nullopt;
    marked += slab.has_bit(block) ? 1U : 0U;
  }
  return marked != 0 && marked != slab.blocks() ? std::optional(slab) : std::nullopt;
}

bool Slab::has_bit(u64 block) const {
  const u32 word = word_at(data_ + kBitsOffset + block / kBitsInWord * sizeof(u32));
  return (word >> block % kBitsInWord & 1) != 0;
}

std::optional<u64> Slab::used_block_at(u64 offset) const {
  const u64 block = (offset - header_bytes_) / block_bytes_;
  if (offset < header_bytes_ || block >= blocks() || start_of(block) % kLargeAlignment == 0 ||
      !has_bit(block))
    return std::nullopt;
  return start_of(block);
}

// malloc sets one bit with an OR, and free clears one with an AND.
std::optional<u64> Slab::block_freed_by(u64 offset, u64 operand) const {
  const auto cleared = static_cast<u32>(~operand);
  if (offset < kBitsOffset || !std::has_single_bit(cleared)) return std::nullopt;
  const u64 block = (offset - kBitsOffset) / sizeof(u32) * kBitsInWord +
                    static_cast<u64>(std::countr_zero(cleared));
  return block < blocks() ? std::optional(start_of(block)) : std::nullopt;
}

}  // namespace wavecheck::memory
