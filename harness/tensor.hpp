// Strided tensors in a job's buffers. Lists of elements are dense, with the last axis fastest.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "harness/job.hpp"
#include "model/number/format.hpp"

namespace wavecheck::harness {

// The bit patterns of elements.
using Codes = std::vector<std::uint64_t>;

struct Tensor {
  number::Format format;  // of whole bytes
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;  // in elements; none is negative

  [[nodiscard]] std::size_t element_bytes() const;
  [[nodiscard]] std::size_t element_count() const;
  // Where each element lies, in bytes.
  [[nodiscard]] std::vector<std::uint64_t> byte_offsets() const;
  [[nodiscard]] std::vector<std::int64_t> coordinates_of(std::size_t element) const;
};

// A buffer that ends with the tensor's last element, and holds `filler` in all its elements and in
// the gaps between them. Wide gaps are left out.
Buffer make_buffer(std::string name, const Tensor& tensor, std::uint64_t filler);

void write_codes(Buffer& buffer, const Tensor& tensor, std::span<const std::uint64_t> codes);
Codes read_codes(const Buffer& buffer, const Tensor& tensor);
std::vector<double> read_values(const Buffer& buffer, const Tensor& tensor);

}  // namespace wavecheck::harness
