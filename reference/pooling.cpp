#include "reference/pooling.hpp"

#include <limits>
#include <stdexcept>
#include <unsupported/Eigen/CXX11/Tensor>
#include <utility>

namespace wavecheck::reference {
namespace {

using Eigen::Index;
using Tensor = Eigen::Tensor<double, 5, Eigen::RowMajor>;
using Indices = Eigen::array<Index, 5>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The offset of padding: above every real one, so that it never is the lowest.
constexpr double kNowhere = kInfinity;

Values offsets_of(const Pooling& pooling) {
  Values offsets{0};
  for (std::size_t axis = 0; axis < pooling.extents.size(); ++axis) {
    Values finer;
    for (const double start : offsets)
      for (Index i = 0; i < pooling.extents[axis]; ++i)
        finer.push_back(start + static_cast<double>(i * pooling.strides[axis]));
    offsets = std::move(finer);
  }
  return offsets;
}

// A column for each output element, and a row for each tap. One tap of all the windows is a slice
// of the padded input, thinned by the strides.
Eigen::ArrayXXd windows_of(const Pooling& pooling, const Values& input, double padding) {
  const Eigen::TensorMap<const Tensor> tensor(input.data(), Indices(pooling.extents));
  if (std::ssize(input) != tensor.size())
    throw std::invalid_argument("the input does not match its extents");

  Eigen::array<std::pair<Index, Index>, 5> pads{};
  Indices first_taps = pooling.extents, strides{1, 1, 1, 1, 1};
  for (std::size_t axis = 1; const Window& window : pooling.windows) {
    pads[axis] = {window.pad_left, window.pad_right};
    first_taps[axis] += window.pad_left + window.pad_right - (window.taps - 1) * window.dilation;
    if (first_taps[axis] < 1)
      throw std::invalid_argument("the window is larger than the padded input");
    strides[axis++] = window.stride;
  }
  const Tensor padded = tensor.pad(pads, padding);

  const auto& [depth, height, width] = pooling.windows;
  Eigen::ArrayXXd windows;
  for (Index z = 0, row = 0; z < depth.taps; ++z)
    for (Index y = 0; y < height.taps; ++y)
      for (Index x = 0; x < width.taps; ++x) {
        const Indices first{0, z * depth.dilation, y * height.dilation, x * width.dilation, 0};
        const Tensor tap = padded.slice(first, first_taps).stride(strides);
        windows.resize(depth.taps * height.taps * width.taps, tap.size());
        windows.row(row++) = Eigen::ArrayXd::Map(tap.data(), tap.size());
      }
  return windows;
}

}  // namespace

Extrema extrema(const Pooling& pooling, const Extremum& extremum, const Values& input) {
  const Eigen::ArrayXXd values = windows_of(pooling, input, 0);
  const Eigen::ArrayXXd offsets = windows_of(pooling, offsets_of(pooling), kNowhere);

  Extrema found;
  Eigen::ArrayXd scores, contenders;
  // Only the offsets of the taps for which `holds` is true stay, if there are any.
  const auto prefer = [&](const Eigen::Array<bool, Eigen::Dynamic, 1>& holds) {
    if ((holds && contenders != kNowhere).any()) contenders = holds.select(contenders, kNowhere);
  };
  for (Index element = 0; element < values.cols(); ++element) {
    scores = values.col(element) * (extremum.is_max ? 1 : -1);
    contenders = offsets.col(element);
    if (extremum.propagate_nan)
      prefer(scores.isNaN());
    else
      contenders = scores.isNaN().select(kNowhere, contenders);
    prefer(scores ==
           (scores.isNaN() || contenders == kNowhere).select(-kInfinity, scores).maxCoeff());
    if (extremum.orders_zeros) prefer(1 / scores == kInfinity);

    Index winner = 0;
    const bool any = contenders.minCoeff(&winner) != kNowhere;
    found.values.push_back(any ? values(winner, element) : extremum.identity);
    found.offsets.push_back(any ? contenders[winner] : -1);
  }
  return found;
}

Averages averages(const Pooling& pooling, bool count_include_pad, const Values& input) {
  const Eigen::ArrayXXd values = windows_of(pooling, input, 0);
  const Eigen::ArrayXXd counted =
      windows_of(pooling, Values(input.size(), 1), count_include_pad ? 1 : 0);

  Averages found;
  for (Index element = 0; element < values.cols(); ++element) {
    const auto taps = values.col(element);
    const double divisor = std::max(counted.col(element).sum(), 1.0);
    found.values.push_back(static_cast<double>(taps.cast<long double>().sum()) / divisor);
    found.divisors.push_back(divisor);
    found.magnitudes.push_back(taps.isFinite().select(taps.abs(), 0).sum());
  }
  return found;
}

}  // namespace wavecheck::reference
