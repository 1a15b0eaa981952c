// Adjacent elements that one thread moves at once.
#pragma once

#include "device/platform.hpp"

namespace wavecheck::device {

// The widest access of one lane.
constexpr unsigned kMaxAccessBytes = 16;

template <class T, int kSize>
struct alignas(sizeof(T) * kSize < kMaxAccessBytes ? sizeof(T) * kSize : kMaxAccessBytes) Vector {
  T elements[kSize];

  WAVECHECK_DEVICE static Vector filled_with(T value) {
    Vector vector;
    for (T& element : vector.elements) element = value;
    return vector;
  }

  // Reads the first `count` elements; the others are zero.
  WAVECHECK_DEVICE static Vector load(const T* source, int count) {
    if (moves_whole(source, count)) return *reinterpret_cast<const Vector*>(source);
    Vector vector{};
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      if (i < count) vector.elements[i] = source[i];
    return vector;
  }

  // Writes the first `count` elements.
  WAVECHECK_DEVICE void store(T* destination, int count) const {
    if (moves_whole(destination, count)) {
      *reinterpret_cast<Vector*>(destination) = *this;
      return;
    }
#pragma unroll
    for (int i = 0; i < kSize; ++i)
      if (i < count) destination[i] = elements[i];
  }

 private:
  WAVECHECK_DEVICE static bool moves_whole(const T* address, int count) {
    return count >= kSize && reinterpret_cast<unsigned long long>(address) % alignof(Vector) == 0;
  }
};

}  // namespace wavecheck::device
