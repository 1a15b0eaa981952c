#include "device/host/tensor.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace wavecheck::device {
namespace {

constexpr long long kMostOffset = 1LL << 56;

}  // namespace

void refuse(const std::string& reason) { throw std::invalid_argument(reason); }

void require_within(const std::string& name, long long value, long long least, long long most) {
  if (value < least || value > most)
    refuse(name + " is " + std::to_string(value) + ", but must be from " + std::to_string(least) +
           " to " + std::to_string(most));
}

std::string to_text(std::span<const long long> lengths) {
  std::string text;
  for (const long long length : lengths)
    text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "(" + text + ")";
}

void require_tensor(const std::string& name, const HostTensor& tensor, int rank) {
  if (std::ssize(tensor.lengths) != rank || std::ssize(tensor.strides) != rank)
    refuse(name + " has the lengths " + to_text(tensor.lengths) + " and the strides " +
           to_text(tensor.strides) + ", but its rank is " + std::to_string(rank));
  for (std::size_t axis = 0; axis < tensor.lengths.size(); ++axis) {
    const std::string of_axis = " " + std::to_string(axis) + " of " + name;
    require_within("length" + of_axis, tensor.lengths[axis], 1, kMostCount);
    require_within("stride" + of_axis, tensor.strides[axis], 0, kMostOffset / tensor.lengths[axis]);
  }
}

void require_distinct(const std::string& name, const HostTensor& tensor) {
  std::vector<std::pair<long long, long long>> axes;
  for (std::size_t axis = 0; axis < tensor.lengths.size(); ++axis)
    if (tensor.lengths[axis] > 1) axes.emplace_back(tensor.strides[axis], tensor.lengths[axis]);
  std::ranges::sort(axes);
  long long reach = 0;
  for (const auto& [stride, length] : axes) {
    if (stride <= reach)
      refuse("the axes of " + name + " overlap: its lengths are " + to_text(tensor.lengths) +
             " and its strides " + to_text(tensor.strides));
    reach += (length - 1) * stride;
  }
}

long long last_offset(const HostTensor& tensor) {
  long long offset = 0;
  for (std::size_t axis = 0; axis < tensor.lengths.size(); ++axis)
    offset += (tensor.lengths[axis] - 1) * tensor.strides[axis];
  return offset;
}

Shape shape_of(const std::string& name, std::span<const long long> lengths, int vector) {
  Shape shape;
  long long size = 1;
  for (int axis = 0; long long length : lengths) {
    shape.last_length = static_cast<unsigned>(length);
    if (axis + 1 == std::ssize(lengths)) length = ceil_div<long long>(length, vector) * vector;
    size *= length;
    if (size > kMostCount)
      refuse(name + " has the lengths " + to_text(lengths) + ", whose product is above " +
             std::to_string(kMostCount));
    shape.lengths[axis++] = Divisor::of(static_cast<unsigned>(length));
  }
  shape.size = static_cast<unsigned>(size);
  return shape;
}

Strides strides_of(std::span<const long long> strides) {
  Strides all{};
  std::ranges::copy(strides, all.items);
  return all;
}

}  // namespace wavecheck::device
