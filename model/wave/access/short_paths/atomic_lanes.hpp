// The loop over the lanes of an atomic, compiled for each operation.
#pragma once

#include <atomic>
#include <cstring>

#include "model/wave/access/atomic.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::wave {

template <class T, class Update>
WAVECHECK_INLINE T update_plainly(std::byte* at, Update update) {
  T old;
  std::memcpy(&old, at, sizeof old);
  const T updated = update(old);
  std::memcpy(at, &updated, sizeof updated);
  return old;
}

template <class T, class Update>
WAVECHECK_INLINE T update_atomically(std::byte* at, Update update) {
  const std::atomic_ref<T> cell(*reinterpret_cast<T*>(at));
  T old = cell.load(std::memory_order_relaxed);
  while (!cell.compare_exchange_weak(old, update(old))) {
  }
  return old;
}

// Locked instructions run one at a time, so each would wait alone for a line that another core has.
inline void fetch_for_writing(const AtomicLanes& all) {
  constexpr LaneMask kEveryFourth = 0x1111'1111'1111'1111;
  for_each_lane(all.lanes & kEveryFourth, [&](u32 lane) {
    asm volatile("prefetchw %0" : : "m"(all.data[all.offsets[lane]]));
  });
}

// `Update` works on bits, as Atomic::update does.
template <class Word, class Update>
void update_all(AtomicLanes all) {
  const auto operand = [](const u32* rows) {
    return rows[0] | (sizeof(Word) == 8 ? u64{rows[kMaxLanes]} << 32 : 0);
  };
  const auto each = [&](auto apply) WAVECHECK_INLINE_LAMBDA {
    for_each_lane(all.lanes, [&](u32 lane) WAVECHECK_INLINE_LAMBDA {
      const u64 first = operand(all.first + lane), second = operand(all.second + lane);
      const u64 old = apply(all.data + all.offsets[lane], [=](Word value) {
        return static_cast<Word>(Update{}(value, first, second));
      });
      for (u32 i = 0; i < sizeof(Word) / 4; ++i)
        all.old[i * kMaxLanes + lane] = static_cast<u32>(old >> 32 * i);
    });
  };
  if (!all.is_shared)
    return each([](std::byte* at, auto update) { return update_plainly<Word>(at, update); });
  fetch_for_writing(all);
  each([](std::byte* at, auto update) { return update_atomically<Word>(at, update); });
}

}  // namespace wavecheck::wave
