#include "toolchain/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace wavecheck::toolchain {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw std::invalid_argument("cannot " + std::string(action) + " " + path.string() + ": " + cause);
}

}  // namespace

std::string read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // a directory opens, and fails only here
  if (file.fail()) fail("read", path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes << std::flush;
  if (!file) fail("write", path);
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = fs::absolute(fs::temp_directory_path()) / "wavecheck-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("create", name);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

const fs::path& support_directory() {
  static const fs::path directory = [] {
    const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    const fs::path installed = prefix / "lib" / "wavecheck";
    return fs::is_directory(installed) ? installed : fs::path(WAVECHECK_SUPPORT_DIR);
  }();
  return directory;
}

}  // namespace wavecheck::toolchain
