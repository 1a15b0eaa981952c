// One case of a cross-check, and the kernels that it is run with.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "harness/family.hpp"

namespace wavecheck::crosscheck {

struct Trial {
  const harness::Family* family = nullptr;
  harness::Case on_card;
  const Target* target = nullptr;  // of the model: the card's own, if it is AMD's
  std::string module;              // the code object that has its kernels

  [[nodiscard]] harness::Case on_model() const;
};

// The built-in families, and then the conversions.
std::vector<const harness::Family*> all_families();
// These throw std::invalid_argument with the list of names.
const harness::Family& family_named(std::string_view name);
const harness::Machine& machine_named(std::string_view name);  // a target, or "nvidia"

// The kind of card that a processor ("gfx942", "sm_90") is. Throws Unsupported.
const harness::Machine& machine_of_processor(const std::string& processor);

enum class Side { card, model };

// The source text of each module.
std::map<std::string, std::string> module_texts(std::span<const Trial> trials, Side side);
// Where an exported folder has it.
std::string module_path(const harness::Machine& card, const std::string& module);

}  // namespace wavecheck::crosscheck
