#include "reference/elementwise.hpp"

#include <Eigen/Core>
#include <stdexcept>

namespace wavecheck::reference {
namespace {

auto array_of(const Values& values) {
  return Eigen::ArrayXd::Map(values.data(), std::ssize(values));
}

Values list_of(const Eigen::ArrayXd& array) { return {array.begin(), array.end()}; }

}  // namespace

Values cast(const Values& values, const Format& to, Rounding rounding) {
  return list_of(array_of(values).unaryExpr([&](double x) { return to.round(x, rounding); }));
}

Values subtract_fp32(const Values& left, const Values& right) {
  if (left.size() != right.size()) throw std::invalid_argument("the operands differ in size");
  return cast(list_of(array_of(left) - array_of(right)), Format::named("fp32"));
}

}  // namespace wavecheck::reference
