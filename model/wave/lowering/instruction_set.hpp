// The table of instructions: what each mnemonic means, for all targets and encodings.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/wave/lowering/lowering.hpp"

namespace wavecheck::wave {

class InstructionSet {
 public:
  using Lower = std::function<void(Lowering&)>;

  // Calls `add_all`, whose instructions run on `unit` unless they say otherwise.
  void add_chapter(Unit unit, void (&add_all)(InstructionSet&));

  // `names` holds the spellings of one operation, with spaces between. A name that ends in '*'
  // stands for all that begin so.
  void add(std::string_view names, const Lower& lower, std::optional<Unit> unit = {});

  // Throws Unsupported.
  [[nodiscard]] Lowered lower(const Target& target, Variant variant,
                              const Operation& operation) const;

  // What a mnemonic means. Throws Unsupported.
  [[nodiscard]] const Lower& meaning_of(const std::string& mnemonic) const {
    return entry_of(mnemonic).lower;
  }

 private:
  struct Entry {
    Lower lower;
    Unit unit;
  };

  [[nodiscard]] const Entry& entry_of(const std::string& mnemonic) const;

  Unit chapter_unit_ = Unit::scalar;
  std::deque<Entry> entries_;
  std::unordered_map<std::string, const Entry*> by_name_;
  std::vector<std::pair<std::string, const Entry*>> by_prefix_;
};

// "a b" with "s_" is "s_a s_b".
std::string prefixed(std::string_view prefix, std::string_view names);

}  // namespace wavecheck::wave
