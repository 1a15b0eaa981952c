#pragma once

#include <cstdint>

namespace wavecheck::layout {

// Division by a run-time constant as one multiplication, for numbers and divisors below 2^31.
// The reciprocal is too large by at most 2^-63, so the product by less than 2^-32, and the true
// quotient is always at least 1 / divisor > 2^-31 short of the next integer.
class Divisor {
 public:
  explicit Divisor(std::int64_t value = 1)
      : value_(static_cast<std::uint32_t>(value)),
        reciprocal_((std::uint64_t{1} << 63) / value_ + 1) {}

  std::uint32_t value() const { return value_; }
  friend std::uint32_t operator/(std::uint32_t number, const Divisor& by) {
    return static_cast<std::uint32_t>(__uint128_t{by.reciprocal_} * (2 * number) >> 64);
  }
  friend std::uint32_t operator%(std::uint32_t number, const Divisor& by) {
    return number - number / by * by.value_;
  }

 private:
  std::uint32_t value_;
  std::uint64_t reciprocal_;  // scaled by 2^63
};

}  // namespace wavecheck::layout
