#include "python/tensor_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace wavecheck::python {
namespace {

void walk(u64 address, std::size_t axis, const TensorView& view,
          const std::function<void(u64)>& visit) {
  if (axis == view.shape.size()) return visit(address);
  for (i64 index = 0; index < view.shape[axis]; ++index)
    walk(address + static_cast<u64>(index * view.strides[axis]), axis + 1, view, visit);
}

i64 floor_of(i64 dividend, i64 divisor) { return dividend / divisor - i64{dividend % divisor < 0}; }

}  // namespace

void TensorView::for_each_element(const std::function<void(u64)>& visit) const {
  walk(address, 0, *this, visit);
}

std::string TensorView::index_text(u64 byte) const {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (strides[axis] != 0 && shape[axis] > 1) axes.push_back(axis);
  std::ranges::sort(axes, std::greater{},
                    [&](std::size_t axis) { return std::abs(strides[axis]); });
  // An axis of size 1 counts only if a step along it would pass all elements.
  const i64 extent = axes.empty() ? 1 : std::abs(strides[axes[0]]) * shape[axes[0]];
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 || std::abs(strides[axis]) < extent) continue;
    axes.insert(axes.begin(), axis);
    break;
  }

  std::vector<i64> index(shape.size());
  auto rest = static_cast<i64>(byte - Footprint(*this).begin());
  for (const std::size_t axis : axes) {
    const i64 steps = floor_of(rest, std::abs(strides[axis]));
    rest -= steps * std::abs(strides[axis]);
    index[axis] = strides[axis] > 0 ? steps : shape[axis] - 1 - steps;
  }
  const std::string text = fmt::format("{}", fmt::join(index, ", "));
  if (rest >= 0 && static_cast<u64>(rest) < item_bytes) return "[" + text + "]";
  return fmt::format("[{}] {} {} bytes", text, rest < 0 ? '-' : '+', std::abs(rest));
}

std::string TensorView::shape_text() const {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

Footprint::Footprint(const TensorView& view) : begin_(view.address), end_(view.address) {
  if (std::ranges::count(view.shape, 0) != 0) return;
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const Axis whole{static_cast<u64>(std::abs(view.strides[axis])),
                     static_cast<u64>(view.shape[axis])};
    if (view.strides[axis] < 0) begin_ -= (whole.size - 1) * whole.stride;
    if (whole.size > 1) axes.push_back(whole);
  }
  std::ranges::sort(axes, {}, &Axis::stride);
  u64 extent = run_bytes_ = view.item_bytes;
  for (const Axis& axis : axes) {
    if (axis.stride == 0) continue;
    // Where the steps along an axis overlap or interleave, all between them counts as covered.
    const bool joins = axis.stride < extent || (axis.stride == extent && axes_.empty());
    extent += (axis.size - 1) * axis.stride;
    if (joins) {
      axes_.clear();
      run_bytes_ = extent;
    } else {
      axes_.insert(axes_.begin(), axis);
    }
  }
  end_ = begin_ + extent;
}

u64 Footprint::run_from(u64 address) const {
  if (address < begin_ || address >= end_) return 0;
  u64 rest = address - begin_;
  for (const auto [stride, size] : axes_) {
    if (rest / stride >= size) return 0;
    rest %= stride;
  }
  return rest < run_bytes_ ? run_bytes_ - rest : 0;
}

void Footprint::for_each_run(const std::function<void(u64, u64)>& visit) const {
  if (begin_ == end_) return;
  TensorView starts{.address = begin_};
  for (const auto [stride, size] : axes_) {
    starts.shape.push_back(static_cast<i64>(size));
    starts.strides.push_back(static_cast<i64>(stride));
  }
  starts.for_each_element([&](u64 address) { visit(address, run_bytes_); });
}

}  // namespace wavecheck::python
