#pragma once

#include <bit>
#include <cstdint>

namespace wavecheck::layout {

// Division by a run-time constant as a multiplication. Exact when both numbers are below 2^31
// (Granlund and Montgomery, "Division by invariant integers using multiplication", theorem 4.2).
class Divisor {
 public:
  explicit Divisor(std::int64_t value = 1)
      : value_(static_cast<std::uint32_t>(value)),
        shift_(31 + static_cast<std::uint32_t>(std::bit_width(value_ - 1))),
        multiplier_(((std::uint64_t{1} << shift_) + value_ - 1) / value_) {}

  std::uint32_t value() const { return value_; }
  friend std::uint32_t operator/(std::uint32_t number, const Divisor& by) {
    return static_cast<std::uint32_t>(number * by.multiplier_ >> by.shift_);
  }
  friend std::uint32_t operator%(std::uint32_t number, const Divisor& by) {
    return number - number / by * by.value_;
  }

 private:
  std::uint32_t value_, shift_;
  std::uint64_t multiplier_;
};

}  // namespace wavecheck::layout
