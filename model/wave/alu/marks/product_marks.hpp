// Carries the marks of NaNs and infinities through a matrix product, which may also make some.
#pragma once

#include <functional>
#include <span>

#include "model/wave/alu/wide_function.hpp"

namespace wavecheck::wave {

struct FloatRows {
  RowRange rows;
  FloatCodes codes;
};

// Takes rows of flags for each source, and sets all bits of each element of the result that depends
// on a set one. It is the rule by which undefined bits spread.
using SpreadFlags = std::function<void(std::span<u32* const> sources, u32* result)>;

// `values` are the result's, which have yet to be written to its rows.
bool has_invalid_floats(const Wave& wave, const FloatRows& result, const u32* values);
void mark_product(Wave& wave, const Step* step, std::span<const FloatRows> sources,
                  const FloatRows& result, const u32* values, const SpreadFlags& spread);

}  // namespace wavecheck::wave
