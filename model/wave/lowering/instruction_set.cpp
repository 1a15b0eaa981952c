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

void InstructionSet::add(std::string_view names, const Lower& lower) {
  const Lower* meaning = &meanings_.emplace_back(lower);
  for_each_name(names, [&](std::string_view name) {
    if (name.ends_with('*'))
      by_prefix_.emplace_back(name.substr(0, name.size() - 1), meaning);
    else if (!by_name_.emplace(name, meaning).second)
      throw std::logic_error(std::string(name) + " is defined twice");
  });
}

const InstructionSet::Lower& InstructionSet::meaning_of(const std::string& mnemonic) const {
  if (const auto named = by_name_.find(mnemonic); named != by_name_.end()) return *named->second;
  for (const auto& [prefix, meaning] : by_prefix_)
    if (mnemonic.starts_with(prefix)) return *meaning;
  not_modelled("this instruction");
}

Lowered InstructionSet::lower(const Target& target, Variant variant,
                              const Operation& operation) const {
  Lowering lowering(target, variant, operation);
  meaning_of(operation.instruction.mnemonic)(lowering);
  return std::move(lowering).finish();
}

}  // namespace wavecheck::wave
