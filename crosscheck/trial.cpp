#include "crosscheck/trial.hpp"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "crosscheck/conversions.hpp"
#include "harness/families/built_in.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::crosscheck {

harness::Case Trial::on_model() const {
  harness::Case tested = on_card;
  tested.machine = &harness::machine_for(*target);
  return tested;
}

std::vector<const harness::Family*> all_families() {
  std::vector<const harness::Family*> families;
  for (const harness::Family& family : harness::built_in_families()) families.push_back(&family);
  families.push_back(&conversions_family());
  return families;
}

const harness::Family& family_named(std::string_view name) {
  try {
    return name == conversions_family().name ? conversions_family() : harness::family_named(name);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}, {}", error.what(), conversions_family().name));
  }
}

const harness::Machine& machine_named(std::string_view name) {
  const harness::Machine& nvidia = harness::nvidia_machine();
  try {
    return name == nvidia.name ? nvidia : harness::machine_for(target_named(name));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}, {}", error.what(), nvidia.name));
  }
}

const harness::Machine& machine_of_processor(const std::string& processor) {
  constexpr int kFirstWithFp8 = 89;
  if (const Target* target = find_target(processor)) return harness::machine_for(*target);
  int capability = 0;
  if (processor.starts_with("sm_"))
    std::from_chars(&processor[3], processor.data() + processor.size(), capability);
  if (capability >= kFirstWithFp8) return harness::nvidia_machine();
  throw Unsupported(fmt::format(
      "the GPU is a {}, which is no target of the model and no NVIDIA card from sm_{} on",
      processor, kFirstWithFp8));
}

std::map<std::string, std::string> module_texts(std::span<const Trial> trials, Side side) {
  // Two configs may differ only in what their kernel ignores.
  std::map<std::string, std::set<std::string>> kernels;
  for (const Trial& trial : trials) {
    const harness::Case tested = side == Side::card ? trial.on_card : trial.on_model();
    kernels[trial.module].insert(trial.family->text(tested.config, *tested.machine));
  }
  std::map<std::string, std::string> texts;
  for (const auto& [module, its_kernels] : kernels)
    for (const std::string& kernel : its_kernels) texts[module] += kernel;
  return texts;
}

std::string module_path(const harness::Machine& card, const std::string& module) {
  return fmt::format("cases/{}/{}.hip", card.name, module);
}

}  // namespace wavecheck::crosscheck
