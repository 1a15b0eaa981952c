#include "properties/harness/data.hpp"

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

std::vector<double> values_of(const number::Format& format, Data data) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double largest = number::decode(format, number::largest_code(format));
  const double smallest = number::decode(format, 1);
  std::vector<double> values;
  switch (data) {
    case Data::integers:
      for (int i = -99; i <= 99; ++i) values.push_back(i);
      return values;
    case Data::ties: return {-1, -0.0, 0, 1};
    case Data::extremes:
      // A format that lacks one of these gets what is nearest to it.
      return {std::numeric_limits<double>::quiet_NaN(),
              kInfinity,
              -kInfinity,
              largest,
              -largest,
              smallest,
              -smallest,
              0,
              -0.0};
    default: throw std::invalid_argument("there is no such kind of data");
  }
}

}  // namespace

Codes generate_data(const Tensor& tensor, Data data, std::uint64_t seed) {
  Codes codes = hashes_of_coordinates(tensor, seed);
  if (data == Data::any_bits) {
    for (std::uint64_t& code : codes) code >>= 64 - tensor.format.bits;
    return codes;
  }
  Codes choices;
  for (const double value : values_of(tensor.format, data))
    choices.push_back(number::encode(tensor.format, value));
  for (std::uint64_t& code : codes) code = choices[code % choices.size()];
  return codes;
}

}  // namespace wavecheck::harness
