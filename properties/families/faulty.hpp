#pragma once

#include "properties/support/catch.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::test {

// A copy of device/ with one of the planted faults.
struct Faulty {
  explicit Faulty(const std::filesystem::path& patch) {
    namespace fs = std::filesystem;
    fs::copy(WAVECHECK_SOURCE_DIR "/device", kernels, fs::copy_options::recursive);
    const toolchain::Captured applied =
        toolchain::capture({{"patch", "--fuzz=0", "-p2", "-d", kernels, "-i",
                             fs::path(WAVECHECK_SOURCE_DIR "/properties/faults") / patch}});
    INFO(patch << applied.output << applied.errors);
    REQUIRE(applied.status == 0);
  }

  toolchain::TemporaryDirectory directory;
  std::string kernels = directory.path() / "the user's kernels";
};

}  // namespace wavecheck::test
