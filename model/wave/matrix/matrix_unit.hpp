// A matrix instruction, D = A * B + C, as a pure function on the registers of one wave.
#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <string_view>

#include "model/number/format.hpp"
#include "model/target/target.hpp"
#include "model/wave/base/cpu_level.hpp"
#include "model/wave/base/types.hpp"
#include "model/wave/interface/effects.hpp"
#include "model/wave/interface/fidelity.hpp"

namespace wavecheck::wave {

// Register r, lane l of an operand is at [r * kMaxLanes + l]; rows are 64-byte aligned.
// d may overlap any source. EXEC plays no part: every lane of the wave is read and written.
struct MatrixRegisters {
  const u32* a;
  const u32* b;
  const u32* c;
  u32* d;
  const u32* scale_a = nullptr;  // read by the scale forms only
  const u32* scale_b = nullptr;
  // Read by the sparse forms only. Which elements of B count depends on the values of the indices,
  // so `index` holds those even where the rest are shadows.
  const u32* index = nullptr;
  const u32* index_shadow = nullptr;
};

// Where the block scales of A or of B are found.
struct ScaleModifiers {
  u32 select = 0;        // which byte on gfx950, and which half of the wave on gfx1250
  u32 format = 0;        // E8M0, E5M3 or E4M3
  bool uniform = false;  // the low byte serves every block

  auto operator<=>(const ScaleModifiers&) const = default;
};

struct MatrixModifiers {
  u32 cbsz = 0, abid = 0, blgp = 0;  // in the f8f6f4 forms, cbsz and blgp are A's and B's formats
  u32 neg = 0, neg_hi = 0;           // bit i is for source i; `neg` is a WMMA's neg_lo
  ScaleModifiers scale_a, scale_b;
  bool clamp = false;
  bool high_half = false;  // of each register of a 16-bit C and D, on RDNA 3
  u32 index_key = 0;       // of a sparse instruction

  auto operator<=>(const MatrixModifiers&) const = default;
};

class MatrixUnit {
 public:
  // Null if the mnemonic is no matrix instruction of the target. Throws Unsupported for modifiers
  // that are not modelled. Units are shared, so this is cheap to call again.
  static std::shared_ptr<const MatrixUnit> make(const Target& target, std::string_view mnemonic,
                                                const MatrixModifiers& modifiers, CpuLevel level,
                                                std::optional<u32> wave_size = {});

  virtual ~MatrixUnit() = default;

  // Thread-safe, and allocates nothing. The host must round to nearest and keep subnormals.
  virtual void multiply(const MatrixRegisters& registers) const = 0;

  // The quick way that `multiply` tries first, for common shapes and numbers of moderate size. If
  // this returns true, it has written D, and all of D is finite. Otherwise it has written nothing.
  [[nodiscard]] virtual bool multiply_if_moderate(const MatrixRegisters& registers) const = 0;

  // The rows hold shadows, in which a set bit is undefined. An element of D is undefined if any bit
  // of its row of A, its column of B, their scales or its C is. In a sparse product the indices
  // of the row count too, and only the elements of B that they choose.
  virtual void propagate_undefined(const MatrixRegisters& shadows) const = 0;

  struct Facts {
    number::Format a, b, c, d, scale_a, scale_b;
    u32 a_registers, b_registers, c_registers;
    bool keeps_half;  // of each register of D, which is thus a source too
    bool has_copies;  // each 16 lanes have their own A and B, which ought to be equal
    bool sparse;      // the third source is the index, and D is also C
    MatrixPipeline pipeline;
    u8 passes;  // as in Effects
  };
  [[nodiscard]] virtual const Facts& facts() const = 0;

  [[nodiscard]] virtual Fidelity fidelity() const = 0;
};

}  // namespace wavecheck::wave
