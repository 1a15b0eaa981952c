#include "fuzz/space/upstream_rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

namespace wavecheck::fuzz {
namespace {

using Verdict = std::optional<harness::Refusal>;

constexpr std::array<std::string_view, 8> kParameters{
    "block_m",     "block_n",     "warp_m",        "warp_n",
    "warp_tile_m", "warp_tile_n", "thread_tile_m", "thread_tile_n"};

// 0 for an unknown type.
std::int64_t element_bits(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, int>, 9> kTypes{{{"fp16", 16},
                                                                    {"bf16", 16},
                                                                    {"fp32", 32},
                                                                    {"int32", 32},
                                                                    {"fp64", 64},
                                                                    {"fp8", 8},
                                                                    {"bf8", 8},
                                                                    {"int8", 8},
                                                                    {"int4", 4}}};
  for (const auto& [type, bits] : kTypes)
    if (std::ranges::equal(name, type, {},
                           [](unsigned char letter) { return std::tolower(letter); }))
      return bits;
  return 0;
}

struct Side {
  char name;
  std::int64_t block, warps, warp_tile, thread_tile;

  [[nodiscard]] std::int64_t threads() const { return warp_tile / thread_tile; }
};
using Shape = std::array<Side, 2>;

template <class... Numbers>
Verdict broken(const char* rule, fmt::format_string<Numbers...> reason, Numbers&&... numbers) {
  return harness::Refusal{rule, fmt::format(reason, std::forward<Numbers>(numbers)...)};
}

// A warp tile of more threads than a wave has scales its longer side, or N in a tie.
std::int64_t scale_of(const Shape& shape, const Side& side, int wave_size) {
  const Side& longer = shape[0].threads() > shape[1].threads() ? shape[0] : shape[1];
  return &side == &longer ? shape[0].threads() * shape[1].threads() / wave_size : 1;
}

Verdict check_distribution(const Shape& shape, int wave_size) {
  if (shape[0].threads() * shape[1].threads() % wave_size != 0)
    return broken("warp_thread_distribution", "{}x{} threads are no multiple of {} lanes",
                  shape[0].threads(), shape[1].threads(), wave_size);
  for (const Side& side : shape)
    if (const std::int64_t scale = scale_of(shape, side, wave_size);
        __int128_t{side.block} * scale % (side.warps * side.warp_tile) != 0)
      return broken("block_tile_coverage",
                    "block_{0} {1} x {2} is no multiple of warp_{0} {3} x warp_tile_{0} {4}",
                    side.name, side.block, scale, side.warps, side.warp_tile);
  if (shape[0].warps * shape[1].warps > 1024 / wave_size)
    return broken("block_size", "{}x{} waves of {} lanes are more than 1024 threads",
                  shape[0].warps, shape[1].warps, wave_size);
  // The original takes 64 lanes here, whatever the target.
  for (const Side& side : shape)
    if (const std::int64_t scale = scale_of(shape, side, 64);
        __int128_t{side.block} * scale < side.warps * side.warp_tile)
      return broken(
          "repeat_factors",
          "with 64 lanes, block_{0} {1} x {2} is less than warp_{0} {3} x warp_tile_{0} {4}",
          side.name, side.block, scale, side.warps, side.warp_tile);
  return {};
}

Verdict check_tiles(const harness::Config& config, int wave_size, UpstreamRules::Mode mode) {
  std::array<std::int64_t, kParameters.size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = config.integer(kParameters[i]);
  const Shape shape{{{'m', values[0], values[2], values[4], values[6]},
                     {'n', values[1], values[3], values[5], values[7]}}};

  for (std::size_t i = 0; i < values.size(); ++i)
    if (values[i] <= 0) return broken("positivity", "{} is {}", kParameters[i], values[i]);
  for (const Side& side : shape)
    if (side.warp_tile % side.thread_tile != 0)
      return broken("thread_tile_alignment",
                    "warp_tile_{0} {1} is no multiple of thread_tile_{0} {2}", side.name,
                    side.warp_tile, side.thread_tile);
  if (mode == UpstreamRules::Mode::fast) return {};
  for (std::size_t i = 0; i < values.size(); ++i)
    if (!std::has_single_bit(static_cast<std::uint64_t>(values[i])))
      return broken("power_of_two", "{} is {}", kParameters[i], values[i]);
  if (Verdict verdict = check_distribution(shape, wave_size)) return verdict;
  const std::string& dtype = config.word("dtype");
  if (shape[0].thread_tile * element_bits(dtype) > 128)
    return broken("vector_load_alignment", "thread_tile_m {} of {} is more than 16 bytes",
                  shape[0].thread_tile, dtype);
  return {};
}

}  // namespace

UpstreamRules::UpstreamRules(std::string_view arch, Mode mode)
    : wave_size_(arch.starts_with("gfx9") ? 64 : 32), mode_(mode) {
  if (!arch.starts_with("gfx") || arch.size() == 3)
    throw std::invalid_argument(fmt::format("'{}' is no name of an AMD GPU, such as gfx942", arch));
}

Verdict UpstreamRules::operator()(const harness::Config& config) const {
  if (Verdict verdict = check_tiles(config, wave_size_, mode_)) return verdict;
  const std::string_view op = config.word_or("reduce_op", "max");
  if (op != "max" && config.flag_or("output_index", false))
    return broken("output_index", "only max has an index, not {}", op);
  return {};
}

bool UpstreamRules::knows_dtype(std::string_view name) { return element_bits(name) != 0; }

}  // namespace wavecheck::fuzz
