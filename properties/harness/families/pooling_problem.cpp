#include "properties/harness/families/pooling_problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "properties/harness/generators.hpp"

namespace wavecheck::harness {
namespace {

// Keeps the kernel's positions within an int, and the strides here within 64 bits.
constexpr std::int64_t kMaxLength = 1 << 14;
constexpr std::int64_t kMaxGap = std::int64_t{1} << 33;
constexpr std::int64_t kLastOrder = 5;  // N, H and W have six
constexpr auto kLastData = static_cast<std::int64_t>(Data::any_bits);

// What may be zero may be left out.
std::int64_t read(const Problem& problem, const std::string& name, std::int64_t least,
                  std::int64_t most = kMaxLength) {
  const std::int64_t value = least == 0 ? problem.integer_or(name, 0) : problem.integer(name);
  if (value < least || value > most)
    throw std::invalid_argument(
        fmt::format("'{}' is {}, but must be from {} to {}", name, value, least, most));
  return value;
}

reference::Window read_window(const Problem& problem, const std::string& taps,
                              const std::string& axis) {
  return {.taps = read(problem, taps, 1),
          .stride = read(problem, "stride_" + axis, 1),
          .dilation = read(problem, "dilation_" + axis, 1),
          .pad_left = read(problem, "pad_" + axis + "_left", 0),
          .pad_right = read(problem, "pad_" + axis + "_right", 0)};
}

// Zero if the window does not fit.
std::int64_t output_length(std::int64_t input_length, const reference::Window& window) {
  const std::int64_t span = (window.taps - 1) * window.dilation + 1;
  const std::int64_t slack = window.pad_left + input_length + window.pad_right - span;
  return slack < 0 ? 0 : slack / window.stride + 1;
}

bool window_fits(const Problem& problem) {
  return output_length(problem.integer("H"), read_window(problem, "Y", "h")) > 0 &&
         output_length(problem.integer("W"), read_window(problem, "X", "w")) > 0;
}

// Channels are adjacent. The other axes lie in any order, and a gap follows each pixel.
Tensor lay_out(const Problem& problem, const std::string& side, const number::Format& format,
               std::vector<std::int64_t> extents) {
  std::array<std::size_t, 3> slowest_first{0, 1, 2};
  for (std::int64_t order = read(problem, side + "_order", 0, kLastOrder); order > 0; --order)
    std::ranges::next_permutation(slowest_first);

  std::vector<std::int64_t> strides(extents.size(), 1);
  std::int64_t stride = extents.back() + read(problem, side + "_gap", 0);
  for (const std::size_t axis : {slowest_first[2], slowest_first[1], slowest_first[0]}) {
    strides[axis] = stride;
    stride *= extents[axis];
  }
  strides[slowest_first[0]] += read(problem, "outer_gap", 0, kMaxGap);
  return {format, std::move(extents), std::move(strides)};
}

}  // namespace

PoolingProblem::PoolingProblem(const Problem& problem, const number::Format& format)
    : height(read_window(problem, "Y", "h")),
      width(read_window(problem, "X", "w")),
      input(lay_out(problem, "in", format,
                    {read(problem, "N", 1), read(problem, "H", 1), read(problem, "W", 1),
                     read(problem, "C", 1)})),
      output(lay_out(problem, "out", format,
                     {input.extents[0], output_length(input.extents[1], height),
                      output_length(input.extents[2], width), input.extents[3]})),
      data(static_cast<Data>(read(problem, "data", 0, kLastData))),
      data_seed(static_cast<std::uint64_t>(problem.integer_or("data_seed", 0))) {
  if (!window_fits(problem))
    throw std::invalid_argument("the window is larger than the padded input");
}

rc::Gen<Problem> PoolingProblem::generator(std::int64_t channel_tile) {
  return problems_in({{"N", 1, 3},
                      {"H", 1, 17},
                      {"W", 1, 17},
                      {"C", 1, 4 * channel_tile + 5, channel_tile},
                      {"Y", 1, 4},
                      {"X", 1, 4},
                      {"stride_h", 1, 3},
                      {"stride_w", 1, 3},
                      {"dilation_h", 1, 3},
                      {"dilation_w", 1, 3},
                      {"pad_h_left", 0, 3},
                      {"pad_h_right", 0, 3},
                      {"pad_w_left", 0, 3},
                      {"pad_w_right", 0, 3},
                      {"in_order", 0, kLastOrder},
                      {"in_gap", 0, 2 * channel_tile, channel_tile},
                      {"out_order", 0, kLastOrder},
                      {"out_gap", 0, 2 * channel_tile, channel_tile},
                      {"outer_gap", 0, 2 * channel_tile, channel_tile},
                      {"data", 0, kLastData},
                      {"data_seed", 0, 999}},
                     window_fits);
}

}  // namespace wavecheck::harness
