#include "harness/families/contraction_bounds.hpp"

#include <cmath>
#include <limits>

namespace wavecheck::harness {
namespace {

using reference::Values;
using Fp32 = std::numeric_limits<float>;

template <class Change>
Values changed(Values values, Change change) {
  for (double& value : values) value = change(value);
  return values;
}

// The values that the fp32 accumulators can end with.
std::vector<Bound> bounds_of_sums(const ContractionInstance& instance,
                                  const ContractionInputs& inputs, const Values& sums) {
  const MatrixShape* shape = instance.matrix_shape();
  const double least_normal = std::ldexp(1, 1 - instance.in.format->bias);
  const auto sums_after = [&](auto change) {
    return reference::contract(inputs.size, changed(inputs.a, change), changed(inputs.b, change));
  };
  // A matrix unit aligns its products by their exponents, and a subnormal's is the least normal's.
  const Values magnitudes = sums_after([&](double x) {
    if (!std::isfinite(x) || x == 0) return 0.0;
    return shape != nullptr ? std::max(std::fabs(x), least_normal) : std::fabs(x);
  });
  const Values flushed =
      shape != nullptr && shape->flushes_inputs
          ? sums_after([&](double x) { return std::fabs(x) < least_normal ? 0 : x; })
          : sums;

  // A sparse instruction skips most zeros of A, so their products with NaN or infinity may not
  // count.
  const Values uncertain =
      shape != nullptr && shape->sparse
          ? reference::contract(inputs.size, changed(inputs.a, [](double x) { return x == 0; }),
                                changed(inputs.b, [](double x) { return !std::isfinite(x); }))
          : Values(sums.size());

  // Padding counts, since gfx1100 loses a little even when it adds zeros. A matrix unit truncates,
  // and may flush twice for each k. The reference's own roundings are those of a double.
  const std::int64_t tile = instance.kernel.k.tile;
  const auto roundings =
      static_cast<double>(device::ceil_div(inputs.size.k, tile) * tile + inputs.splits);
  const double unit = (shape != nullptr ? 0x1p-23 : 0x1p-24) + 0x1p-53;
  const double underflow = roundings * (shape != nullptr ? 2.0 * Fp32::min() : Fp32::denorm_min());

  const reference::Format& fp32 = reference::Format::named("fp32");
  std::vector<Bound> bounds;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double error = summation_error(roundings, unit) * magnitudes[i] + underflow;
    const std::array ends{fp32.round(sums[i] - error), fp32.round(sums[i] + error),
                          fp32.round(flushed[i] - error), fp32.round(flushed[i] + error)};
    const bool may_overflow = magnitudes[i] + error > Fp32::max();
    bounds.push_back(may_overflow || uncertain[i] != 0 ? Bound::anything() : Bound::spanning(ends));
  }
  return bounds;
}

}  // namespace

void expect_contraction(const ContractionInstance& instance, ContractionInputs inputs,
                        Expectation& expectation) {
  const reference::Format& in = reference::Format::named(instance.in.name);
  const reference::Format& out = reference::Format::named(instance.out.name);
  const auto add_one = [&](double x) { return in.round(static_cast<float>(x + 1)); };
  if (instance.a_adds_one) inputs.a = changed(inputs.a, add_one);
  if (instance.b_adds_one) inputs.b = changed(inputs.b, add_one);

  Values sums = reference::contract(inputs.size, inputs.a, inputs.b), ds(inputs.ds.size());
  std::vector<Bound> bounds;
  if (instance.in.format->is_integer())
    sums = changed(sums, [](double x) { return static_cast<std::int32_t>(std::llround(x)); });
  else
    bounds = bounds_of_sums(instance, inputs, sums);

  const auto finished = [&](double sum) {
    return out.round(reference::combine(instance.op, sum, ds));
  };
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (std::size_t d = 0; d < ds.size(); ++d) ds[d] = inputs.ds[d][i];
    expectation.values.push_back(finished(sums[i]));
    if (bounds.empty()) continue;
    // Each operation and each rounding is monotonic in the sum. Only zero times an infinite D
    // gives something that does not lie between the ends.
    const auto [low, high, or_nan] = bounds[i];
    const double nan = std::nan("");
    const std::array results = low > high ? std::array{finished(nan), finished(nan), finished(nan)}
                                          : std::array{finished(low), finished(high),
                                                       finished(std::clamp(0.0, low, high))};
    expectation.bounds.push_back(or_nan && low <= high ? Bound::anything()
                                                       : Bound::spanning(results));
  }
}

}  // namespace wavecheck::harness
