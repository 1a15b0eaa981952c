// The storages of PyTorch's "cuda" tensors, which the device has at their own addresses, and what
// PyTorch's operators do to their definedness. See wavecheck/_model/memory.py.
//
// Garbage is a value that a kernel has computed from an undefined one.
#pragma once

#include <set>

#include "model/runtime/device.hpp"
#include "python/message.hpp"

namespace wavecheck::python {

class Storages {
 public:
  explicit Storages(runtime::Device& device) : device_(device) {}

  // Takes the storages that were freed, made and written since the last request.
  void apply(const Json& changes);
  // The addresses of those that hold garbage.
  [[nodiscard]] std::vector<u64> with_garbage() const;
  void make_undefined(const TensorView& view) const;

  // A mask has a byte for each element of a view, in order.
  // Sets the mask where there is garbage, and gives the address and origin of the first, or null.
  [[nodiscard]] Json find_garbage(const TensorView& view, std::byte* mask) const;
  void spread_garbage(const TensorView& view, const std::byte* mask, memory::Origin origin) const;

 private:
  // Null unless definedness is tracked.
  [[nodiscard]] const memory::Allocation* shadowed(const TensorView& view) const;

  runtime::Device& device_;
  std::set<u64> addresses_;
};

}  // namespace wavecheck::python
