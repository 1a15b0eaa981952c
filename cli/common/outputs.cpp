#include "cli/common/outputs.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "toolchain/files.hpp"

namespace wavecheck::cli {
namespace {

namespace fs = std::filesystem;

// The file that a write would reach, even through a link to one that does not exist yet.
fs::path destination_of(fs::path path) {
  constexpr int kMostLinks = 40;  // as in Linux
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path);
  const fs::path whole = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : whole;
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code error;
  return fs::equivalent(one, other, error);
}

// Such as a pipe or /dev/stdout.
bool is_stream(const fs::path& path) {
  std::error_code error;
  return fs::is_other(path, error);
}

void require_writable(const fs::path& output) {
  std::error_code error;
  const fs::path existing =
      fs::exists(output, error) ? output : destination_of(output).parent_path() / "";
  if (fs::is_directory(output, error))
    errno = EISDIR;
  else if (access(existing.c_str(), W_OK) == 0)
    return;
  throw std::invalid_argument(
      fmt::format("cannot write {}: {}", output.string(), std::strerror(errno)));
}

}  // namespace

void prepare_outputs(std::span<const fs::path> outputs, std::span<const fs::path> inputs) {
  for (const fs::path& output : outputs) {
    for (const fs::path& input : inputs)
      if (is_same_file(output, input))
        throw std::invalid_argument(fmt::format("the output {} would overwrite the input {}",
                                                output.string(), input.string()));
    for (const fs::path& other : outputs)
      if (&other != &output && !is_stream(output) &&
          destination_of(other) == destination_of(output))
        throw std::invalid_argument(
            fmt::format("the outputs {} and {} are one file", output.string(), other.string()));
  }
  // All go before any is refused, so that a slip in one name leaves no old report under another.
  for (const fs::path& output : outputs) {
    std::error_code error;
    if (!fs::is_regular_file(output, error) || access(output.c_str(), W_OK) != 0) continue;
    // A file that is mounted into a container can only be emptied.
    if (!fs::remove(destination_of(output), error)) toolchain::write_file(output, "");
  }
  for (const fs::path& output : outputs) require_writable(output);
}

void write_output(const fs::path& path, std::string_view bytes) {
  if (is_stream(path)) return toolchain::write_file(path, bytes);
  try {
    toolchain::replace_file(destination_of(path), bytes);
  } catch (const std::invalid_argument&) {
    // One that could not be removed cannot be replaced either.
    if (!fs::exists(path)) throw;
    toolchain::write_file(path, bytes);
  }
}

}  // namespace wavecheck::cli
