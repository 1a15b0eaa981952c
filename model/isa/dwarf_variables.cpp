#include "model/isa/dwarf_variables.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/LowLevel/DWARFExpression.h>

#include <algorithm>
#include <array>

namespace wavecheck::isa {
namespace {

using namespace llvm::dwarf;
using llvm::DWARFDie;
using Kind = SourceType::Kind;
using Place = VariablePart::Kind;

constexpr int kDeepestType = 12;
constexpr std::uint8_t kPointerBytes = 8;

// The DWARF numbers of registers, from LLVM's AMDGPUUsage. Vector registers have one number for
// waves of 32 lanes and another for 64.
struct Numbering {
  std::uint64_t first, count;
  Operand::Kind file;
  std::uint16_t index;
};
constexpr std::array<Numbering, 7> kRegisters{{{32, 64, Operand::Kind::scalar, 0},
                                               {1088, 42, Operand::Kind::scalar, 64},
                                               {1536, 256, Operand::Kind::vgpr, 0},
                                               {2048, 256, Operand::Kind::agpr, 0},
                                               {2560, 256, Operand::Kind::vgpr, 0},
                                               {3072, 256, Operand::Kind::agpr, 0},
                                               {3584, 768, Operand::Kind::vgpr, 256}}};

VariablePart in_register(std::uint64_t number, std::int64_t addend) {
  for (const Numbering& row : kRegisters)
    if (number - row.first < row.count)
      return {.kind = Place::in_register,
              .number = addend,
              .file = row.file,
              .index = static_cast<std::uint16_t>(row.index + number - row.first)};
  return {};
}

DWARFDie type_of(const DWARFDie& die) {
  const auto reference = die.findRecursively(DW_AT_type);
  return reference ? die.getAttributeValueAsReferencedDie(*reference) : DWARFDie();
}

std::string name_of(const DWARFDie& die) {
  const char* name = die.getShortName();
  return name != nullptr ? name : "";
}

Kind kind_of_base(const DWARFDie& die) {
  switch (toUnsigned(die.find(DW_AT_encoding), 0)) {
    case DW_ATE_boolean: return Kind::boolean;
    case DW_ATE_signed:
    case DW_ATE_signed_char: return Kind::signed_integer;
    // DWARF has no encoding for it, so only its name tells it from _Float16.
    case DW_ATE_float: return name_of(die) == "__bf16" ? Kind::bfloat : Kind::real;
    default: return Kind::unsigned_integer;
  }
}

SourceType describe(DWARFDie die, int depth) {
  if (!die || depth == kDeepestType) return {};
  SourceType type{.bytes = die.getTypeSize(kPointerBytes).value_or(0)};
  switch (die.getTag()) {
    case DW_TAG_base_type: type.kind = kind_of_base(die); break;
    case DW_TAG_enumeration_type: type.kind = Kind::signed_integer; break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type: type.kind = Kind::pointer; break;
    case DW_TAG_array_type:
      type.kind = Kind::array;
      type.parts = {describe(type_of(die), depth + 1)};
      break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
      type.kind = Kind::record;
      for (const DWARFDie& child : die.children()) {
        const auto offset = toUnsigned(child.find(DW_AT_data_member_location));
        if (!offset) continue;
        SourceType& member = type.parts.emplace_back(describe(type_of(child), depth + 1));
        member.name = name_of(child);
        member.offset = *offset;
      }
      break;
    default: return describe(type_of(die), depth + 1);  // a typedef, const and the like
  }
  return type;
}

// What is not understood is nowhere, so that no wrong value is shown.
std::vector<VariablePart> parts_in(llvm::ArrayRef<std::uint8_t> bytes, llvm::DWARFUnit& unit,
                                   std::uint64_t size) {
  const llvm::DWARFExpression expression(llvm::DataExtractor(bytes, true, kPointerBytes),
                                         kPointerBytes);
  std::vector<llvm::DWARFExpression::Operation> operations;
  for (const auto& operation : expression) {
    if (operation.isError()) return {};
    operations.push_back(operation);
  }
  std::vector<VariablePart> parts;
  VariablePart part;
  std::size_t count = 0;  // of the operations that describe it
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const std::uint8_t code = operations[i].getCode();
    const auto operand = [&](unsigned which) { return operations[i].getRawOperand(which); };
    // LLVM names an address space after each location, whether or not it is in memory.
    if (i + 2 < operations.size() && operations[i + 1].getCode() == DW_OP_swap &&
        operations[i + 2].getCode() == DW_OP_xderef) {
      i += 2;
    } else if (code == DW_OP_piece) {
      part.bytes = operand(0);
      parts.push_back(std::exchange(part, {}));
      count = 0;
    } else if (code == DW_OP_stack_value) {
      if (part.kind == Place::in_frame || part.kind == Place::in_code) part = {};
    } else if (count++ != 0) {
      part = {};
    } else if (code == DW_OP_fbreg) {
      part = {.kind = Place::in_frame, .number = static_cast<std::int64_t>(operand(0))};
    } else if (code == DW_OP_regx || code == DW_OP_bregx) {
      part =
          in_register(operand(0), code == DW_OP_bregx ? static_cast<std::int64_t>(operand(1)) : 0);
    } else if (code == DW_OP_consts || code == DW_OP_constu) {
      part = {.kind = Place::constant, .number = static_cast<std::int64_t>(operand(0))};
    } else if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
      part = {.kind = Place::constant, .number = code - DW_OP_lit0};
    } else if (code == DW_OP_addrx) {
      if (const auto address =
              unit.getAddrOffsetSectionItem(static_cast<std::uint32_t>(operand(0))))
        part = {.kind = Place::in_code, .number = static_cast<std::int64_t>(address->Address)};
    }
  }
  if (!parts.empty()) return parts;
  part.bytes = size;
  return {part};
}

std::vector<VariablePart> location_of(const DWARFDie& die, Attribute attribute,
                                      std::uint64_t offset, std::uint64_t size) {
  const auto entries = llvm::expectedToOptional(die.getLocations(attribute));
  for (const auto& entry : entries.value_or(llvm::DWARFLocationExpressionsVector{}))
    if (!entry.Range || (offset >= entry.Range->LowPC && offset < entry.Range->HighPC))
      return parts_in(entry.Expr, *die.getDwarfUnit(), size);
  return {};
}

class Gatherer {
 public:
  explicit Gatherer(std::uint64_t offset) : offset_(offset) {}

  // Gives the frame that this scope belongs to, since that is counted from the innermost.
  std::uint32_t add_scope(const DWARFDie& scope) {
    std::uint32_t frame = 0;
    for (const DWARFDie& child : scope.children()) {
      const bool is_inlined = child.getTag() == DW_TAG_inlined_subroutine;
      if ((is_inlined || child.getTag() == DW_TAG_lexical_block) &&
          child.addressRangeContainsAddress(offset_))
        frame = add_scope(child) + (is_inlined ? 1 : 0);
    }
    add_own(scope, frame, false);
    return frame;
  }

  void add_own(const DWARFDie& scope, std::uint32_t frame, bool is_global) {
    for (const DWARFDie& child : scope.children()) {
      if (is_global && child.getTag() == DW_TAG_namespace) add_own(child, frame, true);
      if (child.getTag() != DW_TAG_variable && child.getTag() != DW_TAG_formal_parameter) continue;
      if (name_of(child).empty() || (is_global && !child.find(DW_AT_location))) continue;
      SourceVariable variable{
          name_of(child), describe(type_of(child), 0), {}, frame_register, frame, is_global};
      const auto value = child.findRecursively(DW_AT_const_value);
      if (value && value->isFormClass(llvm::DWARFFormValue::FC_Constant))
        variable.parts = {{Place::constant, variable.type.bytes,
                           static_cast<std::int64_t>(value->getRawUValue())}};
      else
        variable.parts = location_of(child, DW_AT_location, offset_, variable.type.bytes);
      variables.push_back(std::move(variable));
    }
  }

  std::optional<std::uint16_t> frame_register;
  std::vector<SourceVariable> variables;

 private:
  std::uint64_t offset_;
};

// Looks at the types that a kernel's parameters let it write to.
class OutputTypes {
 public:
  void add_pointers_in(DWARFDie type, int depth) {
    type = unqualified(type).type;
    if (!type || may_be_padded_) return;
    if (depth == kDeepestType) {
      may_be_padded_ = true;
      return;
    }
    if (type.getTag() == DW_TAG_pointer_type || type.getTag() == DW_TAG_reference_type) {
      if (const auto [element, is_const] = unqualified(type_of(type)); !is_const) {
        // Anything may lie behind a pointer to void or to bytes.
        const std::uint64_t bytes = size_of(element);
        may_be_padded_ = bytes <= 1 || !is_dense(element, depth);
        if (smallest_ == 0 || bytes < smallest_) smallest_ = bytes;
      }
    }
    add_pointers_in(type_of(type), depth + 1);
    for (const DWARFDie& member : members_of(type)) add_pointers_in(type_of(member), depth + 1);
  }

  [[nodiscard]] std::uint64_t element_bytes() const { return may_be_padded_ ? 0 : smallest_; }

 private:
  struct Unqualified {
    DWARFDie type;
    bool is_const = false;
  };

  static Unqualified unqualified(DWARFDie type) {
    constexpr std::array kWrappers{DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type,
                                   DW_TAG_atomic_type, DW_TAG_typedef};
    bool is_const = false;
    for (; type && std::ranges::count(kWrappers, type.getTag()) != 0; type = type_of(type))
      is_const = is_const || type.getTag() == DW_TAG_const_type;
    return {type, is_const};
  }

  static std::uint64_t size_of(DWARFDie type) {
    return type ? type.getTypeSize(kPointerBytes).value_or(0) : 0;
  }

  // With base classes that have any, and without static members.
  static std::vector<DWARFDie> members_of(const DWARFDie& type) {
    std::vector<DWARFDie> members;
    for (const DWARFDie& child : type.children())
      if (child.getTag() == DW_TAG_inheritance
              ? !members_of(unqualified(type_of(child)).type).empty()
              : child.getTag() == DW_TAG_member && !child.find(DW_AT_declaration))
        members.push_back(child);
    return members;
  }

  // Whether each of its bytes holds a value.
  static bool is_dense(DWARFDie type, int depth) {
    type = unqualified(type).type;
    if (!type || depth == kDeepestType) return false;
    const std::uint64_t bytes = size_of(type);
    if (type.getTag() == DW_TAG_array_type) {  // a vector of three has the size of four
      std::uint64_t used = size_of(type_of(type));
      for (const DWARFDie& range : type.children()) used *= toUnsigned(range.find(DW_AT_count), 0);
      return used == bytes && is_dense(type_of(type), depth + 1);
    }
    const bool is_union = type.getTag() == DW_TAG_union_type;
    if (!is_union && type.getTag() != DW_TAG_structure_type && type.getTag() != DW_TAG_class_type)
      return true;
    std::uint64_t used = 0;
    for (const DWARFDie& member : members_of(type)) {
      const std::uint64_t its = size_of(type_of(member));
      if (member.find(DW_AT_bit_size) || !is_dense(type_of(member), depth + 1) ||
          (is_union && its != bytes))
        return false;
      used = is_union ? its : used + its;
    }
    return used == bytes;
  }

  std::uint64_t smallest_ = 0;
  bool may_be_padded_ = false;
};

// Not one that is inlined there.
DWARFDie function_at(llvm::DWARFUnit& unit, std::uint64_t offset) {
  DWARFDie function = unit.getSubroutineForAddress(offset);
  while (function && function.getTag() != DW_TAG_subprogram) function = function.getParent();
  return function;
}

}  // namespace

std::vector<SourceVariable> variables_in(llvm::DWARFContext& context, std::uint64_t offset) {
  llvm::DWARFUnit* unit = context.getCompileUnitForCodeAddress(offset);
  if (unit == nullptr) return {};
  const DWARFDie function = function_at(*unit, offset);
  Gatherer gatherer(offset);
  if (function) {
    const std::vector<VariablePart> base = location_of(function, DW_AT_frame_base, offset, 4);
    if (base.size() == 1 && base[0].kind == Place::in_register)
      gatherer.frame_register = base[0].index;
    gatherer.add_scope(function);
  }
  gatherer.add_own(unit->getUnitDIE(false), 0, true);
  return std::move(gatherer.variables);
}

std::uint64_t output_element_bytes(llvm::DWARFContext& context, std::uint64_t offset) {
  llvm::DWARFUnit* unit = context.getCompileUnitForCodeAddress(offset);
  const DWARFDie kernel = unit != nullptr ? function_at(*unit, offset) : DWARFDie();
  if (!kernel) return 0;
  OutputTypes outputs;
  for (const DWARFDie& child : kernel.children())
    if (child.getTag() == DW_TAG_formal_parameter) outputs.add_pointers_in(type_of(child), 0);
  return outputs.element_bytes();
}

}  // namespace wavecheck::isa
