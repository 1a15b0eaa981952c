#include "model/target/target.hpp"

#include <algorithm>

#include "properties/support/catch.hpp"

namespace wavecheck {

TEST_CASE("a target is found by its processor or by its full id") {
  CHECK(target_named("gfx942").wave_size == 64);
  CHECK(&target_named("gfx90a:sramecc+:xnack-") == find_target("gfx90a"));
  CHECK(find_target("gfx94") == nullptr);
}

TEST_CASE("an unknown target is refused with the list of known ones") {
  CHECK_THROWS_WITH(target_named("gfx803"), test::contains("gfx803") && test::contains("gfx1250"));
}

TEST_CASE("a generic processor stands for the first target that runs its code") {
  CHECK(target_named("gfx9-generic").name == "gfx906");
  CHECK(target_named("gfx9-4-generic:xnack-").name == "gfx942");
  CHECK(target_named("gfx10-3-generic").name == "gfx1030");
  CHECK(target_named("gfx11-generic").name == "gfx1100");
  CHECK(target_named("gfx12-generic").name == "gfx1201");
  CHECK(find_target("") == nullptr);
}

TEST_CASE("an unknown target gets the nearest one suggested") {
  for (const auto& [name, nearest] : {std::pair("gfx1152", "gfx1151"),
                                      {"gfx1031", "gfx1030"},
                                      {"gfx940:xnack-", "gfx942"},
                                      {"gfx803", "gfx906"},
                                      {"gfx1511", "gfx1151"},
                                      {"gfx1010", "gfx1030"},
                                      {"gfx94", "gfx942"},
                                      {"GFX90A", "gfx90a"},
                                      {"1201", "gfx1201"},
                                      {"mi300", "gfx942"},
                                      {"7900 XTX", "gfx1100"}})
    CHECK_THROWS_WITH(target_named(name), test::contains(std::string("the nearest is ") + nearest));
  for (const char* name : {"sm_90", "native", "", "\xff"})
    CHECK(unknown_target_advice(name).starts_with("the targets are gfx906 gfx908 gfx90a gfx942 "));
}

// Some cases of the kernel families have two buffers of over 4 GiB.
TEST_CASE("every target has the memory for the cases of verify") {
  for (const Target& target : all_targets()) CHECK(target.memory_bytes >> 30 >= 16);
}

TEST_CASE("the representative targets are one of each generation") {
  for (const Target& target : all_targets())
    CHECK(std::ranges::count(representative_targets(), target.generation, &Target::generation) ==
          1);
}

}  // namespace wavecheck
