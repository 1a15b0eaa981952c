// `fuzz` and `replay` end with 0 only if they have checked something, and hide nothing.
#include <algorithm>
#include <csignal>
#include <thread>

#include "properties/fuzz/project.hpp"

namespace wavecheck::test {
namespace {

namespace fs = std::filesystem;

// Writes past its buffer with more than 128 threads.
constexpr const char* kFill = R"(
  static_assert(BLOCK <= LIMIT, "too many threads");
  __global__ void fill(int* to) { to[threadIdx.x] = 1; }
  int main() {
    int* to;
    if (hipMalloc(&to, 4 * 128)) return 1;
    fill<<<1, BLOCK>>>(to);
    return hipDeviceSynchronize();
  })";

// With STEP=0 it loops for ever.
constexpr const char* kLoop = R"(
  __global__ void add(int* values, int count, int step) {
    for (int i = 0, sum = 0; i < count; i += step) values[64] = sum += values[i % 64];
  }
  int main(int, char**) {
    int* values;
    if (hipMalloc(&values, 512) || hipMemset(values, 1, 512)) return 1;
    if (STEP == 0) fclose(fopen("looping", "w"));
    add<<<1, 1>>>(values, 64, STEP);
    return hipDeviceSynchronize();
  })";

// Every config has the same hazard, and only STEP=3 a wrong result.
constexpr const char* kKnownFinding = R"(
  __global__ void count(int* to) {
    int total = 0, unused;
    asm volatile("v_mov_b32 %0, 0\n v_mov_b32_dpp %0, %0 row_shr:1" : "=v"(unused));
    for (int i = 0; i < 8; i += STEP) total += STEP;
    to[threadIdx.x] = total;
  }
  int main() {
    int *to, got;
    (void)hipMalloc(&to, 256);
    count<<<1, 64>>>(to);
    (void)hipMemcpy(&got, to, 4, hipMemcpyDeviceToHost);
    return got != 8;
  })";

// Only the first of two waves reaches the barrier.
constexpr const char* kWarning = R"(
  __global__ void reverse(int* to, int count) {
    __shared__ int tile[128];
    if (threadIdx.x >= count) return;
    tile[threadIdx.x] = 1;
    __syncthreads();
    to[threadIdx.x] = tile[threadIdx.x ^ 63];
  }
  int main() {
    int* to;
    if (hipMalloc(&to, 512)) return 1;
    reverse<<<1, 128>>>(to, COUNT);
    return hipDeviceSynchronize();
  })";

void check_ends(const toolchain::Captured& run, int status, const std::string& message) {
  INFO(run.output << run.errors);
  CHECK(run.status == status);
  CHECK_THAT(run.output + run.errors, contains(message));
}

TEST_CASE("a config that is under way when the time is up runs to its verdict") {
  const Project project(kLoop, R"({"STEP": 0})");
  check_ends(project.fuzz({"--time", "1", "--timeout", "2"}), 66, "hang");
}

TEST_CASE("a config that launches nothing fails, unless it says that it is not supported") {
  const Project project(R"(
    __global__ void fill(int* to) { to[threadIdx.x + 1000] = 1; }
    int main() {
      int* to;
      if (hipMalloc(&to, 4)) return 1;
      if (BLOCK == 512) return puts("too wide"), 77;
      if (BLOCK == 128) fill<<<100 / BLOCK, BLOCK>>>(to);
      return hipDeviceSynchronize();
    })",
                        R"({"BLOCK": [128, 256, 512]})");
  const auto unchecked = project.fuzz({"--check", "none", "--max-failures", "9"});
  check_ends(unchecked, 1, "no-launch with BLOCK=128");
  CHECK(unchecked.output.starts_with("2 configs (0 passed, 2 failed), 1 not supported;"));
  const auto checked = project.fuzz({"--failures", "others"});
  check_ends(checked, 66, "api-error with BLOCK=128");
  CHECK_THAT(checked.errors, contains("no-launch with BLOCK=256"));

  project.put("space.json", R"({"BLOCK": 512})");
  check_ends(project.fuzz({"--failures", "none"}), 2,
             "no config was supported, so nothing was tested; the first was BLOCK=512:\ntoo wide");
}

TEST_CASE("a warning is shown once, and a case that --fail-on saved fails again") {
  const Project project(kWarning, R"({"COUNT": [64, 128]})");
  const auto warned = project.fuzz({"--report", "out.json"});
  check_ends(warned, 0, "first with COUNT=64");
  CHECK_THAT(warned.errors, contains("warning: barrier-divergence"));
  CHECK(warned.errors.ends_with("wavecheck: 2 launches of 2 kernels on gfx942: 1 warning\n"));
  CHECK_THAT(project.text_of("out.json"),
             contains(R"("kind": "barrier-divergence")") && contains(R"("launches": 2)"));

  check_ends(project.fuzz({"--fail-on", "warnings"}), 66, "barrier-divergence with COUNT=64");
  check_ends(project.run({"replay", project.saved_cases().at(0), "--report", "out.xml"}), 66,
             "wavecheck: 1 launch of 1 kernel on gfx942: 1 failure");
  CHECK_THAT(project.text_of("out.xml"), contains(R"(<failure type="barrier-divergence")"));
}

TEST_CASE("no run passes without a tested config, in a shard or with a saved case either") {
  const Project project(kFill, R"({"BLOCK": [64, 256]})");
  const auto none = project.fuzz({"--shard", "1/2", "--report", "out.xml", "--", "-DLIMIT=1"});
  check_ends(none, 2, "no config of this shard was valid");
  CHECK_THAT(none.errors, contains("too many threads"));
  CHECK_THAT(project.text_of("out.xml"), contains(R"(errors="1")") && !contains("configs passed"));
  check_ends(project.fuzz({"--shard", "3/4", "--", "-DLIMIT=1"}), 2, "this shard is empty");

  const std::string start = R"({"format": "wavecheck-case", "version": 1, "arch": "gfx942",
      "source": "../k.hip", "compiler_arguments": [], "problem": {}, "seed": 1, "report": "",
      "kind": "wrong-result", "config": {"BLOCK": )";
  project.put("wavecheck-failures/passes.json", start + "1}}");
  project.put("wavecheck-failures/refused.json", start + "64}}");
  const auto saved = project.fuzz({"--", "-DLIMIT=1"});
  check_ends(saved, 2, "2 not valid, 1 saved but not run, 1 saved;");
  CHECK_THAT(saved.errors, contains("refused.json is passed over"));
}

TEST_CASE("a known finding hides no other failure, and can be suppressed") {
  const Project project(kKnownFinding, R"({"STEP": [1, 2, 3]})");
  const auto both = project.fuzz();
  check_ends(both, 66, "; 2 failures;");
  CHECK_THAT(both.errors, contains("hazard with STEP=1") && contains("wrong-result with STEP=3"));

  project.put("known.supp", "wavecheck-suppressions 1\nhazard kernel count\n");
  fs::remove_all(project / "wavecheck-failures");
  const auto one = project.fuzz({"--suppress", "known.supp"});
  check_ends(one, 1, "3 configs (2 passed, 1 failed)");
  CHECK_THAT(one.errors, contains("wrong-result with STEP=3") && contains("3 suppressed\n"));
  check_ends(project.run({"replay", project.saved_cases().at(0)}, "elsewhere"), 1, "1 suppressed");
}

TEST_CASE("a saved case replays from any folder, and after its project has moved") {
  const Project project(std::string("#include \"limit.h\"\n") + kFill, R"({"BLOCK": [256]})");
  project.put("inc/limit.h", "#define LIMIT 1024\n");
  check_ends(project.fuzz({"--", "-Iinc"}), 66, "out-of-bounds with BLOCK=256");
  const fs::path saved = project.saved_cases().at(0);
  check_ends(project.run({"replay", saved}, "elsewhere"), 66, "out-of-bounds with BLOCK=256");

  fs::create_directory(project / "moved");
  for (const std::string name : {"k.hip", "inc", "wavecheck-failures"})
    fs::rename(project / name, project / ("moved/" + name));
  check_ends(project.run({"replay", "../moved/wavecheck-failures" / saved.filename()}, "elsewhere"),
             66, "out-of-bounds with BLOCK=256");
}

// The files are as release 0.1.0 wrote them. Never edit them.
TEST_CASE("the cases of version 1 replay from any folder, run first, and stay as they are") {
  const Project project(std::string("#include \"limit.h\"\n") + kFill, R"({"BLOCK": [64, 256]})");
  project.put("inc/limit.h", "#define LIMIT 1024\n");
  const std::string stored = toolchain::read_file(STORED "/program.json");
  project.put("wavecheck-failures/program.json", stored);
  check_ends(project.run({"replay", project / "wavecheck-failures/program.json"}, "elsewhere"), 66,
             "out-of-bounds with BLOCK=256");
  check_ends(project.fuzz({"--", "-Iinc"}), 66, "replay wavecheck-failures/program.json");
  CHECK(project.saved_cases().size() == 1);
  CHECK(project.text_of("wavecheck-failures/program.json") == stored);
  // It hung under a --timeout that was too short.
  check_ends(project.run({"replay", STORED "/family.json"}), 0, "wavecheck: 1 launch of 1 kernel");
}

TEST_CASE("a kill or an interruption leaves no passing report") {
  const int signal = GENERATE(SIGKILL, SIGINT);
  const Project project(kLoop, R"({"STEP": [1, 0]})");
  project.put("out.xml", "<testsuites>passed</testsuites>");
  const toolchain::Process fuzzer(
      project.command(Project::fuzzing({"--timeout", "1000", "--report", "out.xml"})),
      {.output = project / "log", .errors = project / "log"});
  while (!fs::exists(project / "looping")) REQUIRE(!fuzzer.ends_within(toolchain::Seconds(0.02)));
  fuzzer.send(signal);
  CHECK(fuzzer.wait().status == 128 + signal);
  if (signal == SIGKILL)
    CHECK_FALSE(fs::exists(project / "out.xml"));
  else
    CHECK_THAT(project.text_of("out.xml"), contains(R"(errors="1")") && contains("signal 2"));

  // The children are known by their working directory. Without their end, the test times out.
  const auto has_children = [&] {
    return std::ranges::any_of(fs::directory_iterator("/proc"), [&](const fs::path& process) {
      std::error_code gone;
      return fs::equivalent(process / "cwd", project / "", gone);
    });
  };
  while (has_children()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

TEST_CASE("a slip in the outputs is refused at the start, and no input is lost") {
  const std::string space = R"({"BLOCK": [64, 128]})";
  const Project project(kFill, space);
  const std::string stored = toolchain::read_file(STORED "/family.json");
  project.put("saved/old.json", stored);
  check_ends(project.fuzz({"--report", "./space.json"}), 2, "would overwrite the input");
  check_ends(project.fuzz({"--report", "saved/old.json"}), 2, "would overwrite the input");
  check_ends(project.run({"replay", "saved/old.json", "--report", "saved/old.json"}), 2,
             "would overwrite the input");
  CHECK((project.text_of("space.json") == space && project.text_of("saved/old.json") == stored));
  for (const std::string folder : {"k.hip", "k.hip/inside", "/proc/failures"})
    check_ends(project.fuzz({"--failures", folder}), 2, "cannot save failures in " + folder);

  project.put("out.xml", "<testsuites>passed</testsuites>");
  toolchain::Command command = project.command(Project::fuzzing({"--report", "out.xml"}));
  command.environment["TMPDIR"] = project / "gone";
  check_ends(toolchain::capture(command), 2, "TMPDIR");
  CHECK_FALSE(fs::exists(project / "out.xml"));
}

TEST_CASE("a space whose parameters reach nothing is refused") {
  check_ends(Project("int main() {}", R"({"BLOKC": [64, 128]})").fuzz(), 2,
             "never names the parameter BLOKC, so every config would be the same program");
}

}  // namespace
}  // namespace wavecheck::test
