// Conversions of packed floats, with a scale and stochastic rounding, on whole rows of lanes.
#pragma once

#include <array>
#include <vector>

#include "model/number/format.hpp"
#include "model/wave/base/cpu_level.hpp"
#include "model/wave/matrix/plan.hpp"

namespace wavecheck::wave::matrix {

// Each element is rounded once, as by number::encode, and subnormals are kept. A NaN, or a scale
// that is NaN, gives a format without NaN its largest value.
struct Conversion {
  // The lowest bit of an element, counted through the rows of an operand.
  struct Element {
    u32 source;  // 0 or 1
    u32 from_bit, to_bit;
  };

  number::Format from, to;
  std::vector<Element> elements;
  bool divides = false;    // by the scale; otherwise it multiplies
  bool saturates = false;  // a finite value that is too large

  [[nodiscard]] u32 result_rows() const {
    return (elements.back().to_bit + static_cast<u32>(to.bits) + 31) / 32;
  }
};

// Rows have kMaxLanes lanes. The result overlaps no other; its bits outside the elements stay.
struct ConvertedRows {
  std::array<const u32*, 2> sources;
  const u32* scale;   // an f32 of which only the exponent counts; or null
  const u32* random;  // for the first element, and advanced as by v_prng_b32 for each; or null
  u32* result;
  u32 lanes;
};

using Converter = void(const Conversion&, const ConvertedRows&);
extern const PerLevel<Converter> kConvert;

// The rows hold shadows. An element is undefined if a bit of its source is, or of the scale's
// exponent, or of the random word.
extern const PerLevel<Converter> kConvertShadows;

}  // namespace wavecheck::wave::matrix
