#include "device/host/contraction.hpp"

#include <algorithm>
#include <cstdint>

namespace wavecheck::device {
namespace {

using Span = std::span<const long long>;

// The axes of a tensor, or their strides, by what they count.
struct Groups {
  Span g, rows, columns;
};

class Operand {
 public:
  Operand(std::string name, const HostTensor& tensor, int g_rank, int row_rank, int column_rank)
      : name_(std::move(name)), tensor_(tensor) {
    require_tensor(name_, tensor, g_rank + row_rank + column_rank);
    const auto split = [&](Span all) {
      const auto g = static_cast<std::size_t>(g_rank), rows = static_cast<std::size_t>(row_rank);
      return Groups{all.first(g), all.subspan(g, rows), all.subspan(g + rows)};
    };
    lengths = split(tensor.lengths);
    strides = split(tensor.strides);
  }

  void require_lengths(const char* group, Span mine, const char* other, Span theirs) const {
    if (!std::ranges::equal(mine, theirs))
      refuse(name_ + " has the " + group + " lengths " + to_text(mine) + ", but " + other +
             " has " + to_text(theirs));
  }

  // The kernel takes it on trust that vectors are whole.
  void require_vectors(TensorLayout layout) const {
    if (layout.vector == 1) return;
    const long long* stride_along = &(layout.transposed ? strides.rows : strides.columns).back();
    const long long length = (layout.transposed ? lengths.rows : lengths.columns).back();
    const std::string vectors = name_ + " has vectors of " + std::to_string(layout.vector) +
                                " along axis " +
                                std::to_string(stride_along - tensor_.strides.data());
    if (*stride_along != 1) refuse(vectors + ", whose stride is " + std::to_string(*stride_along));
    if (length % layout.vector != 0)
      refuse(vectors + ", whose length is " + std::to_string(length));
    for (std::size_t axis = 0; const long long& stride : tensor_.strides)
      if (tensor_.lengths[axis++] > 1 && &stride != stride_along && stride % layout.vector != 0)
        refuse(vectors + ", which the stride " + std::to_string(stride) + " misaligns");
    const auto bytes = layout.vector * tensor_.element_bytes;
    if (reinterpret_cast<std::intptr_t>(tensor_.data) % bytes != 0)
      refuse(vectors + ", which its address misaligns");
  }

  [[nodiscard]] TensorArgument argument() const {
    return {tensor_.data, strides_of(strides.g), strides_of(strides.rows),
            strides_of(strides.columns)};
  }

  Groups lengths, strides;

 private:
  std::string name_;
  const HostTensor& tensor_;
};

unsigned tiles_along(const std::string& name, const Shape& shape, const ContractionAxis& axis) {
  const auto tile = static_cast<unsigned>(axis.tile);
  if (!axis.padded && shape.size % tile != 0)
    refuse(name + " is " + std::to_string(shape.size) + ", which without padding must be a " +
           "multiple of its tile, " + std::to_string(tile));
  return ceil_div(shape.size, tile);
}

// Dense, with the axis of E's vectors fastest. Returns the size of one split.
long long lay_out_partial_sums(const ContractionConfig& config, ContractionArguments& a) {
  long long stride = 1;
  const auto pack = [&](Strides& strides, const Shape& shape, int rank) {
    for (int axis = rank; axis-- > 0; stride *= shape.lengths[axis].value) strides[axis] = stride;
  };
  if (config.e.transposed) pack(a.partial_sums.rows, a.m, config.m.rank);
  pack(a.partial_sums.columns, a.n, config.n.rank);
  if (!config.e.transposed) pack(a.partial_sums.rows, a.m, config.m.rank);
  pack(a.partial_sums.g, a.g, config.g_rank);
  return stride;
}

ContractionArguments tensor_arguments(const ContractionConfig& config,
                                      const ContractionProblem& problem) {
  const int g = config.g_rank, m = config.m.rank, n = config.n.rank, k = config.k.rank;
  const Operand a("A", problem.a, g, m, k), b("B", problem.b, g, n, k), e("E", problem.e, g, m, n);
  b.require_lengths("G", b.lengths.g, "A", a.lengths.g);
  e.require_lengths("G", e.lengths.g, "A", a.lengths.g);
  e.require_lengths("M", e.lengths.rows, "A", a.lengths.rows);
  e.require_lengths("N", e.lengths.columns, "B", b.lengths.rows);
  b.require_lengths("K", b.lengths.columns, "A", a.lengths.columns);
  require_distinct("E", problem.e);
  a.require_vectors(config.a);
  b.require_vectors(config.b);
  e.require_vectors(config.e);

  ContractionArguments arguments{.a = a.argument(),
                                 .b = b.argument(),
                                 .e = e.argument(),
                                 .g = shape_of("G", e.lengths.g),
                                 .m = shape_of("M", e.lengths.rows),
                                 .n = shape_of("N", e.lengths.columns),
                                 .k = shape_of("K", a.lengths.columns)};
  require_within("the number of Ds", std::ssize(problem.ds), 0, kMostDs);
  for (int i = 0; const HostTensor& tensor : problem.ds) {
    const Operand d("D" + std::to_string(i), tensor, g, m, n);
    d.require_lengths("G", d.lengths.g, "E", e.lengths.g);
    d.require_lengths("M", d.lengths.rows, "E", e.lengths.rows);
    d.require_lengths("N", d.lengths.columns, "E", e.lengths.columns);
    arguments.d[i++] = d.argument();
  }
  return arguments;
}

}  // namespace

ContractionLaunch plan_contraction(const ContractionConfig& config,
                                   const ContractionProblem& problem) {
  ContractionLaunch launch{tensor_arguments(config, problem), 0};
  ContractionArguments& a = launch.arguments;

  a.tiles = {static_cast<int>(tiles_along("M", a.m, config.m)),
             static_cast<int>(tiles_along("N", a.n, config.n))};
  if (const char* reason = remap_refusal(config.remap, a.tiles)) refuse(reason);
  const auto [band_tiles, last_height] = bands_of(config.remap, a.tiles);
  a.bands = {Divisor::of(band_tiles), Divisor::of(last_height)};
  a.tile_count = Divisor::of(static_cast<unsigned>(a.tiles.rows * a.tiles.columns));

  // A split takes whole steps along K, so the last splits may be left with none.
  require_within("k_batch", problem.k_batch, 1, config.split_k ? kMostCount / config.k.tile : 1);
  a.splits = Divisor::of(static_cast<unsigned>(problem.k_batch));
  a.steps_per_split = ceil_div(tiles_along("K", a.k, config.k), a.splits.value);

  a.work = shape_of("the work (batches, splits, tiles)",
                    Lengths{a.g.size, a.splits.value, a.tile_count.value})
               .size;
  a.workgroups = a.work;
  if (config.persistent) {
    require_within("the number of workgroups", problem.most_workgroups, 1, kMostCount);
    a.workgroups = lesser(a.work, static_cast<unsigned>(problem.most_workgroups));
  }
  launch.workgroups = a.workgroups;

  if (config.split_k) {
    a.split_stride = lay_out_partial_sums(config, a);
    launch.workspace_bytes = static_cast<unsigned long long>(a.split_stride * problem.k_batch) * 4;
    launch.finishing_workgroups = a.work / a.splits.value;
  }
  return launch;
}

}  // namespace wavecheck::device
