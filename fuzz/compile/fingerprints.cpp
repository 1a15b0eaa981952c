#include "fuzz/compile/fingerprints.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>

#include "fuzz/compile/digest.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestName = 1024;

// Each <name> or "name" after "include", "include_next" or "define X", for a macro may name a
// header. One too many does no harm.
Files headers_named_in(std::string_view text) {
  Files names;
  for (const std::string_view word : {"include", "define "})
    for (auto at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
      std::string_view line = text.substr(at, kLongestName);
      line = line.substr(0, line.find('\n'));
      const std::size_t open = line.find_first_of("<\"");
      if (open == line.npos) continue;
      const std::size_t close = line.find(line[open] == '<' ? '>' : '"', open + 1);
      if (close != line.npos) names.emplace(line.substr(open + 1, close - open - 1));
    }
  return names;
}

// As in "#include TILE_HEADER".
bool includes_by_macro(const std::string& text) {
  constexpr std::string_view kWord = "include";
  for (auto at = text.find(kWord, 1); at != text.npos; at = text.find(kWord, at + 1)) {
    const std::size_t hash = text.find_last_not_of(" \t", at - 1), end = at + kWord.size(),
                      name = text.find_first_not_of(" \t", end);
    if (hash != text.npos && text[hash] == '#' && name != text.npos && name != end &&
        (std::isalpha(static_cast<unsigned char>(text[name])) != 0 || text[name] == '_'))
      return true;
  }
  return false;
}

bool is_file(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_regular_file(path, unreachable);
}

// By the time of the last change to its inode, which no tool can set back.
bool has_changed_since(std::chrono::system_clock::time_point time, const std::string& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return true;
  return std::chrono::seconds(status.st_ctim.tv_sec) +
             std::chrono::nanoseconds(status.st_ctim.tv_nsec) >=
         time.time_since_epoch();
}

}  // namespace

const Files& Fingerprints::places_of(const std::string& header) {
  const auto [places, is_new] = places_.try_emplace(header);
  if (is_new)
    for (const fs::path& folder : folders_)
      if (is_file(folder / header)) places->second.insert(folder / header);
  return places->second;
}

const Fingerprints::Record& Fingerprints::record_of(const std::string& file) {
  const auto [found, is_new] = records_.try_emplace(file);
  Record& record = found->second;
  if (!is_new) return record;
  std::string text;
  try {
    text = toolchain::read_file(file);
  } catch (const std::invalid_argument&) {
    return record;
  }
  const bool is_binary = text.find('\0') != text.npos;
  record.is_complete =
      is_binary || (text.find("#embed") == text.npos && text.find(".incbin") == text.npos);
  record.includes_by_macro = includes_by_macro(text);
  for (const std::string& name : is_binary ? Files{} : headers_named_in(text)) {
    const fs::path beside = fs::path(file).parent_path() / name;
    if (is_file(beside)) record.headers.insert(beside);
    record.headers.merge(Files(places_of(name)));
  }
  for (const std::string& header : record.headers) text.append(1, '\0').append(header);
  record.digest = digest_of(text);
  return record;
}

// A header that a macro or -include names is in no #include line, so its name is taken from where
// it was found. The compiler looks first beside the includer, or in the working directory.
Files Fingerprints::namesakes_of(const Files& files) {
  std::set<fs::path> first_places{"."};
  for (const std::string& file : files)
    if (record_of(file).includes_by_macro) first_places.insert(fs::path(file).parent_path());
  Files namesakes;
  for (const fs::path& folder : folders_) {
    const std::string prefix = folder / "";
    for (const std::string& file : files) {
      if (!file.starts_with(prefix)) continue;
      const std::string name = file.substr(prefix.size());
      namesakes.merge(Files(places_of(name)));
      for (const fs::path& place : first_places)
        if (is_file(place / name)) namesakes.insert(place / name);
    }
  }
  return namesakes;
}

std::string Fingerprints::of(const Files& files) {
  const std::scoped_lock lock(mutex_);
  std::string text;
  for (const std::string& file : files) text.append(file).append(record_of(file).digest) += '\0';
  for (const std::string& file : namesakes_of(files)) text.append(file) += '\0';
  return digest_of(text);
}

bool Fingerprints::vouches_for(const Files& files) {
  const std::scoped_lock lock(mutex_);
  Files all = files;
  for (const std::string& file : files) {
    const Record& record = record_of(file);
    if (!record.is_complete) return false;
    all.insert(record.headers.begin(), record.headers.end());
  }
  return std::ranges::none_of(
      all, [&](const std::string& file) { return has_changed_since(start_, file); });
}

}  // namespace wavecheck::fuzz
