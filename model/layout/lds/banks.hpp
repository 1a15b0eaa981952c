// How LDS serves one instruction of a wave.
//
// Lanes are served in groups, one group at a time. Within a group each 4-byte bank delivers one
// dword a cycle, to as many lanes as want it, so a group takes as many cycles as its busiest bank
// has distinct dwords. Each cycle beyond a group's first is a conflict.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/target/target.hpp"

namespace wavecheck::layout {

constexpr std::int64_t kBankBytes = 4;

// As the LDS sees it: a TDM load, for one, is a write.
enum class Access { read, write };

struct BankModel {
  std::int64_t bytes;  // for each lane
  std::int64_t banks;
  std::vector<std::vector<int>> lane_groups;
  bool assumed;  // no published description or measurement gives these groups
};

// For accesses of 1, 2, 4, 8, 12 or 16 bytes a lane. The wave has the target's usual size unless
// another is given.
BankModel bank_model(const Target& target, Access access, std::int64_t bytes,
                     std::optional<std::uint32_t> wave_size = {});

// The cycles that one group takes. `addresses` has a byte address for each lane of the wave; lanes
// with a negative one, or beyond its end, are inactive.
std::int64_t group_cycles(const BankModel& model, std::span<const int> lanes,
                          std::span<const std::int64_t> addresses);

}  // namespace wavecheck::layout
