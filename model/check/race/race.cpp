#include "model/check/race/race.hpp"

#include <fmt/core.h>

#include "model/check/common/access.hpp"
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
    case Gap::streams_release:
      return "a flag orders the two kernels, but does not release this access";
    case Gap::devices_scope:
      return "an atomic or a fence between them lacks the system's scope, which two GPUs need";
    case Gap::acquire:
    case Gap::streams_acquire:
      return "it was released, but no acquire fence keeps the reader's cache from giving older "
             "data";
    case Gap::scope: return "both are atomic, but the scope of one does not hold both waves";
    case Gap::streams: break;
  }
  return "no event or synchronisation orders the two streams";
}

std::string place_text(const memory::Allocation* allocation, u64 offset) {
  return fmt::format("offset {} of {}", finding::with_commas(offset),
                     allocation != nullptr ? allocation->name : "the workgroup's LDS");
}

std::string message_of(AccessKind kind, const memory::Allocation* allocation, u64 offset,
                       AccessKind other_kind, std::string_view by_whom) {
  return fmt::format("{} at {} races with {} by {}", words_for(kind).noun,
                     place_text(allocation, offset), words_for(other_kind).with_article, by_whom);
}

std::string message_of(const Race& race, std::string_view by_whom) {
  const AccessKind other_kind = race.other.style.kind;
  if (race.frees)
    return fmt::format("the free of {} races with {} by {}", race.allocation->name,
                       words_for(other_kind).with_article, by_whom);
  if (race.conflict == Conflict::rounding)
    return fmt::format(
        "an atomic sum of floats at {} has no fixed order with one by {}, so its rounding varies",
        place_text(race.allocation, race.offset), by_whom);
  return message_of(race.kind, race.allocation, race.offset, other_kind, by_whom) +
         (race.conflict == Conflict::race ? "" : ", although the value is the same in this run");
}

constexpr std::string_view kOtherKernel = "a kernel in another stream";

std::string in_another_stream(const Transfer& transfer) {
  return fmt::format("{} in another stream; {}", transfer.call, text_of(Gap::streams));
}

finding::Access access_in(const memory::Allocation* allocation, AccessKind kind, u64 offset,
                          u64 bytes) {
  if (allocation == nullptr) return access_at(kind, wave::Space::lds, nullptr, offset, bytes);
  return access_at(kind, wave::Space::global, allocation, allocation->address + offset, bytes);
}

Sink::Remark remark_on(const memory::Allocation& allocation, const Transfer& transfer) {
  return {
      .path = transfer.path,
      .message = fmt::format("{} here by {}", words_for(transfer.kind).participle, transfer.call),
      .access = access_in(&allocation, transfer.kind, transfer.address - allocation.address,
                          transfer.bytes),
      .call = transfer.call};
}

// About the earlier access, which a wave made.
Sink::Remark remark_on(const DeviceHistory& device, const Race& race) {
  const Stamp& other = race.other;
  const PastLaunch& launch = device.launch_of(other);
  const u32 index = other.workgroup - launch.first_workgroup;
  const wave::Dim3 grid = launch.grid;
  const finding::Lane lane{{index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y},
                           other.wave,
                           race.other_lane.value_or(finding::Lane::kUnknown)};
  std::string who = race.within ? fmt::format("wave {}", lane.wave) : finding::wave_text(lane);
  if (race.other_lane) who += fmt::format(", lane {}", *race.other_lane);
  return {.path = device.path_of(other),
          .message = fmt::format("{} here by {}; {}", words_for(other.style.kind).participle, who,
                                 text_of(race.gap)),
          .access = access_in(race.allocation, other.style.kind, race.offset, race.other_bytes),
          .kernel_entry = is_between_streams(race.gap) ? launch.entry : 0,
          .lane = lane,
          .lacks_wait = race.gap == Gap::wait};
}

// The access that the source may have as an atomic one, although the machine code shows a plain
// one, if that would mend the race. Empty if there is none.
std::string atomic_in_doubt(const Target& target, const Race& race) {
  const Style other = race.other.style;
  if (race.conflict != Conflict::race || race.frees || race.bytes > Race::kWidestFlag ||
      (race.gap != Gap::barrier && race.gap != Gap::fenced_barrier && race.gap != Gap::release))
    return {};
  // Whole tiles are seldom atomic, so it is said only of one word, or beside a known atomic.
  const Scope scope = race.within ? Scope::workgroup : Scope::device;
  if (!race.is_on_flag && race.declared < scope && other.declared < scope) return {};
  if (race.allocation == nullptr) return "load or store of LDS";
  const auto could_be = [&](bool in_one_cache) {
    return (race.declared >= scope || hides_atomic(target, race.kind, in_one_cache)) &&
           (other.declared >= scope || hides_atomic(target, other.kind, in_one_cache));
  };
  if (could_be(false)) return fmt::format("store on {}", target.name);
  if (could_be(race.in_one_cache))
    return fmt::format("load or store with the scope of a workgroup on {}", target.name);
  return {};
}

void report_on_host(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                    u64 address, AccessKind other_kind, std::string_view by_whom,
                    Sink::Remark other) {
  const u64 offset = address - allocation.address;
  sink.report_host(Kind::global_race, transfer.call,
                   {.message = message_of(transfer.kind, &allocation, offset, other_kind, by_whom),
                    .remarks = {std::move(other)},
                    .access = access_in(&allocation, transfer.kind, offset,
                                        transfer.address + transfer.bytes - address)});
}

}  // namespace

Sink::Description description_of(const Target& target, const DeviceHistory& device,
                                 const Race& race) {
  if (race.dispute) return race.dispute->description();
  Sink::Remark earlier = race.transfer != nullptr ? remark_on(*race.allocation, *race.transfer)
                                                  : remark_on(device, race);
  if (race.gap == Gap::wait)
    earlier.message += fmt::format(
        " ('{}' would do)", wait_text(target, queues_of_channels(target)[race.other.channel], 0));
  if (race.races_with_absorbed)
    earlier.message +=
        " (the value is the same, but these bytes were read, or given another value, just before)";
  else if (const std::string access = atomic_in_doubt(target, race); !access.empty())
    earlier.message += fmt::format(
        " (an atomic {} is the same instruction as a plain one: if both accesses are atomic, this "
        "is no fault)",
        access);
  const std::string by_whom = race.transfer != nullptr       ? in_another_stream(*race.transfer)
                              : race.within                  ? "another wave"
                              : is_between_streams(race.gap) ? std::string(kOtherKernel)
                                                             : "another workgroup";
  return {.message = message_of(race, by_whom),
          .remarks = {std::move(earlier)},
          .access = access_in(race.allocation, race.kind, race.offset, race.bytes)};
}

void report_transfer(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                     u64 address, const Transfer& other) {
  report_on_host(sink, allocation, transfer, address, other.kind, in_another_stream(other),
                 remark_on(allocation, other));
}

void report_transfer(Sink& sink, const memory::Allocation& allocation, const Transfer& transfer,
                     u64 address, const DeviceHistory& device, const Stamp& other) {
  const Race race{.kind = transfer.kind,
                  .allocation = &allocation,
                  .offset = address - allocation.address,
                  .gap = Gap::streams,
                  .other = other};
  report_on_host(sink, allocation, transfer, address, other.style.kind, kOtherKernel,
                 remark_on(device, race));
}

}  // namespace wavecheck::check::race
