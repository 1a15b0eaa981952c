// Builds a user's program for one config after another, and keeps the results between runs.
#pragma once

#include <atomic>
#include <mutex>

#include "fuzz/compile/cache_folder.hpp"
#include "fuzz/compile/precompiled_header.hpp"

namespace wavecheck::fuzz {

struct Build {
  std::string program;  // its bytes; empty if the compiler failed, or a stop came
  std::string diagnostics;
  bool from_cache = false;

  [[nodiscard]] bool fails_an_assertion() const;
};

// Any thread may call it.
class ProgramBuilder {
 public:
  // Throws std::invalid_argument if the source cannot be read or is in another language, or the
  // compiler refuses its arguments. It pays to precompile headers for `many_configs`.
  ProgramBuilder(Recipe recipe, CacheOptions cache, bool many_configs);

  // Throws std::invalid_argument if the source overrides a parameter, or turns out to be CUDA.
  Build build(const harness::Config& config, const std::stop_token& stop);

  // The source with all that the host's side includes; empty if that cannot be had.
  [[nodiscard]] std::string whole_text(const std::stop_token& stop) const;

 private:
  Build find_or_compile(const harness::Config& config, const std::stop_token& stop);
  std::optional<Build> find(const std::string& key);
  void keep(const std::string& key, const Build& build, const Files& inputs);
  const PrecompiledHeader* header_for(const harness::Config& config, const std::stop_token& stop);
  Build compile(const harness::Config& config, const PrecompiledHeader* header, Files& inputs,
                const std::stop_token& stop, Arguments arguments = {}) const;

  ProgramCompiler compiler_;
  CompilerSetup setup_;
  Fingerprints fingerprints_;
  CacheFolder cache_;
  std::once_flag warned_;  // that a config has no bounds checks

  std::atomic<bool> uses_header_;
  std::once_flag precompiled_;
  std::optional<PrecompiledHeader> header_;
  harness::Config header_config_;
};

}  // namespace wavecheck::fuzz
