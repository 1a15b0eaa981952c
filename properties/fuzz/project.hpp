#pragma once

#include <filesystem>

#include "properties/cli/wavecheck.hpp"
#include "properties/fuzz/folder.hpp"

namespace wavecheck::test {

// A user's folder with k.hip and space.json, in which the commands run. The cache is in it too.
class Project : public Folder {
 public:
  Project(const std::string& source, const std::string& space) {
    put("k.hip", source);
    put("space.json", space);
  }

  void put(const std::string& name, const std::string& text) const {
    toolchain::make_folder(std::filesystem::path(*this / name).parent_path());
    toolchain::write_file(*this / name, text);
  }
  [[nodiscard]] std::string text_of(const std::string& name) const {
    return toolchain::read_file(*this / name);
  }

  [[nodiscard]] toolchain::Command command(Words arguments, const std::string& in = "") const {
    toolchain::make_folder(*this / in);
    arguments.insert(arguments.begin(), {"env", "-C", *this / in, WAVECHECK});
    return {arguments, {{"XDG_CACHE_HOME", *this / "cache"}}};
  }
  [[nodiscard]] toolchain::Captured run(const Words& arguments, const std::string& in = "") const {
    return toolchain::capture(command(arguments, in), toolchain::Seconds(280));
  }

  // Without a limit of time, unless the options give one.
  static Words fuzzing(Words options) {
    if (options.empty() || options.front() != "--time")
      options.insert(options.begin(), {"--time", "1000"});
    options.insert(options.begin(),
                   {"fuzz", "space.json", "--source", "k.hip", "--arch", "gfx942"});
    return options;
  }
  [[nodiscard]] toolchain::Captured fuzz(const Words& options = {}) const {
    return run(fuzzing(options));
  }

  [[nodiscard]] std::vector<std::filesystem::path> saved_cases() const {
    return {std::filesystem::directory_iterator(*this / "wavecheck-failures"), {}};
  }
};

// What a program needs so that it has launched something: call `launch()`.
constexpr const char* kLaunch = R"(
  __global__ void idle() {}
  inline void launch() { idle<<<1, 1>>>(); (void)hipDeviceSynchronize(); }
)";

}  // namespace wavecheck::test
