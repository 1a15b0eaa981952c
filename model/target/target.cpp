#include "model/target/target.hpp"

#include <array>
#include <stdexcept>
#include <string>

// A fact that a row or a generation leaves out would silently be zero.
#pragma GCC diagnostic error "-Wmissing-field-initializers"

#include "model/target/generations/cdna.hpp"
#include "model/target/generations/gfx1250.hpp"
#include "model/target/generations/rdna.hpp"

namespace wavecheck {
namespace {

constexpr std::uint32_t kKiB = 1024;
constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
using namespace generations;

// Unit counts and memory are those of the MI210, MI300X, MI355X, RX 7900 XTX and RX 9070 XT.
// For gfx1250 they are assumed.
// clang-format off
constexpr std::array kTargets{
  //      name      version LDS         banks CUs dies SIMDs waves VGPRs memory
  Target{{"gfx90a",   9, 0,  64 * kKiB, 32,  104, 1,   4,     8,    512,  64 * kGiB}, kCdna2Isa,   kCdna2Memory},
  Target{{"gfx942",   9, 4,  64 * kKiB, 32,  304, 8,   4,     8,    512, 192 * kGiB}, kCdna3Isa,   kCdna3Memory},
  Target{{"gfx950",   9, 5, 160 * kKiB, 64,  256, 8,   4,     8,    512, 288 * kGiB}, kCdna4Isa,   kCdna4Memory},
  Target{{"gfx1100", 11, 0,  64 * kKiB, 32,   96, 1,   2,    16,   1536,  24 * kGiB}, kRdna3Isa,   kRdna3Memory},
  Target{{"gfx1201", 12, 0,  64 * kKiB, 32,   64, 1,   2,    16,   1536,  16 * kGiB}, kRdna4Isa,   kRdna4Memory},
  Target{{"gfx1250", 12, 5, 320 * kKiB, 64,  256, 8,   4,    16,   1024, 432 * kGiB}, kGfx1250Isa, kGfx1250Memory},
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
