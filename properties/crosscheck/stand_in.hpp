// Builds and runs an exported folder, with our own runtime standing in for an AMD card.
#pragma once

#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {

inline toolchain::Captured with_stand_in(const std::string& arch, Words command) {
  command.insert(command.begin(), {"run", "--arch", arch, "--check", "none", "--allow-empty",
                                   "--allow-unfinished", "--"});
  return wavecheck(command);
}

inline void require_success(const toolchain::Captured& run) {
  INFO(run.output << run.errors);
  REQUIRE(run.status == 0);
}

inline toolchain::Captured configure(const std::string& folder, const std::string& processor) {
  return toolchain::capture(
      {{"cmake", "-S", folder, "-B", folder + "/build", "-DWAVECHECK_GPU=" + processor,
        std::string("-DWAVECHECK_SPARE_HIPCC=") + WAVECHECK + ";cc"}});
}

inline void build(const std::string& folder, const std::string& processor) {
  require_success(configure(folder, processor));
  require_success(toolchain::capture({{"cmake", "--build", folder + "/build"}}));
}

inline void insert_before(const std::string& path, const std::string& place,
                          const std::string& line) {
  std::string text = toolchain::read_file(path);
  toolchain::write_file(path, text.insert(text.find(place), line));
}

}  // namespace wavecheck::test
