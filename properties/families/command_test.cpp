// `wavecheck verify`, as a user runs it.
#include <filesystem>

#include "model/target/target.hpp"
#include "properties/families/faulty.hpp"
#include "properties/support/catch.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck {
namespace {

namespace fs = std::filesystem;
using test::contains;
using test::Faulty;

// It holds no kernel sources, and takes the launches that a failure saves.
toolchain::Captured in_own_folder(std::vector<std::string> command) {
  static const toolchain::TemporaryDirectory folder;
  command.insert(command.begin(), {"env", "-C", folder.path().string()});
  return toolchain::capture({command});
}

toolchain::Captured verify(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {WAVECHECK, "verify"});
  return in_own_folder(std::move(arguments));
}

// Runs the rest of a printed line that began with "wavecheck".
toolchain::Captured type_in(const std::string& rest) {
  return in_own_folder({"sh", "-c", "\"$0\" " + rest.substr(0, rest.find('\n')), WAVECHECK});
}

TEST_CASE("verify passes every family on one target of each generation") {
  const toolchain::Captured run = verify({});
  INFO(run.output << run.errors);
  CHECK(run.status == 0);
  for (const Target& target : representative_targets()) {
    const std::string name(target.name);
    for (const char* family : {"elementwise  ", "pooling      ", "grid         ", "contraction  "})
      CHECK_THAT(run.output, contains(family + name));
    CHECK((run.output.find("tdm          " + name) != std::string::npos) == (name == "gfx1250"));
  }
  CHECK_THAT(run.errors, contains("[42/45] tdm on gfx1250"));
}

TEST_CASE("verify runs the chosen family, targets, configs and cases") {
  const toolchain::Captured run = verify({"--arch", "gfx950", "grid", "--arch", "gfx90a", "--seed",
                                          "9", "--cases", "3", "--configs", "2"});
  CHECK(run.status == 0);
  CHECK_THAT(run.output, contains("grid         gfx950         2       3") &&
                             contains("grid         gfx90a         2       3") &&
                             !contains("gfx942") && !contains("pooling"));
  CHECK(
      run.errors.ends_with("wavecheck: 6 launches of 4 kernels on gfx950, gfx90a: no findings\n"));
}

TEST_CASE("verify passes in RDNA's waves of 64 lanes") {
  const toolchain::Captured run =
      verify({"pooling", "contraction", "--wave-size", "64", "--arch", "gfx1030", "--arch",
              "gfx1151", "--arch", "gfx1200", "--configs", "2", "--cases", "8"});
  INFO(run.output << run.errors);
  CHECK(run.status == 0);
  CHECK_THAT(run.errors, contains("on gfx1030, gfx1151, gfx1200: no findings"));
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
  refuses({"tdm", "--arch", "gfx942"}, 69, "none of these targets");
  refuses({"grid", "tdm", "--arch", "gfx942"}, 69, "none of these targets has the family tdm");
  refuses({"tdm", "--arch", "gfx942", "--arch", "gfx1250"}, 69, "gfx942 has none of these");
  refuses({"--arch", "gfx803"}, 2, "gfx803");
  refuses({"--arch", "gfx1250", "--wave-size", "64"}, 2, "gfx1250 has no waves of 64 lanes");
  refuses({"--wave-size", "16"}, 2, "--wave-size");
  refuses({"--cases", "0"}, 2, "--cases");
  refuses({"--seed", "-1"}, 2, "--seed");
  refuses({"--seed", "18446744073709551616"}, 2, "--seed");
  refuses({"--kernels", "nowhere"}, 2, "nowhere/");
  refuses({"grid", "--config", "wgm=2"}, 2, "--problem");
  refuses({"grid", "--config", "wgm=2", "--problem", ""}, 2, "one --arch");
  const auto refuses_case = [&](const char* config, const char* problem, const char* cause) {
    refuses({"grid", "--arch", "gfx942", "--config", config, "--problem", problem}, 2, cause);
  };
  refuses_case("wgn=2", "rows=2", "the config has no 'wgn'");
  refuses_case("wgm=0", "rows=2", "the rule remap");
  refuses_case("wgm=2", "row=2", "the problem has no 'row'");
  refuses_case("wgm=2", "rows=-2", "'rows' is -2");
  refuses_case("wgm=2", "rows=two", "'rows' must be an integer");
}

TEST_CASE("a failure is shrunk, and the command that is printed replays it") {
  const Faulty faulty("pooling/dilation_ignored.patch");
  const toolchain::Captured run =
      verify({"pooling", "--arch", "gfx942", "--configs", "2", "--kernels", faulty.kernels});
  INFO(run.errors);
  CHECK(run.status != 0);
  CHECK_THAT(run.output, contains("FAILED"));
  CHECK_THAT(run.errors, contains("1 of 1 elements differ") && contains("lane 0") &&
                             contains("dilation_") && !contains("stride_"));

  const std::size_t why = run.errors.find("why: wavecheck ") + sizeof "why: wavecheck";
  const toolchain::Captured asked = type_in(run.errors.substr(why));
  CHECK_THAT(asked.output, contains("at offset 0 holds") && contains("lane 0 wrote"));

  const std::string start = "replay: wavecheck ";
  const std::size_t line = run.errors.find(start);
  REQUIRE(line != std::string::npos);
  const toolchain::Captured again = type_in(run.errors.substr(line + start.size()));
  CHECK(again.status == run.status);
  CHECK_THAT(
      run.errors,
      contains("steps:\n" + again.errors.substr(0, again.errors.rfind("wavecheck: ")) + start));
}

TEST_CASE("a finding names the line of the kernel, and sets the status") {
  const Faulty faulty("grid/surplus_workgroups.patch");
  const toolchain::Captured run = verify({"grid", "--arch", "gfx90a", "--kernels", faulty.kernels});
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains("device/grid/kernel.hpp:") && contains("out-of-bounds"));
}

// ci/faults shows that each is caught.
TEST_CASE("every planted fault still applies") {
  int count = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(WAVECHECK_SOURCE_DIR "/properties/faults"))
    if (entry.path().extension() == ".patch") {
      const Faulty faulty(entry.path());
      ++count;
    }
  CHECK(count >= 25);
}

}  // namespace
}  // namespace wavecheck
