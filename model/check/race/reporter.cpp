#include "model/check/race/reporter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "model/finding/text.hpp"

namespace wavecheck::check::race {
namespace {

using finding::Kind;

struct Words {
  const char* noun;
  const char* with_article;
  const char* participle;
};

Words words_for(AccessKind kind) {
  constexpr std::array<Words, 3> kWords{{{"read", "a read", "read"},
                                         {"write", "a write", "written"},
                                         {"atomic update", "an atomic update", "updated"}}};
  return kWords[static_cast<std::size_t>(kind)];
}

const char* text_of(Gap gap) {
  switch (gap) {
    case Gap::barrier: return "no barrier lies between them";
    case Gap::wait: return "a barrier lies between them, but that wave did not wait for this first";
    case Gap::fenced_barrier: return "no barrier with a release fence lies between them";
    case Gap::release: return "no release fence and flag order them";
    case Gap::acquire:
      return "it was released, but no acquire fence keeps the reader's cache from giving older "
             "data";
    case Gap::streams: break;
  }
  return "no event or synchronisation orders the two streams";
}

std::string message_of(AccessKind kind, const memory::Allocation* allocation, u64 offset,
                       AccessKind other_kind, std::string_view by_whom) {
  return fmt::format("{} at offset {} of {} races with {} by {}", words_for(kind).noun,
                     finding::with_commas(offset),
                     allocation != nullptr ? allocation->name : "the workgroup's LDS",
                     words_for(other_kind).with_article, by_whom);
}

std::string wave_of(const Stamp& stamp, const PastLaunch& launch) {
  const u32 index = stamp.workgroup - launch.first_workgroup;
  const wave::Dim3 grid = launch.grid;
  return finding::wave_text(
      {{index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y}, stamp.wave});
}

std::string note_of(const Stamp& other, const std::string& who, Gap gap) {
  return fmt::format("{} here by {}; {}", words_for(other.style.kind).participle, who,
                     text_of(gap));
}

std::string in_another_stream(const Transfer& transfer) {
  return fmt::format("{} in another stream; {}", transfer.call, text_of(Gap::streams));
}

constexpr std::string_view kOtherKernel = "a kernel in another stream";

Sink::Description description_of(const Target& target, const Race& race, bool within) {
  const Stamp& other = race.other;
  const auto message = [&](std::string_view by_whom) {
    return message_of(race.kind, race.allocation, race.offset, other.style.kind, by_whom);
  };
  if (race.transfer != nullptr) return {message(in_another_stream(*race.transfer))};
  std::string who =
      within ? fmt::format("wave {}", other.wave) : wave_of(other, *race.other_launch);
  if (race.other_lane) who += fmt::format(", lane {}", *race.other_lane);
  std::string note = note_of(other, who, race.gap);
  if (race.gap == Gap::wait)
    note += fmt::format(" ('{}' would do)",
                        wait_text(target, queues_of_channels(target)[other.channel], 0));
  return {message(within                     ? "another wave"
                  : race.gap == Gap::streams ? kOtherKernel
                                             : "another workgroup"),
          note};
}

}  // namespace

void Reporter::report(const wave::Site& site, const Race& race) const {
  const bool unfinished_transfer = race.gap == Gap::wait && race.other.channel >= channel::kLdsFill;
  const Kind kind = race.allocation != nullptr ? Kind::global_race
                    : unfinished_transfer && setup_.selection.contains(Kind::missing_wait)
                        ? Kind::missing_wait
                        : Kind::lds_race;
  if (!setup_.selection.contains(kind)) return;
  setup_.sink.report({kind, site, race.lanes, race.other_address}, [&] {
    return description_of(setup_.target, race, race.other.workgroup == workgroup_);
  });
}

void Reporter::report_if_changed(const Race& race, const std::byte* data, u64 bytes) {
  Suspect& suspect = suspects_.emplace_back(Suspect{race, data, bytes, {}});
  std::memcpy(suspect.before.data(), data, static_cast<std::size_t>(std::bit_width(bytes)));
}

void Reporter::judge_suspects(const wave::Site& site) {
  for (const Suspect& suspect : suspects_) {
    for (u64 left = suspect.bytes; left != 0; left &= left - 1) {
      const auto byte = static_cast<std::size_t>(std::countr_zero(left));
      if (suspect.data[byte] == suspect.before[byte]) continue;
      report(site, suspect.race);
      break;
    }
  }
  suspects_.clear();
}

void report_transfers(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                      const Transfer& other) {
  sink.report_host(
      {.kind = Kind::global_race,
       .message = message_of(transfer.kind, &allocation,
                             std::max(transfer.address, other.address) - allocation.address,
                             other.kind, in_another_stream(other)),
       .call = transfer.call});
}

void report_transfer(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                     u64 offset, const Stamp& other, const PastLaunch& launch) {
  sink.report_past(
      {.kind = Kind::global_race,
       .message = message_of(transfer.kind, &allocation, offset, other.style.kind, kOtherKernel),
       .remarks = {{{launch.entry + static_cast<u64>(i64{other.code})},
                    note_of(other, wave_of(other, launch), Gap::streams)}}},
      transfer.call);
}

}  // namespace wavecheck::check::race
