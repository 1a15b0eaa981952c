// Chooses the cases for a kind of card.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "crosscheck/trial.hpp"
#include "device/conversions/arguments.hpp"

namespace wavecheck::crosscheck {

struct Selection {
  std::vector<std::string> families;  // none: all
  harness::Budget budget;             // for each family; what is 0 is its own
  std::uint64_t seed = 1;
  std::int64_t blocks = device::kFloatBlocks;  // of floats to convert
  // Failures that the fuzzer saved. If there are any, they are the only cases.
  std::vector<std::filesystem::path> saved;
};

// The trials of each card. Throws std::invalid_argument for a saved failure that none of them can
// run, or if they have no case at all.
std::vector<std::vector<Trial>> plan(const Selection& selection,
                                     std::span<const harness::Machine* const> cards);

}  // namespace wavecheck::crosscheck
