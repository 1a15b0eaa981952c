#pragma once

#include <algorithm>
#include <filesystem>
#include <string>

#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {

// "launches.hip:LINE" for the line that ends with this comment.
inline std::string line_marked(const std::string& mark) {
  const std::string source = toolchain::read_file(SOURCE_DIR "/launches.hip");
  const std::string before = source.substr(0, source.find("// " + mark + "\n"));
  return "launches.hip:" + std::to_string(std::ranges::count(before, '\n') + 1);
}

// What a run of launches.hip has saved.
class Saved {
 public:
  explicit Saved(const std::string& scenario, Words options = {"--arch", "gfx942"},
                 const std::string& program = LAUNCHES) {
    options.insert(options.begin(), {"run", "--save", folder_.path()});
    options.insert(options.end(), {"--", program, scenario});
    run = wavecheck(options);
  }

  [[nodiscard]] Words names() const {
    Words names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path()))
      names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
  }
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / name; }
  [[nodiscard]] std::string file() const {
    INFO(run.errors);
    REQUIRE_FALSE(names().empty());
    return path(names().front());
  }

  toolchain::Captured run;

 private:
  toolchain::TemporaryDirectory folder_;
};

}  // namespace wavecheck::test
