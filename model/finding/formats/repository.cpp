#include "model/finding/formats/repository.hpp"

namespace wavecheck::finding {
namespace {

namespace fs = std::filesystem;

// Empty if no folder at or above `path` is the root of a repository.
fs::path root_above(fs::path path) {
  std::error_code ignored;
  for (; path.has_relative_path(); path = path.parent_path())
    if (fs::exists(path / ".git", ignored)) return path;
  return {};
}

}  // namespace

Repository::Repository() {
  std::error_code ignored;
  working_directory_ = fs::current_path(ignored);
  root_ = root_above(working_directory_);
}

fs::path Repository::path_of(const fs::path& file) const {
  std::error_code error;
  fs::path resolved = fs::canonical(file, error);
  // -ffile-prefix-map leaves paths that are relative to the root already.
  if (error && file.is_relative()) return file.lexically_normal();
  if (error) resolved = file;

  // The working directory comes first, as a fetched dependency is a repository too. A build
  // outside the source tree has only the file to go by.
  fs::path root = root_.empty() ? root_above(resolved) : root_;
  if (root.empty()) root = working_directory_;
  const fs::path relative = resolved.lexically_relative(root);
  return relative.empty() || *relative.begin() == ".." ? resolved : relative;
}

}  // namespace wavecheck::finding
