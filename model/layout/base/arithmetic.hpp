// Index arithmetic in 64 bits that refuses to overflow.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavecheck::layout {

// A coordinate, or the lengths of a tile's axes. The last axis changes fastest.
using Index = std::vector<std::int64_t>;

// These throw std::invalid_argument where the result does not fit.
std::int64_t checked_add(std::int64_t a, std::int64_t b);
std::int64_t checked_multiply(std::int64_t a, std::int64_t b);
std::int64_t product(std::span<const std::int64_t> factors);

bool is_inside(const Index& coordinate, const Index& lengths);

// These throw std::invalid_argument with a sentence about `what`.
void require_positive(std::int64_t value, std::string_view what);
void require_within(std::int64_t value, std::int64_t least, std::int64_t most,
                    std::string_view what);
void require_inside(const Index& coordinate, const Index& lengths);

// A coordinate's row-major index, and back. A first digit past its length is kept, not wrapped.
std::int64_t rank_of(std::span<const std::int64_t> coordinate,
                     std::span<const std::int64_t> lengths);
Index digits_of(std::int64_t rank, std::span<const std::int64_t> lengths);

// Steps to the next coordinate in row-major order; false after the last, which wraps to zero.
bool advance(Index& coordinate, const Index& lengths);

std::string joined(std::span<const std::int64_t> values, std::string_view separator = ", ");

}  // namespace wavecheck::layout
