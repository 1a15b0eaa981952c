// Help, and what a slip on the command line gets.
#include "model/finding/kind.hpp"
#include "properties/cli/scripts.hpp"

namespace wavecheck::test {
namespace {

using toolchain::Captured;

TEST_CASE("help is --help, of any command") {
  CHECK(wavecheck({"help"}).output == wavecheck({"--help"}).output);
  const Captured help = wavecheck({"help", "show", "swizzle"});
  CHECK(help.status == 0);
  CHECK_THAT(help.output, contains("wavecheck show swizzle"));
}

TEST_CASE("run's help has every kind of finding, and the statuses") {
  const std::string help = wavecheck({"help", "run"}).output;
  for (const finding::Kind kind : finding::all_kinds())
    CHECK_THAT(help, contains("\n  " + std::string(name_of(kind)) + " "));
  CHECK_THAT(help, contains("\n  66 ") && contains("\n  69 ") && contains("\n  77 "));
}

TEST_CASE("the version names the commit and LLVM") {
  CHECK_THAT(wavecheck({"--version"}).output, contains("(commit ") && contains(", LLVM 22."));
}

TEST_CASE("a misspelt command or option gets a suggestion") {
  const auto [command, message] = GENERATE(table<Words, std::string>({
      {{"verfy"}, "unknown command 'verfy'; did you mean 'verify'?"},
      {{"help", "rnu"}, "did you mean 'run'?"},
      {{"show", "swizle"}, "did you mean 'swizzle'?"},
      {{SCENARIOS}, "did you mean 'run " SCENARIOS "'?"},
      {{"run", "--supress=file", "true"}, "unknown option '--supress'; did you mean '--suppress'?"},
      {{"run", "-arch", "gfx942", "true"}, "did you mean '--arch'?"},
      {{"fuzz", "--ach", "gfx942"}, "did you mean '--arch'?"},
      {{"run", "--quickly", "true"}, "`wavecheck help run` lists them"},
  }));
  const Captured run = wavecheck(command);
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains(message));
}

TEST_CASE("a TMPDIR that does not exist is named") {
  const Captured run = toolchain::capture({{WAVECHECK, "run", "true"}, {{"TMPDIR", "/no/such"}}});
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains("TMPDIR") && contains("/no/such: No such file"));
}

TEST_CASE("bad usage is refused by name before the program starts") {
  const auto [options, cause] = GENERATE(table<Words, std::string>({
      {{"--arch", "gfx9000"}, "gfx9000"},
      {{"--check", "races"}, "races"},
      {{"--arch", "all", "--arch", "gfx9000"}, "gfx9000"},
      {{"--check", ""}, "kind"},
      {{"--fail-on", "warning"}, "'warning'"},
      {{"--fail-on", ""}, "--fail-on"},
      {{"--fail-on", "barrier-divergence", "--check", "hang"}, "does not look for"},
      {{"--library", "/no/such/folder"}, "/no/such/folder"},
      {{"--threads", "0"}, "--threads"},
      {{"--seed", "-1"}, "--seed"},
      {{"--timeout", "nan"}, "--timeout"},
      {{"--report", "out.txt"}, "out.txt"},
      {{"--report", "/no/such/folder/out.json"}, "/no/such/folder/out.json"},
      {{"--suppress", "/no/such/file"}, "/no/such/file"},
      {{"--fast"}, "--fast"},
  }));
  const Captured run = run_script("echo started", options);
  CHECK(run.status == 2);
  CHECK(run.output.empty());
  CHECK_THAT(run.errors, contains(cause));
}

TEST_CASE("a missing program is named") {
  const auto [command, cause] = GENERATE(table<Words, std::string>({
      {{"run"}, "no program"},
      {{"run", "--"}, "no program"},
      {{"run", "./absent"}, "./absent: No such file"},
      {{"run", SOURCE_DIR "/scenarios.hip"}, "scenarios.hip: Permission denied"},
  }));
  const Captured run = wavecheck(command);
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains(cause));
}

}  // namespace
}  // namespace wavecheck::test
