// A variable of the source, as the debug information describes it at one instruction.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/isa/instruction.hpp"

namespace wavecheck::isa {

struct SourceType {
  enum class Kind {
    unknown,
    boolean,
    signed_integer,
    unsigned_integer,
    real,
    bfloat,
    pointer,
    array,
    record
  };

  Kind kind = Kind::unknown;
  std::uint64_t bytes = 0;
  std::vector<SourceType> parts;  // a record's members, or an array's one element
  // As a member of a record.
  std::string name;
  std::uint64_t offset = 0;
};

// Where some bytes of a variable are.
struct VariablePart {
  enum class Kind {
    nowhere,
    constant,  // `number` is the value
    in_register,
    in_frame,  // `number` bytes from the frame's base, in scratch
    in_code,   // `number` bytes from the start of the loaded code object
  };

  Kind kind = Kind::nowhere;
  std::uint64_t bytes = 0;
  std::int64_t number = 0;  // in a register: what is to be added to it
  Operand::Kind file = Operand::Kind::scalar;
  std::uint16_t index = 0;
};

struct SourceVariable {
  std::string name;
  SourceType type;
  std::vector<VariablePart> parts;              // in order; none if it is optimised out
  std::optional<std::uint16_t> frame_register;  // the SGPR that holds the frame's base
  std::uint32_t frame = 0;                      // 0 for the innermost inlined function
  bool is_global = false;
};

}  // namespace wavecheck::isa
