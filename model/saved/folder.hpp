// The folder into which the processes of one run save launches, and its limits.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "model/saved/launch.hpp"

namespace wavecheck::saved {

struct Quota {
  std::filesystem::path folder;  // absolute; empty if nothing is to be saved
  u64 first_number = 1;          // files with lower numbers are an earlier run's
  u64 skip = 0;                  // so many launches of each process are passed over
  u64 count = 32;
  u64 mebibytes = 1024;  // of one launch's memory, and of all files together

  // Makes the folder, and numbers the files after those that it has.
  void begin(const std::filesystem::path& path);
  // Of this run, in order.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

  // For handing it to another process. Bad text throws std::invalid_argument.
  [[nodiscard]] std::string to_text() const;
  static Quota from_text(const std::string& text);
};

// Decides which launches of one process are saved. For one thread at a time.
class Folder {
 public:
  // Hears why launches were left out.
  using Note = std::function<void(const std::string&)>;

  Folder(Quota quota, Note note) : quota_(std::move(quota)), note_(std::move(note)) {}

  // Call it once for each launch that --kernel chooses.
  [[nodiscard]] bool wants_next();
  [[nodiscard]] u64 most_bytes() const { return quota_.mebibytes << 20; }
  void leave_out(const std::string& kernel, const std::string& reason) const;
  void leave_out_for_size(const std::string& kernel) const;
  // Throws std::invalid_argument if the file cannot be written.
  void add(const Launch& launch);

 private:
  bool has_room(std::size_t files);

  Quota quota_;
  Note note_;
  bool is_full_ = false;
};

}  // namespace wavecheck::saved
