// A failure in a file, for `wavecheck replay`. docs/guides/fuzzing.md has the format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/subject/subject.hpp"

namespace wavecheck::fuzz {

// Which subject, on which target.
struct Origin {
  std::string arch;
  std::string family;            // or else a source
  std::filesystem::path source;  // in a file, relative to that file
  std::vector<std::string> compiler_arguments;
  std::vector<std::string> check_arguments;  // the options that `run` and `fuzz` share
  // Where the relative paths in those arguments start. Empty for a case of version 1.
  std::filesystem::path directory;

  // The family, or the source file's name.
  [[nodiscard]] std::string name() const {
    return family.empty() ? source.filename().string() : family;
  }
};

struct SavedCase {
  Origin origin;
  Failure failure;
  bool shrunk = true;  // otherwise the next campaign goes on with that
};

// The file's name stands for the target, the subject, the trial and the kind, so that no case takes
// the place of another.
std::filesystem::path case_path(const Origin& origin, const Failure& failure,
                                const std::filesystem::path& folder);

// Throws std::invalid_argument if no case could be saved there. It does not make the folder.
void require_room_for_cases(const std::filesystem::path& folder);

// The file appears whole or not at all.
void save_case(const SavedCase& saved, const std::filesystem::path& path);

// Throws std::invalid_argument, with the file and the key.
SavedCase load_case(const std::filesystem::path& path);

// Nothing if the file has gone: another fuzzer removes a case once it has shrunk it.
std::optional<SavedCase> load_case_if_there(const std::filesystem::path& path);

// Whether the file is a saved case, be it whole or broken.
bool is_a_case(const std::filesystem::path& path);

// Those in the folder that are of this subject and target, whatever they are called, by name.
std::vector<std::filesystem::path> cases_of(const Origin& origin,
                                            const std::filesystem::path& folder);

}  // namespace wavecheck::fuzz
