#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {
namespace {

using toolchain::Captured;

Captured make(const char* mistake) {
  return wavecheck({"run", MISUSE, mistake, MODULE_STEM ".gfx942.hsaco"});
}

// Whether the step of orders.cpp races with what follows it, in that major version of HIP.
bool races(const std::string& step, const std::string& version = "7") {
  const Captured run = wavecheck({"run", "sh", "-c",
                                  "LD_PRELOAD=\"$LD_PRELOAD libamdhip64.so.$2\" exec \"$0\" \"$1\"",
                                  ORDERS, step, version});
  CAPTURE(step, run.errors);
  const bool found = run.errors.find("global-race") != std::string::npos;
  REQUIRE(run.status == (found ? 66 : 0));
  return found;
}

TEST_CASE("a library with relocatable device code starts afresh each time that it is opened") {
  const toolchain::TemporaryDirectory directory;
  const std::string plugin = directory.path() / "plugin.so", sources = SOURCE_DIR;
  const Captured cc = wavecheck({"cc", "-fgpu-rdc", "-fPIC", "-shared", "-O1", "-o", plugin,
                                 sources + "/plugin.hip", sources + "/plugin_total.hip"});
  CAPTURE(cc.errors);
  REQUIRE(cc.status == 0);
  const Captured run = wavecheck({"run", PLUGIN_HOST, plugin});
  CHECK_THAT(run.errors, contains("no findings"));
  CHECK(run.output == "124\n148\n172\n");
  CHECK(run.status == 0);
}

TEST_CASE("a dependency that a graph lacks is a race") {
  const Captured run = make(GENERATE("dependency", "dependency beside host", "dependency of free"));
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains("global-race"));
}

TEST_CASE("a graph whose kernel has been unloaded is named") {
  const Captured run = make("unload");
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains("whose module has been unloaded"));
}

TEST_CASE("a callback that waits for its own stream is named, instead of hanging") {
  const Captured run = make("callback");
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains("hipStreamSynchronize in a stream's callback"));
}

TEST_CASE("more rows than an allocation has are an error and a finding") {
  const Captured run = make("rows");
  CHECK(run.output == "hipErrorInvalidValue\n");
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains("out-of-bounds"));
}

TEST_CASE("a launch that its stream refuses does not go unnoticed") {
  const auto [mistake, cause] = GENERATE(table<const char*, std::string>(
      {{"destroyed", "the stream has been destroyed"}, {"capture", "the null stream would wait"}}));
  const Captured run = make(mistake);
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains("api-error: hipLaunchKernel: " + cause));
}

TEST_CASE("the device has the features of its first code, and refuses code for others") {
  constexpr const char *kModule = MODULE_STEM ".gfx942.hsaco", *kXnackOn = "0x74c",
                       *kXnackOff = "0x64c", *kEccOff = "0x94c";
  CHECK(wavecheck({"run", DEVICE_NAME, kModule, kXnackOn, kXnackOff}).output ==
        "hipSuccess hipErrorNoBinaryForGpu gfx942:sramecc+:xnack+ 304 2048");
  const Captured run = wavecheck({"run", DEVICE_NAME, kModule, kEccOff, kXnackOn});
  CHECK(run.output == "hipSuccess hipErrorNoBinaryForGpu gfx942:sramecc-:xnack- 304 2048");
  CHECK_THAT(run.errors, contains("no code for gfx942:sramecc-:xnack-"));
  CHECK(wavecheck({"run", "env", "HSA_XNACK=1", DEVICE_NAME, kModule}).output ==
        "gfx942:sramecc+:xnack+ 304 2048");
}

TEST_CASE("RDNA's multiprocessors are workgroup processors") {
  CHECK(wavecheck({"run", "--arch", "gfx1100", DEVICE_NAME, "/dev/null"}).output ==
        "gfx1100 48 2048");
  CHECK(wavecheck({"run", "--arch", "gfx1201", DEVICE_NAME, "/dev/null"}).output ==
        "gfx1201 32 2048");
}

TEST_CASE("loading a module waits for no stream") { CHECK(races("load")); }

TEST_CASE("a finding is placed while another thread opens a library") {
  const Captured run = wavecheck({"run", "--timeout", "30", MISUSE, "dlopen", SLOW_PLUGIN});
  CHECK_THAT(run.errors, contains("out-of-bounds") && !contains("hang"));
}

TEST_CASE("the memory decides whether the host waits for a copy or a fill") {
  for (const char* step : {"fill", "copy in device", "rows in device", "async to device"})
    CHECK(races(step));
  for (const char* step : {"fill at an offset", "fill of pinned", "copy to device",
                           "rows of no direction", "async in host"})
    CHECK_FALSE(races(step));
}

TEST_CASE("only in HIP 5 does waiting for an idle stream wait for the null stream") {
  for (const char* step : {"synchronize another", "query another"}) {
    CHECK_FALSE(races(step, "5"));
    CHECK(races(step, "6"));
  }
  CHECK(races("destroy another", "5"));
}

TEST_CASE("a box of many rows races in each of them, and not between them") {
  CHECK(races("box: first word"));
  CHECK(races("box: last word"));
  CHECK_FALSE(races("box: between rows"));
  CHECK_FALSE(races("box: between slices"));
}

TEST_CASE("hipFreeAsync of memory that is of no pool waits for the device") {
  CHECK_FALSE(races("free of no pool"));
}

TEST_CASE("the host may learn through a callback that work is done") {
  CHECK_FALSE(races("callback"));
}

TEST_CASE("a child that is forked during another thread's call does not hang") {
  const Captured run = wavecheck({"run", "--timeout", "30", MISUSE, "fork"});
  CAPTURE(run.errors);
  // On a busy machine the call may begin only after the fork.
  CHECK((run.status == 69 || run.status == 0));
}

}  // namespace
}  // namespace wavecheck::test
