// Code objects on disk, by the content that they were compiled from. Each kernel's text has a name
// of its own for the code object that holds it, so it is found however kernels are grouped. Files
// appear whole or not at all: threads and processes may share the folder, and be killed.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "harness/sources.hpp"

namespace wavecheck::fuzz {

class CodeCache {
 public:
  // Makes the folder; throws std::invalid_argument if it cannot.
  CodeCache(std::filesystem::path folder, const harness::Headers& headers, const Target& target);

  // Compiles those that are missing as one translation unit. Throws toolchain::CompileError.
  void add(std::span<const std::string> texts, const std::stop_token& stop) const;
  // A code object with the kernels of this text. Throws toolchain::CompileError.
  [[nodiscard]] std::string get(const std::string& text, const std::stop_token& stop) const;

  // Under $XDG_CACHE_HOME, or else ~/.cache.
  static std::filesystem::path usual_folder();

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& text) const;
  [[nodiscard]] std::optional<std::string> find(const std::string& text) const;
  std::string compile(std::span<const std::string> texts, const std::stop_token& stop) const;

  std::filesystem::path folder_;
  const harness::Headers& headers_;
  const Target& target_;
  std::string context_;  // a digest of all else that decides the code
};

}  // namespace wavecheck::fuzz
