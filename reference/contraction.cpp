#include "reference/contraction.hpp"

#include <stdexcept>
#include <unsupported/Eigen/CXX11/Tensor>

namespace wavecheck::reference {

Values contract(const ContractionSize& size, const Values& a, const Values& b) {
  using Input = Eigen::TensorMap<const Eigen::Tensor<double, 2, Eigen::RowMajor>>;
  using Output = Eigen::TensorMap<Eigen::Tensor<double, 2, Eigen::RowMajor>>;
  const auto [g, m, n, k] = size;
  if (std::ssize(a) != g * m * k || std::ssize(b) != g * n * k)
    throw std::invalid_argument("a factor does not match its extents");

  const Eigen::array<Eigen::IndexPair<int>, 1> over_k{{{1, 1}}};
  Values sums(static_cast<std::size_t>(g * m * n));
  for (std::int64_t batch = 0; batch < g; ++batch) {
    const Input rows(a.data() + batch * m * k, m, k), columns(b.data() + batch * n * k, n, k);
    Output(sums.data() + batch * m * n, m, n) = rows.contract(columns, over_k);
  }
  return sums;
}

double combine(Combination combination, double sum, std::span<const double> ds) {
  if (combination == Combination::pass_through) return sum;
  static const Format& fp32 = Format::named("fp32");
  double result = fp32.round(sum);
  for (const double d : ds) {
    const double operand = fp32.round(d);
    result = fp32.round(combination == Combination::multiply ? result * operand : result + operand);
  }
  return combination == Combination::add_relu && result < 0 ? 0 : result;
}

}  // namespace wavecheck::reference
