// The memory of one launch: the host's arrays that are lent to the device, the names that storages
// take from their parameters, and the packed arguments. See wavecheck/triton/_memory.py.
#pragma once

#include <string>
#include <vector>

#include "model/finding/finding.hpp"
#include "model/runtime/device.hpp"
#include "python/message.hpp"
#include "python/view_checker.hpp"

namespace wavecheck::python {

// A tensor that was passed to a kernel.
struct Operand {
  std::string name;
  TensorView view;     // at its address on the device
  std::string buffer;  // the name of its allocation
  u64 buffer_address = 0;
};

// "y[3, 200], where y has the shape (4, 200)"; empty if the access is to none of the operands.
std::string element_text(const std::vector<Operand>& operands, const finding::Access& access);

class LaunchMemory {
 public:
  LaunchMemory(runtime::Device& device, const Json& request);
  // Takes the arrays back.
  ~LaunchMemory();
  LaunchMemory(const LaunchMemory&) = delete;
  LaunchMemory& operator=(const LaunchMemory&) = delete;

  [[nodiscard]] std::vector<std::byte> packed_for(const runtime::Kernel& kernel) const;
  [[nodiscard]] const std::vector<Operand>& operands() const { return operands_; }
  [[nodiscard]] const std::vector<u64>& lent() const { return lent_; }
  [[nodiscard]] ViewChecker::Writable writable() const;

 private:
  void lend(const Json& array);
  void name_storages();
  [[nodiscard]] u64 address_of(const Json& argument) const;
  [[nodiscard]] bool is_pointed_into(const memory::Allocation& allocation) const;

  runtime::Device& device_;
  const Json& request_;
  std::string kernel_;
  std::vector<u64> lent_;
  std::vector<u64> renamed_;
  std::vector<Operand> operands_;
};

}  // namespace wavecheck::python
