#include "reference/movement.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

namespace wavecheck::reference {
namespace {

using Eigen::Index;
using Matrix = Eigen::ArrayXXd;  // column-major

Values counting_to(Index count) {
  Values numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

Remapped remap_grid(const Remapping& remapping) {
  const auto [rows, columns, wgm, chiplets, chunk] = remapping;
  const Index count = rows * columns;

  // In a block of workgroups, each chiplet gets one row. Its ids are those rows, end to end.
  Values workgroups = counting_to(count);
  for (Index first = 0; first + chiplets * chunk <= count; first += chiplets * chunk) {
    const Matrix dealt = Matrix::Map(workgroups.data() + first, chiplets, chunk);
    Matrix::Map(workgroups.data() + first, chunk, chiplets) = dealt.transpose();
  }

  Remapped remapped{Values(workgroups.size()), Values(workgroups.size())};
  for (double id = 0; const double workgroup : workgroups)
    remapped.ids[static_cast<std::size_t>(workgroup)] = id++;

  // The ids fill one band after another, each by columns.
  for (Index row = 0; row < rows; row += wgm) {
    const Index height = std::min(wgm, rows - row);
    Matrix::Map(remapped.takers.data() + row * columns, columns, height) =
        Matrix::Map(workgroups.data() + row * columns, height, columns).transpose();
  }
  return remapped;
}

Values select(Values source, const Indices& extents, const std::vector<Indices>& chosen) {
  Index slabs = 1;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const Index length = extents[axis], taken = std::ssize(chosen[axis]);
    const Index inner = std::ssize(source) / slabs / length;
    Values result(static_cast<std::size_t>(slabs * taken * inner));
    const auto from = Matrix::Map(source.data(), inner, slabs * length);
    auto to = Matrix::Map(result.data(), inner, slabs * taken);
    for (Index slab = 0, column = 0; slab < slabs; ++slab)
      for (const Index index : chosen[axis]) {
        if (index < length) to.col(column) = from.col(slab * length + index);
        ++column;
      }
    source = std::move(result);
    slabs *= taken;
  }
  return source;
}

}  // namespace wavecheck::reference
