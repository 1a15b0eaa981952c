#include "harness/data.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "model/number/rounding.hpp"

namespace wavecheck::harness {
namespace {

// SplitMix64's output function.
std::uint64_t mix(std::uint64_t key) {
  key += 0x9e3779b97f4a7c15;
  key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9;
  key = (key ^ (key >> 27)) * 0x94d049bb133111eb;
  return key ^ (key >> 31);
}

Codes hashes_of_coordinates(const Tensor& tensor, std::uint64_t seed) {
  Codes hashes{mix(seed)};
  for (const std::int64_t extent : tensor.extents) {
    Codes finer;
    for (const std::uint64_t hash : hashes)
      for (std::int64_t i = 0; i < extent; ++i)
        finer.push_back(mix(hash + static_cast<std::uint64_t>(i)));
    hashes = std::move(finer);
  }
  return hashes;
}

Codes codes_of(const number::Format& format, std::initializer_list<double> values) {
  Codes codes;
  for (const double value : values) codes.push_back(number::encode(format, value));
  return codes;
}

// A format that lacks one of these gets what is nearest to it.
Codes extremes_of(const number::Format& format) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double largest = number::decode(format, number::largest_code(format));
  const double smallest = number::decode(format, 1);
  return codes_of(format, {std::numeric_limits<double>::quiet_NaN(), kInfinity, -kInfinity, largest,
                           -largest, smallest, -smallest, 0, -0.0});
}

std::uint64_t any_bits(const number::Format& format, std::uint64_t hash) {
  return hash >> (64 - format.bits);
}

std::uint64_t fraction(const number::Format& format, std::uint64_t hash) {
  if (format.is_integer()) return any_bits(format, hash);
  return number::encode(format, static_cast<double>(static_cast<std::int64_t>(hash)) * 0x1p-62);
}

// Halfway between two numbers of 3, 4, 8 or 11 digits, from below fp16's range to above it.
std::uint64_t midpoint(const number::Format& format, std::uint64_t hash) {
  if (format.bits == 8 || format.is_integer()) return any_bits(format, hash);
  constexpr std::array kDigits{3, 4, 8, 11};
  const int digits = kDigits[hash % 4], exponent = static_cast<int>(hash / 4 % 44) - 27;
  const std::uint64_t odd = hash >> (63 - digits) | 1U << digits | 1;
  const double value = std::ldexp(static_cast<double>(odd), exponent - digits);
  const std::uint64_t code = number::encode(format, (hash >> 20 & 1) != 0 ? -value : value);
  const std::uint64_t nudge = hash >> 21 & 3;  // one code down, one up, or none
  return nudge == 0 && code != 0 ? code - 1 : code + (nudge == 1 ? 1 : 0);
}

}  // namespace

Codes generate_data(const Tensor& tensor, Data data, std::uint64_t seed) {
  const number::Format& format = tensor.format;
  const Codes ties = codes_of(format, {-1, -0.0, 0, 1}), extremes = extremes_of(format);
  const auto code_for = [&](std::uint64_t hash) {
    switch (data) {
      case Data::integers: return number::encode(format, static_cast<double>(hash % 199) - 99);
      case Data::ties: return ties[hash % ties.size()];
      case Data::fractions: return fraction(format, hash);
      case Data::midpoints: return midpoint(format, hash);
      case Data::sprinkled:
        return hash % 64 != 0 ? fraction(format, hash) : extremes[hash % extremes.size()];
      case Data::extremes: return extremes[hash % extremes.size()];
      case Data::any_bits: return any_bits(format, hash);
    }
    throw std::invalid_argument("there is no such kind of data");
  };
  Codes codes = hashes_of_coordinates(tensor, seed);
  for (std::uint64_t& code : codes) code = code_for(code);
  return codes;
}

}  // namespace wavecheck::harness
