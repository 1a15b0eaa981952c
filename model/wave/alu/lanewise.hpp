// The helpers with which the files of model/wave/instructions define vector instructions.
#pragma once

#include "model/wave/alu/floats.hpp"
#include "model/wave/alu/integers.hpp"
#include "model/wave/alu/lane_function.hpp"
#include "model/wave/alu/vector_op.hpp"

namespace wavecheck::wave {

// 16-bit instructions that came with op_sel, and so leave the other half of their register alone.
constexpr VectorTraits kKeepsHalf{.keeps_half = true};

constexpr VectorTraits kInRange{.in_range = true};
constexpr VectorTraits kSeesSetting{.sees_setting = true};

template <class Body>
VectorOp vector_op(Body body, const VectorTraits& traits = {}) {
  return {lane_function(body, traits.spread), traits};
}

template <class Exact, class Wide, class... Parameters>
struct Narrowing {
  template <class T, Op Tag>
  static VectorOp op(const VectorTraits& traits) {
    const auto wrapped = [](Parameters... a) { return static_cast<T>(Exact{}(a...)); };
    return {lane_function(fused_as<Tag>(wrapped), traits.spread), traits,
            lane_function([](Parameters... a) { return saturated<T>(Exact{}(a...)); })};
  }
};

// `Exact` gives the result in a wider type. It wraps to T, or saturates under `clamp`.
template <class T, class Exact>
VectorOp saturable_op(Exact, const VectorTraits& traits) {
  return ApplierFor<Narrowing, Exact>::template op<T, kOpOf<Exact>>(traits);
}

template <class Body, class Result, class... Parameters>
struct Rectifying {
  static constexpr Function kFunction =
      lane_function([](Parameters... a) { return greater(Body{}(a...), Result{0}); });
};

class Lanewise {
 public:
  explicit Lanewise(InstructionSet& set) : set_(set) {}

  template <class Body>
  void operator()(std::string_view names, Body body, const VectorTraits& traits = {}) const {
    add_vector_op(set_, names, vector_op(body, traits));
  }

  template <class Body>
  void operator()(std::string_view names, Body body, Spread spread) const {
    (*this)(names, body, {.spread = spread});
  }

  // An integer instruction, and what it does under `clamp`.
  template <class Body, class Clamped>
  void clampable(std::string_view names, Body body, Clamped clamped, Spread spread = {}) const {
    add_vector_op(set_, names,
                  {lane_function(body, spread), {.spread = spread}, lane_function(clamped)});
  }

  // Here `clamp` turns a negative result into zero.
  template <class Body>
  void rectifiable(std::string_view names, Body body) const {
    add_vector_op(set_, names, {lane_function(body), {}, ApplierFor<Rectifying, Body>::kFunction});
  }

  template <class T, class Exact>
  void saturable(std::string_view names, Exact exact,
                 const VectorTraits& traits = {.spread = carry()}) const {
    add_vector_op(set_, names, saturable_op<T>(exact, traits));
  }

 private:
  InstructionSet& set_;
};

}  // namespace wavecheck::wave
