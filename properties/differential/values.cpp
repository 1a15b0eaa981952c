#include "properties/differential/values.hpp"

#include <algorithm>
#include <cstring>

#include "model/number/integers.hpp"

namespace wavecheck::differential {
namespace {

u64 low_bits(unsigned count) { return count == 64 ? ~u64{0} : (u64{1} << count) - 1; }

u64 draw_integer(Random& random, unsigned bits) {
  const u64 noise = random.bits();
  const unsigned position = random.below(bits);
  switch (random.below(10)) {
    case 0: return noise % 5 - 2;
    case 1: return noise % 90 - 20;  // about the range of inline constants
    case 2: return (u64{1} << position) + noise % 3 - 1;
    case 3: return (u64{1} << (bits - 1)) + noise % 3 - 1;
    case 4: return noise & low_bits(position);
    case 5: return noise | ~low_bits(position);
    default: return noise;
  }
}

u64 draw_magnitude(Random& random, const Scalar& scalar) {
  const unsigned fraction_bits = scalar.fraction_bits;
  const u64 top_exponent = low_bits(scalar.bits - 1 - fraction_bits);
  const u64 bias = top_exponent / 2;
  const u64 noise = random.bits();
  const u64 fraction = draw_integer(random, fraction_bits) & low_bits(fraction_bits);
  // Few significant bits make exact results and ties.
  const u64 short_fraction = fraction & ~low_bits(random.below(fraction_bits + 1));
  const auto number = [&](u64 exponent, u64 low) { return exponent << fraction_bits | low; };
  switch (random.below(16)) {
    case 0: return random.pick(std::array{u64{0}, u64{0}, number(top_exponent, 0)});
    case 1: return number(noise % 3, fraction);
    case 2: return number(top_exponent - noise % 4, fraction);
    case 3:
    case 4: return number(bias - 1 + noise % 4, 0);
    case 5: return noise;
    case 6: return number(bias + noise % std::min<u64>(bias, 66), fraction);
    case 7: return number(bias - noise % std::min<u64>(bias, 160), short_fraction);
    case 8:
    case 9:
    case 10: return number(bias - 2 + noise % 12, short_fraction);
    default: return number(bias - 4 + noise % 9, random.bits() & low_bits(fraction_bits));
  }
}

}  // namespace

u64 Random::bits() {
  u64 mixed = state_ += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
  return mixed ^ mixed >> 31;
}

Type Type::named(std::string_view scalar) {
  return {
      static_cast<unsigned>(std::ranges::find(kScalars, scalar, &Scalar::name) - kScalars.begin())};
}

Type Type::as_unsigned() const { return {named("u" + std::to_string(scalar().bits)).index, width}; }

std::string Type::name() const {
  return std::string(scalar().name) + (width == 1 ? "" : "x" + std::to_string(width));
}

u64 draw_value(Random& random, const Scalar& scalar) {
  if (scalar.fraction_bits == 0) return draw_integer(random, scalar.bits) & low_bits(scalar.bits);
  const u64 sign = u64{random.percent(40)} << (scalar.bits - 1);
  return sign | (draw_magnitude(random, scalar) & low_bits(scalar.bits - 1));
}

u64 element_at(std::string_view bytes, Type type, unsigned index) {
  const unsigned size = type.element().bytes();
  u64 element = 0;
  std::memcpy(&element, &bytes[index * size], size);
  return element;
}

bool is_nan(u64 bits, const Scalar& scalar) {
  const u64 magnitude = low_bits(scalar.bits - 1);
  return scalar.fraction_bits != 0 &&
         (bits & magnitude) > (magnitude & ~low_bits(scalar.fraction_bits));
}

}  // namespace wavecheck::differential
