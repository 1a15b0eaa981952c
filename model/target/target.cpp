#include "model/target/target.hpp"

#include <array>

// A fact that a row or a generation leaves out would silently be zero.
#pragma GCC diagnostic error "-Wmissing-field-initializers"

#include "model/target/generations/cdna.hpp"
#include "model/target/generations/gcn.hpp"
#include "model/target/generations/gfx1250.hpp"
#include "model/target/generations/rdna.hpp"
#include "model/target/generations/rdna2.hpp"
#include "model/target/generations/rdna35.hpp"

namespace wavecheck {
namespace {

constexpr std::uint32_t kKiB = 1024;
constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
using namespace generations;

// gfx1250's unit counts and memory are assumed, and so is the share of memory that an APU gets.
// clang-format off
constexpr std::array kTargets{
  //      name      version LDS         banks CUs dies SIMDs waves VGPRs memory     APU    PCI     product
  Target{{"gfx90a",   9, 0,  64 * kKiB, 32,  104, 1,   4,     8,    512,  64 * kGiB, false, 0x740f, "MI210"},       kCdna2Isa,   kCdna2Memory},
  Target{{"gfx942",   9, 4,  64 * kKiB, 32,  304, 8,   4,     8,    512, 192 * kGiB, false, 0x74a1, "MI300X"},      kCdna3Isa,   kCdna3Memory},
  Target{{"gfx950",   9, 5, 160 * kKiB, 64,  256, 8,   4,     8,    512, 288 * kGiB, false, 0x75a3, "MI355X"},      kCdna4Isa,   kCdna4Memory},
  Target{{"gfx1100", 11, 0,  64 * kKiB, 32,   96, 1,   2,    16,   1536,  24 * kGiB, false, 0x744c, "RX 7900 XTX"}, kRdna3Isa,   kRdna3Memory},
  Target{{"gfx1201", 12, 0,  64 * kKiB, 32,   64, 1,   2,    16,   1536,  16 * kGiB, false, 0x7550, "RX 9070 XT"},  kRdna4Isa,   kRdna4Memory},
  Target{{"gfx1250", 12, 5, 320 * kKiB, 64,  256, 8,   4,    16,   1024, 432 * kGiB, false, 0,      ""},            kGfx1250Isa, kGfx1250Memory},
  Target{{"gfx908",   9, 0,  64 * kKiB, 32,  120, 1,   4,    10,    256,  32 * kGiB, false, 0x738c, "MI100"},       kCdna1Isa,   kCdna1Memory},
  Target{{"gfx1030", 10, 3,  64 * kKiB, 32,   80, 1,   2,    16,   1024,  16 * kGiB, false, 0x73bf, "RX 6900 XT"},  kRdna2Isa,   kRdna2Memory},
  Target{{"gfx906",   9, 0,  64 * kKiB, 32,   60, 1,   4,    10,    256,  32 * kGiB, false, 0x66a1, "MI50"},        kGcn5Isa,    kGcn5Memory},
  // Further products of those generations.
  Target{{"gfx1101", 11, 0,  64 * kKiB, 32,   60, 1,   2,    16,   1536,  16 * kGiB, false, 0x747e, "RX 7800 XT"},  kRdna3Isa,   kRdna3Memory},
  Target{{"gfx1102", 11, 0,  64 * kKiB, 32,   32, 1,   2,    16,   1024,  16 * kGiB, false, 0x7480, "RX 7600 XT"},  kRdna3Isa,   kRdna3Memory},
  Target{{"gfx1103", 11, 0,  64 * kKiB, 32,   12, 1,   2,    16,   1024,  16 * kGiB, true,  0x15bf, "Radeon 780M"}, kRdna3Isa,   kRdna3Memory},
  Target{{"gfx1150", 11, 5,  64 * kKiB, 32,   16, 1,   2,    16,   1024,  16 * kGiB, true,  0x150e, "Radeon 890M"}, kRdna35Isa,  kRdna35Memory},
  Target{{"gfx1151", 11, 5,  64 * kKiB, 32,   40, 1,   2,    16,   1536,  96 * kGiB, true,  0x1586, "Radeon 8060S"}, kRdna35Isa, kRdna35Memory},
  Target{{"gfx1200", 12, 0,  64 * kKiB, 32,   32, 1,   2,    16,   1536,  16 * kGiB, false, 0x7590, "RX 9060 XT"},  kRdna4Isa,   kRdna4Memory},
};
// clang-format on

// How many rows come before a generation is repeated.
consteval std::size_t generation_count() {
  for (std::size_t row = 0; row < kTargets.size(); ++row)
    for (std::size_t earlier = 0; earlier < row; ++earlier)
      if (kTargets[earlier].generation == kTargets[row].generation) return row;
  return kTargets.size();
}

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

std::span<const Target> representative_targets() { return all_targets().first(generation_count()); }

}  // namespace wavecheck
