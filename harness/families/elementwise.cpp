// The elementwise family: device/elementwise against reference/elementwise.
#include "reference/elementwise.hpp"

#include <bit>
#include <numeric>

#include "device/elementwise/arguments.hpp"
#include "harness/families/built_in.hpp"
#include "harness/families/owners.hpp"
#include "harness/families/parts.hpp"

namespace wavecheck::harness {
namespace {

using device::ceil_div;
using Op = device::ElementwiseOp;

// In the order of the enumerations.
const Words kOps{"cast", "in", "inout", "tuple", "set", "clear", "null", "redistribute"};
const Words kPaths{"plain", "packed", "toward_zero", "subdword"};
const Words kDtypes{"fp32", "fp16", "bf16", "fp8", "bf8"};
constexpr std::int64_t kMostSlots = 256;

enum BufferIndex : std::size_t { x_buffer, y_buffer, z_buffer };

struct Instance {
  Instance(const Config& config, const Machine& machine)
      : in(*find_dtype(config.word("dtype"), machine)),
        out(*find_dtype(config.word("out_dtype"), machine)),
        path(config.word_or("cast_path", "plain")),
        tile{static_cast<Op>(choice_of(config, "op", kOps)), tile_parameter(config, "block_m"),
             tile_parameter(config, "block_n"), tile_parameter(config, "warps"),
             tile_parameter(config, "thread_tile_n")},
        threads(tile.warps * machine.wave_size) {}

  [[nodiscard]] KernelSource source() const {
    const std::string_view op = kOps.begin()[static_cast<int>(tile.op)];
    return {"device/elementwise/kernel.hpp", fmt::format("{}_{}_{}", op, in.name, out.name),
            threads, "ElementwiseArguments",
            fmt::format("elementwise<{}, {}, CastPath::{}, "
                        "ElementwiseConfig{{ElementwiseOp::{}, {}, {}, {}, {}}}>",
                        in.name, out.name, path, op, tile.block_m, tile.block_n, tile.warps,
                        tile.vector)};
  }

  Dtype in, out;
  std::string path;
  device::ElementwiseConfig tile;
  std::int64_t threads;
};

Verdict check_instance(const Instance& instance, const Machine& machine) {
  const device::ElementwiseConfig& tile = instance.tile;
  for (const Dtype& dtype : {instance.in, instance.out})
    if (dtype.format->is_integer() || dtype.bytes() > 4)
      return broken("dtype", "{} is no float of up to 32 bits", dtype.name);
  if (tile.block_n % tile.vector != 0)
    return broken("thread_tile_alignment", "block_n {} is not a multiple of thread_tile_n {}",
                  tile.block_n, tile.vector);
  if (Verdict verdict = check_block_size(tile.warps, machine)) return verdict;

  const std::int64_t elements = std::int64_t{tile.block_m} * tile.block_n;
  const std::int64_t slots = elements / std::gcd(instance.threads, elements / tile.vector);
  if (slots > kMostSlots)
    return broken("registers", "a thread holds {} elements, more than {}", slots, kMostSlots);
  const bool moves =
      tile.op == Op::redistribute &&
      !layout::equivalent(striped_layout(tile.block_m, tile.block_n, tile.vector, instance.threads),
                          striped_layout(tile.block_m, tile.block_n, 1, instance.threads, true));
  return check_lds(moves ? elements * instance.in.bytes() : 0, machine);
}

Verdict refusal(const Config& config, const Machine& machine) {
  return first_broken(
      [&] { return check_word(config, "op", kOps); },
      [&] { return check_word(config, "cast_path", kPaths); },
      [&] { return check_dtype(config, "dtype", machine); },
      [&] { return check_dtype(config, "out_dtype", machine); },
      [&] { return check_positive(config, {"block_m", "block_n", "warps", "thread_tile_n"}); },
      [&] { return check_instance({config, machine}, machine); });
}

Placement placement(std::size_t buffer) {
  return {{"xyz"[buffer]}, static_cast<std::int64_t>(buffer) + 1, 1};
}

Tensor matrix(const Instance& instance, const Problem& problem, std::size_t buffer) {
  return placement(buffer).lay_out(problem,
                                   *(buffer == z_buffer ? instance.out : instance.in).format,
                                   {read(problem, "M", 1), read(problem, "N", 1)});
}

// What `set` writes.
float scalar_of(const Problem& problem) {
  const Tensor scalar{number::kFp32, {1}, {1}};
  return static_cast<float>(read_values(input_buffer("value", scalar, problem), scalar)[0]);
}

ProblemSpace problems(const Config& config, const Machine& machine) {
  const device::ElementwiseConfig tile = Instance(config, machine).tile;
  ProblemSpace space{
      {{"M", 1, 2 * tile.block_m + 1, tile.block_m}, {"N", 1, 2 * tile.block_n + 1, tile.block_n}}};
  for (const std::size_t buffer : {x_buffer, y_buffer, z_buffer})
    placement(buffer).add_ranges(space.ranges, 2, tile.vector, false);
  add_common_ranges(space.ranges, 3);
  return space;
}

Job job(const Case& tested) {
  using device::ElementwiseArguments;
  const Instance instance(tested.config, *tested.machine);
  Job job{.text = instance.source().text()};
  std::vector<device::MatrixArgument> matrices;
  for (const std::size_t buffer : {x_buffer, y_buffer, z_buffer}) {
    const Tensor tensor = matrix(instance, tested.problem, buffer);
    job.buffers.push_back(input_buffer(placement(buffer).name, tensor, tested.problem));
    matrices.push_back({nullptr, {tensor.strides[0]}, {tensor.strides[1]}});
  }

  const long long rows = read(tested.problem, "M", 1), columns = read(tested.problem, "N", 1);
  const auto across = ceil_div<long long>(columns, instance.tile.block_n);
  const ElementwiseArguments arguments{
      .x = matrices[x_buffer],
      .y = matrices[y_buffer],
      .z = matrices[z_buffer],
      .rows = device::shape_of("M", {&rows, 1}),
      .columns = device::shape_of("N", {&columns, 1}),
      .blocks_across = device::Divisor::of(static_cast<unsigned>(across)),
      .value_bits = std::bit_cast<unsigned>(scalar_of(tested.problem))};
  job.launches.push_back(instance.source().launch(
      ceil_div<long long>(rows, instance.tile.block_m) * across, bytes_of(arguments),
      {{offsetof(ElementwiseArguments, x), x_buffer},
       {offsetof(ElementwiseArguments, y), y_buffer},
       {offsetof(ElementwiseArguments, z), z_buffer}}));
  return job;
}

reference::Values before_cast(Op op, const std::vector<reference::Values>& operands, float scalar) {
  using reference::subtract_fp32;
  const reference::Values &x = operands[x_buffer], &y = operands[y_buffer], &z = operands[z_buffer];
  switch (op) {
    case Op::in:
    case Op::redistribute: return subtract_fp32(x, y);
    case Op::inout: return subtract_fp32(z, x);
    case Op::tuple: return subtract_fp32(y, subtract_fp32(z, x));
    case Op::set:
    case Op::clear: return reference::Values(z.size(), op == Op::set ? scalar : 0);
    default: return x;
  }
}

std::vector<Expectation> expectations(const Case& tested, const Job& job) {
  const Instance instance(tested.config, *tested.machine);
  const device::ElementwiseConfig& tile = instance.tile;
  std::vector<reference::Values> operands;
  for (const std::size_t buffer : {x_buffer, y_buffer, z_buffer})
    operands.push_back(read_values(job.buffers[buffer], matrix(instance, tested.problem, buffer)));

  const bool truncates = instance.path == "toward_zero" && tile.op != Op::set;
  const Tensor z = matrix(instance, tested.problem, z_buffer);
  const auto owner = [instance, across = ceil_div<std::int64_t>(z.extents[1], tile.block_n),
                      wave_size = tested.machine->wave_size](std::span<const std::int64_t> at) {
    const auto [op, block_m, block_n, warps, vector] = instance.tile;
    return owner_in(striped_layout(block_m, block_n, vector, instance.threads), at[0], at[1],
                    at[0] / block_m * across + at[1] / block_n, wave_size);
  };
  return {{z_buffer,
           z,
           reference::cast(
               before_cast(tile.op, operands, scalar_of(tested.problem)),
               reference::Format::named(instance.out.name),
               truncates ? reference::Rounding::toward_zero : reference::Rounding::nearest_even),
           {},
           owner}};
}

}  // namespace

Family elementwise_family() {
  return {.name = "elementwise",
          .headers = device_headers(),
          .space = {{"op", values_of(kOps)},
                    {"dtype", values_of(kDtypes)},
                    {"out_dtype", values_of(kDtypes)},
                    {"cast_path", values_of(kPaths)},
                    {"block_m", {1, 4, 12, 16}},
                    {"block_n", {16, 24, 64}},
                    {"warps", {1, 2, 3}},
                    {"thread_tile_n", {1, 2, 3, 4, 8}}},
          .budget = {.configs = 12, .cases = 72},
          .refusal = refusal,
          .text = [](const Config& config,
                     const Machine& machine) { return Instance(config, machine).source().text(); },
          .problems = problems,
          .job = job,
          .expectations = expectations};
}

}  // namespace wavecheck::harness
