// The types that generated kernels compute with, and values that are likely to show a fault.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace wavecheck::differential {

// SplitMix64: a seed means the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  unsigned below(std::size_t limit) { return static_cast<unsigned>(bits() % limit); }
  bool percent(unsigned chance) { return below(100) < chance; }
  template <class Range>
  auto pick(const Range& range) {
    return range[below(std::size(range))];
  }

 private:
  std::uint64_t state_;
};

struct Scalar {
  std::string_view name;
  unsigned bits;
  unsigned fraction_bits = 0;  // none in an integer
};

inline constexpr std::array<Scalar, 12> kScalars{{{"u8", 8},
                                                  {"i8", 8},
                                                  {"u16", 16},
                                                  {"i16", 16},
                                                  {"u32", 32},
                                                  {"i32", 32},
                                                  {"u64", 64},
                                                  {"i64", 64},
                                                  {"f16", 16, 10},
                                                  {"bf16", 16, 7},
                                                  {"f32", 32, 23},
                                                  {"f64", 64, 52}}};

struct Type {
  unsigned index = 0;  // in kScalars
  unsigned width = 1;

  static Type named(std::string_view scalar);

  [[nodiscard]] const Scalar& scalar() const { return kScalars[index]; }
  [[nodiscard]] bool is_float() const { return scalar().fraction_bits != 0; }
  [[nodiscard]] Type element() const { return {index, 1}; }
  [[nodiscard]] Type as_unsigned() const;
  [[nodiscard]] unsigned bytes() const { return scalar().bits / 8 * width; }
  [[nodiscard]] std::string name() const;
  bool operator==(const Type&) const = default;
};

// The bits of one value: an edge of the type, a neighbour of one, or an ordinary number.
std::uint64_t draw_value(Random& random, const Scalar& scalar);

std::uint64_t element_at(std::string_view bytes, Type type, unsigned index);

bool is_nan(std::uint64_t bits, const Scalar& scalar);

}  // namespace wavecheck::differential
