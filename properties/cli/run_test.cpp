#include <csignal>

#include "properties/cli/scripts.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {
namespace {

using toolchain::Captured;

TEST_CASE("a clean program keeps its output, and run adds one line") {
  const Captured run = wavecheck({"run", SCENARIOS, "greet"});
  CHECK(run.status == 0);
  CHECK(run.output == "lane 0 says hello 42 2.5\nlane 1 says hello 42 2.5\n");
  CHECK(run.errors == "wavecheck: 1 launch of 1 kernel on gfx942: no findings; not run: gfx90a\n");
}

TEST_CASE("a profile sums the launches of all processes, however they end") {
  const Captured run = run_script("$0 overrun _exit; $0 overrun", {"--profile"});
  const std::string place = line_marked("overrun");
  CHECK_THAT(run.errors, contains("bytes stored") &&
                             contains("%  " SOURCE_DIR "/" + place.substr(0, place.size() - 1)));
  CHECK_THAT(run.errors, contains(" 512   93%"));
  CHECK_THAT(run_script("$0 target", {"--profile"}).errors, contains("no kernel ran"));
}

TEST_CASE("arguments and the status pass through untouched") {
  const Captured run =
      wavecheck({"run", "--seed=3", "--", "printf", "%s|", "[a,b]", "", "--", "--help", "cc"});
  CHECK(run.output == "[a,b]||--|--help|cc|");
  CHECK_THAT(run.errors, contains("no process loaded libamdhip64"));
  CHECK(run_script("$0 target; exit 7").status == 7);
  CHECK(run_script("$0 kill").status == 128 + SIGKILL);
}

TEST_CASE("a finding names its line and survives any end of the program") {
  const Captured run =
      wavecheck({"run", SCENARIOS, "overrun", GENERATE("target", "_exit", "kill", "fork")});
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains(line_marked("overrun")) && contains("error: out-of-bounds") &&
                             contains("4 times in all"));
}

TEST_CASE("a fault in a function of HIP's that was not inlined is placed at each call of it") {
  CHECK_THAT(wavecheck({"run", SCENARIOS, "count"}).errors,
             contains(line_marked("first count") + "3: error") &&
                 contains(line_marked("second count") + "3: error"));
}

TEST_CASE("the findings of parallel children are merged, and reach each report") {
  const toolchain::TemporaryDirectory directory;
  const std::string stem = directory.path() / "report";
  const Captured run = run_script(
      "$0 overrun overrun & $0 overrun; wait",
      {"--report", stem + ".json", "--report", stem + ".xml", "--report", stem + ".sarif"});
  CHECK(run.status == 66);
  CHECK(run.errors.find(": error:") == run.errors.rfind(": error:"));
  CHECK_THAT(run.errors, contains("12 times in all"));
  for (const char* extension : {".json", ".xml", ".sarif"}) {
    CHECK_THAT(toolchain::read_file(stem + extension), contains("out-of-bounds"));
  }
}

TEST_CASE("a copy past an allocation is an error and a finding") {
  const Captured run = wavecheck({"run", SCENARIOS, "copy"});
  CHECK(run.status == 66);
  CHECK(run.output == "hipErrorInvalidValue\n");
  CHECK_THAT(run.errors,
             contains("out-of-bounds") && contains("hipMemcpy") && contains("hipMalloc #1"));
}

TEST_CASE("a copy past a variable is an error and a finding") {
  const Captured run = wavecheck({"run", SCENARIOS, "copy-variable"});
  CHECK(run.status == 66);
  CHECK(run.output == "hipErrorInvalidValue\n");
  CHECK_THAT(run.errors, contains("read of 16 bytes at offset 4 of a variable"));
}

TEST_CASE("a kernel filter and a suppression file leave findings out, and that is said") {
  const toolchain::TemporaryDirectory directory;
  const std::string file = directory.path() / "known.supp";
  toolchain::write_file(file, "wavecheck-suppressions 1\nout-of-bounds kernel count_twice\n");
  const Captured some = run_script("$0 overrun count", {"--suppress", file});
  CHECK(some.status == 66);
  CHECK_THAT(some.errors, contains(line_marked("overrun")) && contains("2 suppressed") &&
                              !contains("count_twice"));
  const Captured none = run_script("$0 overrun count", {"--suppress", file, "--kernel", "count*"});
  CHECK(none.status == 0);
  CHECK(
      none.errors ==
      "wavecheck: 2 launches of 2 kernels on gfx942: no findings, 3 suppressed; not run: gfx90a\n");
}

TEST_CASE("a failed assert aborts with its message and line") {
  const Captured run = wavecheck({"run", SCENARIOS, "insist", "target"});
  CHECK(run.status == 128 + SIGABRT);
  CHECK(run.output.empty());
  CHECK_THAT(run.errors, contains("answer == 42") && contains(line_marked("insist")));
}

TEST_CASE("a bad launch shape is named") {
  CHECK_THAT(wavecheck({"run", SCENARIOS, "wide"}).errors,
             contains("hipLaunchKernel") && contains("1,024"));
}

TEST_CASE("a refused launch fails the run, however the program goes on") {
  const Captured run = wavecheck({"run", SCENARIOS, "wide", GENERATE("target", "_exit", "ask")});
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains("api-error") && contains("greet(int)"));
}

TEST_CASE("a refused launch has its line, although the kernel's stub has none") {
  CHECK_THAT(wavecheck({"run", SCENARIOS, "wide"}).errors, contains(line_marked("wide")));
}

TEST_CASE("a fault in a library's own kernel is located at each call that launches it") {
  const std::string library = "--library=" SOURCE_DIR "/programs/library";
  CHECK_THAT(run_script("$0 library", {library}).errors,
             contains(line_marked("first call") + "3: error: out-of-bounds") &&
                 contains(line_marked("second call") + "3: error: out-of-bounds") &&
                 contains("inside fill_kernel") && contains(": 2 errors"));

  const toolchain::TemporaryDirectory directory;
  const std::string file = directory.path() / "known.supp";
  std::string first = line_marked("first call");
  first.pop_back();
  toolchain::write_file(file, "wavecheck-suppressions 1\n* source " + first);
  CHECK_THAT(run_script("$0 library", {library, "--suppress", file}).errors,
             contains(": 1 error, 1 suppressed"));
}

TEST_CASE("a second free is named") {
  CHECK_THAT(wavecheck({"run", SCENARIOS, "free-twice"}).errors,
             contains("hipFree") && contains("freed already"));
}

TEST_CASE("only a cooperative launch has a grid barrier, and each starts afresh") {
  const Captured run =
      wavecheck({"run", "--timeout", "20", SCENARIOS, "meet", "meet-alone", "meet"});
  CHECK(run.status == 0);
  CHECK(run.output == "6 met\nalone\n6 met\n");
  const Captured other = wavecheck({"run", "--timeout", "20", SCENARIOS, "meet-elsewhere"});
  CHECK(other.status == 69);
  CHECK_THAT(other.errors, contains("grid barrier"));
}

TEST_CASE("no report of a program that failed reads as a pass") {
  const toolchain::TemporaryDirectory directory;
  const std::string stem = directory.path() / "report";
  wavecheck({"run", "--report", stem + ".json", "--report", stem + ".xml", "--report",
             stem + ".sarif", SCENARIOS, "insist"});
  CHECK_THAT(toolchain::read_file(stem + ".json"), contains(R"("program_status": 134)"));
  CHECK_THAT(toolchain::read_file(stem + ".xml"),
             contains(R"(failures="1")") && contains("status 134"));
  CHECK_THAT(toolchain::read_file(stem + ".sarif"), contains(R"("executionSuccessful": false)"));
}

TEST_CASE("approximate instructions are named in one line") {
  const Captured run = run_script("$0 exponential _exit; $0 exponential");
  CHECK(run.status == 0);
  CHECK(run.errors ==
        "wavecheck: note: approximate instructions were used: v_exp_f32\n" + last_line(run.errors));
}

TEST_CASE("what is not modelled is named, and outranks findings and the program's status") {
  const Captured share = run_script("$0 overrun share target; true");
  CHECK(share.status == 69);
  CHECK(share.output.empty());
  CHECK_THAT(share.errors,
             contains("unsupported: hipImportExternalMemory") && contains("out-of-bounds"));
  const Captured forked = wavecheck({"run", SCENARIOS, "target", "fork-and-use"});
  CHECK(forked.status == 69);
  CHECK_THAT(forked.errors, contains("forked"));
}

TEST_CASE("the target is one that the program was built for") {
  CHECK_THAT(wavecheck({"run", SCENARIOS, "target"}).output, contains("gfx942"));
  CHECK_THAT(wavecheck({"isa", SCENARIOS}).output, contains("\ngfx942: "));
  CHECK_THAT(wavecheck({"run", "--arch", "gfx90a", SCENARIOS, "target"}).output,
             contains("gfx90a"));
  const Captured other = wavecheck({"run", "--arch", "gfx950", SCENARIOS, "greet"});
  CHECK(other.status == 2);
  CHECK_THAT(other.errors, contains("gfx950") && contains("gfx942") && contains("scenarios"));
}

TEST_CASE("kernels in a library behind dlopen choose the target too") {
  CHECK(wavecheck({"run", ASK, GFX950_LIBRARY, "answer"}).output == "42\n");
  const Captured foreign = wavecheck({"run", ASK, GFX900_LIBRARY, "answer"});
  CHECK(foreign.status == 2);
  CHECK_THAT(foreign.errors, contains("no supported target") && contains("gfx900") &&
                                 contains("the nearest is gfx906"));
}

TEST_CASE("neither a full path nor a lost LD_LIBRARY_PATH leads to the real runtime") {
  const Captured by_path = wavecheck({"run", ASK, REAL_LIBRARY, "hipGetLastError"});
  // Without the model, the note is that no process loaded it.
  CHECK_THAT(by_path.errors, contains("no kernel was launched, so nothing was checked"));
  CHECK_THAT(run_script("unset LD_LIBRARY_PATH; $0 target").output, contains("gfx942"));
}

TEST_CASE("a timeout kills all descendants, keeps their findings and reports a hang") {
  const Captured run = run_script("$0 overrun; ($0 spin & echo $!); sleep 100", {"--timeout", "3"});
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains("error: hang") && contains("spin(") && contains("out-of-bounds"));
  CHECK(kill(std::stoi(run.output), 0) == -1);
  CHECK_THAT(run_script("sleep 100", {"--timeout", "0.01"}).errors,
             contains("hang") && contains("0.01 s"));
}

TEST_CASE("a signal to run reaches the program") {
  const Captured run =
      run_script("trap 'exit 9' TERM; kill -TERM $PPID; while :; do sleep 0.01; done");
  CHECK(run.status == 9);
}

}  // namespace
}  // namespace wavecheck::test
