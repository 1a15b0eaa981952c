#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace wavecheck::toolchain {

// These throw std::invalid_argument with the path and the cause.
std::string read_file(const std::filesystem::path& path,
                      std::size_t most_bytes = std::string::npos);
void write_file(const std::filesystem::path& path, std::string_view bytes);
// Others see the old file or the whole new one, even if this process is killed.
void replace_file(const std::filesystem::path& path, std::string_view bytes);
void make_folder(const std::filesystem::path& path);

// Random letters, by which this process marks what belongs to it. Forks have the same.
const std::string& process_tag();

// A fresh private directory under $TMPDIR, removed with its contents.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

  // For cleaning up after a process that was killed.
  static void remove_all_of_process();

 private:
  std::filesystem::path path_;
};

// Holds the drop-in HIP library, the compiler's flags and the device libraries: lib/wavecheck
// beside the running program's directory, or else that of the build tree.
const std::filesystem::path& support_directory();

}  // namespace wavecheck::toolchain
