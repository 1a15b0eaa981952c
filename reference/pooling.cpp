#include "reference/pooling.hpp"

#include <limits>
#include <stdexcept>
#include <unsupported/Eigen/CXX11/Tensor>
#include <utility>

namespace wavecheck::reference {
namespace {

using Eigen::Index;
using Tensor = Eigen::Tensor<double, 4, Eigen::RowMajor>;
using Indices = Eigen::array<Index, 4>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The offset of padding: above every real one, so that it never is the lowest.
constexpr double kNowhere = kInfinity;

Tensor offsets_of(const MaxPooling& pooling) {
  Tensor offsets(pooling.extents);
  for (Index n = 0; n < offsets.dimension(0); ++n)
    for (Index h = 0; h < offsets.dimension(1); ++h)
      for (Index w = 0; w < offsets.dimension(2); ++w)
        for (Index c = 0; c < offsets.dimension(3); ++c)
          offsets(n, h, w, c) =
              static_cast<double>(Eigen::Matrix<Index, 4, 1>(n, h, w, c)
                                      .dot(Eigen::Matrix<Index, 4, 1>(pooling.strides.data())));
  return offsets;
}

struct Windows {
  Nhwc extents;          // of the output
  Eigen::ArrayXXd taps;  // a column for each output element, a row for each tap
};

// One tap of all windows is a slice of the padded input, thinned by the strides.
Windows windows_of(const MaxPooling& pooling, const Tensor& input, double padding) {
  const Window& height = pooling.height;
  const Window& width = pooling.width;
  const Eigen::array<std::pair<Index, Index>, 4> pads{
      {{0, 0}, {height.pad_left, height.pad_right}, {width.pad_left, width.pad_right}, {0, 0}}};
  const Tensor padded = input.pad(pads, padding);

  Indices first_taps = padded.dimensions();
  first_taps[1] -= (height.taps - 1) * height.dilation;
  first_taps[2] -= (width.taps - 1) * width.dilation;
  if (first_taps[1] < 1 || first_taps[2] < 1)
    throw std::invalid_argument("the window is larger than the padded input");

  Windows windows;
  for (Index y = 0; y < height.taps; ++y)
    for (Index x = 0; x < width.taps; ++x) {
      const Tensor tap =
          padded.slice(Indices{0, y * height.dilation, x * width.dilation, 0}, first_taps)
              .stride(Indices{1, height.stride, width.stride, 1});
      windows.extents = tap.dimensions();
      windows.taps.resize(height.taps * width.taps, tap.size());
      windows.taps.row(y * width.taps + x) = Eigen::ArrayXd::Map(tap.data(), tap.size());
    }
  return windows;
}

}  // namespace

Pooled max_pool(const MaxPooling& pooling, std::span<const double> input) {
  Tensor tensor(pooling.extents);
  if (std::ssize(input) != tensor.size())
    throw std::invalid_argument("the input does not match its extents");
  std::copy(input.begin(), input.end(), tensor.data());
  const Windows values = windows_of(pooling, tensor, -kInfinity);
  const Windows offsets = windows_of(pooling, offsets_of(pooling), kNowhere);

  Pooled pooled{.extents = values.extents};
  Eigen::ArrayXd contenders;
  for (Index element = 0; element < values.taps.cols(); ++element) {
    const auto value = values.taps.col(element);
    const auto offset = offsets.taps.col(element);
    if (pooling.propagate_nan && value.isNaN().any()) {
      contenders = value.isNaN().select(offset, kNowhere);
    } else {
      const double maximum = value.isNaN().select(-kInfinity, value).maxCoeff();
      contenders = (value == maximum).select(offset, kNowhere);
    }
    Index winner = 0;
    const bool found = contenders.minCoeff(&winner) != kNowhere;
    pooled.values.push_back(found ? value[winner] : pooling.identity);
    pooled.offsets.push_back(found ? offset[winner] : -1);
  }
  return pooled;
}

}  // namespace wavecheck::reference
