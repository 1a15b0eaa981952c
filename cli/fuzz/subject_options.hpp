// What `fuzz` and `replay` share: from their options to the subject that they test.
#pragma once

#include <CLI/App.hpp>
#include <memory>
#include <optional>

#include "cli/common/check_options.hpp"
#include "fuzz/campaign/saved_case.hpp"
#include "fuzz/compile/cache_folder.hpp"
#include "fuzz/space/space_file.hpp"
#include "fuzz/subject/subject.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {

struct SubjectOptions {
  CheckOptions checks;
  std::string rocm_path;
  toolchain::Seconds timeout{30}, build_timeout{1800};
  std::optional<std::string> cache;
  std::uint64_t cache_megabytes = fuzz::CacheOptions{}.most_bytes >> 20;
  std::size_t cases = 8;
  std::uint64_t seed = 1;

  // All but the last two. This must outlive the command.
  void add_to(CLI::App& command);
};

void add_seconds(CLI::App& command, const std::string& name, toolchain::Seconds& value,
                 const std::string& description);

// `file` gives the problems and the constraints.
std::unique_ptr<fuzz::Subject> subject_of(const fuzz::Origin& origin, const SubjectOptions& options,
                                          const fuzz::SpaceFile& file = {});

// Says on standard error which parameters the subject never names. Throws std::invalid_argument if
// that leaves none of those that have several values, for then each config is the same program.
void note_unused_parameters(const fuzz::Origin& origin, const fuzz::Space& space,
                            fuzz::Subject& subject);

// The exit status for a failure of this kind. The greater of two goes first.
int status_of_failure(const std::string& kind);

}  // namespace wavecheck::cli
