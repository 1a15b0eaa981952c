// Hashes of what the floats convert to. Plain C++, for the host as well.
#pragma once

namespace wavecheck::device {

// Block b holds the floats whose top 12 bits are b.
constexpr unsigned kFloatsPerBlock = 1 << 20, kFloatBlocks = 1 << 12;
constexpr int kHashingWaves = 4;
constexpr unsigned kAnyNan = 1 << 16;  // in place of a code

// A block's hash is the sum of these. The factor is odd, so one wrong code always changes it.
constexpr unsigned long long hash_term(unsigned float_bits, unsigned code) {
  const unsigned long long spread = (float_bits + 1ULL) * 0x9e3779b97f4a7c15;
  return ((spread ^ spread >> 29) | 1) * code;
}

struct ConversionArguments {
  const unsigned* blocks;  // one for each workgroup
  unsigned long long* hashes;
};

}  // namespace wavecheck::device
