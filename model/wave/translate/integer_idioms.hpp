// Pairs of 32-bit integer steps that one fused step can do. Most come from a division by a value
// that is known only at run time, which compilers spell out in about twenty instructions.
#pragma once

#include <optional>

#include "model/wave/translate/typed_step.hpp"

namespace wavecheck::wave {

// Whether with_integer_work may give anything for this maker.
bool may_begin_integer_idiom(Op maker);

// What stands for `reader` once `maker` is gone, if there is such a step.
std::optional<TypedStep> with_integer_work(const TypedStep& maker, const TypedStep& reader);
// The same for a maker of Op::at_least_unsigned.
std::optional<TypedStep> with_comparison(const TypedStep& comparison, const TypedStep& reader);

}  // namespace wavecheck::wave
