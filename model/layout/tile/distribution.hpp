// Which thread holds which element of a tile, in Composable Kernel's encoding.
//
// Each axis of the tile is split into digits (H); extra digits (R) belong to no axis, so threads
// that differ only there hold copies. A thread's position (P: the lane, or the wave and the lane)
// supplies some digits, and the place of a value in the thread's buffer (Y) supplies the rest.
// The result of a 32x32 MFMA is
//
//   H = {{4, 2, 4}, {32}}    P = {{(1,1), (2,0)}}    Y = {(1,0), (1,2)}
//
// so lane 37 = 1 * 32 + 5 holds, in slot 9 = 2 * 4 + 1, row 2 * 8 + 1 * 4 + 1 = 21 of column 5.
// The law: every element has exactly product(R) holders.
#pragma once

#include <cstdint>
#include <vector>

#include "model/layout/base/arithmetic.hpp"

namespace wavecheck::layout {

// Major 0 is R and major i + 1 is axis i. Minor 0 is the most significant digit.
struct Digit {
  std::int64_t major, minor;
  bool operator==(const Digit&) const = default;
};

struct Encoding {
  Index r;
  std::vector<Index> h;
  std::vector<std::vector<Digit>> p;
  std::vector<Digit> y;
  bool operator==(const Encoding&) const = default;
};

struct Holder {
  std::int64_t thread, slot;
  auto operator<=>(const Holder&) const = default;
};

// A valid encoding. A thread is the row-major rank of its Ps, and a slot that of its Ys.
class Distribution {
 public:
  static constexpr std::int64_t kMostAxes = 16;
  static constexpr std::int64_t kMostDigits = 256;
  static constexpr std::int64_t kMostThreads = 1 << 16;
  static constexpr std::int64_t kMostSlots = 1 << 16;

  // Throws std::invalid_argument with a sentence that names the digit at fault.
  explicit Distribution(Encoding encoding);

  const Encoding& encoding() const { return encoding_; }
  const Index& lengths() const { return lengths_; }
  std::int64_t threads() const { return threads_; }
  std::int64_t lanes() const { return lanes_; }  // the length of the last P
  std::int64_t waves() const { return threads_ / lanes_; }
  std::int64_t slots() const { return slots_; }
  std::int64_t copies() const { return product(encoding_.r); }
  std::int64_t radix(Digit digit) const;
  Index y_of(std::int64_t slot) const;

  // Both throw std::invalid_argument when out of range. Holders come in order of thread.
  Index element(Holder holder) const;
  std::vector<Holder> holders(const Index& element) const;

  // One axis of element(), unchecked, for inner loops.
  std::int64_t coordinate(Holder holder, std::size_t axis) const {
    return thread_part_[axis][static_cast<std::size_t>(holder.thread)] +
           slot_part_[axis][static_cast<std::size_t>(holder.slot)];
  }

 private:
  Encoding encoding_;
  Index lengths_;
  std::int64_t threads_ = 1, lanes_ = 1, slots_ = 1;
  // Each digit comes from the thread or from the slot, so a coordinate is a sum of two parts.
  std::vector<Index> thread_part_, slot_part_;
};

// The block encoding in which each element of `outer` is a whole tile of `inner`.
Distribution embed(const Distribution& outer, const Distribution& inner);

// What is left after a reduction along `axes`: threads that differed only there now hold copies.
Distribution reduce(const Distribution& distribution, const Index& axes);

// The same holders for a tile of two axes, with the axes exchanged.
Distribution transposed(const Distribution& distribution);

// The same element in every slot of every lane of every wave, however the digits are written.
bool equivalent(const Distribution& a, const Distribution& b);

}  // namespace wavecheck::layout
