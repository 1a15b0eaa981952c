#include "model/layout/lds/banks.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {
namespace {

constexpr std::size_t kMostBanks = 64;

// The group of each quad of lanes 0 to 31, for wide reads. Lanes 32 to 63 repeat the pattern.
using QuadGroups = std::array<int, 8>;
constexpr QuadGroups kEightLaneGroups{0, 1, 2, 3, 1, 0, 3, 2};
constexpr QuadGroups kSixteenLaneGroups{0, 1, 1, 0, 1, 0, 0, 1};

// Sources: the AMDGPU kernel optimization guide of nod-ai/shark-ai, for gfx942 and gfx950, and the
// measurements of HazyResearch/HipKittens on gfx950.
struct Published {
  bool lane_groups;
  bool half_the_banks = false;
};

Published published_for(Generation generation, Access access, std::int64_t bytes) {
  const bool read = access == Access::read;
  switch (generation) {
    case Generation::cdna3: return {bytes == 4 || bytes == 16 || (read && bytes == 8)};
    case Generation::cdna4: return {read ? bytes >= 4 : bytes == 8, !read || bytes == 12};
    case Generation::gcn5:
    case Generation::cdna1:
    case Generation::cdna2:
    case Generation::rdna2:
    case Generation::rdna3:
    case Generation::rdna4:
    case Generation::gfx1250: break;
  }
  return {false};
}

}  // namespace

BankModel bank_model(const Target& target, Access access, std::int64_t bytes,
                     std::optional<std::uint32_t> wave_size) {
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8 && bytes != 12 && bytes != 16)
    reject("an LDS access has 1, 2, 4, 8, 12 or 16 bytes, not {}", bytes);
  const Published published = published_for(target.generation, access, bytes);
  BankModel model{bytes,
                  published.half_the_banks ? target.lds_banks / 2 : target.lds_banks,
                  {},
                  !published.lane_groups};

  const auto lanes = static_cast<int>(wave_size.value_or(target.wave_size));
  const auto dwords =
      static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>((bytes + 3) / kBankBytes)));
  const int group_size = std::min(lanes, static_cast<int>(model.banks) / dwords);
  const bool interleaved = target.wave_size == 64 && access == Access::read && dwords == 4;
  const QuadGroups& quads = group_size == 8 ? kEightLaneGroups : kSixteenLaneGroups;
  model.lane_groups.resize(static_cast<std::size_t>(lanes / group_size));
  for (int lane = 0; lane < lanes; ++lane) {
    const int group =
        interleaved ? lane / 32 * (32 / group_size) + quads[static_cast<std::size_t>(lane % 32 / 4)]
                    : lane / group_size;
    model.lane_groups[static_cast<std::size_t>(group)].push_back(lane);
  }
  return model;
}

std::int64_t group_cycles(const BankModel& model, std::span<const int> lanes,
                          std::span<const std::int64_t> addresses) {
  // A lane's dwords lie in different banks, so no bank has more of them than there are lanes.
  std::array<std::array<std::int64_t, 64>, kMostBanks> wanted;
  std::array<std::int64_t, kMostBanks> counts{};
  for (const int lane : lanes) {
    const std::int64_t address =
        lane < std::ssize(addresses) ? addresses[static_cast<std::size_t>(lane)] : -1;
    if (address < 0) continue;
    for (std::int64_t dword = address / kBankBytes; dword * kBankBytes < address + model.bytes;
         ++dword) {
      const auto bank = static_cast<std::size_t>(dword & (model.banks - 1));
      std::int64_t* const end = wanted[bank].data() + counts[bank];
      if (std::find(wanted[bank].data(), end, dword) != end) continue;
      *end = dword;
      ++counts[bank];
    }
  }
  return std::ranges::max(counts);
}

}  // namespace wavecheck::layout
