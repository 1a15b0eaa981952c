#pragma once

#include <array>

#include "model/wave/lowering/lane_types.hpp"
#include "model/wave/state/step.hpp"

namespace wavecheck::wave {

// How undefined bits get from the sources to the result, and how NaNs and infinities do.
struct Spread {
  enum class Rule : u8 {
    any,       // one undefined bit makes the whole result undefined
    bitwise,   // a result bit depends on at most one bit of each source: masks, shifts, permutes
    carry,     // as bitwise, and then upward from the lowest undefined bit: sums and products
    any_used,  // as `any`, but only for the bits that the instruction looks at
    halves,    // each of two sources makes one half of the result
    order,     // a comparison is defined if it is the same for the least and the greatest values
    equality,  // or if a defined bit differs
  };

  // For a function whose result is a float.
  enum class Floats : u8 {
    computes,  // it may make a NaN or an infinity
    passes,    // it gives one only if a source is one; the result may also be an integer that packs
               // them
    divides,   // it finishes a division: the first source is an estimate, and does not count
    hides,     // it prepares a division, and what it gives does not count
  };

  Rule rule = Rule::any;
  u8 controls = 0;             // bit i: source i selects or shifts, so `any` holds for it
  bool wide_controls = false;  // otherwise only as many bits count as a shift of the value has
  Floats floats = Floats::computes;
};

template <class... Index>
constexpr Spread bitwise(Index... controls) {
  return {Spread::Rule::bitwise, static_cast<u8>((0 | ... | (1 << controls)))};
}

template <class... Index>
constexpr Spread carry(Index... controls) {
  return {Spread::Rule::carry, bitwise(controls...).controls};
}

constexpr Spread with_wide_controls(Spread spread) { return {spread.rule, spread.controls, true}; }
constexpr Spread passing(Spread::Rule rule = Spread::Rule::any) {
  return {.rule = rule, .floats = Spread::Floats::passes};
}
constexpr Spread order() { return {Spread::Rule::order}; }
constexpr Spread equality() { return {Spread::Rule::equality}; }
constexpr Spread any_used() { return {Spread::Rule::any_used}; }
constexpr Spread halves() { return {Spread::Rule::halves}; }

enum class Op : u8;  // see op.hpp

// An operation on one lane or on scalars, compiled into a step that applies it.
struct Function {
  PerLevel<Step::Run> run;
  Type result = Type::none;
  bool carries = false;
  std::array<Type, 4> sources{};
  Spread spread;
  Op op{};
  std::array<u64, 4> source_bits{all_bits_of(sources[0]), all_bits_of(sources[1]),
                                 all_bits_of(sources[2]), all_bits_of(sources[3])};

  [[nodiscard]] constexpr u32 source_count() const {
    u32 count = 0;
    while (count < sources.size() && sources[count] != Type::none) ++count;
    return count;
  }
};

// Wraps the function of one lane, and says that `Tag` computes the same.
template <Op Tag, class Body>
struct Tagged : Body {};

template <Op Tag, class Body>
constexpr Tagged<Tag, Body> fused_as(Body) {
  return {};
}

template <class Body>
inline constexpr Op kOpOf{};
template <Op Tag, class Body>
inline constexpr Op kOpOf<Tagged<Tag, Body>> = Tag;

// Gives Applier<Body, Result, Parameters...> for a lambda without captures.
template <template <class...> class Applier, class Body, class Result, class... Parameters>
Applier<Body, Result, Parameters...> applier_for(Result (Body::*)(Parameters...) const);

template <template <class...> class Applier, class Body>
using ApplierFor = decltype(applier_for<Applier>(&Body::operator()));

}  // namespace wavecheck::wave
