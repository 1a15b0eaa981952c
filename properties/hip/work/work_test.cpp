#include <set>

#include "properties/cli/wavecheck.hpp"

namespace wavecheck::test {
namespace {

using toolchain::Captured;

Captured meeting(const std::string& scene, Words options = {}) {
  options.insert(options.begin(), "run");
  options.insert(options.end(), {"--", MEETINGS, scene});
  return wavecheck(options);
}

// In that major version of HIP.
Captured peers(const std::string& scene, const std::string& version = "7") {
  return wavecheck({"run", "--devices", "2", "sh", "-c",
                    R"(LD_PRELOAD="$LD_PRELOAD libamdhip64.so.$2" exec "$0" "$1")", PEERS, scene,
                    version});
}

void check_clean(const Captured& run) {
  CHECK_THAT(run.errors, contains("no findings"));
  CHECK(run.status == 0);
}

void check_finding(const Captured& run, const std::string& text) {
  CHECK_THAT(run.errors, contains(text));
  CHECK(run.status == 66);
}

TEST_CASE("a kernel that polls lets other work and the host go on") {
  const std::string scene = GENERATE("rally of streams", "rally with the host", "several flags",
                                     "heartbeat", "flag from a copy", "flag from a host function",
                                     "flag from a later thread", "threads with their own streams");
  CAPTURE(scene);
  check_clean(meeting(scene));
}

TEST_CASE("other threads call HIP, and launch, while a kernel runs") {
  check_clean(meeting("calls beside a running kernel"));
}

TEST_CASE("a thread that launches without end does not keep another waiting") {
  check_clean(meeting("launches without end"));
}

TEST_CASE("a flag orders only what was done before it") {
  check_finding(meeting("late data"), "does not release this access");
}

TEST_CASE("an awaited value orders its writer, and no other stream") {
  check_clean(meeting("awaited value"));
  check_finding(meeting("awaited value of another stream"), "global-race");
}

TEST_CASE("a query orders work only if its answer is heeded") {
  check_clean(meeting("heeded query"));
  check_clean(meeting("query with new work"));
  check_finding(meeting("ignored query"), "global-race");
  check_finding(meeting("discarded queries"), "global-race");
}

TEST_CASE("no access is forgotten while it can still race") {
  check_finding(meeting("race after many launches"), "global-race");
  check_finding(meeting("many readers but one"), "global-race");
  check_clean(meeting("many readers"));
}

TEST_CASE("kernels that wait for what nobody will do hang at once, and all are named") {
  const Captured run = meeting(GENERATE("deadlock", "deadlock in a thread"));
  check_finding(run, "hang: deadlock");
  CHECK_THAT(run.errors, contains("consume") && contains("wait_for_all"));
}

TEST_CASE("a stream that awaits a value which nobody will write hangs at its call") {
  check_finding(meeting("value never written"), "hang: hipStreamWaitValue32: deadlock");
}

TEST_CASE("a kernel that waits for the host hangs only when the program ends, or its time") {
  check_finding(meeting("host never answers"), "hang: deadlock");
  const Captured run = meeting("host waits for itself", {"--timeout", "1"});
  CHECK_THAT(run.errors, !contains("deadlock"));
  CHECK(run.status != 0);
}

TEST_CASE("work that is pending when the program ends does not pass unseen") {
  check_finding(meeting("pending fault"), "out-of-bounds");
  check_finding(meeting("abort"), "out-of-bounds");
  const Captured run = meeting("exit at once");
  CHECK_THAT(run.errors, contains("was running"));
  CHECK(run.status == 2);
}

TEST_CASE("a seed replays suspended kernels exactly, however long the host takes") {
  std::set<std::string> schedules;
  for (const char* seed : {"1", "2"}) {
    const Words options{"--threads", "1", "--seed", seed};
    const Captured first = meeting("schedule", options);
    check_clean(first);
    CHECK(meeting("schedule with a pause", options).output == first.output);
    schedules.insert(first.output);
  }
  CHECK(schedules.size() == 2);
}

TEST_CASE("each GPU has its own memory, streams and variables") {
  check_clean(peers("own objects"));
}

TEST_CASE("a kernel needs peer access to another GPU's memory") {
  for (const char* scene : {"peer not enabled", "peer disabled"})
    check_finding(peers(scene), "which is on GPU 1; GPU 0 has not enabled peer access to it");
  check_clean(peers("peer enabled"));
  check_clean(peers("shared pool"));
}

TEST_CASE("waiting for one GPU does not wait for another") {
  check_clean(peers("peer copy"));
  check_finding(peers("peer copy of work under way"), "global-race: hipMemcpyPeer");
  check_finding(peers("free while a peer reads"), "global-race");
  check_clean(peers("free while a peer reads", "5"));
}

TEST_CASE("a release to another GPU needs the system's scope") {
  check_clean(peers("system scope"));
  check_finding(peers("agent scope"), "lacks the system's scope");
}

TEST_CASE("two processes share memory and an event") {
  check_clean(peers("two processes", "5"));
  const Captured run = peers("own handle");
  check_finding(run, "the handle is this process's own");
  CHECK_THAT(run.errors, !contains("does not hold"));
}

TEST_CASE("the all-reduce of the examples is right, and races without its last barrier") {
  const auto [arch, devices] = GENERATE(table<const char*, std::string>(
      {{"gfx90a", "2"}, {"gfx942", "2"}, {"gfx942", "4"}, {"gfx1100", "2"}, {"gfx1201", "3"}}));
  const Captured run = wavecheck({"run", "--arch", arch, "--devices", devices, ALL_REDUCE});
  check_clean(run);
  CHECK(run.output == devices + " GPUs, 0 wrong sums\n");
  if (std::string(arch).starts_with("gfx9"))
    check_finding(
        wavecheck({"run", "--arch", arch, "--devices", devices, ALL_REDUCE_WITHOUT_EXIT_BARRIER}),
        "does not release this access");
}

TEST_CASE("a number of devices that is out of range is refused") {
  const Captured run = wavecheck({"run", "--devices", GENERATE("0", "65", "two"), "true"});
  CHECK_THAT(run.errors, contains("a number from 1 to 64"));
  CHECK(run.status == 2);
}

}  // namespace
}  // namespace wavecheck::test
