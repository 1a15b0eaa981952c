// Which thread holds which element of a tile, as a value known at compile time.
//
// An axis is a product of digits, the most significant first. A digit is supplied by the number of
// the thread, or by the place of a value among the thread's own. The columns of a 32x32 MFMA are
//
//   own(4) * threads(2, 32) * own(4)
//
// so thread 37 = 1 * 32 + 5 holds, as its value 9 = 2 * 4 + 1, column (2 * 2 + 1) * 4 + 1 = 21.
// A thread holds every pairing of its rows with its columns. Threads that no digit tells apart hold
// copies. Products are kept in lowest terms, so distributions that mean the same are equal.
#pragma once

#include "device/tile/basics.hpp"

namespace wavecheck::device {

struct Digit {
  int radix = 1;
  int weight = 0;  // the digit is thread / weight % radix; 0 for one of the thread's own

  constexpr bool is_own() const { return weight == 0; }
  constexpr bool operator==(const Digit&) const = default;
};

struct Axis {
  static constexpr int kMostDigits = 8;

  int count = 0;
  Digit digits[kMostDigits] = {};

  constexpr Axis& append(Digit digit) {
    if (digit.radix == 1) return *this;
    if (count > 0 && digits[count - 1].weight == digit.weight * digit.radix)
      digit.radix *= digits[--count].radix;
    digits[count++] = digit;
    return *this;
  }

  constexpr int length() const {
    int length = 1;
    for (const Digit& digit : digits) length *= digit.radix;
    return length;
  }

  // The digits that tell threads apart.
  constexpr Axis across_threads() const {
    Axis axis;
    for (const Digit& digit : digits)
      if (!digit.is_own()) axis.append(digit);
    return axis;
  }

  // How many coordinates a thread holds, and how many of them are adjacent.
  constexpr int owned() const { return length() / across_threads().length(); }
  constexpr int run() const {
    return count > 0 && digits[count - 1].is_own() ? digits[count - 1].radix : 1;
  }

  constexpr bool operator==(const Axis&) const = default;
};

constexpr Axis own(int radix) { return Axis{}.append({radix, 0}); }
constexpr Axis threads(int radix, int weight = 1) { return Axis{}.append({radix, weight}); }

constexpr Axis operator*(Axis outer, const Axis& inner) {
  for (const Digit& digit : inner.digits) outer.append(digit);
  return outer;
}

// The coordinate of a thread's value number `owned` along an axis.
template <Axis kAxis, int kDigits = kAxis.count>
constexpr unsigned coordinate(unsigned thread, unsigned owned) {
  if constexpr (kDigits == 0) {
    return 0;
  } else {
    constexpr unsigned kRadix = kAxis.digits[kDigits - 1].radix;
    constexpr unsigned kWeight = kAxis.digits[kDigits - 1].weight;
    if constexpr (kWeight == 0)
      return coordinate<kAxis, kDigits - 1>(thread, owned / kRadix) * kRadix + owned % kRadix;
    else
      return coordinate<kAxis, kDigits - 1>(thread, owned) * kRadix + thread / kWeight % kRadix;
  }
}

// What the digits of an axis account for of a thread's number.
template <Axis kAxis, int kDigits = kAxis.count>
constexpr unsigned share_of(unsigned thread) {
  if constexpr (kDigits == 0) {
    return 0;
  } else {
    constexpr unsigned kRadix = kAxis.digits[kDigits - 1].radix;
    constexpr unsigned kWeight = kAxis.digits[kDigits - 1].weight;
    return share_of<kAxis, kDigits - 1>(thread) + thread / greater(kWeight, 1U) % kRadix * kWeight;
  }
}

struct Distribution {
  int threads = 1;  // of the workgroup
  Axis rows, columns;

  constexpr int copies() const {
    return threads / (rows.across_threads().length() * columns.across_threads().length());
  }
  constexpr bool operator==(const Distribution&) const = default;
};

// Of the threads that hold copies, this is true of one.
template <Distribution kDistribution>
constexpr bool holds_first_copy(unsigned thread) {
  constexpr bool kUnique = kDistribution.copies() == 1;
  return kUnique ||
         share_of<kDistribution.rows>(thread) + share_of<kDistribution.columns>(thread) == thread;
}

constexpr Distribution transposed(const Distribution& distribution) {
  return {distribution.threads, distribution.columns, distribution.rows};
}

// Consecutive threads take consecutive vectors of a row, and then of the next rows: the pattern
// that memory serves best. Threads for which the tile has no even share hold copies.
constexpr Distribution striped(int rows, int columns, int vector, int thread_count) {
  const int across = gcd(thread_count, columns / vector);
  const int down = gcd(thread_count / across, rows);
  return {thread_count, own(rows / down) * threads(down, across),
          own(columns / vector / across) * threads(across) * own(vector)};
}

}  // namespace wavecheck::device
