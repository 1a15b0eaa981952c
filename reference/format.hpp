// Rounding to the kernels' element types. A double holds every value of each.
//
// A small float is a table of its values, and rounding is a search in it: no bit is shifted here,
// so a mistake in the kernels' or the model's arithmetic cannot be repeated.
#pragma once

#include <string_view>
#include <vector>

namespace wavecheck::reference {

using Values = std::vector<double>;

enum class Rounding { nearest_even, toward_zero };

class Format {
 public:
  // fp64, fp32, fp16, bf16, fp8_ocp, bf8_ocp, fp8_fnuz, bf8_fnuz, int32 or int8; throws
  // std::invalid_argument for any other.
  static const Format& named(std::string_view name);

  // A finite value that is too large becomes the largest of an 8-bit float, and the infinity of a
  // wider one. An infinity that the format lacks becomes NaN. Integers round toward zero and
  // saturate, and take 0 for NaN. Only small floats heed `rounding`.
  [[nodiscard]] double round(double value, Rounding rounding = Rounding::nearest_even) const;

  // The values that no other lies below, or above.
  [[nodiscard]] double lowest() const;
  [[nodiscard]] double highest() const;

 private:
  enum class Kind { fp64, fp32, table, integer };
  struct Table;

  Format(Kind kind, double largest) : kind_(kind), largest_(largest) {}
  explicit Format(const Table& table);

  [[nodiscard]] double round_magnitude(double magnitude, Rounding rounding) const;

  Kind kind_;
  double largest_;
  Values magnitudes_;  // in rising order, and one more beyond the largest
  bool has_infinity_ = true, has_minus_zero_ = true, saturates_ = false;
};

}  // namespace wavecheck::reference
