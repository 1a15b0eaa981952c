// A user's HIP program. Each parameter is a macro, and the program checks itself by its status.
#pragma once

#include <memory>

#include "fuzz/compile/cache_folder.hpp"
#include "fuzz/compile/program_compiler.hpp"
#include "fuzz/space/problems.hpp"
#include "fuzz/subject/program_run.hpp"
#include "fuzz/subject/subject.hpp"

namespace wavecheck::fuzz {

struct SourceOptions {
  Recipe recipe;
  CacheOptions cache;
  bool many_configs = false;
  RunOptions run;
  Problems problems;
  Constraints constraints;
  std::size_t cases = 8;  // problems that are drawn for each config
  std::uint64_t seed = 1;
};

// Throws std::invalid_argument if the source cannot be read or is not HIP.
std::unique_ptr<Subject> make_source_subject(SourceOptions options);

}  // namespace wavecheck::fuzz
