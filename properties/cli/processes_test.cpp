// The descendants of a run, signals, and the terminal.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <thread>

#include "properties/cli/scripts.hpp"

namespace wavecheck::test {
namespace {

namespace fs = std::filesystem;
using toolchain::Captured;

bool eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

// Empty if there is no such file yet.
std::string text_in(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// What follows "NAME:" in the process's status.
std::string status_of(pid_t process, const std::string& name) {
  const std::string status = text_in("/proc/" + std::to_string(process) + "/status");
  const std::size_t field = status.find(name + ":\t");
  return field == std::string::npos ? "" : status.substr(field + name.size() + 2);
}

bool is_gone(pid_t process) {
  const std::string state = status_of(process, "State");
  return state.empty() || state[0] == 'Z';
}

// As a process does once its launch has run for a moment.
bool catches_sigterm(pid_t process) {
  const std::string mask = status_of(process, "SigCgt");
  return !mask.empty() && (std::stoull(mask, nullptr, 16) >> (SIGTERM - 1) & 1) != 0;
}

// A run in a process group of its own. Its script prints the id of a process on its first line.
class BackgroundRun {
 public:
  explicit BackgroundRun(const std::string& script, const fs::path& errors = {},
                         const std::string& no_colour = "")
      : process({{"env", "--default-signal=INT", WAVECHECK, "run", "--report", report, "sh", "-c",
                  script, SCENARIOS, COUNTDOWN_LOOP},
                 {{"TMPDIR", temporary.path()}, {"NO_COLOR", no_colour}, {"TERM", "xterm"}}},
                {.input = "/dev/null",
                 .output = files.path() / "output",
                 .errors = errors.empty() ? files.path() / "errors" : errors,
                 .own_group = true}) {}

  [[nodiscard]] pid_t child() const {
    const fs::path output = files.path() / "output";
    REQUIRE(eventually([&] { return text_in(output).find('\n') != std::string::npos; }));
    return std::stoi(text_in(output));
  }
  [[nodiscard]] std::string errors() const { return text_in(files.path() / "errors"); }
  [[nodiscard]] int status() const {
    REQUIRE(process.ends_within(toolchain::Seconds(120)));
    return process.wait().status;
  }

  const toolchain::TemporaryDirectory files, temporary;
  const fs::path report = files.path() / "report.json";
  const toolchain::Process process;
};

TEST_CASE("run waits for the descendants that use HIP") {
  const Captured run = run_script(GENERATE("$0 overrun &", "(sleep 0.3; setsid $0 overrun) &",
                                           "$0 daemon overrun", "exec $0 overrun exec"));
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains(line_marked("overrun")));
}

TEST_CASE("a server that the program leaves behind is named, and lives on") {
  const Captured run = run_script("setsid sleep 200 & echo $!; $0 meet-alone");
  const pid_t server = std::stoi(run.output);
  CHECK(run.status == 0);
  CHECK_THAT(last_line(run.errors), contains("left running, unchecked: sleep"));
  REQUIRE_FALSE(is_gone(server));
  kill(server, SIGKILL);
}

TEST_CASE("a child with a cleared environment is checked, with the run's options") {
  for (const char* function : {"execve", "execvpe", "fexecve", "execle", "execv", "execvp", "execl",
                               "execlp", "posix_spawn", "posix_spawnp", "system", "popen"}) {
    const Captured run =
        wavecheck({"run", "--arch", "gfx90a", START_BARE, function, SCENARIOS, "overrun"});
    CAPTURE(function, run.errors);
    CHECK(run.status == 66);
    CHECK_THAT(last_line(run.errors), contains("on gfx90a"));
  }
  CHECK(run_script("env -i $0 overrun").status == 66);
  CHECK(run_script("unset LD_AUDIT LD_LIBRARY_PATH; $0 overrun").status == 66);
  CHECK(run_script("env -u WAVECHECK_SPOOL $0 overrun").status == 66);
}

TEST_CASE("an empty WAVECHECK_SPOOL leaves the library to work alone") {
  const Captured run = run_script("WAVECHECK_SPOOL= $0 overrun");
  CHECK(run.status == 77);
  CHECK_THAT(run.errors, contains("error: out-of-bounds") && contains("4 times in all"));
}

TEST_CASE("a child that gets to the real runtime all the same is named") {
  const BackgroundRun run("echo $$; exec '" START_BARE "' syscall $0 pause");
  const pid_t child = run.child();
  REQUIRE(eventually([&] { return run.errors().find("real HIP runtime") != std::string::npos; }));
  kill(child, SIGKILL);
  CHECK(run.status() == 2);
  CHECK_THAT(text_in(run.report), contains("scenarios loaded the real HIP runtime"));
}

TEST_CASE("a finding is printed when it is met, and its last count at the end") {
  const BackgroundRun run(
      "echo $$; trap '$0 overrun; exit' USR1; $0 overrun; while :; do sleep 0.02; done");
  REQUIRE(eventually([&] { return run.errors().find("out-of-bounds") != std::string::npos; }));
  kill(run.process.id(), SIGUSR1);
  CHECK(run.status() == 66);
  CHECK_THAT(run.errors(), contains("came again: 8 times in all"));
}

TEST_CASE("Ctrl-C says where the waves are") {
  const BackgroundRun run(
      GENERATE("echo $$; exec $1", "echo $$; exec $1 handled", "$1 & echo $!; wait"));
  const pid_t child = run.child();
  REQUIRE(eventually([&] { return catches_sigterm(child); }));
  run.process.send(SIGINT);
  CHECK(run.status() == 128 + SIGINT);
  CHECK_THAT(run.errors(), contains(line_marked("loop", "programs/countdown_loop.hip")) &&
                               contains("when the run was interrupted") &&
                               contains("running here: workgroup (0,0,0), wave 0"));
  CHECK_THAT(text_in(run.report), contains(R"("status": 130)"));
  CHECK(is_gone(child));
}

TEST_CASE("an interrupted run does not pass, whatever the program makes of the signal") {
  const BackgroundRun run(
      "trap 'exit 0' TERM; $0 exponential; setsid sleep 200 & echo $!; while :; do sleep 0.02; "
      "done");
  const pid_t child = run.child();
  kill(run.process.id(), SIGTERM);
  CHECK(run.status() == 128 + SIGTERM);
  CHECK_THAT(text_in(run.report), contains("interrupted by signal 15"));
  CHECK(is_gone(child));
}

TEST_CASE("a process that is killed in a launch fails the run") {
  const BackgroundRun run("$1 & echo $!; wait; true");
  const pid_t child = run.child();
  REQUIRE(eventually([&] { return catches_sigterm(child); }));
  kill(child, SIGKILL);
  CHECK(run.status() == 2);
  CHECK_THAT(run.errors(), contains("countdown_loop ended while sum_down("));
}

TEST_CASE("a killed run leaves no process, no temporary folder and no report") {
  const BackgroundRun run(
      GENERATE("$1 & echo $!; wait", "(setsid sleep 200 & echo $!); sleep 200"));
  const pid_t child = run.child();
  kill(run.process.id(), SIGKILL);
  CHECK(eventually([&] { return is_gone(child) && fs::is_empty(run.temporary.path()); }));
  CHECK_FALSE(fs::exists(run.report));
}

TEST_CASE("a terminal gets progress, and colour unless NO_COLOR is set") {
  const std::string no_colour = GENERATE("", "1");
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  REQUIRE((terminal >= 0 && unlockpt(terminal) == 0));
  const BackgroundRun run(no_colour.empty() ? "$0 overrun; $1" : "$0 overrun", ptsname(terminal),
                          no_colour);
  std::string shown;
  const char* const last = no_colour.empty() ? "2 launches so far; running sum_down(" : "1 error";
  CHECK(eventually([&] {
    std::array<char, 4096> piece{};
    if (const ssize_t size = read(terminal, piece.data(), piece.size()); size > 0)
      shown.append(piece.data(), static_cast<std::size_t>(size));
    return shown.find(last) != std::string::npos && shown.find("out-of") != std::string::npos;
  }));
  CHECK((shown.find('\033') != std::string::npos) == no_colour.empty());
  close(terminal);
}

}  // namespace
}  // namespace wavecheck::test
