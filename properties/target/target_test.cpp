#include "model/target/target.hpp"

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

}  // namespace wavecheck
