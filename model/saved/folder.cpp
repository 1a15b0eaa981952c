#include "model/saved/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <sstream>
#include <stdexcept>

#include "model/finding/text.hpp"
#include "model/isa/source_map.hpp"
#include "model/saved/launch_file.hpp"

namespace wavecheck::saved {
namespace {

namespace fs = std::filesystem;

// The launches whose names start with a number from `first` on.
std::map<u64, fs::path> numbered_files(const fs::path& folder, u64 first) {
  std::map<u64, fs::path> files;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone)) {
    const std::string name = entry.path().filename();
    u32 number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name.ends_with(kExtension) && number >= first) files.emplace(number, entry.path());
  }
  return files;
}

// "void ns::gemm<128>(float*)" gives "gemm".
std::string short_name_of(const std::string& mangled) {
  constexpr std::size_t kLongest = 64;
  std::string name = isa::demangle(mangled);
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  for (std::size_t at = 0; (at = name.find(kAnonymous)) != std::string::npos;)
    name.erase(at, kAnonymous.size());
  name = name.substr(0, name.find_first_of("<("));
  name = name.substr(name.find_last_of(": ") + 1, kLongest);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

// Keeps the other processes of the run from taking the same number.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder)
      : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    flock(descriptor_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

void Quota::begin(const fs::path& path) {
  folder = fs::absolute(path).lexically_normal();
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0)
    error.assign(errno, std::generic_category());
  if (error)
    throw std::invalid_argument(
        fmt::format("cannot save launches in {}: {}", path.string(), error.message()));
  if (const auto old = numbered_files(folder, 1); !old.empty())
    first_number = old.rbegin()->first + 1;
}

std::vector<fs::path> Quota::files() const {
  std::vector<fs::path> paths;
  for (const auto& [number, path] : numbered_files(folder, first_number)) paths.push_back(path);
  return paths;
}

std::string Quota::to_text() const {
  if (folder.empty()) return "";
  return fmt::format("{} {} {} {} {}", first_number, skip, count, mebibytes, folder.string());
}

Quota Quota::from_text(const std::string& text) {
  Quota quota;
  if (text.empty()) return quota;
  std::istringstream words(text);
  std::string folder;
  if (!(words >> quota.first_number >> quota.skip >> quota.count >> quota.mebibytes >> std::ws) ||
      !std::getline(words, folder, '\0'))
    throw std::invalid_argument("'" + text + "' does not say where to save launches");
  quota.folder = folder;
  return quota;
}

bool Folder::has_room(std::size_t files) {
  if (files < quota_.count) return true;
  is_full_ = true;
  note_(fmt::format("later launches were not saved, since --save-count is {}", quota_.count));
  return false;
}

bool Folder::wants_next() {
  if (quota_.skip == 0) return !is_full_ && has_room(quota_.files().size());
  --quota_.skip;
  return false;
}

void Folder::leave_out(const std::string& kernel, const std::string& reason) const {
  note_(fmt::format("a launch of {} was not saved: {}", short_name_of(kernel), reason));
}

void Folder::leave_out_for_size(const std::string& kernel) const {
  leave_out(kernel, fmt::format("--save-size is {} MiB", finding::with_commas(quota_.mebibytes)));
}

void Folder::add(const Launch& launch) {
  const FolderLock lock(quota_.folder);
  const std::map<u64, fs::path> files = numbered_files(quota_.folder, quota_.first_number);
  if (!has_room(files.size())) return;
  const u64 number = files.empty() ? quota_.first_number : files.rbegin()->first + 1;
  const fs::path path =
      quota_.folder / fmt::format("{:04}-{}{}", number, short_name_of(launch.kernel), kExtension);
  save_launch(launch, path);

  u64 bytes = fs::file_size(path);
  for (const auto& [other, file] : files) bytes += fs::file_size(file);
  if (bytes <= most_bytes()) return;
  fs::remove(path);
  leave_out_for_size(launch.kernel);
}

}  // namespace wavecheck::saved
