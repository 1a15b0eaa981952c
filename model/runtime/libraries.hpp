// Which frames of a call stack are the user's own code.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "model/finding/finding.hpp"

namespace wavecheck::runtime {

// Fills in a location's source, callees and callers from frames that run from the innermost out.
// Frames in HIP's and the compiler's headers, and in installed ones, are marked as a library's.
// The source is the first frame that is not; failing that, the first outside HIP and the compiler.
void set_frames(finding::Location& location, std::vector<finding::Frame> frames);

// The folders of --library. For one thread at a time.
class Libraries {
 public:
  // They are absolute, and have no symbolic links.
  explicit Libraries(std::vector<std::filesystem::path> folders) : folders_(std::move(folders)) {}

  // The same location, with the frames in these folders marked too.
  finding::Location applied_to(finding::Location location);

 private:
  bool holds(const std::string& file);

  std::vector<std::filesystem::path> folders_;
  std::map<std::string, bool> known_;
};

}  // namespace wavecheck::runtime
