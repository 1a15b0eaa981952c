#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>

#include "properties/check/timing_bench.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {

// Many of these have as many barriers on all paths, and so are not followed as they run.
TEST_CASE("waves diverge if, and only if, they end after different numbers of barriers") {
  constexpr unsigned kWaves = 3;
  const bool is_split = GENERATE(false, true);
  const auto barriers = [&](unsigned count) {
    return fmt::format(".rept {}; {}; .endr", count,
                       is_split ? "s_barrier_signal -1; s_barrier_wait -1" : "s_barrier");
  };
  std::mt19937 random(1);
  int diverging = 0;
  constexpr int kPrograms = 60;
  for (int program = 0; program < kPrograms; ++program) {
    std::string code =
        fmt::format("v_readfirstlane_b32 s2, v0; s_lshr_b32 s2, s2, {}", is_split ? 7 : 8);
    std::array<unsigned, kWaves> counts{};
    std::array<bool, kWaves> has_ended{};
    for (auto parts = 1 + random() % 3; parts > 0; --parts) {
      // One wave, or none, takes another way: it may loop once more, or end.
      const auto odd = static_cast<unsigned>(random() % (kWaves + 1));
      const auto usual = static_cast<unsigned>(random() % 3);
      const unsigned own = random() % 3 != 0 ? usual : static_cast<unsigned>(random() % 3);
      const bool loops = random() % 6 == 0, ends = !loops && random() % 5 == 0;
      code += fmt::format("; s_cmp_eq_u32 s2, {}; ", odd);
      code += loops ? fmt::format(
                          "s_cselect_b32 s3, 1, 0; 1: {}; s_sub_u32 s3, s3, 1; s_cbranch_scc0 1b",
                          barriers(usual))
                    : fmt::format("s_cbranch_scc0 1f; {}; {}; 1: {}; 2:", barriers(own),
                                  ends ? "s_endpgm" : "s_branch 2f", barriers(usual));
      for (unsigned wave = 0; wave < kWaves; ++wave) {
        if (has_ended[wave]) continue;
        counts[wave] += wave != odd ? usual : loops ? 2 * usual : own;
        has_ended[wave] = wave == odd && ends;
      }
    }
    const bool diverges = std::ranges::min(counts) != std::ranges::max(counts);
    diverging += diverges ? 1 : 0;
    CAPTURE(code);
    CHECK(verdict_of(is_split ? "gfx1201" : "gfx942", "barrier-divergence", code, kWaves).empty() ==
          !diverges);
  }
  CHECK((diverging > kPrograms / 10 && diverging < kPrograms * 9 / 10));
}

}  // namespace wavecheck::check
