#include "harness/families/contraction_config.hpp"

#include <numeric>

namespace wavecheck::harness {
namespace {

using device::ContractionAxis;
using device::TensorLayout;

// Row- or column-major, for A (M x K), B (K x N) and E (M x N).
const Words kLayouts{"rcr", "rrr", "ccr", "crr", "rcc", "rrc", "ccc", "crc"};
// The last is the double-buffered one, and the others are one and the same.
const Words kPipelines{"compv3", "mem", "compv4"};
const Words kEpilogues{"default", "cshuffle"};
// In the order of reference::Combination.
const Words kOps{"PassThrough", "MultiDAdd", "MultiDMultiply", "MultiDAddRelu"};
const Words kFactorOps{"PassThrough", "AddOne"};
constexpr std::int64_t kWidestVector = 16, kMostRegisterBytes = 1024, kSumBytes = 4;

Dtype dtype_or(const Config& config, std::string_view name, const Dtype& fallback,
               const Machine& machine) {
  const Dtype* found = find_dtype(config.word_or(name, "default"), machine);
  return found != nullptr ? *found : fallback;
}

Dtype default_out(const Dtype& in, const Machine& machine) {
  return in.bytes() > 1 ? in : *find_dtype(in.format->is_integer() ? "int32" : "fp16", machine);
}

// 0 asks for the widest vector.
TensorLayout layout_of(bool transposed, int vector, const Dtype& dtype, int rows, int columns) {
  const int widest =
      std::gcd(static_cast<int>(kWidestVector / dtype.bytes()), transposed ? rows : columns);
  return {transposed, vector != 0 ? vector : widest};
}

Verdict check_counts(const ContractionInstance& instance) {
  const device::ContractionConfig& kernel = instance.kernel;
  const auto [least, most] = std::minmax({kernel.m.rank, kernel.n.rank, kernel.k.rank});
  if (kernel.g_rank < 0 || least < 1 || std::max(most, kernel.g_rank) > device::kMostAxes)
    return broken("rank",
                  "G, M, N and K have {}, {}, {} and {} axes; G may have 0 to 5, the others 1 to 5",
                  kernel.g_rank, kernel.m.rank, kernel.n.rank, kernel.k.rank);
  if (instance.d_count > device::kMostDs)
    return broken("num_d_tensors", "there may be 0 to {} Ds", device::kMostDs);
  if (instance.in.bytes() == 8 || *instance.in.format == number::kInt32)
    return broken("dtype", "there is no product of {}", instance.in.name);
  if (const char* reason = remap_refusal(kernel.remap)) return broken("remap", "{}", reason);
  if (kernel.structured_sparsity && (!kernel.matrix_unit || instance.a_adds_one))
    return broken("structured_sparsity", "it needs matrix_unit, and the a_op PassThrough");
  if (kernel.k.warps != 1) return broken("warp_k", "warp_k is {}, but must be 1", kernel.k.warps);
  return {};
}

Verdict check_tiles(const ContractionInstance& instance) {
  const device::ContractionConfig& kernel = instance.kernel;
  for (const auto& [name, axis] :
       {std::pair('m', kernel.m), std::pair('n', kernel.n), std::pair('k', kernel.k)})
    if (axis.tile % (axis.warps * axis.warp_tile) != 0)
      return broken("block_tile_coverage", "tile_{} {} is not a multiple of {} warp tiles of {}",
                    name, axis.tile, axis.warps, axis.warp_tile);

  const std::int64_t across = instance.machine->wave_size / 8;
  if (kernel.matrix_unit && instance.matrix_shape() == nullptr)
    return broken("matrix_shape", "{} has no {}matrix instruction for {}x{}x{} of {}",
                  instance.machine->name, kernel.structured_sparsity ? "usable sparse " : "",
                  kernel.m.warp_tile, kernel.n.warp_tile, kernel.k.warp_tile, instance.in.name);
  if (!kernel.matrix_unit && (kernel.m.warp_tile % 8 != 0 || kernel.n.warp_tile % across != 0))
    return broken("matrix_shape", "8x{} lanes do not cover a warp tile of {}x{}", across,
                  kernel.m.warp_tile, kernel.n.warp_tile);
  return {};
}

Verdict check_vector(char tensor, TensorLayout layout, const Dtype& dtype, int rows, int columns) {
  const int side = layout.transposed ? rows : columns;
  if (device::is_power_of_two(layout.vector) && layout.vector * dtype.bytes() <= kWidestVector &&
      side % layout.vector == 0)
    return {};
  return broken("vector_size",
                "vector_size_{} {} is no power of two, within {} bytes of {}, that divides {}",
                tensor, layout.vector, kWidestVector, dtype.name, side);
}

Verdict check_room(const ContractionInstance& instance) {
  const device::ContractionConfig& kernel = instance.kernel;
  const std::int64_t m = kernel.m.tile, n = kernel.n.tile, k = kernel.k.tile;
  const std::int64_t bytes = instance.in.bytes();
  const std::int64_t sums = instance.sums() * kSumBytes,
                     staged = instance.staged_elements() * bytes;
  if (std::max(sums, staged) > kMostRegisterBytes)
    return broken("registers", "a thread holds {} bytes of sums and {} of A and B; each may be {}",
                  sums, staged, kMostRegisterBytes);

  const auto aligned = [](std::int64_t size) {
    return device::ceil_div(size, kWidestVector) * kWidestVector;
  };
  const std::int64_t buffers = kernel.pipeline == device::Pipeline::double_buffer ? 2 : 1;
  const std::int64_t piece =
      kernel.epilogue == device::Epilogue::shuffled
          ? kSumBytes * kernel.m.warps * kernel.m.warp_tile * kernel.n.warps * kernel.n.warp_tile
          : 0;
  return check_lds(std::max(buffers * (aligned(m * k * bytes) + aligned(n * k * bytes)), piece),
                   *instance.machine);
}

Verdict check_instance(const ContractionInstance& instance) {
  const device::ContractionConfig& kernel = instance.kernel;
  const int m = kernel.m.tile, n = kernel.n.tile, k = kernel.k.tile;
  return first_broken(
      [&] { return check_counts(instance); },
      [&] { return check_block_size(kernel.m.warps * kernel.n.warps, *instance.machine); },
      [&] { return check_tiles(instance); },
      [&] { return check_vector('a', kernel.a, instance.in, m, k); },
      [&] { return check_vector('b', kernel.b, instance.in, n, k); },
      [&] { return check_vector('c', kernel.e, instance.out, m, n); },
      [&] { return check_room(instance); });
}

std::string spelled(const ContractionAxis& axis) {
  return fmt::format("{{{}, {}, {}, {}, {}}}", axis.rank, axis.tile, axis.warps, axis.warp_tile,
                     axis.padded);
}

std::string spelled(TensorLayout layout) {
  return fmt::format("{{{}, {}}}", layout.transposed, layout.vector);
}

std::string spelled(const device::ContractionConfig& kernel) {
  return fmt::format(
      "ContractionConfig{{{}, {}, {}, {}, {}, {}, {}, {}, Pipeline::{}, Epilogue::{}, {}, {}, "
      "Remap{{{}, {}, {}}}{}}}",
      kernel.g_rank, spelled(kernel.m), spelled(kernel.n), spelled(kernel.k), spelled(kernel.a),
      spelled(kernel.b), spelled(kernel.e), kernel.matrix_unit,
      kernel.pipeline == device::Pipeline::double_buffer ? "double_buffer" : "single_buffer",
      kernel.epilogue == device::Epilogue::shuffled ? "shuffled" : "direct", kernel.persistent,
      kernel.split_k, kernel.remap.wgm, kernel.remap.chiplets, kernel.remap.chunk,
      kernel.structured_sparsity ? ", true" : "");
}

}  // namespace

ContractionInstance::ContractionInstance(const Config& config, const Machine& on)
    : machine(&on),
      in(*find_dtype(config.word("dtype"), on)),
      out(dtype_or(config, "out_dtype", default_out(in, on), on)),
      even_d(dtype_or(config, "d_dtype", out, on)),
      d_count(static_cast<std::size_t>(config.integer_or("num_d_tensors", 0))),
      op(static_cast<reference::Combination>(choice_of(config, "op", kOps))),
      a_adds_one(choice_of(config, "a_op", kFactorOps) == 1),
      b_adds_one(choice_of(config, "b_op", kFactorOps) == 1),
      layout(kLayouts.begin()[choice_of(config, "layout", kLayouts)]),
      pipeline(kPipelines.begin()[choice_of(config, "pipeline", kPipelines)]) {
  const auto number = [&](std::string_view name, std::optional<int> fallback = {}) {
    return tile_parameter(config, name, fallback);
  };
  kernel = {
      .g_rank = number("num_dim_g", 1),
      .m = {number("num_dim_m", 1), number("tile_m"), number("warp_m"), number("warp_tile_m"),
            config.flag_or("pad_m", true)},
      .n = {number("num_dim_n", 1), number("tile_n"), number("warp_n"), number("warp_tile_n"),
            config.flag_or("pad_n", true)},
      .k = {number("num_dim_k", 1), number("tile_k"), number("warp_k", 1), number("warp_tile_k"),
            config.flag_or("pad_k", true)},
      .matrix_unit = config.flag_or("matrix_unit", true),
      .pipeline =
          pipeline == "compv4" ? device::Pipeline::double_buffer : device::Pipeline::single_buffer,
      .epilogue = static_cast<device::Epilogue>(choice_of(config, "epilogue", kEpilogues)),
      .persistent = config.flag_or("persistent", false),
      .split_k = config.flag_or("split_k", false),
      .remap = {number("wgm", device::Remap{}.wgm), number("num_xcds", device::Remap{}.chiplets),
                number("chunk", device::Remap{}.chunk)},
      .structured_sparsity = config.flag_or("structured_sparsity", false)};
  const int m = kernel.m.tile, n = kernel.n.tile, k = kernel.k.tile;
  kernel.a = layout_of(layout[0] == 'c', number("vector_size_a", 0), in, m, k);
  kernel.b = layout_of(layout[1] == 'r', number("vector_size_b", 0), in, n, k);
  kernel.e = layout_of(layout[2] == 'c', number("vector_size_c", 0), out, m, n);
}

std::int64_t ContractionInstance::staged_elements() const {
  const auto share = [&](std::int64_t rows, TensorLayout of) {
    const std::int64_t elements = rows * kernel.k.tile;
    return elements / std::gcd(threads(), elements / of.vector);
  };
  return share(kernel.m.tile, kernel.a) + share(kernel.n.tile, kernel.b);
}

const MatrixShape* ContractionInstance::matrix_shape() const {
  if (!kernel.matrix_unit || kernel.m.warp_tile != kernel.n.warp_tile) return nullptr;
  for (const MatrixShape& shape :
       kernel.structured_sparsity ? machine->sparse_shapes : machine->matrix_shapes)
    if (shape.side == kernel.m.warp_tile && kernel.k.warp_tile % shape.depth == 0 &&
        shape.input == *in.format)
      return &shape;
  return nullptr;
}

KernelSource ContractionInstance::source(std::string_view entry) const {
  const ContractionAxis &m = kernel.m, &n = kernel.n, &k = kernel.k;
  const auto word = [](bool flag) { return flag ? "True" : "False"; };
  std::string ds;
  for (std::size_t i = 0; i < std::min<std::size_t>(d_count, device::kMostDs + 1); ++i)
    ds += fmt::format("{}{}", i > 0 ? ", " : "", d(i).name);
  return {"device/contraction/kernel.hpp",
          fmt::format("batched_contraction_{}_{}_{}_{}_{}_{}_{}_{}_{}x{}x{}_{}x{}x{}_{}x{}x{}",
                      in.name.substr(0, in.name.find('_')), layout, pipeline,
                      kEpilogues.begin()[static_cast<int>(kernel.epilogue)], word(m.padded),
                      word(n.padded), word(k.padded), word(kernel.persistent), m.tile, n.tile,
                      k.tile, m.warps, n.warps, k.warps, m.warp_tile, n.warp_tile, k.warp_tile),
          threads(), "ContractionArguments",
          fmt::format("Contraction<{}, {}, Types<{}>, {}, {}, {}, {}>::{}", in.name, out.name, ds,
                      kOps.begin()[static_cast<int>(op)], spelled(kernel),
                      kFactorOps.begin()[a_adds_one], kFactorOps.begin()[b_adds_one], entry)};
}

std::string ContractionInstance::text() const {
  return source("contract").text() + (kernel.split_k ? source("finish_splits").text() : "");
}

ConfigSpace contraction_space() {
  return {{"dtype", {"fp16", "fp32", "bf16", "int8", "fp8"}},
          {"out_dtype", {"default", "fp32", "bf16"}},
          {"d_dtype", {"default", "fp32"}},
          {"num_d_tensors", {0, 1, 2}},
          {"op", values_of(kOps)},
          {"a_op", values_of(kFactorOps)},
          {"b_op", values_of(kFactorOps)},
          {"layout", {"rcr", "rrr", "ccr", "crc"}},
          {"num_dim_g", {0, 1, 2}},
          {"num_dim_m", {1, 2}},
          {"num_dim_n", {1, 2}},
          {"num_dim_k", {1, 2, 3}},
          {"tile_m", {16, 32, 64}},
          {"tile_n", {16, 32, 48}},
          {"tile_k", {16, 32, 64}},
          {"warp_m", {1, 2}},
          {"warp_n", {1, 2, 3}},
          {"warp_k", {1}},
          {"warp_tile_m", {16, 32}},
          {"warp_tile_n", {16, 32}},
          {"warp_tile_k", {4, 16, 32, 64}},
          {"vector_size_a", {0, 1, 4}},
          {"vector_size_b", {0, 1, 4}},
          {"vector_size_c", {0, 1}},
          {"pad_m", {false, true}},
          {"pad_n", {false, true}},
          {"pad_k", {false, true}},
          {"matrix_unit", {true, false}},
          {"pipeline", {"compv3", "compv4"}},
          {"epilogue", values_of(kEpilogues)},
          {"persistent", {false, true}},
          {"split_k", {false, true}},
          {"wgm", {1, 2}},
          {"num_xcds", {1, 2}},
          {"chunk", {1, 2}},
          {"structured_sparsity", {false, true}}};
}

Verdict contraction_refusal(const Config& config, const Machine& machine) {
  return first_broken([&] { return check_dtype(config, "dtype", machine); },
                      [&] { return check_dtype(config, "out_dtype", machine, "default"); },
                      [&] { return check_dtype(config, "d_dtype", machine, "default"); },
                      [&] { return check_word(config, "op", kOps); },
                      [&] { return check_word(config, "a_op", kFactorOps); },
                      [&] { return check_word(config, "b_op", kFactorOps); },
                      [&] { return check_word(config, "layout", kLayouts); },
                      [&] { return check_word(config, "pipeline", kPipelines); },
                      [&] { return check_word(config, "epilogue", kEpilogues); },
                      [&] {
                        return check_positive(config,
                                              {"tile_m", "tile_n", "tile_k", "warp_m", "warp_n",
                                               "warp_tile_m", "warp_tile_n", "warp_tile_k"});
                      },
                      [&] { return check_instance({config, machine}); },
                      [&] { return check_positive(config, {"wgm", "num_xcds", "chunk"}); });
}

}  // namespace wavecheck::harness
