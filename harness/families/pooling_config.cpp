#include "harness/families/pooling_config.hpp"

#include "harness/families/owners.hpp"

namespace wavecheck::harness {
namespace {

using device::PoolOp;
using device::PoolTile;

const Words kOps{"max", "min", "avg"};  // in the order of PoolOp
const Words kDimensions{"2d", "3d"};
constexpr std::int64_t kMostSlots = 256;

// Of the reducer's State.
std::int64_t state_bytes(const PoolingInstance& instance) {
  const bool averages = instance.kernel.op == PoolOp::avg;
  const bool is_double = instance.in.bytes() == 8 || (averages && instance.in.format->is_integer());
  return (is_double ? 8 : 4) * (averages || instance.kernel.output_index ? 2 : 1);
}

Verdict check_lanes(const device::PoolConfig& kernel, std::int64_t wave_size) {
  for (const auto& [axis, tile] : {std::pair('m', kernel.m), std::pair('n', kernel.n)})
    if (tile.warp_tile % tile.thread_tile != 0)
      return broken("thread_tile_alignment",
                    "warp_tile_{0} {1} is not a multiple of thread_tile_{0} {2}", axis,
                    tile.warp_tile, tile.thread_tile);
  const std::int64_t m = kernel.m.warp_tile / kernel.m.thread_tile;
  const std::int64_t n = kernel.n.warp_tile / kernel.n.thread_tile;
  if (m * n % wave_size != 0)
    return broken("warp_thread_distribution",
                  "a warp tile of {}x{} thread tiles is not a multiple of {} lanes", m, n,
                  wave_size);
  if (wave_size % std::min(m, n) != 0)
    return broken("lane_split", "{} lanes do not span the shorter side of {}x{} thread tiles",
                  wave_size, m, n);
  return {};
}

Verdict check_coverage(char axis, const PoolTile& tile, std::int64_t lanes) {
  if (tile.block % (tile.warps * lanes * tile.thread_tile) == 0) return {};
  return broken("block_tile_coverage",
                "block_{} {} is not a multiple of {} waves x {} lanes x {} elements", axis,
                tile.block, tile.warps, lanes, tile.thread_tile);
}

Verdict check_instance(const PoolingInstance& instance, const Machine& machine) {
  const device::PoolConfig& kernel = instance.kernel;
  if (kernel.op == PoolOp::avg && kernel.output_index)
    return broken("output_index", "an average has no index");
  if (Verdict verdict = check_lanes(kernel, machine.wave_size)) return verdict;
  const auto [lanes_m, lanes_n] = pooling_lanes(kernel, machine.wave_size);
  if (Verdict verdict = check_coverage('m', kernel.m, lanes_m)) return verdict;
  if (Verdict verdict = check_coverage('n', kernel.n, lanes_n)) return verdict;
  const std::int64_t waves = kernel.m.warps * kernel.n.warps;
  if (Verdict verdict = check_block_size(waves, machine)) return verdict;
  const std::int64_t slots = kernel.m.block * kernel.n.block / (waves * machine.wave_size);
  if (slots > kMostSlots)
    return broken("registers", "a thread holds {} taps, more than {}", slots, kMostSlots);
  if (kernel.n.warps == 1) return {};
  return check_lds(kernel.m.block * kernel.n.warps * state_bytes(instance), machine);
}

}  // namespace

PoolingInstance::PoolingInstance(const Config& config, const Machine& machine)
    : in(*find_dtype(config.word("dtype"), machine)),
      out(config.word_or("out_dtype", "same") == "same"
              ? in
              : *find_dtype(config.word("out_dtype"), machine)),
      kernel{.dimensions = 2 + static_cast<int>(choice_of(config, "pooling_dim", kDimensions)),
             .op = static_cast<PoolOp>(choice_of(config, "reduce_op", kOps)),
             .output_index = config.flag_or("output_index", false),
             .propagate_nan = config.flag_or("propagate_nan", false),
             .count_include_pad = config.flag_or("count_include_pad", true),
             .m = {tile_parameter(config, "block_m"), tile_parameter(config, "warp_m"),
                   tile_parameter(config, "warp_tile_m"), tile_parameter(config, "thread_tile_m")},
             .n = {tile_parameter(config, "block_n"), tile_parameter(config, "warp_n"),
                   tile_parameter(config, "warp_tile_n"), tile_parameter(config, "thread_tile_n")}},
      wave_size(machine.wave_size) {}

KernelSource PoolingInstance::source() const {
  const PoolTile &m = kernel.m, &n = kernel.n;
  const std::string_view op = kOps.begin()[static_cast<int>(kernel.op)];
  const auto spelled = [](const PoolTile& tile) {
    return fmt::format("{{{}, {}, {}, {}}}", tile.block, tile.warps, tile.warp_tile,
                       tile.thread_tile);
  };
  return {"device/pooling/kernel.hpp",
          fmt::format("pool_{}_{}d_{}_{}_{}_{}x{}_{}x{}_{}x{}_{}x{}",
                      in.name.substr(0, in.name.find('_')), kernel.dimensions, op,
                      kernel.output_index ? "idx" : "noidx", kernel.propagate_nan ? "nan" : "nonan",
                      m.block, n.block, m.warps, n.warps, m.warp_tile, n.warp_tile, m.thread_tile,
                      n.thread_tile),
          m.warps * n.warps * wave_size, "PoolArguments",
          fmt::format("pool<{}, {}, PoolConfig{{{}, PoolOp::{}, {}, {}, {}, {}, {}}}>", in.name,
                      out.name, kernel.dimensions, op, kernel.output_index, kernel.propagate_nan,
                      kernel.count_include_pad, spelled(m), spelled(n))};
}

ConfigSpace pooling_space() {
  return {{"dtype", {"fp32", "fp16", "bf16", "fp64", "int32", "int8", "fp8", "bf8"}},
          {"out_dtype", {"same", "fp32", "bf16"}},
          {"pooling_dim", values_of(kDimensions)},
          {"reduce_op", values_of(kOps)},
          {"output_index", {false, true}},
          {"propagate_nan", {false, true}},
          {"count_include_pad", {true, false}},
          {"block_m", {16, 64, 96, 128}},
          {"block_n", {1, 4, 12, 16}},
          {"warp_m", {1, 2, 3}},
          {"warp_n", {1, 2, 3}},
          {"warp_tile_m", {16, 32, 64, 128}},
          {"warp_tile_n", {1, 2, 4, 8}},
          {"thread_tile_m", {1, 2, 4, 8}},
          {"thread_tile_n", {1, 2}}};
}

Verdict pooling_refusal(const Config& config, const Machine& machine) {
  return first_broken([&] { return check_dtype(config, "dtype", machine); },
                      [&] { return check_dtype(config, "out_dtype", machine, "same"); },
                      [&] { return check_word(config, "pooling_dim", kDimensions); },
                      [&] { return check_word(config, "reduce_op", kOps); },
                      [&] {
                        return check_positive(
                            config, {"block_m", "block_n", "warp_m", "warp_n", "warp_tile_m",
                                     "warp_tile_n", "thread_tile_m", "thread_tile_n"});
                      },
                      [&] { return check_instance({config, machine}, machine); });
}

}  // namespace wavecheck::harness
