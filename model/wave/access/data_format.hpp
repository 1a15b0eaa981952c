// The sizes that flat, global, scratch, buffer and LDS instructions move, and where in a register.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/wave/access/transfer.hpp"
#include "model/wave/alu/rows.hpp"

namespace wavecheck::wave {

struct DataFormat {
  std::string_view names;      // after "global_" and the like, in each generation
  std::string_view lds_names;  // after "ds_"
  Element element;
  std::optional<Field> half;  // the d16 forms use this half of the register
};

std::span<const DataFormat> load_formats();
std::span<const DataFormat> store_formats();

// These follow the step that locates.
void load_register(Lowering& lowering, const isa::Operand& dst, const DataFormat& format);
void store_register(Lowering& lowering, const isa::Operand& source, const DataFormat& format);

// A direct-to-LDS load: each lane's data goes to M0 + offset + a slot for that lane.
void load_to_lds(Lowering& lowering, const DataFormat& format, i64 offset);

}  // namespace wavecheck::wave
