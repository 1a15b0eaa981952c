// A user's config space, held against the parameters of one of our families.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/space/space_file.hpp"
#include "harness/family.hpp"

namespace wavecheck::fuzz {

// `source` is a JSON file or a kernel's name. Without one, this is the family's own space.
SpaceFile space_for(const harness::Family& family, const std::optional<std::string>& source);

// Throws std::invalid_argument for a key that neither the family nor tile_engine has, and for a
// value of the wrong type. Returns the keys that only tile_engine has.
std::vector<std::string> check_parameters(const SpaceFile& file, const harness::Family& family);

// Throws std::invalid_argument for a type, an operation or another word that the family does not
// know, and for a parameter that it cannot do without.
void check_words(const SpaceFile& file, const harness::Family& family,
                 const harness::Machine& machine);

}  // namespace wavecheck::fuzz
