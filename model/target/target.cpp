#include "model/target/target.hpp"

#include <array>
#include <stdexcept>
#include <string>

namespace wavecheck {
namespace {

constexpr std::uint32_t kKiB = 1024;
constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
using enum Generation;
using enum Fp8Kind;

// Unit counts and memory are those of the MI210, MI300X, MI355X, RX 7900 XTX and RX 9070 XT.
// For gfx1250 they are assumed.
// clang-format off
constexpr std::array kTargets{
  //     name       generation version wave LDS        banks CUs dies SIMDs waves VGPRs memory     fp8   scratch atomic header
  Target{"gfx90a",  cdna2,      9, 0,  64,  64 * kKiB, 32,  104, 1,   4,     8,    512,  64 * kGiB, none, false,  false, 256},
  Target{"gfx942",  cdna3,      9, 4,  64,  64 * kKiB, 32,  304, 8,   4,     8,    512, 192 * kGiB, fnuz, true,   true,  256},
  Target{"gfx950",  cdna4,      9, 5,  64, 160 * kKiB, 64,  256, 8,   4,     8,    512, 288 * kGiB, ocp,  true,   true,  256},
  Target{"gfx1100", rdna3,     11, 0,  32,  64 * kKiB, 32,   96, 1,   2,    16,   1536,  24 * kGiB, none, true,   true,    0},
  Target{"gfx1201", rdna4,     12, 0,  32,  64 * kKiB, 32,   64, 1,   2,    16,   1536,  16 * kGiB, ocp,  true,   true,    0},
  Target{"gfx1250", gfx1250,   12, 5,  32, 320 * kKiB, 64,  256, 8,   4,    16,   1024, 432 * kGiB, ocp,  true,   true,    0},
};
// clang-format on

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

const Target* find_target(std::string_view name) {
  const std::string_view processor = name.substr(0, name.find(':'));
  for (const Target& target : kTargets)
    if (target.name == processor) return &target;
  return nullptr;
}

const Target& target_named(std::string_view name) {
  if (const Target* target = find_target(name)) return *target;
  std::string message = "unknown target '" + std::string(name) + "'; the targets are";
  for (const Target& target : kTargets) message.append(" ").append(target.name);
  throw std::invalid_argument(message);
}

}  // namespace wavecheck
