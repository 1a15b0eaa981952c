// Tells whether the files that a build read are still the same, without running the compiler.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace wavecheck::fuzz {

using Files = std::set<std::string>;

// Each file is read once. Any thread may call it.
class Fingerprints {
 public:
  // Takes the folders in which the compiler looks for headers.
  explicit Fingerprints(std::vector<std::filesystem::path> folders)
      : folders_(std::move(folders)) {}

  // A digest of the files' contents, and of all the places where the headers that they name can be
  // found. So it also changes if a new header hides an old one, or answers a __has_include.
  std::string of(const Files& files);

  // Whether the digest covers what a build has read just now. It does not if a file has changed
  // since this object was made, cannot be read, or takes in data by #embed or .incbin.
  bool vouches_for(const Files& files);

 private:
  struct Record {
    std::string digest;
    Files headers;  // each file that one of its #include lines could mean
    bool is_complete = false;
    bool includes_by_macro = false;
  };

  const Record& record_of(const std::string& file);
  const Files& places_of(const std::string& header);
  Files namesakes_of(const Files& files);

  std::vector<std::filesystem::path> folders_;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  std::mutex mutex_;
  std::map<std::string, Record> records_;
  std::map<std::string, Files> places_;
};

}  // namespace wavecheck::fuzz
