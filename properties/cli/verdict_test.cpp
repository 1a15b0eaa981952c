// A run passes only if it has checked something, and all that it was asked to.
#include <csignal>
#include <filesystem>

#include "properties/cli/scripts.hpp"

namespace wavecheck::test {
namespace {

namespace fs = std::filesystem;
using toolchain::Captured;

TEST_CASE("the last line and the report say what ran, and what did not") {
  const toolchain::TemporaryDirectory directory;
  const std::string report = directory.path() / "report.json";
  const Captured run = run_script("$0 greet greet _exit; $0 overrun", {"--report", report});
  CHECK(last_line(run.errors) ==
        "wavecheck: 3 launches of 2 kernels on gfx942: 1 error; not run: gfx90a\n");
  CHECK_THAT(toolchain::read_file(report), contains(R"("launches": 3)") &&
                                               contains(R"("kernels": 2)") &&
                                               contains(R"("status": 66)"));
}

TEST_CASE("a run without a launch is status 77, unless that is allowed") {
  const std::string program = GENERATE(NO_LAUNCH, "true");
  const toolchain::TemporaryDirectory directory;
  const std::string report = directory.path() / "report.xml";
  const Captured run = wavecheck({"run", "--report", report, program});
  CHECK(run.status == 77);
  CHECK_THAT(last_line(run.errors), contains("no launch") && contains("nothing checked"));
  CHECK_THAT(toolchain::read_file(report), contains(R"(errors="1")"));
  CHECK(wavecheck({"run", "--allow-empty", program}).status == 0);
}

TEST_CASE("allowing an empty run hides neither a failure nor a finding") {
  CHECK(wavecheck({"run", "--allow-empty", NO_LAUNCH, "launch"}).status == 66);
  CHECK(run_script("exit 3", {"--allow-empty"}).status == 3);
  // 77 could be taken for a skip.
  CHECK(run_script("exit 3").status == 3);
}

TEST_CASE("several targets are run in turn, and a fault names those that have it") {
  const Captured one = wavecheck({"run", ONE_WAVE_BLOCK});
  CHECK(one.status == 0);
  CHECK_THAT(one.errors, contains("not run: gfx1100"));

  const toolchain::TemporaryDirectory directory;
  const std::string report = directory.path() / "report.json";
  Words command = GENERATE(Words{"--arch", "all"}, Words{"--arch=gfx942,gfx1100,gfx942"},
                           Words{"--arch", "gfx942", "--arch", "gfx1100"});
  command.insert(command.begin(), {"run", "--report", report});
  command.emplace_back(ONE_WAVE_BLOCK);
  const Captured both = wavecheck(command);
  CHECK(both.status == 66);
  CHECK(both.output == "64 lanes\n32 lanes\n");
  CHECK_THAT(both.errors, contains("on gfx942: no findings") && contains("on gfx1100: 1 error"));
  CHECK(last_line(both.errors) ==
        "wavecheck: 2 launches of 1 kernel on gfx1100, gfx942: 1 error\n");
  CHECK_THAT(toolchain::read_file(report), contains("lds-race") && contains("(only on gfx1100)"));
}

TEST_CASE("a target on which nothing was launched is no pass") {
  const Captured run = wavecheck({"run", "--arch", "all", ONE_WAVE_BLOCK, "wave64 only"});
  CHECK(run.status == 77);
  CHECK_THAT(run.errors, contains("no launch on gfx1100"));
}

TEST_CASE("all targets of a script are those of each of its programs") {
  const Captured run = run_script("$0 greet; '" STATIC_INITIALISER "'", {"--arch", "all"});
  CHECK(run.status == 0);
  CHECK_THAT(last_line(run.errors), contains("on gfx1100, gfx90a, gfx942: no findings\n"));
}

TEST_CASE("a static initialiser sees the target that its file was built for") {
  for (const Captured& run : {wavecheck({"run", STATIC_INITIALISER}),
                              wavecheck({"run", ASK, INITIALISED_LIBRARY, "lanes"})}) {
    CHECK(run.status == 0);
    CHECK(run.output == "32\n");
  }
}

TEST_CASE("a pattern that fits no kernel that ran is an error") {
  const Captured run = run_script("$0 overrun", {"--kernel", "overun"});
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains("--kernel 'overun' fits none") && contains("overrun(int*)"));
  CHECK(run_script("$0 greet", {"--kernel", "greet", "--kernel", "spin"}).status == 2);
  CHECK(run_script("$0 target", {"--kernel", "greet", "--allow-empty"}).status == 0);
}

TEST_CASE("nothing hides a hang that ends a process") {
  const toolchain::TemporaryDirectory directory;
  const std::string file = directory.path() / "known.supp";
  toolchain::write_file(file, "wavecheck-suppressions 1\n* kernel spin\n");
  for (const Words& options :
       {Words{"--suppress", file}, Words{"--kernel", "greet"}, Words{"--check", "none"}}) {
    const Captured run = run_script("$0 greet spin; true", options);
    CHECK(run.status == 66);
    CHECK_THAT(run.errors, contains("error: hang") && !contains("incomplete"));
  }
}

TEST_CASE("a warning fails a run only on request") {
  const Captured run = run_script("$0 diverge");
  CHECK(run.status == 0);
  CHECK_THAT(last_line(run.errors), contains("1 warning"));
  CHECK(run_script("$0 diverge", {"--fail-on", "warnings"}).status == 66);
  CHECK(run_script("$0 diverge", {"--fail-on", "hang,barrier-divergence"}).status == 66);
  CHECK(run_script("$0 diverge", {"--fail-on", "hang"}).status == 0);
}

TEST_CASE("a process that is cut short fails the run, although its parent does not") {
  const auto [scenario, cause] = GENERATE(table<std::string, std::string>({
      {"insist", "ended by signal 6 (Aborted) while insist(int) was running"},
      {"segfault", "ended by signal 11"},
      {"queue", "ended with 1 queued launch that never ran"},
  }));
  // In a sanitized build, ASan would turn the signal into a status.
  const std::string script =
      "ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0 $0 greet " + scenario + "; true";
  const Captured run = run_script(script);
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains("scenarios " + cause));
  const Captured allowed = run_script(script, {"--allow-unfinished"});
  CHECK(allowed.status == 0);
  CHECK_THAT(last_line(allowed.errors), contains(cause));
}

TEST_CASE("results that are lost fail the run") {
  const auto [script, cause] = GENERATE(table<std::string, std::string>({
      {R"($0 greet; rm -r "$WAVECHECK_SPOOL"; $0 overrun; true)", "files were removed"},
      // As on a full disk: first there is no room to join the run, and then none for the findings.
      {"$0 greet; trap '' XFSZ; ulimit -f 1; $0 overrun; true", "File too large"},
      {"trap '' XFSZ; ulimit -f 3; $0 greet overrun count; true", "File too large"},
  }));
  const Captured run = run_script(script);
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains("results were lost") && contains(cause));
}

TEST_CASE("a program with a runtime of its own is named") {
  const Captured run = run_script("$0 greet; '" OWN_RUNTIME "'");
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains("own_runtime has device code but does not load libamdhip64"));
}

TEST_CASE("no report overwrites an input, under any name") {
  const toolchain::TemporaryDirectory directory;
  const std::string input = directory.path() / "input.json", link = directory.path() / "link.json";
  const std::string text = "wavecheck-suppressions 1\n";
  toolchain::write_file(input, text);
  fs::create_symlink("input.json", link);
  for (const Words& command : {Words{"run", "--report", link, "--suppress", input, "true"},
                               Words{"run", "--report", input, "cat", link},
                               Words{"run", "--report", input, "true", "--config=" + input}}) {
    const Captured run = wavecheck(command);
    CHECK(run.status == 2);
    CHECK_THAT(run.errors, contains("would overwrite the input"));
    CHECK(toolchain::read_file(input) == text);
  }
}

TEST_CASE("a report replaces the old one, through a link too, even if the program cannot start") {
  const toolchain::TemporaryDirectory directory;
  const std::string report = directory.path() / "r.json", link = directory.path() / "link.json";
  fs::create_symlink("r.json", link);
  REQUIRE(run_script("$0 greet", {"--report", link}).status == 0);
  CHECK(fs::is_symlink(link));
  CHECK_THAT(toolchain::read_file(report), contains(R"("status": 0)"));
  CHECK(wavecheck({"run", "--report", link, "./absent"}).status == 2);
  CHECK_FALSE(fs::exists(report));
}

}  // namespace
}  // namespace wavecheck::test
