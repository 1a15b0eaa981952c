#include "model/trace/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <list>

#include "model/finding/text.hpp"
#include "model/memory/memory_shadow.hpp"
#include "model/saved/pointers.hpp"
#include "model/trace/inquiry.hpp"
#include "model/trace/source_text.hpp"
#include "model/trace/value_text.hpp"

namespace wavecheck::trace {
namespace {

using finding::counted;
using number::Format;
using saved::Buffer;

constexpr u64 kFar = ~u64{0};
constexpr std::size_t kMostElementsShown = 4;
constexpr std::size_t kMostForMedian = 1 << 20;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A few orders of the waves show only part of what all orders can do to a sum.
constexpr u64 kOtherOrders = 3;
constexpr double kMarginOfOrder = 8;

// Neighbouring values of the format are one apart.
u64 ulps_between(const Format& format, u64 one, u64 other) {
  const bool one_is_nan = std::isnan(number::decode(format, one));
  if (one_is_nan || std::isnan(number::decode(format, other)))
    return one_is_nan && std::isnan(number::decode(format, other)) ? 0 : kFar;
  const u64 sign = u64{1} << (format.bits - 1);
  const u64 a = one & (sign - 1), b = other & (sign - 1);
  if (((one ^ other) & sign) != 0) return a + b;
  return (a > b ? a - b : b - a) >> format.ignored_bits;
}

std::string distance_text(u64 ulps) {
  return ulps == kFar ? "only one is a NaN" : counted(ulps, "ulp") + " apart";
}

// That of the element's arithmetic, which may be done by the atomic that wrote it last.
const Format* format_of(const Inquiry& inquiry) {
  const Recording& recording = inquiry.recording();
  const auto store = recording.last_store({wave::Space::global, inquiry.address()}, kAtEnd);
  if (inquiry.format() != nullptr || !store) return inquiry.format();
  const wave::Operation& operation = *recording.event(store->access->time).operation;
  if (!operation.effects.memory.on_floats) return nullptr;
  // Only the name tells a pair of halves from one float.
  const std::string& name = operation.instruction.mnemonic;
  if (name.ends_with("f16")) return name.ends_with("bf16") ? &number::kBf16 : &number::kFp16;
  return store->access->bytes == sizeof(double) ? &number::kFp64 : &number::kFp32;
}

// The launch again, with its waves in other orders. It runs when it is first needed.
class OtherOrders {
 public:
  explicit OtherOrders(const saved::Launch& launch) : original_(launch) {}

  const std::list<saved::Replay>& replays() {
    if (launch_) return replays_;
    launch_ = original_;
    for (u64 order = 1; order <= kOtherOrders; ++order) {
      launch_->seed = original_.seed + order;
      if (replays_.emplace_back(*launch_, saved::Replay::watched_by(nobody_)).run())
        replays_.pop_back();
    }
    return replays_;
  }

 private:
  const saved::Launch& original_;
  std::optional<saved::Launch> launch_;
  wave::Observer nobody_;
  std::list<saved::Replay> replays_;
};

// Gives bytes of a buffer, from an offset on.
using Reader = std::function<void(u64, std::span<std::byte>)>;

// How a buffer divides into elements.
struct Elements {
  u64 start = 0;  // the offset of the one with the index 0
  u32 bytes = 1;
  const Format* floats = nullptr;  // their format, if they have ulps

  [[nodiscard]] double apart(u64 one, u64 other) const {
    if (floats == nullptr) return kInfinity;
    const u64 ulps = ulps_between(*floats, one, other);
    if (ulps == 0 || ulps == kFar) return ulps == 0 ? 0 : kInfinity;
    return std::abs(number::decode(*floats, one) - number::decode(*floats, other));
  }
};

class BufferComparison {
 public:
  BufferComparison(const saved::Replay& replay, const Buffer& buffer)
      : replay_(replay), launch_(replay.launch()), buffer_(buffer) {}

  [[nodiscard]] std::optional<u64> first_difference() const {
    std::optional<u64> first;
    for_each_byte(saved_, [&](u64 offset) {
      first = offset;
      return false;
    });
    return first;
  }

  Difference describe(u64 first_offset, const OrderedAtomics& atomics, const Tolerance& tolerance,
                      OtherOrders& orders) const {
    const Inquiry inquiry(launch_, {.address = buffer_.address + first_offset});
    const Format* format = tolerance.format != nullptr ? tolerance.format : format_of(inquiry);
    const u32 bytes = format != nullptr ? bytes_of(*format) : inquiry.bytes();
    const bool has_ulps = format != nullptr && !format->is_integer() && format->bits >= 8;
    const std::vector<saved::Anchor> anchors = anchors_of(launch_);
    const saved::Anchor& anchor = *anchor_for(anchors, buffer_.address + first_offset);
    const u64 start = anchor.address - buffer_.address;
    const Elements elements{start, bytes, has_ulps ? format : nullptr};

    std::string examples;
    u64 count = 0, farthest = 0;
    double widest = 0;
    for_each_element(saved_, elements, [&](u64 offset, u64 expected, u64 got) {
      const u64 ulps = has_ulps ? ulps_between(*format, got, expected) : kFar;
      farthest = std::max(farthest, ulps);
      widest = std::max(widest, elements.apart(got, expected));
      if (count++ < kMostElementsShown)
        examples += fmt::format(
            "  element {}, at offset {}: {} gave {}, {} {}{}\n", (offset - start) / bytes,
            offset - start, launch_.card.empty() ? "the saved run" : "the card",
            value_text(expected, 8 * bytes, format),
            launch_.card.empty() ? "this replay" : "the model", value_text(got, 8 * bytes, format),
            has_ulps ? " (" + distance_text(ulps) + ")" : "");
    });

    std::string causes = causes_in(inquiry, atomics);
    bool is_tolerated = !causes.empty() && has_ulps && farthest <= tolerance.ulps;
    if (!is_tolerated && !causes.empty() && has_ulps && is_near_at_median(elements, tolerance)) {
      is_tolerated = true;
      causes += "  the small ones are near in ulps of the median, as where a sum cancels\n";
    }
    if (!is_tolerated && order_may_differ(atomics) && tolerance.ulps != 0) {
      const double spread = spread_between_orders(elements, orders);
      is_tolerated = spread > 0 && widest <= kMarginOfOrder * spread;
      if (is_tolerated) causes += "  the model's own results differ as much between orders\n";
    }
    Difference difference{.is_tolerated = is_tolerated,
                          .buffer = anchor.name,
                          .offset = first_offset - (first_offset - start) % bytes - start};
    difference.text = fmt::format(
        "{}: {} differs in {} of {}{}\n{}{}", is_tolerated ? "note" : "disagreement", anchor.text(),
        counted(count, "element"),
        format != nullptr ? std::string(format->name) : finding::bytes_text(bytes),
        has_ulps && farthest != kFar ? ", by at most " + counted(farthest, "ulp") : "", examples,
        causes.empty() ? "  the bits should be equal: no instruction that led to the first is "
                         "approximate, and the order of the waves plays no part\n"
                       : causes);
    if (!causes.empty() && has_ulps && !is_tolerated)
      difference.text += fmt::format("  but --ulps allows only {}\n", tolerance.ulps);
    return difference;
  }

 private:
  // Calls `visit` with the offset of each byte at which the replay differs from `other`, for as
  // long as it returns true.
  template <class Visit>
  void for_each_byte(const Reader& other, Visit visit) const {
    for (const auto& [index, before] : buffer_.before) {
      const u64 first = index * saved::kBlockBytes;
      saved::Bytes expected(saved::size_of_block(index, buffer_.size));
      other(first, expected);
      saved::Bytes got = expected;
      replay_.read(buffer_.address + first, got);
      if (got == expected) continue;
      for (u64 i = 0; i < got.size(); ++i)
        if (got[i] != expected[i] &&
            ((got[i] ^ expected[i]) & known_bits(first + i)) != std::byte{0} && !visit(first + i))
          return;
    }
  }

  // The same for elements, with the other's value and the replay's.
  void for_each_element(const Reader& other, const Elements& elements,
                        const std::function<void(u64, u64, u64)>& visit) const {
    u64 next = 0;
    for_each_byte(other, [&](u64 offset) {
      if (offset < next) return true;
      offset -= std::min(offset, (offset - elements.start) % elements.bytes);
      next = offset + elements.bytes;
      const u64 size = std::min<u64>(elements.bytes, buffer_.size - offset);
      std::array<std::byte, sizeof(u64)> expected{}, got{};
      other(offset, std::span(expected).first(size));
      replay_.read(buffer_.address + offset, std::span(got).first(size));
      visit(offset, word_in(expected), word_in(got));
      return true;
    });
  }

  // A sum that cancels keeps the errors of its terms, which are many ulps of the small result. So
  // an element may also be as far off as the median of those that differ may be.
  [[nodiscard]] bool is_near_at_median(const Elements& elements, const Tolerance& tolerance) const {
    const Format& format = *elements.floats;
    std::vector<u64> magnitudes;
    for_each_element(saved_, elements, [&](u64, u64, u64 got) {
      if (magnitudes.size() < kMostForMedian)
        magnitudes.push_back(got & ((u64{1} << (format.bits - 1)) - 1));
    });
    const auto median = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
    std::ranges::nth_element(magnitudes, median);
    const double allowed = static_cast<double>(tolerance.ulps) *
                           elements.apart(*median, *median + (u64{1} << format.ignored_bits));
    bool is_near = std::isfinite(allowed);
    for_each_element(saved_, elements, [&](u64, u64 expected, u64 got) {
      is_near &= elements.apart(got, expected) <= allowed ||
                 ulps_between(format, got, expected) <= tolerance.ulps;
    });
    return is_near;
  }

  // The most that an element changes with the order of the waves. Integers have no bound.
  double spread_between_orders(const Elements& elements, OtherOrders& orders) const {
    double spread = 0;
    for (const saved::Replay& other : orders.replays())
      for_each_element(
          [&](u64 offset, std::span<std::byte> bytes) {
            other.read(buffer_.address + offset, bytes);
          },
          elements,
          [&](u64, u64 one, u64 another) {
            spread = std::max(spread, elements.apart(one, another));
          });
    return spread;
  }

  // What a kernel copied from unwritten LDS or registers, such as a struct's padding, may differ.
  // A byte that the model has not written at all must stay as it was.
  [[nodiscard]] std::byte known_bits(u64 offset) const {
    const memory::Allocation* allocation = replay_.memory().find(buffer_.address + offset);
    if (allocation == nullptr || allocation->shadow == nullptr) return std::byte{0xff};
    const u64 within = buffer_.address + offset - allocation->address;
    const u64 undefined = allocation->shadow->undefined_bits(within, 1);
    if (undefined == 0 || allocation->shadow->origin(within, undefined) == memory::kOwnMemory)
      return std::byte{0xff};
    return ~static_cast<std::byte>(undefined);
  }

  [[nodiscard]] bool order_may_differ(const OrderedAtomics& atomics) const {
    return !atomics.mnemonics.empty() &&
           (!launch_.card.empty() || launch_.threads > 1 || launch_.seed != 0);
  }

  // A line for each thing that may explain a difference.
  [[nodiscard]] std::string causes_in(const Inquiry& inquiry, const OrderedAtomics& atomics) const {
    std::set<std::string> causes;
    const bool is_card = !launch_.card.empty();
    if (order_may_differ(atomics))
      causes.insert(
          fmt::format("the order of the waves, through {}", fmt::join(atomics.mnemonics, ", ")));
    const std::set<std::string> approximate = replay_.device().approximate_instructions();
    const Slice& slice = inquiry.slice();
    for (const Value& value : slice.values) {
      if (!is_card || value.time == kAtLaunch) continue;
      const std::string& name =
          inquiry.recording().event(value.time).operation->instruction.mnemonic;
      if (approximate.contains(name))
        causes.insert(
            fmt::format("{} at {}, which is approximate", name,
                        line_of(inquiry.replay().locate(inquiry.recording().path(value.time)))));
    }
    if (is_card && causes.empty() &&
        (slice.is_cut || slice.lacks_conditions || !slice.missing_workgroups.empty()))
      for (const std::string& name : approximate) causes.insert(name + ", which is approximate");
    std::string text;
    for (const std::string& cause : causes) text += "  it may come from " + cause + '\n';
    return text;
  }

  const saved::Replay& replay_;
  const saved::Launch& launch_;
  const Buffer& buffer_;
  const Reader saved_ = [this](u64 offset, std::span<std::byte> bytes) {
    overlay(buffer_.before, offset, bytes);
    overlay(buffer_.after, offset, bytes);
  };
};

}  // namespace

std::unique_ptr<const wave::Note> OrderedAtomics::study(const wave::Operation& operation) {
  const wave::MemoryEffect& memory = operation.effects.memory;
  if (memory.returns || memory.on_floats || memory.compares)
    mnemonics.insert(operation.instruction.mnemonic);
  return nullptr;
}

Comparison compare(const saved::Replay& replay, const OrderedAtomics& atomics,
                   const Tolerance& tolerance) {
  Comparison comparison;
  OtherOrders orders(replay.launch());
  for (const Buffer& buffer : replay.launch().buffers) {
    if (!buffer.writable) continue;
    for (const auto& [index, block] : buffer.before)
      comparison.bytes_compared += saved::size_of_block(index, buffer.size);
    const BufferComparison buffers(replay, buffer);
    if (const std::optional<u64> offset = buffers.first_difference())
      comparison.differences.push_back(buffers.describe(*offset, atomics, tolerance, orders));
  }
  return comparison;
}

}  // namespace wavecheck::trace
