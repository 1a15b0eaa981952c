// The steps that vector instructions are lowered to. Each also emits its tracking of undefined
// bits. A step writes a register's active lanes, and all lanes of a temporary row unless fused.
#pragma once

#include <array>

#include "model/wave/lowering/function.hpp"
#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

// Up to four rows, as a step takes them.
using Sources = std::array<Row, 4>;

// Emits dst = function(sources), and returns the temporary row of the carry if there is one.
Row compute_into(Lowering& lowering, Row dst, const Function& function, const Sources& sources,
                 Constants constants = {});

// The same into new temporary rows, which it returns.
Row compute(Lowering& lowering, const Function& function, const Sources& sources,
            Constants constants = {});

void copy_rows(Lowering& lowering, Row dst, Row source, u32 count = 1);
void broadcast_into(Lowering& lowering, Row dst, ScalarSource source, u32 dwords);
Row broadcast(Lowering& lowering, ScalarSource source, u32 dwords = 1);

// The rows of a register, or of a scalar or constant in every lane. No modifier is applied.
Row operand_rows(Lowering& lowering, const isa::Operand& operand, Type type);

// Between a lane mask and a row of zeros and ones. Lanes outside EXEC get a zero in the mask.
Row expand_mask(Lowering& lowering, ScalarSource mask);
void pack_mask(Lowering& lowering, Slot dst, Row flags, bool inverted = false);

// A byte or a half of a dword.
struct Field {
  u32 offset;
  u32 width;
};
constexpr Field kLowHalf{0, 16};
constexpr Field kHighHalf{16, 16};

Row extract(Lowering& lowering, Row source, Field field, bool sign_extend = false);
// dst = `around`, with the field taken from the low bits of `source`.
void insert(Lowering& lowering, Row dst, Row source, Field field, Row around);

// Clears, then flips, the top bit of a value of this type; returns `source` if neither is asked.
Row change_sign(Lowering& lowering, Row source, Type type, bool abs, bool neg);

Step::Merge* merger_for(CpuLevel level);

}  // namespace wavecheck::wave
