// The pooling family: device/pooling against reference/pooling.
#include "device/host/pooling.hpp"

#include <cmath>
#include <limits>

#include "harness/families/built_in.hpp"
#include "harness/families/owners.hpp"
#include "harness/families/pooling_config.hpp"
#include "reference/elementwise.hpp"
#include "reference/pooling.hpp"

namespace wavecheck::harness {
namespace {

using device::ceil_div;
using device::PoolOp;

// The taps, padding included, that a generated problem may cost.
constexpr std::int64_t kMostTaps = 1 << 16;

enum BufferIndex : std::size_t { of_input, of_output, of_indices };

// As a tile_engine test problem names them.
struct AxisNames {
  std::string length, taps, suffix;
};

std::vector<AxisNames> axes_of(const PoolingInstance& instance) {
  std::vector<AxisNames> axes{{"H", "Y", "h"}, {"W", "X", "w"}};
  if (instance.kernel.dimensions == 3) axes.insert(axes.begin(), {"D", "Z", "d"});
  return axes;
}

struct Shapes {
  Shapes(const PoolingInstance& instance, const Problem& problem)
      : input{read(problem, "N", 1)}, output(input) {
    for (const auto& [length, taps, axis] : axes_of(instance)) {
      windows.push_back({read(problem, taps, 1), read(problem, "stride_" + axis, 1),
                         read(problem, "dilation_" + axis, 1),
                         read(problem, "pad_" + axis + "_left", 0),
                         read(problem, "pad_" + axis + "_right", 0)});
      input.push_back(read(problem, length, 1));
      output.push_back(windows.back().output_length(input.back()));
    }
    input.push_back(read(problem, "C", 1));
    output.push_back(input.back());
  }

  Integers input, output;
  std::vector<device::PoolWindow> windows;
};

Placement input_placement(const PoolingInstance& instance) {
  return {"in", 2, static_cast<std::size_t>(instance.kernel.dimensions) + 1};
}

// The indices lie as the output does.
Placement output_placement(const PoolingInstance& instance) {
  return {"out", 1, input_placement(instance).fastest_axis, instance.kernel.output_index ? 4 : 0};
}

struct Tensors : Shapes {
  Tensors(const PoolingInstance& instance, const Problem& problem)
      : Shapes(instance, problem),
        in(input_placement(instance).lay_out(problem, *instance.in.format, input)),
        out(output_placement(instance).lay_out(problem, *instance.out.format, output)),
        index{number::kInt32, out.extents, out.strides} {}

  Tensor in, out, index;
};

ProblemSpace problems(const Config& config, const Machine& machine) {
  const PoolingInstance instance(config, machine);
  const std::int64_t vector = instance.vector();
  const bool is_flat = instance.kernel.dimensions == 2;
  ProblemSpace space{{{"N", 1, 3}, {"C", 1, 4 * vector + 5, vector}}};
  for (const auto& [length, taps, axis] : axes_of(instance))
    space.ranges.insert(space.ranges.end(), {{length, 1, is_flat ? 17 : 7},
                                             {taps, 1, is_flat ? 6 : 4},
                                             {"stride_" + axis, 1, 3},
                                             {"dilation_" + axis, 1, 3, 1, 1, 2},
                                             {"pad_" + axis + "_left", 0, 3, 1, 1, 2},
                                             {"pad_" + axis + "_right", 0, 3, 1, 1, 2}});
  for (const Placement& placement : {input_placement(instance), output_placement(instance)})
    placement.add_ranges(space.ranges, placement.fastest_axis + 1, vector, false);
  const bool may_be_far = !instance.kernel.output_index || instance.in.bytes() >= 4;
  add_common_ranges(space.ranges, may_be_far ? 2 : 1);

  space.is_valid = [instance](const Problem& problem) {
    const Shapes shapes(instance, problem);
    const std::int64_t block_m = instance.kernel.m.block, block_n = instance.kernel.n.block;
    std::int64_t taps = 1;
    for (const device::PoolWindow& window : shapes.windows) taps *= window.taps;
    const std::int64_t blocks =
        ceil_div(layout::product(shapes.output), block_m) * ceil_div(taps, block_n);
    return blocks > 0 && blocks <= std::max<std::int64_t>(kMostTaps / block_m / block_n, 6);
  };
  return space;
}

// It holds the padded input, and every tap of every window.
void require_room_for_reference(const Shapes& shapes, const device::PoolArguments& arguments) {
  constexpr double kMostValues = 1 << 27;
  auto padded = static_cast<double>(shapes.input.front() * shapes.input.back());
  for (std::size_t axis = 1; const device::PoolWindow& window : shapes.windows)
    padded *= static_cast<double>(window.pad_left + shapes.input[axis++] + window.pad_right);
  if (std::max(padded, 1.0 * arguments.outputs.size * arguments.taps.size) > kMostValues)
    device::refuse("the padded input, or all the windows together, have more than 2^27 elements");
}

Job job(const Case& tested) {
  using device::PoolArguments;
  const PoolingInstance instance(tested.config, *tested.machine);
  const Tensors tensors(instance, tested.problem);
  const device::PoolLaunch plan = device::plan_pooling(
      instance.kernel,
      {host_tensor(tensors.in), host_tensor(tensors.out), nullptr, tensors.windows});

  require_room_for_reference(tensors, plan.arguments);

  Job job{instance.source().text(),
          {input_buffer("input", tensors.in, tested.problem), output_buffer("output", tensors.out)},
          {instance.source().launch(plan.workgroups, bytes_of(plan.arguments),
                                    {{offsetof(PoolArguments, input), of_input},
                                     {offsetof(PoolArguments, output), of_output}})}};
  if (instance.kernel.output_index) {
    job.buffers.push_back(output_buffer("index", tensors.index));
    job.launches[0].pointers.push_back({offsetof(PoolArguments, index), of_indices});
  }
  return job;
}

reference::Pooling reference_problem(const Tensors& tensors) {
  const auto with_depth = [](Integers list) {
    if (list.size() == 4) list.insert(list.begin() + 1, 1);
    return reference::Ndhwc{list[0], list[1], list[2], list[3], list[4]};
  };
  reference::Pooling pooling{with_depth(tensors.in.extents), with_depth(tensors.in.strides)};
  for (std::size_t axis = 3 - tensors.windows.size(); const auto& window : tensors.windows)
    pooling.windows[axis++] = {window.taps, window.stride, window.dilation, window.pad_left,
                               window.pad_right};
  return pooling;
}

// A sum of n terms rounds n - 1 times, in any order, and the division once more. Three roundings in
// double are this function's and the reference's. Rounding to the output keeps the order of values.
template <class Sum>
std::vector<Bound> bounds_of(const reference::Averages& averages, const reference::Format& out) {
  using Limits = std::numeric_limits<Sum>;
  std::vector<Bound> bounds;
  for (std::size_t i = 0; i < averages.values.size(); ++i) {
    const double mean = averages.values[i], terms = averages.divisors[i];
    const double error = summation_error(terms + 3, Limits::epsilon() / 2) * averages.magnitudes[i];
    const double slack = error / terms + Limits::denorm_min();
    const bool may_overflow = averages.magnitudes[i] + error > Limits::max();
    bounds.push_back(may_overflow ? Bound::anything()
                                  : Bound::spanning(std::array{out.round(mean - slack),
                                                               out.round(mean + slack)}));
  }
  return bounds;
}

std::vector<Expectation> expectations(const Case& tested, const Job& job) {
  const PoolingInstance instance(tested.config, *tested.machine);
  const device::PoolConfig& kernel = instance.kernel;
  const Tensors tensors(instance, tested.problem);
  const reference::Values input = read_values(job.buffers[of_input], tensors.in);
  const reference::Format& out = reference::Format::named(instance.out.name);

  Integers rows = tensors.output;
  rows.back() = ceil_div(rows.back(), instance.vector()) * instance.vector();
  const auto owner = [instance, rows](std::span<const std::int64_t> at) {
    const std::int64_t row = layout::rank_of(at, rows);
    return owner_in(pooling_layout(instance.kernel, instance.wave_size), row, 0,
                    row / instance.kernel.m.block, instance.wave_size);
  };
  std::vector<Expectation> expected{{of_output, tensors.out, {}, {}, owner, 2}};

  if (kernel.op == PoolOp::avg) {
    const reference::Averages averages =
        reference::averages(reference_problem(tensors), kernel.count_include_pad, input);
    expected[0].values = reference::cast(averages.values, out);
    if (!instance.in.format->is_integer())
      expected[0].bounds = instance.in.bytes() == 8 ? bounds_of<double>(averages, out)
                                                    : bounds_of<float>(averages, out);
    return expected;
  }

  const reference::Format& in = reference::Format::named(instance.in.name);
  const bool is_max = kernel.op == PoolOp::max;
  reference::Extrema extrema = reference::extrema(reference_problem(tensors),
                                                  {.is_max = is_max,
                                                   .propagate_nan = kernel.propagate_nan,
                                                   .orders_zeros = !kernel.output_index,
                                                   .identity = is_max ? in.lowest() : in.highest()},
                                                  input);
  expected[0].values = reference::cast(extrema.values, out);
  if (kernel.output_index)
    expected.push_back({of_indices, tensors.index, std::move(extrema.offsets), {}, owner, 2});
  return expected;
}

// The code is unrolled, so it grows with the taps that a thread holds.
bool is_quick(const Config& config, const Machine& machine) {
  constexpr std::int64_t kMostSlots = 16;
  const device::PoolConfig kernel = PoolingInstance(config, machine).kernel;
  return kernel.m.block * kernel.n.block <=
         kMostSlots * kernel.m.warps * kernel.n.warps * machine.wave_size;
}

}  // namespace

Family pooling_family() {
  return {.name = "pooling",
          .headers = device_headers(),
          .space = pooling_space(),
          .budget = {.configs = 8, .cases = 96},
          .refusal = pooling_refusal,
          .text =
              [](const Config& config, const Machine& machine) {
                return PoolingInstance(config, machine).source().text();
              },
          .problems = problems,
          .job = job,
          .expectations = expectations,
          .is_quick = is_quick};
}

}  // namespace wavecheck::harness
