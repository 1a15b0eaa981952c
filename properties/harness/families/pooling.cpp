// The pooling family: device/pooling against reference/pooling.
#include <fmt/core.h>
#include <rapidcheck/Gen.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>

#include "device/pooling/arguments.hpp"
#include "model/number/rounding.hpp"
#include "properties/harness/families/built_in.hpp"
#include "properties/harness/families/pooling_problem.hpp"

namespace wavecheck::harness {
namespace {

constexpr std::int64_t kMaxThreads = 1024;
constexpr std::int64_t kMaxVectorBytes = 16;
// What outputs hold before the launch, so that a missed store shows.
constexpr std::uint64_t kUnwritten = 0xa5a5a5a5a5a5a5a5;

enum BufferIndex : std::size_t { input_buffer, output_buffer, index_buffer };

const std::vector<Value>& dtypes() {
  static const std::vector<Value> names{"fp32", "fp16", "bf16", "fp64", "int8", "int32"};
  return names;
}

std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

struct Instance {
  Instance(const Config& config, const Target& target)
      : format(number::format_named(config.word("dtype"))),
        wave_size(target.wave_size),
        threads(config.integer("warp_m") * wave_size),
        channel_tile(config.integer("thread_tile_m")),
        output_index(config.flag("output_index")),
        propagate_nan(config.flag("propagate_nan")) {}

  [[nodiscard]] std::string name() const {
    return fmt::format("pool_{}_2d_max_{}_{}_{}x{}", format.name, output_index ? "idx" : "noidx",
                       propagate_nan ? "nan" : "nonan", threads, channel_tile);
  }

  number::Format format;
  std::int64_t wave_size, threads, channel_tile;
  bool output_index, propagate_nan;
};

std::optional<Refusal> refusal(const Config& config, const Target& target) {
  const std::string& dtype = config.word("dtype");
  if (std::ranges::count(dtypes(), Value(dtype)) == 0)
    return Refusal{"dtype", fmt::format("there is no kernel for '{}'", dtype)};

  const std::int64_t waves = config.integer("warp_m");
  if (waves < 1 || waves > kMaxThreads / target.wave_size)
    return Refusal{"block_size", fmt::format("{} waves of {} lanes are not from 1 to {} threads",
                                             waves, target.wave_size, kMaxThreads)};

  const std::int64_t tile = config.integer("thread_tile_m");
  if (tile < 1 || !std::has_single_bit(static_cast<std::uint64_t>(tile)))
    return Refusal{"power_of_two", fmt::format("thread_tile_m is {}", tile)};
  if (tile > kMaxVectorBytes * 8 / number::format_named(dtype).bits)
    return Refusal{"vector_width", fmt::format("{} elements of {} are more than {} bytes", tile,
                                               dtype, kMaxVectorBytes)};
  return std::nullopt;
}

std::string text(const Config& config, const Target& target) {
  const Instance instance(config, target);
  return fmt::format(R"(#include "device/pooling/max_pool.hpp"
WAVECHECK_KERNEL({0}) {1}(wavecheck::device::PoolArguments arguments) {{
  using namespace wavecheck::device;
  max_pool<{2}, {0}, {3}, {4}, {5}>(arguments);
}}
)",
                     instance.threads, instance.name(), instance.format.name, instance.channel_tile,
                     instance.output_index, instance.propagate_nan);
}

rc::Gen<Problem> problems(const Config& config, const Target& target) {
  return PoolingProblem::generator(Instance(config, target).channel_tile);
}

Tensor index_tensor(const PoolingProblem& problem) {
  return {number::kInt32, problem.output.extents, problem.output.strides};
}

device::PoolArguments arguments_of(const PoolingProblem& problem) {
  const auto strides = [](const Tensor& tensor) {
    return device::PixelStrides{tensor.strides[0], tensor.strides[1], tensor.strides[2]};
  };
  const auto axis = [&](std::size_t dimension, const reference::Window& window) {
    return device::PoolAxis{
        .input_length = static_cast<int>(problem.input.extents[dimension]),
        .output_length = static_cast<unsigned>(problem.output.extents[dimension]),
        .window = static_cast<int>(window.taps),
        .stride = static_cast<int>(window.stride),
        .dilation = static_cast<int>(window.dilation),
        .pad_left = static_cast<int>(window.pad_left)};
  };
  return {.input_strides = strides(problem.input),
          .output_strides = strides(problem.output),
          .h = axis(1, problem.height),
          .w = axis(2, problem.width),
          .batch = static_cast<unsigned>(problem.input.extents[0]),
          .channels = static_cast<unsigned>(problem.input.extents[3])};
}

// The number of the thread, in the whole grid, that writes this output element.
std::int64_t thread_of(const Instance& instance, const Tensor& output,
                       std::span<const std::int64_t> at) {
  const std::int64_t pixel = (at[0] * output.extents[1] + at[1]) * output.extents[2] + at[2];
  return pixel * ceil_div(output.extents[3], instance.channel_tile) + at[3] / instance.channel_tile;
}

Job job(const Case& tested) {
  constexpr std::size_t kMaxInt = std::numeric_limits<std::int32_t>::max();
  const Instance instance(tested.config, *tested.target);
  const PoolingProblem problem(tested.problem, instance.format);
  const Tensor& input = problem.input;
  const Tensor& output = problem.output;
  if (std::max(input.element_count(), output.element_count()) > kMaxInt)
    throw std::invalid_argument("a tensor has 2^31 elements or more");

  Job job{.text = text(tested.config, *tested.target)};
  // A read of a gap then wins its window.
  job.buffers.push_back(make_buffer("input", input, number::largest_code(input.format)));
  write_codes(job.buffers.back(), input, generate_data(input, problem.data, problem.data_seed));
  job.buffers.push_back(make_buffer("output", output, kUnwritten));

  const std::int64_t last_thread =
      thread_of(instance, output, output.coordinates_of(output.element_count() - 1));
  Launch& launch = job.launches.emplace_back(
      Launch{.kernel = instance.name(),
             .workgroups = {static_cast<std::uint32_t>(last_thread / instance.threads + 1), 1, 1},
             .threads = {static_cast<std::uint32_t>(instance.threads), 1, 1},
             .arguments = bytes_of(arguments_of(problem)),
             .pointers = {{offsetof(device::PoolArguments, input), input_buffer},
                          {offsetof(device::PoolArguments, output), output_buffer}}});
  if (instance.output_index) {
    if (job.buffers[input_buffer].size / input.element_bytes() - 1 > kMaxInt)
      throw std::invalid_argument("the input's offsets do not fit the int32 index output");
    job.buffers.push_back(make_buffer("index", index_tensor(problem), kUnwritten));
    launch.pointers.push_back({offsetof(device::PoolArguments, index), index_buffer});
  }
  return job;
}

// A maximum is one of its inputs, so there is no error bound.
std::vector<Expectation> expectations(const Case& tested, const Job& job) {
  const Instance instance(tested.config, *tested.target);
  const PoolingProblem problem(tested.problem, instance.format);
  const auto nhwc = [](const auto& list) {
    return reference::Nhwc{list[0], list[1], list[2], list[3]};
  };
  const std::uint64_t lowest =
      number::encode(instance.format, -std::numeric_limits<double>::infinity());
  reference::Pooled pooled =
      reference::max_pool({.extents = nhwc(problem.input.extents),
                           .strides = nhwc(problem.input.strides),
                           .height = problem.height,
                           .width = problem.width,
                           .propagate_nan = instance.propagate_nan,
                           .identity = number::decode(instance.format, lowest)},
                          read_values(job.buffers[input_buffer], problem.input));

  const auto owner = [instance, output = problem.output](std::span<const std::int64_t> at) {
    const std::int64_t thread = thread_of(instance, output, at);
    return Owner{.workgroup = thread / instance.threads,
                 .wave = thread % instance.threads / instance.wave_size,
                 .lane = thread % instance.wave_size};
  };
  std::vector<Expectation> expected{
      {output_buffer, problem.output, std::move(pooled.values), {}, owner}};
  if (instance.output_index)
    expected.push_back({index_buffer, index_tensor(problem), std::move(pooled.offsets), {}, owner});
  return expected;
}

}  // namespace

Family pooling_family() {
  return {.name = "pooling",
          .headers = device_headers(),
          .space = {{"dtype", dtypes()},
                    {"warp_m", {1, 2, 4}},
                    {"thread_tile_m", {1, 2, 4, 8}},
                    {"output_index", {false, true}},
                    {"propagate_nan", {false, true}}},
          .refusal = refusal,
          .text = text,
          .problems = problems,
          .job = job,
          .expectations = expectations};
}

}  // namespace wavecheck::harness
