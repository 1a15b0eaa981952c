// How results reach `wavecheck run`: each process keeps one file of lines in a shared directory.
// A line is written as soon as it is known, so it survives a crash or _exit.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding/finding.hpp"
#include "model/finding/profile.hpp"

namespace wavecheck::spool {

struct Results {
  std::vector<finding::Finding> findings;
  std::set<std::string> approximate_instructions;
  std::set<std::string> targets;
  std::set<std::string> unsupported;  // these two each stopped a process
  std::set<std::string> errors;
  finding::Profile profile;
};

// What is printed about them on standard error.
std::string to_text(const Results& results);

// One process's file. Each function returns false if it could not write.
class SpoolFile {
 public:
  explicit SpoolFile(std::filesystem::path directory) : directory_(std::move(directory)) {}

  bool append(const Results& results);
  bool replace(const Results& results);

 private:
  bool create();

  std::filesystem::path directory_;
  std::string path_;
};

// Merges the files of all processes.
Results read_spool(const std::filesystem::path& directory);

}  // namespace wavecheck::spool
