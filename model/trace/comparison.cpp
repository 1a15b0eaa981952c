#include "model/trace/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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

class BufferComparison {
 public:
  BufferComparison(const saved::Replay& replay, const Buffer& buffer)
      : replay_(replay), launch_(replay.launch()), buffer_(buffer) {}

  // Calls `visit` with the offset of each byte that differs, for as long as it returns true.
  template <class Visit>
  void for_each_difference(Visit visit) const {
    for (const auto& [index, before] : buffer_.before) {
      const u64 first = index * saved::kBlockBytes;
      saved::Bytes expected(saved::size_of_block(index, buffer_.size));
      read_saved(first, expected);
      saved::Bytes got = expected;
      replay_.read(buffer_.address + first, got);
      if (got == expected) continue;
      for (u64 i = 0; i < got.size(); ++i)
        if (((got[i] ^ expected[i]) & defined_bits(first + i)) != std::byte{0} && !visit(first + i))
          return;
    }
  }

  Difference describe(u64 first_offset, const OrderedAtomics& atomics,
                      const Tolerance& tolerance) const {
    const Inquiry inquiry(launch_, {.address = buffer_.address + first_offset});
    const Format* format = tolerance.format != nullptr ? tolerance.format : inquiry.format();
    const u32 bytes = format != nullptr ? bytes_of(*format) : inquiry.bytes();
    const bool has_ulps = format != nullptr && !format->is_integer() && format->bits >= 8;
    const std::vector<saved::Anchor> anchors = anchors_of(launch_);
    const saved::Anchor& anchor = *anchor_for(anchors, buffer_.address + first_offset);
    const u64 start = anchor.address - buffer_.address;

    std::string elements;
    u64 count = 0, farthest = 0, next = 0;
    for_each_difference([&](u64 offset) {
      if (offset < next) return true;
      offset -= (offset - start) % bytes;
      next = offset + bytes;
      saved::Bytes expected(std::min<u64>(bytes, buffer_.size - offset)), got = expected;
      read_saved(offset, expected);
      replay_.read(buffer_.address + offset, got);
      const u64 ulps = has_ulps ? ulps_between(*format, word_in(got), word_in(expected)) : kFar;
      farthest = std::max(farthest, ulps);
      if (count++ < kMostElementsShown)
        elements += fmt::format("  element {}, at offset {}: {} gave {}, {} {}{}\n",
                                (offset - start) / bytes, offset - start,
                                launch_.card.empty() ? "the saved run" : "the card",
                                value_text(word_in(expected), 8 * bytes, format),
                                launch_.card.empty() ? "this replay" : "the model",
                                value_text(word_in(got), 8 * bytes, format),
                                has_ulps ? " (" + distance_text(ulps) + ")" : "");
      return true;
    });

    const std::string causes = causes_in(inquiry, atomics);
    Difference difference{.is_tolerated = !causes.empty() && has_ulps && farthest <= tolerance.ulps,
                          .buffer = anchor.name,
                          .offset = first_offset - (first_offset - start) % bytes - start};
    difference.text = fmt::format(
        "{}: {} differs in {} of {}{}\n{}{}", difference.is_tolerated ? "note" : "disagreement",
        anchor.text(), counted(count, "element"),
        format != nullptr ? std::string(format->name) : finding::bytes_text(bytes),
        has_ulps && farthest != kFar ? ", by at most " + counted(farthest, "ulp") : "", elements,
        causes.empty() ? "  the bits should be equal: no instruction that led to the first is "
                         "approximate, and the order of the waves plays no part\n"
                       : causes);
    if (!causes.empty() && has_ulps && !difference.is_tolerated)
      difference.text += fmt::format("  but --ulps allows only {}\n", tolerance.ulps);
    return difference;
  }

 private:
  void read_saved(u64 offset, std::span<std::byte> bytes) const {
    overlay(buffer_.before, offset, bytes);
    overlay(buffer_.after, offset, bytes);
  }

  // What a kernel copied from unwritten LDS or registers, such as a struct's padding, may differ.
  [[nodiscard]] std::byte defined_bits(u64 offset) const {
    const u64 address = buffer_.address + offset;
    const memory::Allocation* allocation = replay_.memory().find(address);
    if (allocation == nullptr || allocation->shadow == nullptr) return std::byte{0xff};
    return ~static_cast<std::byte>(
        allocation->shadow->undefined_bits(address - allocation->address, 1));
  }

  // A line for each thing that may explain a difference.
  [[nodiscard]] std::string causes_in(const Inquiry& inquiry, const OrderedAtomics& atomics) const {
    std::set<std::string> causes;
    const bool is_card = !launch_.card.empty();
    if (!atomics.mnemonics.empty() && (is_card || launch_.threads > 1 || launch_.seed != 0))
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
  for (const Buffer& buffer : replay.launch().buffers) {
    if (!buffer.writable) continue;
    for (const auto& [index, block] : buffer.before)
      comparison.bytes_compared += saved::size_of_block(index, buffer.size);
    const BufferComparison buffers(replay, buffer);
    buffers.for_each_difference([&](u64 offset) {
      comparison.differences.push_back(buffers.describe(offset, atomics, tolerance));
      return false;
    });
  }
  return comparison;
}

}  // namespace wavecheck::trace
