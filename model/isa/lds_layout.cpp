#include "model/isa/lds_layout.hpp"

#include <fmt/core.h>
#include <llvm/DebugInfo/DWARF/DWARFDie.h>
#include <llvm/DebugInfo/DWARF/DWARFUnit.h>
#include <llvm/Support/OptimizedStructLayout.h>

#include <algorithm>
#include <bit>
#include <map>

namespace wavecheck::isa {
namespace {

using llvm::DWARFDie;
using namespace llvm::dwarf;

constexpr std::uint64_t kPointerBytes = 8;
// LLVM raises the alignment of each variable towards its size, up to that of the widest access.
constexpr std::uint64_t kWidestAccess = 16;

struct Candidate {
  LdsVariable variable;
  std::uint64_t alignment;
};
// By mangled name, which orders variables of the same size and alignment.
using Candidates = std::map<std::string, Candidate>;

DWARFDie type_of(const DWARFDie& die) { return die.getAttributeValueAsReferencedDie(DW_AT_type); }

std::string counted_name(const DWARFDie& die) {
  const std::string name = toStringRef(die.findRecursively(DW_AT_name)).str();
  return std::to_string(name.size()) + name;
}

std::string encoding_of(const DWARFDie& die) {
  const llvm::StringRef mangled = die.getLinkageName();
  return mangled.starts_with("_Z") ? mangled.drop_front(2).str() : counted_name(die);
}

// A __shared__ variable has no location and no value, and cannot be const.
void add_if_shared(const DWARFDie& die, const std::string& mangled, Candidates& found) {
  if (die.find({DW_AT_location, DW_AT_const_value, DW_AT_declaration})) return;
  const std::uint64_t size = type_of(die) ? type_of(die).getTypeSize(kPointerBytes).value_or(0) : 0;
  if (size == 0 || size > UINT32_MAX) return;
  Candidate candidate{{toStringRef(die.find(DW_AT_name)).str(), {0, size}},
                      std::min(std::bit_ceil(size), kWidestAccess)};
  for (DWARFDie at = die; at && at.getTag() != DW_TAG_pointer_type; at = type_of(at)) {
    if (at.getTag() == DW_TAG_const_type) return;
    const std::uint64_t alignment = at.find(DW_AT_GNU_vector)
                                        ? at.getTypeSize(kPointerBytes).value_or(1)
                                        : toUnsigned(at.find(DW_AT_alignment), 1);
    candidate.alignment = std::max(candidate.alignment, std::bit_floor(alignment));
    if (at.getTag() == DW_TAG_array_type)
      for (const DWARFDie& range : at.children())
        candidate.variable.dimensions.push_back(toUnsigned(range.find(DW_AT_count), 1));
  }
  found.emplace(mangled, std::move(candidate));
}

// A function's static variables come before its parameters, and its other variables after them.
void add_statics_of(DWARFDie function, Candidates& found) {
  if (const DWARFDie origin = function.getAttributeValueAsReferencedDie(DW_AT_abstract_origin))
    function = origin;
  for (const DWARFDie& child : function.children()) {
    if (child.getTag() == DW_TAG_formal_parameter) break;
    if (child.getTag() != DW_TAG_variable) continue;
    const std::string mangled = "_ZZ" + encoding_of(function) + "E" + counted_name(child);
    // A function may be inlined many times, and may have several variables of one name.
    const std::string unique = fmt::format("{} {:08x}", mangled, child.getOffset());
    if (!found.contains(unique)) add_if_shared(child, unique, found);
  }
}

void add_inlined_in(const DWARFDie& scope, Candidates& found) {
  for (const DWARFDie& child : scope.children()) {
    if (child.getTag() == DW_TAG_inlined_subroutine) add_statics_of(child, found);
    add_inlined_in(child, found);
  }
}

void add_globals_in(const DWARFDie& scope, Candidates& found) {
  for (const DWARFDie& child : scope.children()) {
    if (child.getTag() == DW_TAG_namespace) add_globals_in(child, found);
    if (child.getTag() == DW_TAG_variable)
      add_if_shared(child, toStringRef(child.find({DW_AT_linkage_name, DW_AT_name})).str(), found);
  }
}

std::vector<LdsVariable> packed(const Candidates& candidates, std::uint32_t lds_bytes) {
  std::vector<llvm::OptimizedStructLayoutField> fields;
  for (const auto& [name, candidate] : candidates)
    fields.emplace_back(&candidate.variable, candidate.variable.extent.size,
                        llvm::Align(candidate.alignment));
  // The size is rounded up where dynamic LDS follows.
  const std::uint64_t size = llvm::performOptimizedStructLayout(fields).first;
  if (size > lds_bytes || lds_bytes - size >= kWidestAccess) return {};
  std::vector<LdsVariable> variables;
  for (const llvm::OptimizedStructLayoutField& field : fields) {
    variables.push_back(*static_cast<const LdsVariable*>(field.Id));
    variables.back().extent.offset = field.Offset;
  }
  return variables;
}

}  // namespace

std::string LdsVariable::element_at(std::uint64_t offset) const {
  std::string text = name;
  std::uint64_t stride = extent.size;
  offset -= extent.offset;
  for (const std::uint64_t count : dimensions) {
    if (count == 0 || stride < count) break;
    stride /= count;
    text += fmt::format("[{}]", offset / stride);
    offset %= stride;
  }
  return text;
}

std::vector<LdsVariable> lds_variables_of(const DWARFDie& kernel, std::uint32_t lds_bytes) {
  Candidates candidates;
  add_statics_of(kernel, candidates);
  add_inlined_in(kernel, candidates);
  if (auto variables = packed(candidates, lds_bytes); !variables.empty()) return variables;
  add_globals_in(kernel.getDwarfUnit()->getUnitDIE(), candidates);
  return packed(candidates, lds_bytes);
}

}  // namespace wavecheck::isa
