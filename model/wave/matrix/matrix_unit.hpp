// A dense matrix instruction, D = A * B + C, as a pure function on the registers of one wave.
#pragma once

#include <compare>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/target/target.hpp"
#include "model/wave/cpu_level.hpp"
#include "model/wave/fidelity.hpp"
#include "model/wave/types.hpp"

namespace wavecheck::wave {

// Register r, lane l of an operand is at [r * kMaxLanes + l]; rows are 64-byte aligned.
// d may overlap any source. EXEC plays no part: every lane is read and written.
struct MatrixRegisters {
  const u32* a;
  const u32* b;
  const u32* c;
  u32* d;
  const u32* scale_a = nullptr;  // one row each, read by the v_mfma_scale forms only
  const u32* scale_b = nullptr;
};

struct MatrixModifiers {
  u32 cbsz = 0, abid = 0, blgp = 0;  // in the f8f6f4 forms, cbsz and blgp are A's and B's formats
  u32 neg = 0;                       // bit i negates source i: f64 on gfx942 and gfx950
  u32 scale_byte_a = 0, scale_byte_b = 0;  // op_sel + 2 * op_sel_hi

  auto operator<=>(const MatrixModifiers&) const = default;
};

class MatrixUnit {
 public:
  // Null if the mnemonic is no dense matrix instruction of the target. Throws Unsupported for
  // modifiers that are not modelled. Units are shared, so this is cheap to call again.
  static std::shared_ptr<const MatrixUnit> make(const Target& target, std::string_view mnemonic,
                                                const MatrixModifiers& modifiers, CpuLevel level);

  // Every mnemonic that make() knows for the target.
  static std::vector<std::string> mnemonics(const Target& target);

  virtual ~MatrixUnit() = default;

  // Thread-safe, and allocates nothing. The host must round to nearest and keep subnormals.
  virtual void multiply(const MatrixRegisters& registers) const = 0;

  // The rows hold shadows, in which a set bit is undefined. An element of D is undefined if any bit
  // of its row of A, its column of B, their scales or its C is.
  virtual void propagate_undefined(const MatrixRegisters& shadows) const = 0;

  // The type of an element of C, to which an inline constant is widened.
  [[nodiscard]] virtual u32 accumulator_bits() const = 0;
  [[nodiscard]] virtual bool integer() const = 0;

  [[nodiscard]] virtual Fidelity fidelity() const = 0;
};

}  // namespace wavecheck::wave
