#include "toolchain/files.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <stdexcept>
#include <system_error>

namespace wavecheck::toolchain {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw std::invalid_argument("cannot " + std::string(action) + " " + path.string() + ": " + cause);
}

fs::path temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
}

std::string temporary_prefix() { return "wavecheck-" + process_tag() + "-"; }

}  // namespace

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // a directory opens, and fails only here
  if (file.fail()) fail("read", path);
  std::string bytes;
  for (std::array<char, 1 << 14> piece; file.read(piece.data(), piece.size()).gcount() != 0;) {
    bytes.append(piece.data(), static_cast<std::size_t>(file.gcount()));
    if (bytes.size() > most_bytes)
      throw std::invalid_argument(path.string() + " has more than " + std::to_string(most_bytes) +
                                  " bytes");
  }
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes << std::flush;
  if (!file) fail("write", path);
}

void replace_file(const fs::path& path, std::string_view bytes) {
  // Another machine may share the folder.
  const fs::path unfinished = path.string() + ".part" + std::to_string(std::random_device{}());
  std::ofstream file(unfinished, std::ios::binary);
  file << bytes;
  file.close();
  if (file && std::rename(unfinished.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  unlink(unfinished.c_str());
  errno = cause;
  fail("write", path);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  errno = error.value();
  if (error || access(path.c_str(), W_OK) != 0) fail("write to", path);
}

const std::string& process_tag() {
  static const std::string tag = [] {
    std::random_device random;
    std::string letters(10, 'a');
    for (char& letter : letters) letter = static_cast<char>('a' + random() % 26);
    return letters;
  }();
  return tag;
}

TemporaryDirectory::TemporaryDirectory() {
  const fs::path folder = temporary_folder();
  std::string name = folder / (temporary_prefix() + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) fail("make a temporary folder in TMPDIR, which is", folder);
  path_ = name;
}

void TemporaryDirectory::remove_all_of_process() {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(temporary_folder(), ignored))
    if (path.filename().string().starts_with(temporary_prefix())) fs::remove_all(path, ignored);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

const char* linked_support_directory();  // in support_directory.cpp.in

const fs::path& support_directory() {
  static const fs::path directory = [] {
    const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    const fs::path installed = prefix / "lib" / "wavecheck";
    return fs::exists(installed / "program.cfg") ? installed : fs::path(linked_support_directory());
  }();
  return directory;
}

}  // namespace wavecheck::toolchain
