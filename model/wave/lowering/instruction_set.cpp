#include "model/wave/lowering/instruction_set.hpp"

#include <algorithm>
#include <stdexcept>

namespace wavecheck::wave {

namespace {

template <class Visit>
void for_each_name(std::string_view names, Visit visit) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
    if (!name.empty()) visit(name);
  }
}

}  // namespace

std::string prefixed(std::string_view prefix, std::string_view names) {
  std::string all;
  for_each_name(names, [&](std::string_view name) { all.append(prefix).append(name) += ' '; });
  return all;
}

void InstructionSet::add_chapter(Unit unit, void (&add_all)(InstructionSet&)) {
  chapter_unit_ = unit;
  add_all(*this);
}

void InstructionSet::add(std::string_view names, const Lower& lower, std::optional<Unit> unit) {
  const Entry* meaning = &entries_.emplace_back(Entry{lower, unit.value_or(chapter_unit_)});
  for_each_name(names, [&](std::string_view name) {
    if (name.ends_with('*'))
      by_prefix_.emplace_back(name.substr(0, name.size() - 1), meaning);
    else if (!by_name_.emplace(name, meaning).second)
      throw std::logic_error(std::string(name) + " is defined twice");
  });
}

const InstructionSet::Entry& InstructionSet::entry_of(const std::string& mnemonic) const {
  if (const auto named = by_name_.find(mnemonic); named != by_name_.end()) return *named->second;
  for (const auto& [prefix, meaning] : by_prefix_)
    if (mnemonic.starts_with(prefix)) return *meaning;
  not_modelled("this instruction");
}

Lowered InstructionSet::lower(const Target& target, Variant variant,
                              const Operation& operation) const {
  const Entry& entry = entry_of(operation.instruction.mnemonic);
  Lowering lowering(target, variant, operation, entry.unit);
  entry.lower(lowering);
  return std::move(lowering).finish();
}

}  // namespace wavecheck::wave
