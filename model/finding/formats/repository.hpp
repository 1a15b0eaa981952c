#pragma once

#include <filesystem>

namespace wavecheck::finding {

// Names files as a code host knows them: relative to the root of their git repository.
class Repository {
 public:
  // The repository that holds the working directory, if one does.
  Repository();

  // Absolute for a file outside the repository. Symbolic links are resolved, since code hosts do
  // not follow them.
  [[nodiscard]] std::filesystem::path path_of(const std::filesystem::path& file) const;

 private:
  std::filesystem::path working_directory_;
  std::filesystem::path root_;  // empty if there is none
};

}  // namespace wavecheck::finding
