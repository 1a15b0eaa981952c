#include "device/host/pooling.hpp"

namespace wavecheck::device {
namespace {

// A double then sums and divides 32-bit integers exactly, and a float holds the count.
constexpr long long kMostTapsOfAverage = 1 << 20;
constexpr long long kMostIndex = 0x7fffffff;

PoolAxis axis_of(const std::string& name, const PoolWindow& window, long long input_length) {
  require_within("the window along " + name, window.taps, 1, kMostCount);
  require_within("the stride along " + name, window.stride, 1, kMostCount);
  require_within("the dilation along " + name, window.dilation, 1, kMostCount);
  require_within("the left pad of " + name, window.pad_left, 0, kMostCount - input_length);
  require_within("the right pad of " + name, window.pad_right, 0,
                 kMostCount - input_length - window.pad_left);
  if (window.output_length(input_length) == 0)
    refuse("the window is larger than the padded input along " + name);
  return {static_cast<unsigned>(input_length), static_cast<unsigned>(window.stride),
          static_cast<unsigned>(window.dilation), static_cast<unsigned>(window.pad_left)};
}

}  // namespace

long long PoolWindow::output_length(long long input_length) const {
  const long long slack = pad_left + input_length + pad_right - ((taps - 1) * dilation + 1);
  return slack < 0 ? 0 : slack / stride + 1;
}

PoolLaunch plan_pooling(const PoolConfig& config, const PoolProblem& problem) {
  const HostTensor &input = problem.input, &output = problem.output;
  require_within("the number of windows", std::ssize(problem.windows), config.dimensions,
                 config.dimensions);
  require_tensor("the input", input, config.dimensions + 2);

  PoolArguments arguments{.input = input.data, .output = output.data, .index = problem.index};
  Lengths pooled = input.lengths, taps;
  for (int i = 0; const PoolWindow& window : problem.windows) {
    long long& length = pooled[static_cast<std::size_t>(i) + 1];
    arguments.axes[i] = axis_of({"DHW"[3 - config.dimensions + i]}, window, length);
    length = window.output_length(length);
    taps.push_back(window.taps);
    ++i;
  }

  require_tensor("the output", output, config.dimensions + 2);
  if (output.lengths != pooled)
    refuse("the output has the lengths " + to_text(output.lengths) + ", not " + to_text(pooled));
  require_distinct("the output", output);
  if (config.output_index && last_offset(input) > kMostIndex)
    refuse("the input's offsets do not fit the int32 index output");

  arguments.input_strides = strides_of(input.strides);
  arguments.output_strides = strides_of(output.strides);
  arguments.outputs = shape_of("the output", pooled, config.vector(input.element_bytes));
  arguments.taps = shape_of("the window", taps);
  if (config.op == PoolOp::avg)
    require_within("the size of an average's window", arguments.taps.size, 1, kMostTapsOfAverage);
  return {arguments, ceil_div(arguments.outputs.size, static_cast<unsigned>(config.m.block))};
}

}  // namespace wavecheck::device
