// wavecheck lint
#include <fstream>
#include <nlohmann/json.hpp>

#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {
namespace {

const std::string kernels = WAVECHECK_FIXTURES "/lint_kernels.gfx942.hsaco";

TEST_CASE("lint names the line of a missing wait, and warns of one that depends on a branch") {
  const toolchain::TemporaryDirectory folder;
  const std::string path = folder.path() / "lint.json";
  const auto result = wavecheck({"lint", "--report", path, kernels});
  CHECK(result.status == 66);
  CHECK_THAT(result.errors, contains("kernels.hip:18:") && contains("error: missing-wait: v") &&
                                contains("warning: missing-wait: on some paths, v") &&
                                contains("3 kernels on gfx942: 1 error, 1 warning\n"));
  const auto report = nlohmann::json::parse(std::ifstream(path));
  REQUIRE(report["findings"].size() == 2);
  CHECK(report["findings"][0]["severity"] == "error");
  CHECK(report["findings"][1]["severity"] == "warning");
  CHECK(report["findings"][1]["symptom"] == "some-paths");
}

TEST_CASE("a hazard that the compiler does not know is an error in inline assembly") {
  const auto result = wavecheck({"lint", WAVECHECK_FIXTURES "/lint_old_rules.gfx1250.hsaco"});
  CHECK(result.status == 66);
  CHECK_THAT(result.errors, contains("old_rules.hip:6:3: error: hazard: v2 is overwritten") &&
                                contains("1 error, 1 suppressed\n"));
}

TEST_CASE("lint takes the options of run") {
  CHECK(wavecheck({"lint", "--kernel", "always*", kernels}).status == 0);
  CHECK(wavecheck({"lint", "--kernel", "waits_if*", kernels}).status == 0);
  CHECK(wavecheck({"lint", "--kernel", "waits_if*", "--fail-on", "warnings", kernels}).status ==
        66);
  CHECK(wavecheck({"lint", "--kernel", "waits_if*", "--fail-on", "missing-wait", kernels}).status ==
        66);
  CHECK(wavecheck({"lint", "--check", "hazard", kernels}).status == 0);

  const toolchain::TemporaryDirectory folder;
  const std::string path = folder.path() / "known.supp";
  toolchain::write_file(path, "wavecheck-suppressions 1\nmissing-wait kernel never_waits\n");
  const auto result = wavecheck({"lint", "--suppress", path, kernels});
  CHECK(result.status == 0);
  CHECK_THAT(result.errors, contains("1 warning, 1 suppressed\n"));
}

TEST_CASE("lint finds nothing in what the compiler makes, on any target") {
  Words arguments{"lint"};
  for (const char* target : {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"})
    arguments.push_back(WAVECHECK_FIXTURES "/../check/race_protocols." + std::string(target) +
                        ".hsaco");
  const auto result = wavecheck(arguments);
  CHECK(result.status == 0);
  CHECK_THAT(result.errors, contains("gfx1201, gfx1250: no findings\n"));
}

TEST_CASE("lint checks the members of an archive, and refuses those that are bitcode") {
  const toolchain::TemporaryDirectory folder;
  const std::string here = folder.path() / "";
  toolchain::write_file(here + "host.c", "int host;\n");
  toolchain::write_file(here + "rdc.hip", "__attribute__((device)) int device;\n");
  REQUIRE(wavecheck({"cc", "-c", here + "host.c", "-o", here + "host.o"}).status == 0);
  REQUIRE(wavecheck({"cc", "-nogpuinc", "-fgpu-rdc", "-c", here + "rdc.hip", "-o", here + "rdc.o"})
              .status == 0);
  const std::string archive = here + "library.a", mode = GENERATE("rcS", "rcST");
  const auto lint_with = [&](const std::string& member) {
    REQUIRE(toolchain::capture({{AR, mode, archive, member}}).status == 0);
    return wavecheck({"lint", archive});
  };
  CHECK_THAT(lint_with(here + "host.o").errors, contains("none of its members has code"));
  CHECK(lint_with(kernels).status == 66);
  const auto refused = lint_with(here + "rdc.o");
  CHECK(refused.status == 2);
  CHECK_THAT(refused.errors, contains("rdc.o): its code is bitcode") && contains("1 error"));
}

TEST_CASE("lint does not pass what it could not check") {
  const auto gap =
      wavecheck({"lint", WAVECHECK_FIXTURES "/../runtime/runtime_kernels_v5.gfx90a.hsaco"});
  CHECK(gap.status == 69);
  CHECK_THAT(gap.errors, contains("unsupported: s_rfe_b64: ") && contains("; incomplete"));

  const auto refused = [](const Words& arguments, const char* cause) {
    const auto result = wavecheck(arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.errors, contains(cause));
  };
  refused({"lint", WAVECHECK}, "it holds no device code");
  refused({"lint", kernels, kernels + ".absent"}, "No such file");
  refused({"lint", "--arch", "gfx90a", kernels}, "no code for gfx90a");
  refused({"lint", "--arch", "gfx942", "--arch", "gfx950", kernels}, "--arch gfx950: none of");
  refused({"lint", "--kernel", "nothing", kernels}, "fits none of the kernels");
  refused({"lint", "--check", "lds-race", kernels}, "--check has neither");
}

}  // namespace
}  // namespace wavecheck::test
