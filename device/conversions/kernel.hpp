// A workgroup converts a block of floats to F, and hashes the codes.
#pragma once

#include "device/conversions/arguments.hpp"
#include "device/tile/reduce.hpp"

namespace wavecheck::device {

template <Small F>
WAVECHECK_DEVICE void hash_conversions(const ConversionArguments& a) {
  using Hash = unsigned long long;
  constexpr int kThreads = kHashingWaves * kWaveSize;
  const auto term = [](unsigned bits, F x) {
    return hash_term(bits, is_nan(widen(x)) ? kAnyNan : x.code);
  };

  Tile<Hash, Distribution{kThreads, {}, threads(kThreads)}> sums{};
  const unsigned first = a.blocks[workgroup_id()] * kFloatsPerBlock;
  for (unsigned i = 2 * thread_id(); i < kFloatsPerBlock; i += 2 * kThreads) {
    const unsigned bits = first + i;
    const Pair<F> pair =
        narrow<F, Rounding::nearest_even>(bit_cast<float>(bits), bit_cast<float>(bits + 1));
    sums.values[0][0] += term(bits, pair.low) + term(bits + 1, pair.high);
  }
  const Hash hash = reduce(sums, [](Hash x, Hash y) { return x + y; }).values[0][0];
  if (thread_id() == 0) a.hashes[workgroup_id()] = hash;
}

}  // namespace wavecheck::device
