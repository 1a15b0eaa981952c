// A card's conversions of every float, against those of model/number.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/family.hpp"

namespace wavecheck::crosscheck {

// A config has a `dtype`, and a problem a number of `blocks` of floats from the `first` on. Blocks
// are numbered so that the first few lie all over the range. It has no expectations or problems.
const harness::Family& conversions_family();

// The cases that convert so many blocks to each format of the card.
std::vector<harness::Case> conversion_cases(const harness::Machine& card, std::int64_t blocks);

std::uint64_t floats_in(const harness::Case& tested);

// The case that converts just this one of the blocks.
harness::Case one_block_of(const harness::Case& tested, std::size_t index);

struct WrongBlocks {
  std::size_t first = 0;  // among those of the case
  std::string report;
};

// The blocks whose hashes, in the buffers that a job left, are not those of model/number.
std::optional<WrongBlocks> wrong_conversions(const harness::Case& tested,
                                             std::span<const harness::Buffer> after);

}  // namespace wavecheck::crosscheck
