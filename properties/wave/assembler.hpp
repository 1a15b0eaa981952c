#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/target/target.hpp"

namespace wavecheck::test {

// The machine code of this text, by LLVM's assembler. Throws std::invalid_argument on an error.
std::vector<std::byte> assemble(const Target& target, const std::string& text,
                                std::optional<std::uint32_t> wave_size = {});

}  // namespace wavecheck::test
