// Where the elements of a tensor or an array lie.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/number/integers.hpp"

namespace wavecheck::python {

struct TensorView {
  u64 address = 0;  // of the element whose indices are all zero
  std::vector<i64> shape;
  std::vector<i64> strides;  // in bytes
  u64 item_bytes = 1;

  // With the address of each element, the last index running fastest.
  void for_each_element(const std::function<void(u64)>& visit) const;
  // "[3, 200]" for the element that holds a byte, or that would if the tensor were larger.
  [[nodiscard]] std::string index_text(u64 byte) const;
  // "(4, 200)"
  [[nodiscard]] std::string shape_text() const;
};

// The bytes of a view, as runs of one length along a few axes. Rows 0 and 1 of the first 200
// columns of a float matrix with 400 are runs of 800 bytes, on one axis of size 2 and stride 1,600.
class Footprint {
 public:
  explicit Footprint(const TensorView& view);

  [[nodiscard]] u64 begin() const { return begin_; }
  [[nodiscard]] u64 end() const { return end_; }
  [[nodiscard]] bool has_gaps() const { return !axes_.empty(); }
  // How many bytes from `address` on are in one run; 0 if that byte is in none.
  [[nodiscard]] u64 run_from(u64 address) const;
  // With the address and the length of each run.
  void for_each_run(const std::function<void(u64, u64)>& visit) const;

 private:
  struct Axis {
    u64 stride;
    u64 size;
  };

  u64 begin_ = 0, end_ = 0, run_bytes_ = 0;
  std::vector<Axis> axes_;  // the largest stride first
};

}  // namespace wavecheck::python
