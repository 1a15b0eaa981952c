// What a contraction may do to each element of A and B, and to each sum with its Ds. Any type with
// such an `apply` serves; its result is converted to the type that is wanted.
#pragma once

#include "device/tile/convert.hpp"

namespace wavecheck::device {

struct PassThrough {
  WAVECHECK_DEVICE static auto apply(auto x, auto... /*ds*/) { return x; }
};

struct AddOne {
  WAVECHECK_DEVICE static auto apply(auto x) { return widen(x) + 1; }
};

// These work in fp32, and take the Ds in order.
struct MultiDAdd {
  WAVECHECK_DEVICE static float apply(auto sum, auto... ds) {
    return (convert<float>(sum) + ... + convert<float>(ds));
  }
};

struct MultiDMultiply {
  WAVECHECK_DEVICE static float apply(auto sum, auto... ds) {
    return (convert<float>(sum) * ... * convert<float>(ds));
  }
};

struct MultiDAddRelu {
  WAVECHECK_DEVICE static float apply(auto sum, auto... ds) {
    const float total = MultiDAdd::apply(sum, ds...);
    return total < 0 ? 0 : total;
  }
};

}  // namespace wavecheck::device
