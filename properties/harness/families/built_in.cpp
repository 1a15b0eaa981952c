#include "properties/harness/families/built_in.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "model/target/unsupported.hpp"

namespace wavecheck::harness {

std::span<const Family> built_in_families() {
  static const std::vector<Family> families{pooling_family()};
  return families;
}

const Family& family_named(std::string_view name) {
  std::string names;
  for (const Family& family : built_in_families()) {
    if (family.name == name) return family;
    names += (names.empty() ? "" : ", ") + family.name;
  }
  for (const std::string_view reserved : {"elementwise", "grid", "contraction", "tdm"}) {
    if (name == reserved)
      throw Unsupported(
          fmt::format("the family '{}' is not implemented; the families are: {}", name, names));
  }
  throw std::invalid_argument(
      fmt::format("unknown family '{}'; the families are: {}", name, names));
}

}  // namespace wavecheck::harness
