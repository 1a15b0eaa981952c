// Single registers, and some bits of them in one lane.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::trace {

using RegisterFile = isa::Operand::Kind;

struct Register {
  RegisterFile file = RegisterFile::scalar;
  u16 index = 0;

  [[nodiscard]] bool is_scalar() const { return file == RegisterFile::scalar; }
  [[nodiscard]] Register plus(u32 count) const { return {file, static_cast<u16>(index + count)}; }
  [[nodiscard]] bool is_in(const wave::RegisterRange& range) const {
    return file == range.file && index >= range.first && index < range.first + range.count;
  }
  auto operator<=>(const Register&) const = default;
};

// The high half of `bits` lies in the next register. The lane of a scalar register is 0.
struct Piece {
  Register first;
  u32 lane = 0;
  u64 bits = 0;

  auto operator<=>(const Piece&) const = default;
};

// "v3", "s12", "vcc_lo"
std::string name_of(Register named);

// Each register of the ranges, once.
std::vector<Register> registers_in(const std::vector<wave::RegisterRange>& ranges);

// Whether M0 may choose its registers, so that Operation::reads and writes need not name them.
bool indexes_registers(const wave::Operation& operation);

}  // namespace wavecheck::trace
