#include "model/hip/state/target_choice.hpp"

#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/isa/image.hpp"

namespace wavecheck::hip {
namespace {

const Target* best_for_module(std::span<const std::byte> module) {
  try {
    return module.empty() ? nullptr : isa::best_target_for(isa::target_ids_in(module));
  } catch (const std::invalid_argument&) {
    return nullptr;  // loading it will say what is wrong, with an error that the program can handle
  }
}

}  // namespace

const Target& choose_target(std::span<const void* const> fat_binaries,
                            std::span<const std::byte> module) {
  std::set<std::string> foreign;
  for (const void* binary : fat_binaries) {
    const std::vector<std::string> target_ids = isa::target_ids_in(isa::image_at(binary));
    if (const Target* target = isa::best_target_for(target_ids)) return *target;
    foreign.insert(target_ids.begin(), target_ids.end());
  }
  if (const Target* target = best_for_module(module)) return *target;
  if (foreign.empty()) return isa::default_target();

  std::string message = "the program was built for no supported target: it has code for";
  for (const std::string& id : foreign) message += " " + id;
  message += "; build it with --offload-arch set to one of";
  for (const Target& target : all_targets()) message.append(" ").append(target.name);
  throw std::invalid_argument(message);
}

}  // namespace wavecheck::hip
