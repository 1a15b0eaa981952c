#include "harness/families/built_in.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace wavecheck::harness {

std::span<const Family> built_in_families() {
  static const std::vector<Family> families{elementwise_family(), pooling_family(), grid_family(),
                                            contraction_family(), tdm_family()};
  return families;
}

const Family& family_named(std::string_view name) {
  std::string names;
  for (const Family& family : built_in_families()) {
    if (family.name == name) return family;
    names += (names.empty() ? "" : ", ") + family.name;
  }
  throw std::invalid_argument(
      fmt::format("unknown family '{}'; the families are: {}", name, names));
}

}  // namespace wavecheck::harness
