// What compilers have made, kept on disk between runs. Entries appear whole or not at all, so
// threads and processes may share the folder, and be killed.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace wavecheck::fuzz {

struct CacheOptions {
  std::filesystem::path folder;
  std::uint64_t most_bytes = std::uint64_t{2} << 30;
};

// Under $XDG_CACHE_HOME, or else ~/.cache.
std::filesystem::path usual_cache_folder();

// A key is any text that decides the entry. Beyond the size limit, the entries that have gone
// unused the longest are removed; other files in the folder are left alone.
class CacheFolder {
 public:
  // Makes the folder; throws std::invalid_argument if it cannot.
  explicit CacheFolder(CacheOptions options);
  ~CacheFolder();

  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  // The keys share one copy.
  void put(std::span<const std::string> keys, const std::string& bytes);

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& key) const;

  CacheOptions options_;
  std::atomic<std::uint64_t> bytes_since_pruning_ = 0;
};

}  // namespace wavecheck::fuzz
