// Which errors of HIP are findings.
#include <sstream>

#include "model/finding/xml.hpp"
#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {
namespace {

using toolchain::Captured;

std::vector<std::string> lines_with(const std::string& text, const std::string& part) {
  std::vector<std::string> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);)
    if (line.find(part) != std::string::npos) found.push_back(line);
  return found;
}

// Its `errors` are the JUnit report, which has the text of every finding, however many there are.
Captured misuse_suppressing(const std::string& rules) {
  const toolchain::TemporaryDirectory directory;
  const std::string file = directory.path() / "suppressions";
  toolchain::write_file(file, "wavecheck-suppressions 1\n" + rules);
  const std::string report = directory.path() / "report.xml";
  Captured run =
      wavecheck({"run", "--suppress", file, "--report", report, ERRORS, "misuse", MODULE_STEM});
  run.errors = toolchain::read_file(report);
  return run;
}

TEST_CASE("each misuse is one api-error, which names its line, its call and its cause") {
  const Captured run = misuse_suppressing("");
  CAPTURE(run.output, run.errors);
  CHECK(run.status == 66);
  std::istringstream source(toolchain::read_file(SOURCE_DIR "/errors.cpp"));
  size_t number = 0, marked = 0;
  for (std::string line; std::getline(source, line);) {
    ++number;
    const size_t mark = line.find("// hip"), colon = line.find(": ", mark);
    if (mark == std::string::npos) continue;
    ++marked;
    CAPTURE(line);
    const auto found = lines_with(run.errors, "errors.cpp:" + std::to_string(number) + ":");
    REQUIRE(found.size() == 1);
    CHECK_THAT(found[0], contains("error: api-error: " + line.substr(mark + 3, colon - mark - 2)) &&
                             contains(finding::xml_escaped(line.substr(colon + 2))));
  }
  CHECK(lines_with(run.errors, ": error: ").size() == marked);
}

TEST_CASE("what programs probe for is no finding, nor what destructors do after a reset") {
  const Captured run = wavecheck({"run", ERRORS, "probes", MODULE_STEM});
  CAPTURE(run.output, run.errors);
  CHECK(run.status == 0);
  CHECK(lines_with(run.errors, ": error: ").empty());
}

TEST_CASE("an api-error is suppressed by its call, its function or its source") {
  const Captured by_call = misuse_suppressing("api-error call hipFree\n");
  CHECK_THAT(by_call.errors, !contains("api-error: hipFree") && contains("api-error: hipHostFree"));
  const Captured by_function = misuse_suppressing("api-error function destroy\n");
  CHECK_THAT(by_function.errors,
             !contains("api-error: hipEventDestroy") && contains("api-error: hipEventRecord"));
  CHECK(misuse_suppressing("api-error source errors.cpp\n").status == 0);
}

}  // namespace
}  // namespace wavecheck::test
