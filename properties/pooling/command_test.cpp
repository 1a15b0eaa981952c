// `wavecheck verify`, as a user runs it.
#include "model/target/target.hpp"
#include "properties/support/catch.hpp"
#include "toolchain/process.hpp"

namespace wavecheck {
namespace {

using test::contains;

// From a folder that holds no kernel sources.
toolchain::Captured verify(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"env", "-C", "/", WAVECHECK, "verify"});
  return toolchain::capture({arguments});
}

TEST_CASE("verify passes on every target that the model runs") {
  const toolchain::Captured run = verify({});
  INFO(run.output << run.errors);
  CHECK(run.status == 0);
  CHECK(run.errors.empty());
  for (const Target& target : all_targets())
    CHECK((run.output.find(target.name) != std::string::npos) == target.executable);
}

TEST_CASE("verify runs the chosen family, targets and number of cases") {
  const toolchain::Captured run =
      verify({"--arch", "gfx950", "pooling", "--arch", "gfx90a", "--seed", "9", "--cases", "3"});
  CHECK(run.status == 0);
  CHECK_THAT(run.output, contains("pooling      gfx950         3       3") &&
                             contains("pooling      gfx90a         3       3") &&
                             !contains("gfx942"));
}

TEST_CASE("verify refuses by name, before it runs anything") {
  const auto refuses = [](const std::vector<std::string>& arguments, int status,
                          const std::string& cause) {
    const toolchain::Captured run = verify(arguments);
    CHECK(run.status == status);
    CHECK(run.output.empty());
    CHECK_THAT(run.errors, contains(cause));
  };
  refuses({"pooling", "pool"}, 2, "unknown family 'pool'");
  refuses({"contraction"}, 69, "'contraction' is not implemented");
  refuses({"--arch", "gfx803"}, 2, "gfx803");
  refuses({"--cases", "0"}, 2, "--cases");
  refuses({"--seed", "-1"}, 2, "--seed");
  refuses({"--seed", "18446744073709551616"}, 2, "--seed");
  for (const Target& target : all_targets()) {
    const std::string name(target.name);
    if (!target.executable) refuses({"--arch", name}, 69, name);
  }
}

}  // namespace
}  // namespace wavecheck
