#include "model/layout/base/arithmetic.hpp"

#include <algorithm>

#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {

std::int64_t checked_add(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) reject("{} + {} overflows 64 bits", a, b);
  return sum;
}

std::int64_t checked_multiply(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result)) reject("{} * {} overflows 64 bits", a, b);
  return result;
}

std::int64_t product(std::span<const std::int64_t> factors) {
  std::int64_t result = 1;
  for (const std::int64_t factor : factors) result = checked_multiply(result, factor);
  return result;
}

void require_positive(std::int64_t value, std::string_view what) {
  if (value <= 0) reject("{} is {}, but must be positive", what, value);
}

void require_within(std::int64_t value, std::int64_t least, std::int64_t most,
                    std::string_view what) {
  if (value < least || value > most)
    reject("{} is {}, but must be from {} to {}", what, value, least, most);
}

bool is_inside(const Index& coordinate, const Index& lengths) {
  return std::ranges::equal(coordinate, lengths, [](std::int64_t x, std::int64_t length) {
    return x >= 0 && x < length;
  });
}

void require_inside(const Index& coordinate, const Index& lengths) {
  if (!is_inside(coordinate, lengths))
    reject("({}) is not a coordinate in a shape of {}", joined(coordinate), joined(lengths, "x"));
}

std::int64_t rank_of(std::span<const std::int64_t> coordinate,
                     std::span<const std::int64_t> lengths) {
  std::int64_t rank = 0;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    rank = checked_add(checked_multiply(rank, lengths[axis]), coordinate[axis]);
  return rank;
}

Index digits_of(std::int64_t rank, std::span<const std::int64_t> lengths) {
  Index digits(lengths.size());
  for (std::size_t axis = lengths.size(); axis-- > 0; rank /= lengths[axis])
    digits[axis] = axis == 0 ? rank : rank % lengths[axis];
  return digits;
}

bool advance(Index& coordinate, const Index& lengths) {
  for (std::size_t axis = lengths.size(); axis-- > 0; coordinate[axis] = 0)
    if (++coordinate[axis] < lengths[axis]) return true;
  return false;
}

std::string joined(std::span<const std::int64_t> values, std::string_view separator) {
  std::string text;
  for (const std::int64_t value : values)
    text.append(text.empty() ? "" : separator).append(std::to_string(value));
  return text;
}

}  // namespace wavecheck::layout
