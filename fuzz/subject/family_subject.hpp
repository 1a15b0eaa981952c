// One of the built-in families: its instances run on generated problems, against the reference.
#pragma once

#include <memory>

#include "fuzz/compile/cache_folder.hpp"
#include "fuzz/space/space_file.hpp"
#include "fuzz/subject/subject.hpp"
#include "harness/model_runner.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::fuzz {

struct FamilyOptions {
  CacheOptions cache;
  std::uint64_t seed = 1;
  std::size_t cases = 8;  // generated problems for each config
  std::vector<GivenProblem> given_problems;
  toolchain::Seconds timeout{};  // of one case
  Constraints constraints;
  harness::Checks checks;
  std::set<finding::Kind> failing_warnings;
};

// The family must outlive it.
std::unique_ptr<Subject> make_family_subject(const harness::Family& family, const Target& target,
                                             FamilyOptions options);

}  // namespace wavecheck::fuzz
