#include "fuzz/compile/cache_folder.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "fuzz/compile/digest.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDigits = 32;
// A run needs this much room for what it has compiled and not yet tested, whatever the limit is.
constexpr std::uint64_t kWorkingBytes = 64 << 20;

// Or the part of one that a killed process was writing.
bool is_entry(const fs::path& path) {
  const std::string stem = path.stem();
  return stem.size() == kDigits && stem.find_first_not_of("0123456789abcdef") == stem.npos &&
         (!path.has_extension() || path.extension().string().starts_with(".part"));
}

// Another process may be pruning too, so a file that has gone is no error.
void prune(const fs::path& folder, std::uint64_t most_bytes) {
  struct Entry {
    std::tuple<std::time_t, long, ino_t> last_use;  // links to one file sort together
    std::uint64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code gone;
  for (fs::directory_iterator file(folder, gone); file != end(file); file.increment(gone))
    if (struct stat status{}; is_entry(*file) && stat(file->path().c_str(), &status) == 0)
      entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ino},
                         static_cast<std::uint64_t>(status.st_size),
                         *file});
  std::ranges::sort(entries, std::greater{}, &Entry::last_use);
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i == 0 || entries[i].last_use != entries[i - 1].last_use) bytes += entries[i].bytes;
    if (bytes > most_bytes) fs::remove(entries[i].path, gone);
  }
}

}  // namespace

fs::path usual_cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  const fs::path root = variable("XDG_CACHE_HOME");
  return (root.empty() ? variable("HOME") / ".cache" : root) / "wavecheck" / "kernels";
}

CacheFolder::CacheFolder(CacheOptions options) : options_(std::move(options)) {
  toolchain::make_folder(options_.folder);
}

CacheFolder::~CacheFolder() { prune(options_.folder, options_.most_bytes); }

fs::path CacheFolder::path_of(const std::string& key) const {
  return options_.folder / digest_of(key);
}

bool CacheFolder::has(const std::string& key) const { return fs::exists(path_of(key)); }

// An entry begins with the digest of the rest, so one that a power cut has damaged is a miss.
std::optional<std::string> CacheFolder::find(const std::string& key) const {
  const fs::path path = path_of(key);
  std::string entry;
  try {
    entry = toolchain::read_file(path);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  std::string bytes = entry.substr(std::min(kDigits, entry.size()));
  std::error_code gone;
  if (!entry.starts_with(digest_of(bytes))) {
    fs::remove(path, gone);
    return std::nullopt;
  }
  fs::last_write_time(path, fs::file_time_type::clock::now(), gone);
  return bytes;
}

void CacheFolder::put(std::span<const std::string> keys, const std::string& bytes) {
  const fs::path first = path_of(keys.front());
  toolchain::replace_file(first, digest_of(bytes) + bytes);
  // Another process may have been there first, or the file system may have no links.
  std::error_code not_linked;
  for (const std::string& key : keys.subspan(1))
    fs::create_hard_link(first, path_of(key), not_linked);

  const std::uint64_t room = std::max(options_.most_bytes, kWorkingBytes);
  bytes_since_pruning_ += bytes.size();
  if (bytes_since_pruning_ < room / 8) return;
  bytes_since_pruning_ = 0;
  prune(options_.folder, room);
}

}  // namespace wavecheck::fuzz
