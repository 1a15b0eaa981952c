#include <algorithm>
#include <optional>

#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {
namespace {

// What `wavecheck run --coverage` wrote, for these further arguments.
class Tracefile {
 public:
  explicit Tracefile(Words arguments) {
    const toolchain::TemporaryDirectory folder;
    const std::string path = folder.path() / "device.info";
    arguments.insert(arguments.begin(), {"run", "--coverage", path});
    const toolchain::Captured run = wavecheck(arguments);
    INFO(run.errors);
    REQUIRE(run.status == 0);
    messages = run.errors;
    text = toolchain::read_file(path);
  }

  // Of the line that ends with this comment; nothing if it is not listed.
  [[nodiscard]] std::optional<int> count(const std::string& mark,
                                         const std::string& file = "tail.hip") const {
    const std::string path = SOURCE_DIR "/programs/" + file, source = toolchain::read_file(path);
    const std::string_view before(source.data(), source.find("// " + mark + "\n"));
    const std::string entry = "DA:" + std::to_string(std::ranges::count(before, '\n') + 1) + ",";
    const std::size_t record = text.find("/programs/" + file + "\n");
    const std::size_t found = text.find(entry, record);
    if (found >= text.find("end_of_record", record)) return std::nullopt;
    return std::stoi(text.substr(found + entry.size()));
  }

  std::string text, messages;
};

TEST_CASE("coverage shows the tail that no lane takes, and the kernel that is never launched") {
  const Tracefile trace({"--arch", "gfx942", "--", TAIL, "32"});
  CHECK(trace.count("inlined") == 3);
  CHECK(trace.count("call") == 3);
  CHECK(trace.count("condition") == 3);
  CHECK(trace.count("tail") == 0);
  CHECK(trace.count("never launched", "never_launched.hip") == 0);
  CHECK(trace.count("one target") == std::nullopt);
  CHECK_THAT(trace.text, !contains("/include/"));
  CHECK_THAT(trace.messages, contains("lines of device code ran ("));
}

TEST_CASE("coverage is merged over processes and targets") {
  const Tracefile trace({"--arch", "all", "--", "sh", "-c", R"("$0" 32 && "$0" 31)", TAIL});
  CHECK(trace.count("call") == 12);
  CHECK(trace.count("tail") == 6);
  CHECK(trace.count("one target") == 6);
}

TEST_CASE("the lines that ran survive _exit") {
  const Tracefile trace({"--arch", "gfx942", "--", TAIL, "31", "exit"});
  CHECK(trace.count("tail") > 0);
  CHECK(trace.count("never launched", "never_launched.hip") == 0);
}

TEST_CASE("coverage leaves out libraries, and says when nothing is left") {
  const std::string folder = SOURCE_DIR "/programs";
  const Tracefile trace({"--library", folder, "--", TAIL, "32"});
  CHECK(trace.text.empty());
  CHECK_THAT(trace.messages, contains("there is no coverage"));
}

TEST_CASE("coverage overwrites nothing but a tracefile") {
  const toolchain::TemporaryDirectory folder;
  const std::string path = folder.path() / "kernel.hip";
  toolchain::write_file(path, "int main() {}");
  CHECK(wavecheck({"run", "--coverage", path, "--", TAIL, "32"}).status == 2);
  CHECK(toolchain::read_file(path) == "int main() {}");
  toolchain::write_file(path, "TN:\nSF:old.hip\n");
  CHECK(wavecheck({"run", "--coverage", path, "--", TAIL, "32"}).status == 0);
  CHECK_THAT(toolchain::read_file(path), contains("tail.hip") && !contains("old.hip"));
}

}  // namespace
}  // namespace wavecheck::test
