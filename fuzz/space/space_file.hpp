// Config spaces in the JSON of Composable Kernel's tile_engine. docs/guides/fuzzing.md has the
// format.
#pragma once

#include <string>
#include <vector>

#include "fuzz/space/problems.hpp"

namespace wavecheck::fuzz {

// One of `test_params`.
struct GivenProblem {
  std::string pooling_dim;
  Problem problem;
};

struct SpaceFile {
  std::string name;  // for messages
  Space space;
  std::vector<GivenProblem> test_params;
  Problems problems;
  Constraints constraints;  // not yet bound
};

// Throws std::invalid_argument, with the file and the key.
SpaceFile read_space_file(const std::string& path);

}  // namespace wavecheck::fuzz
