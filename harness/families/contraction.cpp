// The contraction family: device/contraction against reference/contraction.
#include "device/host/contraction.hpp"

#include <array>
#include <numeric>
#include <random>

#include "harness/families/built_in.hpp"
#include "harness/families/contraction_bounds.hpp"
#include "harness/families/owners.hpp"
#include "model/layout/grid/grid.hpp"

namespace wavecheck::harness {
namespace {

using device::ceil_div;
using device::ContractionArguments;
using device::ContractionAxis;
using layout::product;

// What a generated problem may cost.
constexpr std::int64_t kMostProducts = 1 << 21, kLeastMostSteps = 16;

enum BufferIndex : std::size_t { of_a, of_b, of_e, of_first_d };

// The lengths of G0, G1, ..., M0, ..., N0, ... and K0, ...
struct Shapes {
  Shapes(const device::ContractionConfig& kernel, const Problem& problem)
      : g(group(problem, 'G', kernel.g_rank)),
        m(group(problem, 'M', kernel.m.rank)),
        n(group(problem, 'N', kernel.n.rank)),
        k(group(problem, 'K', kernel.k.rank)) {}

  static Integers group(const Problem& problem, char name, int rank) {
    Integers lengths;
    for (int axis = 0; axis < rank; ++axis)
      lengths.push_back(read(problem, fmt::format("{}{}", name, axis), 1));
    return lengths;
  }

  [[nodiscard]] Integers extents(const Integers& rows, const Integers& columns) const {
    Integers all = g;
    all.insert(all.end(), rows.begin(), rows.end());
    all.insert(all.end(), columns.begin(), columns.end());
    return all;
  }

  Integers g, m, n, k;
};

struct Role {
  Placement placement;
  std::size_t rank;
  device::TensorLayout layout;
};

Role role_of(const device::ContractionConfig& kernel, std::size_t buffer) {
  const device::TensorLayout layout = buffer == of_a   ? kernel.a
                                      : buffer == of_b ? kernel.b
                                                       : kernel.e;
  const int rows = kernel.g_rank + (buffer == of_b ? kernel.n : kernel.m).rank;
  const int rank = rows + (buffer < of_e ? kernel.k : kernel.n).rank;
  const std::string name =
      buffer < of_first_d ? std::string{"abe"[buffer]} : fmt::format("d{}", buffer - of_first_d);
  return {{name, static_cast<std::int64_t>(buffer) + 1,
           static_cast<std::size_t>((layout.transposed ? rows : rank) - 1)},
          static_cast<std::size_t>(rank),
          layout};
}

// Bit i of NAME_broadcast says that the tensor is the same all along axis i.
Tensor broadcast(const Role& role, const Problem& problem, const Dtype& dtype,
                 const Integers& extents) {
  const std::int64_t mask =
      read(problem, role.placement.name + "_broadcast", 0, (1 << role.rank) - 1);
  Integers stored = extents;
  for (std::size_t axis = 0; axis < role.rank; ++axis)
    if ((mask >> axis & 1) != 0) stored[axis] = 1;
  Tensor tensor = role.placement.lay_out(problem, *dtype.format, stored);
  for (std::size_t axis = 0; axis < role.rank; ++axis)
    if (stored[axis] != extents[axis]) tensor.strides[axis] = 0;
  tensor.extents = extents;
  return tensor;
}

struct Planned : Shapes {
  Planned(const ContractionInstance& instance, const Problem& problem)
      : Shapes(instance.kernel, problem) {
    const auto role = [&](std::size_t buffer) { return role_of(instance.kernel, buffer); };
    tensors = {role(of_a).placement.lay_out(problem, *instance.in.format, extents(m, k)),
               role(of_b).placement.lay_out(problem, *instance.in.format, extents(n, k)),
               role(of_e).placement.lay_out(problem, *instance.out.format, extents(m, n))};
    device::ContractionProblem described{.a = host_tensor(tensors[of_a]),
                                         .b = host_tensor(tensors[of_b]),
                                         .e = host_tensor(tensors[of_e]),
                                         .k_batch = problem.integer_or("k_batch", 1),
                                         .most_workgroups = problem.integer_or("workgroups", 1)};
    for (std::size_t d = 0; d < instance.d_count; ++d) {
      tensors.push_back(broadcast(role(of_first_d + d), problem, instance.d(d), extents(m, n)));
      described.ds.push_back(host_tensor(tensors.back()));
    }
    launch = device::plan_contraction(instance.kernel, described);
  }

  std::vector<Tensor> tensors;  // in the order of the buffers
  device::ContractionLaunch launch;
};

// The last axis of a group carries the vectors, and the tiles if there is no padding.
void add_lengths(std::vector<Range>& ranges, char name, const ContractionAxis& axis,
                 std::initializer_list<int> vectors) {
  const std::int64_t tile = axis.tile, step = axis.padded ? std::max(vectors) : tile;
  for (int i = 0; i + 1 < axis.rank; ++i) ranges.push_back({fmt::format("{}{}", name, i), 1, 3});
  ranges.push_back({fmt::format("{}{}", name, axis.rank - 1), step,
                    (axis.rank == 1 ? 3 : 1) * tile + step, tile, step});
}

ProblemSpace problems(const Config& config, const Machine& machine) {
  const ContractionInstance instance(config, machine);
  const device::ContractionConfig& kernel = instance.kernel;
  const auto down = [](device::TensorLayout layout) {
    return layout.transposed ? layout.vector : 1;
  };
  const auto across = [](device::TensorLayout layout) {
    return layout.transposed ? 1 : layout.vector;
  };
  ProblemSpace space;
  std::vector<Range>& ranges = space.ranges;
  for (int i = 0; i < kernel.g_rank; ++i) ranges.push_back({fmt::format("G{}", i), 1, 3});
  add_lengths(ranges, 'M', kernel.m, {down(kernel.a), down(kernel.e)});
  add_lengths(ranges, 'N', kernel.n, {down(kernel.b), across(kernel.e)});
  add_lengths(ranges, 'K', kernel.k, {across(kernel.a), across(kernel.b)});
  ranges.push_back({"k_batch", 1, kernel.split_k ? 4 : 1});
  ranges.push_back({"workgroups", 1, kernel.persistent ? 5 : 1});
  const std::size_t tensors = of_first_d + instance.d_count;
  for (std::size_t buffer = 0; buffer < tensors; ++buffer) {
    const Role role = role_of(kernel, buffer);
    role.placement.add_ranges(ranges, role.rank, role.layout.vector, buffer < of_first_d);
    if (buffer >= of_first_d)
      ranges.push_back({role.placement.name + "_broadcast", 0, (1 << role.rank) - 1, 1, 1, 2});
  }
  add_common_ranges(ranges, static_cast<std::int64_t>(tensors));

  space.is_valid = [kernel](const Problem& problem) {
    const Shapes shapes(kernel, problem);
    const std::int64_t m = kernel.m.tile, n = kernel.n.tile, k = kernel.k.tile;
    const std::int64_t steps = product(shapes.g) * ceil_div(product(shapes.m), m) *
                               ceil_div(product(shapes.n), n) * ceil_div(product(shapes.k), k);
    return steps <=
           std::max(kMostProducts / (m * n * std::max<std::int64_t>(k, 64)), kLeastMostSteps);
  };
  return space;
}

// Clears two of each four elements along K, in any of the six ways.
void make_sparse(Buffer& buffer, const Tensor& a, std::int64_t depth, const Problem& problem) {
  constexpr std::array kKept{0b0011, 0b0101, 0b0110, 0b1001, 0b1010, 0b1100};
  std::mt19937_64 random(static_cast<std::uint64_t>(read(problem, "data_seed", 0)));
  Codes codes = read_codes(buffer, a);
  int kept = 0;
  for (std::int64_t element = 0; std::uint64_t& code : codes) {
    const std::int64_t place = element++ % depth % 4;
    if (place == 0) kept = kKept[random() % kKept.size()];
    if ((kept >> place & 1) == 0) code = 0;
  }
  write_codes(buffer, a, codes);
}

Job job(const Case& tested) {
  const ContractionInstance instance(tested.config, *tested.machine);
  const Planned planned(instance, tested.problem);
  Job job{.text = instance.text()};
  std::vector<Launch::Pointer> pointers{{offsetof(ContractionArguments, a), of_a},
                                        {offsetof(ContractionArguments, b), of_b},
                                        {offsetof(ContractionArguments, e), of_e}};
  for (const Tensor& tensor : planned.tensors) {
    const std::size_t buffer = job.buffers.size();
    const std::string name = role_of(instance.kernel, buffer).placement.name;
    job.buffers.push_back(buffer == of_e ? output_buffer(name, tensor)
                                         : input_buffer(name, tensor, tested.problem));
    if (buffer >= of_first_d)
      pointers.push_back({offsetof(ContractionArguments, d) +
                              (buffer - of_first_d) * sizeof(device::TensorArgument),
                          buffer});
  }
  if (instance.kernel.structured_sparsity)
    make_sparse(job.buffers[of_a], planned.tensors[of_a], product(planned.k), tested.problem);
  if (instance.kernel.split_k) {
    pointers.push_back({offsetof(ContractionArguments, partial_sums), job.buffers.size()});
    job.buffers.push_back({"workspace", planned.launch.workspace_bytes});
  }

  const Bytes arguments = bytes_of(planned.launch.arguments);
  job.launches.push_back(
      instance.source("contract").launch(planned.launch.workgroups, arguments, pointers));
  if (instance.kernel.split_k)
    job.launches.push_back(instance.source("finish_splits")
                               .launch(planned.launch.finishing_workgroups, arguments, pointers));
  return job;
}

// In the launch that writes E. `element` counts through all of it.
Owner owner_of(const ContractionInstance& instance, const ContractionArguments& arguments,
               std::int64_t element) {
  const device::ContractionConfig& kernel = instance.kernel;
  const std::int64_t rows = arguments.m.size, columns = arguments.n.size;
  const std::int64_t row = element / columns % rows, column = element % columns;
  const layout::GridRemap remap({arguments.tiles.rows, arguments.tiles.columns},
                                {kernel.remap.wgm, kernel.remap.chiplets, kernel.remap.chunk});
  const std::int64_t work = element / columns / rows * remap.grid_size() +
                            remap.inverse({row / kernel.m.tile, column / kernel.n.tile});

  const int piece_m = kernel.m.warps * kernel.m.warp_tile;
  const int piece_n = kernel.n.warps * kernel.n.warp_tile;
  const int vector = std::gcd(kernel.e.vector, kernel.e.transposed ? piece_m : piece_n);
  const bool is_striped = kernel.split_k || kernel.epilogue == device::Epilogue::shuffled;
  return owner_in(
      is_striped ? striped_layout(piece_m, piece_n, vector, instance.threads(), kernel.e.transposed)
                 : sums_layout(kernel.m, kernel.n, instance.matrix_shape(), *instance.machine),
      row, column, kernel.split_k ? work : work % arguments.workgroups,
      instance.machine->wave_size);
}

std::vector<Expectation> expectations(const Case& tested, const Job& job) {
  const ContractionInstance instance(tested.config, *tested.machine);
  const Planned planned(instance, tested.problem);
  const auto values = [&](std::size_t buffer) {
    return read_values(job.buffers[buffer], planned.tensors[buffer]);
  };
  ContractionInputs inputs{
      {product(planned.g), product(planned.m), product(planned.n), product(planned.k)},
      planned.launch.arguments.splits.value,
      values(of_a),
      values(of_b)};
  for (std::size_t d = 0; d < instance.d_count; ++d) inputs.ds.push_back(values(of_first_d + d));

  const Tensor& e = planned.tensors[of_e];
  const auto owner = [instance, arguments = planned.launch.arguments,
                      extents = e.extents](std::span<const std::int64_t> at) {
    return owner_of(instance, arguments, layout::rank_of(at, extents));
  };
  std::vector<Expectation> expected{{of_e, e, {}, {}, owner, planned.n.size()}};
  expect_contraction(instance, std::move(inputs), expected[0]);
  return expected;
}

// The code is unrolled, so it grows with what a thread holds.
bool is_quick(const Config& config, const Machine& machine) {
  constexpr std::int64_t kMostStaged = 32, kMostSums = 16;
  const ContractionInstance instance(config, machine);
  return instance.staged_elements() <= kMostStaged && instance.sums() <= kMostSums;
}

}  // namespace

Family contraction_family() {
  return {
      .name = "contraction",
      .headers = device_headers(),
      .space = contraction_space(),
      .budget = {.configs = 6, .cases = 48},
      .refusal = contraction_refusal,
      .text = [](const Config& config,
                 const Machine& machine) { return ContractionInstance(config, machine).text(); },
      .problems = problems,
      .job = job,
      .expectations = expectations,
      .is_quick = is_quick};
}

}  // namespace wavecheck::harness
