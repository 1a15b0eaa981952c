// The code objects of a family's kernels. Each kernel's text is a key of its own for the code
// object that holds it, so it is found however the kernels were grouped.
#pragma once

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
  void add(std::span<const std::string> texts, const std::stop_token& stop);
  // A code object with the kernels of this text. Throws toolchain::CompileError.
  [[nodiscard]] std::string get(const std::string& text, const std::stop_token& stop);

 private:
  std::string compile(std::span<const std::string> texts, const std::stop_token& stop);

  CacheFolder folder_;
  const harness::Headers& headers_;
  const Target& target_;
  std::string context_;  // a digest of all else that decides the code
};

}  // namespace wavecheck::fuzz
