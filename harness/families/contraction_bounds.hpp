// What E may hold. docs/reference/families.md derives the bounds.
#pragma once

#include "harness/families/contraction_config.hpp"

namespace wavecheck::harness {

struct ContractionInputs {
  reference::ContractionSize size;
  std::int64_t splits;
  reference::Values a, b;
  std::vector<reference::Values> ds;
};

// Fills in the values and, unless the sums are of integers, the bounds.
void expect_contraction(const ContractionInstance& instance, ContractionInputs inputs,
                        Expectation& expectation);

}  // namespace wavecheck::harness
