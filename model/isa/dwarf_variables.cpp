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

}  // namespace

std::vector<SourceVariable> variables_in(llvm::DWARFContext& context, std::uint64_t offset) {
  llvm::DWARFUnit* unit = context.getCompileUnitForCodeAddress(offset);
  if (unit == nullptr) return {};
  DWARFDie function = unit->getSubroutineForAddress(offset);
  while (function && function.getTag() != DW_TAG_subprogram) function = function.getParent();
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

}  // namespace wavecheck::isa
