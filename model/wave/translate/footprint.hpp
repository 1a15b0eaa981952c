#pragma once

#include <span>
#include <vector>

#include "model/wave/lowering/role.hpp"
#include "model/wave/state/registers.hpp"

namespace wavecheck::wave {

// The registers that a stretch of instructions reads before it writes them, and those that it
// writes. The instructions only compute, and none but the last may change EXEC.
class Footprint {
 public:
  void add(std::span<const Step> steps, std::span<const Role> roles);
  [[nodiscard]] bool changes_exec() const { return changes_exec_; }

  // Steps that go on at `tracked` if anything that is read is undefined or marked. Otherwise they
  // define all that will be written, and fall through.
  [[nodiscard]] std::vector<Step> guard(const Step* tracked, const Operation* operation) const;

 private:
  struct Registers {
    std::vector<u16> read, written;
  };

  Registers rows_, slots_;
  bool changes_exec_ = false;
};

}  // namespace wavecheck::wave
