#include "model/check/profile/profiler.hpp"

#include "properties/support/catch.hpp"
#include "properties/wave/rig.hpp"

namespace wavecheck::check {
namespace {

using finding::Counts;
using finding::Traffic;

// Of one instruction, whose lanes are `stride` bytes apart in v0.
Counts counts_of(std::string_view target, u32 stride, const std::string& instruction,
                 u32 workgroups = 1) {
  wave::Rig rig(target);
  rig.launch.lds_bytes = 16384;
  rig.launch.work_items.x *= workgroups;
  rig.options.threads = 2;
  Profiler profiler(target_named(target), [line = 0U](std::span<const u64>) mutable {
    return finding::Location{.source = {"k", "k.s", ++line}};
  });
  rig.observers = {&profiler};
  rig.run_bare("v_mul_u32_u24 v0, " + std::to_string(stride) + ", v0\n" + instruction +
               "\ns_endpgm");
  return profiler.profile().at({"k.s", 2});
}

TEST_CASE("the profile counts the instructions of all workgroups") {
  CHECK(counts_of("gfx942", 4, "v_nop", 50) == Counts{.instructions = 50});
}

TEST_CASE("the profile counts bank conflicts") {
  const auto cycles = [](std::string_view target, u32 stride, const std::string& code) {
    const Counts counts = counts_of(target, stride, code);
    return std::vector{counts.lds_cycles, counts.lds_conflicts};
  };
  using Pair = std::vector<u64>;
  CHECK(cycles("gfx942", 4, "ds_read_b32 v1, v0") == Pair{2, 0});
  CHECK(cycles("gfx942", 0, "ds_read_b32 v1, v0") == Pair{2, 0});
  CHECK(cycles("gfx942", 128, "ds_read_b32 v1, v0") == Pair{64, 62});
  CHECK(cycles("gfx942", 132, "ds_write_b32 v0, v0") == Pair{2, 0});
  CHECK(cycles("gfx942", 8, "ds_read2_b32 v[2:3], v0 offset1:1") == Pair{8, 4});
  CHECK(cycles("gfx950", 128, "ds_read_b32 v1, v0") == Pair{32, 31});
}

TEST_CASE("the profile counts the used bytes of each cache line once") {
  const std::string load = "global_load_dword v1, v0, s[0:1]";
  CHECK(counts_of("gfx942", 4, load).loaded == Traffic{256, 256});
  CHECK(counts_of("gfx942", 4, load + " offset:4").loaded == Traffic{256, 384});
  CHECK(counts_of("gfx942", 0, load).loaded == Traffic{4, 128});
  CHECK(counts_of("gfx942", 128, load).loaded == Traffic{256, 8192});
  CHECK(counts_of("gfx90a", 128, load).loaded == Traffic{256, 4096});
  CHECK(counts_of("gfx1201", 8, "global_store_b32 v0, v0, s[0:1]") ==
        Counts{.instructions = 1, .stored = {128, 256}});
}

TEST_CASE("a profile is stored row by row, and shown as a table") {
  const finding::SourceLine line{"a b:c.hip", 7};
  const Counts counts{1000, 64, 62, {256, 8192}, {}};
  finding::Profile profile;
  for (int process = 0; process < 2; ++process) add_record(profile, to_record(line, counts));
  CHECK(profile == finding::Profile{{line, {2000, 128, 124, {512, 16384}, {}}}});
  CHECK_THROWS_AS(add_record(profile, "1 2 x"), std::invalid_argument);
  CHECK_THAT(to_text(profile),
             test::contains(" 2,000          128          124          16,384    3%      "
                            "                  a b:c.hip:7\n"));
}

}  // namespace
}  // namespace wavecheck::check
