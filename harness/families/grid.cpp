// The grid family: device/grid against reference/movement.
#include <limits>

#include "device/grid/arguments.hpp"
#include "harness/families/built_in.hpp"
#include "harness/families/parts.hpp"
#include "reference/movement.hpp"

namespace wavecheck::harness {
namespace {

const Words kForms{"run_time", "compile_time"};
constexpr std::int64_t kMostTiles = 1 << 24, kMostSurplus = 1 << 10;

enum BufferIndex : std::size_t { ids_buffer, takers_buffer };

// What is too large for an int is as wrong as 0.
int number_of(const Config& config, std::string_view name, int fallback) {
  const std::int64_t value = config.integer_or(name, fallback);
  return value < 0 || value > std::numeric_limits<int>::max() ? 0 : static_cast<int>(value);
}

struct Instance {
  explicit Instance(const Config& config)
      : remap{number_of(config, "wgm", device::Remap{}.wgm),
              number_of(config, "num_xcds", device::Remap{}.chiplets),
              number_of(config, "chunk", device::Remap{}.chunk)} {
    if (choice_of(config, "form", kForms) == 1)
      fixed = {number_of(config, "num_pid_m", 1), number_of(config, "num_pid_n", 1)};
  }

  [[nodiscard]] KernelSource source(const Machine& machine) const {
    return {"device/grid/kernel.hpp", "sign_tiles", machine.wave_size, "GridArguments",
            fmt::format("sign_tiles<Remap{{{}, {}, {}}}{}>", remap.wgm, remap.chiplets, remap.chunk,
                        fixed ? fmt::format(", Grid{{{}, {}}}", fixed->rows, fixed->columns) : "")};
  }

  [[nodiscard]] device::Grid grid(const Problem& problem) const {
    const device::Grid grid = fixed.value_or(device::Grid{
        static_cast<int>(read(problem, "rows", 1)), static_cast<int>(read(problem, "columns", 1))});
    if (const char* reason = remap_refusal(remap, grid)) device::refuse(reason);
    device::require_within("the number of tiles", std::int64_t{grid.rows} * grid.columns, 1,
                           kMostTiles);
    return grid;
  }

  device::Remap remap;
  std::optional<device::Grid> fixed;
};

Verdict refusal(const Config& config, const Machine& /*machine*/) {
  if (Verdict verdict = check_word(config, "form", kForms)) return verdict;
  const Instance instance(config);
  const char* reason = remap_refusal(instance.remap, instance.fixed.value_or(device::Grid{}));
  if (reason == nullptr) return {};
  return broken("remap", "{}, in {}", reason, to_text(config));
}

ProblemSpace problems(const Config& config, const Machine& /*machine*/) {
  const Instance instance(config);
  ProblemSpace space{{{"surplus", 0, 2}}};
  if (!instance.fixed) {
    space.ranges.push_back({"rows", 1, 40, instance.remap.wgm});
    space.ranges.push_back({"columns", 1, 40, instance.remap.chunk});
  }
  return space;
}

Tensor matrix_of(device::Grid grid) {
  return {number::kInt32, {grid.rows, grid.columns}, {grid.columns, 1}};
}

Job job(const Case& tested) {
  using device::GridArguments;
  const Instance instance(tested.config);
  const KernelSource source = instance.source(*tested.machine);
  const device::Grid grid = instance.grid(tested.problem);
  const std::int64_t surplus = read(tested.problem, "surplus", 0, kMostSurplus);
  return {source.text(),
          {output_buffer("ids", matrix_of(grid)), output_buffer("takers", matrix_of(grid))},
          {source.launch(grid.rows * grid.columns + surplus, bytes_of(GridArguments{.grid = grid}),
                         {{offsetof(GridArguments, ids), ids_buffer},
                          {offsetof(GridArguments, takers), takers_buffer}})}};
}

std::vector<Expectation> expectations(const Case& tested, const Job& /*job*/) {
  const Instance instance(tested.config);
  const device::Grid grid = instance.grid(tested.problem);
  const auto [wgm, chiplets, chunk] = instance.remap;
  reference::Remapped remapped =
      reference::remap_grid({grid.rows, grid.columns, wgm, chiplets, chunk});
  const auto itself = [](std::span<const std::int64_t> at) { return Owner{at[0]}; };
  const auto taker = [grid, takers = remapped.takers](std::span<const std::int64_t> at) {
    const auto tile = static_cast<std::size_t>(at[0] * grid.columns + at[1]);
    return Owner{static_cast<std::int64_t>(takers[tile])};
  };
  const Tensor ids{number::kInt32, {grid.rows * grid.columns}, {1}};
  return {{ids_buffer, ids, std::move(remapped.ids), {}, itself},
          {takers_buffer, matrix_of(grid), std::move(remapped.takers), {}, taker}};
}

}  // namespace

Family grid_family() {
  return {.name = "grid",
          .headers = device_headers(),
          .space = {{"form", values_of(kForms)},
                    {"wgm", {1, 2, 3, 8, 64}},
                    {"num_xcds", {1, 2, 6, 8}},
                    {"chunk", {1, 2, 5, 64}},
                    {"num_pid_m", {1, 5, 16, 37}},
                    {"num_pid_n", {1, 3, 16, 31}}},
          .budget = {.configs = 6, .cases = 24},
          .refusal = refusal,
          .text = [](const Config& config,
                     const Machine& machine) { return Instance(config).source(machine).text(); },
          .problems = problems,
          .job = job,
          .expectations = expectations};
}

}  // namespace wavecheck::harness
