// An instruction as LLVM prints it, taken apart. It says nothing about meaning.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wavecheck::isa {

// Scalar registers share one numbering on all targets: s0 to s105, then these.
namespace scalar {
constexpr std::uint16_t kVcc = 106;
constexpr std::uint16_t kTtmp = 108;
constexpr std::uint16_t kM0 = 124;
constexpr std::uint16_t kExec = 126;
constexpr std::uint16_t kFlatScratch = 128;
constexpr std::uint16_t kXnackMask = 130;
constexpr std::uint16_t kScc = 132;
constexpr std::uint16_t kCount = 134;
}  // namespace scalar

struct Operand {
  enum class Kind : std::uint8_t {
    vgpr,
    agpr,
    scalar,
    integer,
    real,
    word,  // off, null, src_shared_base, hwreg(...) and the like: see `text`
  };
  enum class Half { unnamed, low, high };  // "v1", "v1.l" or "v1.h"

  Kind kind = Kind::word;
  Half half = Half::unnamed;
  std::uint16_t index = 0;  // first register
  std::uint16_t count = 0;  // registers
  bool neg = false;
  bool abs = false;
  bool sext = false;
  std::int64_t integer = 0;
  double real = 0;
  std::string text;  // without neg, abs and sext

  [[nodiscard]] bool is_vector() const { return kind == Kind::vgpr || kind == Kind::agpr; }
};

// "clamp", "offset:16", "op_sel:[0,1]", "dst_sel:WORD_1" or "vmcnt(0)".
struct Modifier {
  std::string name;
  std::string text;                  // what follows the name
  std::vector<std::int64_t> values;  // the text's integers, if it is one or a list of them
};

struct Instruction {
  enum class Extension { none, sdwa, dpp };

  std::string text;
  std::string mnemonic;  // without _e32, _e64, _sdwa and _dpp
  Extension extension = Extension::none;
  std::vector<Operand> operands;
  std::vector<Modifier> modifiers;
  // The two instructions of a dual issue, named without "dual_". The whole then has only its text,
  // and the first one's mnemonic as it is printed.
  std::vector<Instruction> parts;
  std::uint32_t size = 0;  // bytes
  std::uint64_t bits = 0;  // the first eight of them, for fields that the text only names
  bool valid = true;       // otherwise `text` is a .long directive
};

// Parses one line of LLVM's AMDGPU assembly. What it does not know becomes a word or a modifier.
Instruction parse_instruction(std::string_view text);

// Adds 256 for each bank to the VGPRs of an instruction of gfx1250, whose text leaves that out.
// `banks` has two bits each for the first, second and third source, and then the destination.
void select_vgpr_banks(Instruction& instruction, std::uint32_t banks);

}  // namespace wavecheck::isa
