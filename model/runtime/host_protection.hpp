#pragma once

#include <cstdint>

namespace wavecheck::runtime {

enum class Protection { none, read, read_and_write };

// What this process may do with every byte from `begin` up to `end`.
Protection host_protection(std::uint64_t begin, std::uint64_t end);

}  // namespace wavecheck::runtime
