#include "model/spool/spool.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace wavecheck::spool {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFinding = "finding ";
constexpr std::string_view kProfile = "profile ";
constexpr const char* kUnfinished = ".new";

struct Field {
  std::string_view prefix;
  std::set<std::string> Results::* values;
};
constexpr std::array kFields{
    Field{"approximate ", &Results::approximate_instructions}, Field{"target ", &Results::targets},
    Field{"unsupported ", &Results::unsupported}, Field{"error ", &Results::errors}};

// Stands for a newline within a message.
constexpr char kRecordSeparator = '\x1e';

bool write(const std::string& path, std::ios::openmode mode, const Results& results) {
  std::ofstream file(path, mode);
  for (const finding::Finding& finding : results.findings) {
    file << kFinding << to_json_line(finding) << '\n';
  }
  for (const Field& field : kFields) {
    for (std::string value : results.*field.values) {
      std::ranges::replace(value, '\n', kRecordSeparator);
      file << field.prefix << value << '\n';
    }
  }
  for (const auto& [line, counts] : results.profile) {
    file << kProfile << to_record(line, counts) << '\n';
  }
  return file.flush().good();
}

void read(const fs::path& path, Results& results) {
  std::ifstream file(path);
  // A line without its end was cut off by a kill.
  for (std::string line; std::getline(file, line) && !file.eof();) {
    if (line.starts_with(kFinding)) {
      results.findings.push_back(finding::from_json_line(line.substr(kFinding.size())));
    }
    if (line.starts_with(kProfile)) add_record(results.profile, line.substr(kProfile.size()));
    std::ranges::replace(line, kRecordSeparator, '\n');
    for (const Field& field : kFields) {
      if (line.starts_with(field.prefix))
        (results.*field.values).insert(line.substr(field.prefix.size()));
    }
  }
}

}  // namespace

std::string to_text(const Results& results) {
  std::string text = results.profile.empty() ? "" : to_text(results.profile);
  for (const finding::Finding& finding : results.findings) text += to_text(finding);
  if (!results.approximate_instructions.empty()) {
    text += "wavecheck: note: approximate instructions were used:";
    for (const std::string& name : results.approximate_instructions) text += " " + name;
    text += "\n";
  }
  for (const std::string& error : results.errors) text += "wavecheck: error: " + error + "\n";
  for (const std::string& what : results.unsupported)
    text += "wavecheck: unsupported: " + what + "\n";
  return text;
}

bool SpoolFile::create() {
  if (directory_.empty()) return false;
  if (!path_.empty()) return true;
  // The names sort by time, and so the findings do.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  std::string path = directory_ / (std::to_string(now) + "-XXXXXX");
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) return false;
  close(descriptor);
  path_ = path;
  return true;
}

bool SpoolFile::append(const Results& results) {
  return create() && write(path_, std::ios::app, results);
}

bool SpoolFile::replace(const Results& results) {
  if (!create()) return false;
  const std::string fresh = path_ + kUnfinished;
  return write(fresh, std::ios::trunc, results) && std::rename(fresh.c_str(), path_.c_str()) == 0;
}

Results read_spool(const fs::path& directory) {
  Results results;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(directory), {})) {
    if (path.extension() != kUnfinished) read(path, results);
  }
  results.findings = finding::merge_duplicates(results.findings);
  return results;
}

}  // namespace wavecheck::spool
