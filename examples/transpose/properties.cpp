#include <gtest/gtest.h>

#include <wavecheck/layout.hpp>

#include "family.hpp"

namespace {

using namespace wavecheck;

TEST(Family, AgreesWithItsReferenceAndHasNoFindings) {
  for (const char* arch : {"gfx942", "gfx1201"}) {
    const harness::Verification result =
        harness::verify(transpose_family(), target_named(arch), {.seed = 1});
    EXPECT_GT(result.cases, 0U);
    if (const auto& found = result.counterexample) {
      FAIL() << arch << ": " << found->shrunk.config << " " << found->shrunk.problem << "\n"
             << found->failure.report;
    }
  }
}

TEST(Layout, TheGapFreesColumnsOfBankConflicts) {
  const auto conflicts = [](std::int64_t gap) {
    const layout::LdsLayout tile({.rows = 32, .columns = 32, .element_bits = 32}, {}, {gap});
    const layout::Walk down_a_column{layout::Walk::Order::column_wise, 1};
    return count_conflicts(target_named("gfx942"), tile, {layout::Access::read, down_a_column})
        .conflicts;
  };
  EXPECT_GT(conflicts(0), 0);
  EXPECT_EQ(conflicts(1), 0);
}

}  // namespace
