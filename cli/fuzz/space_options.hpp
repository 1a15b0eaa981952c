// What `validate` and `fuzz` share: from their arguments to a family's space.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/space/family_space.hpp"

namespace wavecheck::cli {

struct SpaceOptions {
  std::optional<std::string> source;  // a JSON file or a kernel's name
  std::string family;
  std::string arch;
  std::vector<std::string> dtypes, out_dtypes;  // they take the place of the file's
};

// Says on standard error which of its parameters the family has no counterpart for, and returns
// their names in `ignored`. Words are not checked yet.
fuzz::SpaceFile space_of(const SpaceOptions& options, const harness::Family& family,
                         std::vector<std::string>& ignored);

}  // namespace wavecheck::cli
