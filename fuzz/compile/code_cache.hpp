// The code objects of a family's kernels. Each kernel's text is a key of its own for the code
// object that holds it, so it is found however the kernels were grouped.
#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "fuzz/compile/cache_folder.hpp"
#include "harness/sources.hpp"

namespace wavecheck::fuzz {

class CodeCache {
 public:
  // Makes the folder; throws std::invalid_argument if it cannot.
  CodeCache(CacheOptions options, const harness::Headers& headers, const Target& target);

  // Compiles those that are missing as one translation unit. Throws toolchain::CompileError.
  void add(std::span<const std::string> texts, harness::SourceLines lines,
           const std::stop_token& stop);
  // A code object with the kernels of this text, and source lines. Throws toolchain::CompileError.
  [[nodiscard]] std::string get(const std::string& text, const std::stop_token& stop);
  // Nothing unless the text has been added without lines, and never compiled with them.
  [[nodiscard]] std::optional<std::string> find_without_lines(const std::string& text);

 private:
  [[nodiscard]] std::string key_of(const std::string& text, harness::SourceLines lines) const;
  std::string compile(std::span<const std::string> texts, harness::SourceLines lines,
                      const std::stop_token& stop);

  CacheFolder folder_;
  const harness::Headers& headers_;
  const Target& target_;
  std::string context_;  // a digest of all else that decides the code
};

}  // namespace wavecheck::fuzz
