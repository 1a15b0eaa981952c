// Plays the scenes of this folder's programs: see scenes.hpp.
#include <fstream>
#include <sstream>

#include "properties/cli/wavecheck.hpp"

namespace wavecheck::test {
namespace {

using toolchain::Captured;

struct Program {
  std::string path, source;

  [[nodiscard]] Captured play(const std::string& scene, const std::string& target) const {
    return wavecheck(
        {"run", "--allow-empty", "--timeout", "120", "--arch", target, "--", path, scene});
  }

  void check_correct_scenes(const std::string& target) const {
    std::istringstream scenes(wavecheck({"run", "--allow-empty", "--", path}).output);
    int played = 0;
    for (std::string scene; scenes >> scene;) {
      if (!scene.starts_with("ok")) continue;
      const Captured run = play(scene, target);
      CAPTURE(target, scene, run.errors);
      CHECK(run.status == 0);
      CHECK(run.errors.find("warning") == std::string::npos);
      ++played;
    }
    CHECK(played > 2);
  }

  void check_fault(const std::string& scene, const std::string& text,
                   const std::string& target = "gfx942") const {
    const Captured run = play(scene, target);
    CAPTURE(target, scene);
    CHECK(run.status == 66);
    CHECK_THAT(run.errors, contains(text));
    CHECK_THAT(run.errors, contains(" 1 error") && !contains("ended with status 3"));
    std::ifstream file(SOURCE_DIR "/" + source);
    int number = 0, marked = 0;
    for (std::string line; ++number, std::getline(file, line);) {
      const std::size_t comment = line.find("  // ");
      if (comment == line.npos || (line + " ").find(" " + scene + " ", comment) == line.npos)
        continue;
      CHECK_THAT(run.errors, contains(source + ":" + std::to_string(number) + ":"));
      ++marked;
    }
    CHECK(marked != 0);
  }
};

const Program kRaces{HOST_RACES, "host_races.hip"}, kMemory{HOST_MEMORY, "host_memory.hip"};
const Program kTransfers{HOST_TRANSFERS, "host_transfers.hip"};

// There is no close watch under ThreadSanitizer.
#ifndef __SANITIZE_THREAD__
TEST_CASE("a race with the host names both lines") {
  for (const char* scene :
       {"kernel_result", "beside_free_bytes", "write_call", "registered_heap", "other_thread",
        "parked_thread", "woken_thread", "after_event", "short_memcpy"})
    kRaces.check_fault(scene, "host-race: the host's read at offset");
  kRaces.check_fault("registered_stack", "some time before this call, races with a read");
}

TEST_CASE("a read or write of a file races, and succeeds, while another thread runs") {
  for (const char* scene : {"write_call", "fwrite_call", "writev_call"})
    kTransfers.check_fault(scene, "host-race: the host's read at offset 4,096");
  kTransfers.check_fault("read_call", "host-race: the host's write at offset 4,096");
  kTransfers.check_correct_scenes("gfx942");
}

TEST_CASE("a result that is read once is no flag, and a flag that is not read orders nothing") {
  for (const char* target : {"gfx90a", "gfx942", "gfx1100", "gfx1201"})
    for (const char* scene : {"atomic_sum", "abort_on_old_value", "loop_until_done",
                              "after_unchanged_word", "flag_ignored"})
      kRaces.check_fault(scene, "hipDeviceSynchronize, would order them", target);
}

TEST_CASE("the host's access to device memory is a finding") {
  kMemory.check_fault("variable_from_host", "which is device memory");
#ifndef __SANITIZE_ADDRESS__  // its memcpy reports the address itself
  kMemory.check_fault("device_memory_in_library", "of hipMalloc #1, which is device memory");
#endif
}
#endif

TEST_CASE("a correct program does as it would with no watch on its memory") {
  for (const char* target : {"gfx90a", "gfx942", "gfx1100", "gfx1201"})
    kRaces.check_correct_scenes(target);
}

TEST_CASE("mappings and managed memory hold what was written") {
  kMemory.check_correct_scenes("gfx942");
}

TEST_CASE("faults of virtual, managed and a graph's memory are found") {
  kMemory.check_fault("aliases_race", "of hipMemCreate #1 races with a write");
  kMemory.check_fault("unmap_races", "global-race: hipMemUnmap");
  kMemory.check_fault("past_mapping", "at offset 4,096 of the mapping of hipMemCreate");
  kMemory.check_fault("read_only", "hipMemSetAccess has not let this GPU write");
  kMemory.check_fault("unmapped", "has been unmapped");
  kMemory.check_fault("mapping_unwritten", "uninitialized");
  kMemory.check_fault("managed_tail", "bytes of hipMallocManaged #1 that were never written");
  kMemory.check_fault("graph_freed", "use-after-free");
}

}  // namespace
}  // namespace wavecheck::test
