// A tensor as the host describes it to a kernel. Whatever is refused here throws
// std::invalid_argument, with the name of the tensor or of the number at fault.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "device/tile/shape.hpp"

namespace wavecheck::device {

using Lengths = std::vector<long long>;

struct HostTensor {
  void* data = nullptr;  // on the device
  int element_bytes = 1;
  Lengths lengths, strides;  // in elements
};

// Kernels count in 31 bits, with room for a last, partial tile. Only offsets are wider.
constexpr long long kMostCount = (1LL << 31) - (1 << 20);

[[noreturn]] void refuse(const std::string& reason);
void require_within(const std::string& name, long long value, long long least, long long most);
std::string to_text(std::span<const long long> lengths);

// `rank` positive lengths, and as many strides that are not negative.
void require_tensor(const std::string& name, const HostTensor& tensor, int rank);
// No two elements of an output may share a place.
void require_distinct(const std::string& name, const HostTensor& tensor);

long long last_offset(const HostTensor& tensor);

// The last length is rounded up to a multiple of `vector`.
Shape shape_of(const std::string& name, std::span<const long long> lengths, int vector = 1);
Strides strides_of(std::span<const long long> strides);

}  // namespace wavecheck::device
