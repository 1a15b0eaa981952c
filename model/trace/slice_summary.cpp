#include "model/trace/slice_summary.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace wavecheck::trace {
namespace {

using Kind = Value::Kind;

// Each value comes after its sources.
std::vector<u32> in_order_of_time(const Slice& slice) {
  std::vector<u32> order(slice.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](u32 index) { return std::pair(slice.values[index].time, index); });
  return order;
}

bool is_arithmetic(const Value& value) {
  return value.kind == Kind::computed || value.kind == Kind::moved || value.kind == Kind::product;
}

// A wide load or store may gather what was made in pieces.
bool carries(const Value& value, const Value& source) {
  return !is_arithmetic(value) || (value.word == source.word && value.bits == source.bits);
}

constexpr u64 kHighHalf = 0xffff0000;

bool is(const number::Format* format, const number::Format& other) {
  return format != nullptr && *format == other;
}

// Most targets make a bf16 by integer arithmetic on an fp32, and keep its high half.
bool is_high_half_of_fp32(const Value& value, const Slice& slice) {
  const auto is_fp32 = [&](u32 source) { return is(slice.values[source].format, number::kFp32); };
  return value.piece.bits == kHighHalf &&
         (value.format != nullptr ? is(value.format, number::kFp32)
                                  : std::ranges::any_of(value.sources, is_fp32));
}

// The format of a 16-bit source that a shift or a permute has put into one half of the value.
const number::Format* format_as_half(const Value& value, const Value& source) {
  if (value.format == nullptr || value.bits != 32 || source.bits != 16) return nullptr;
  if (is(value.format, number::kFp32))
    return value.word == source.word << 16 ? &number::kBf16 : nullptr;
  const bool is_half = source.word == value.word >> 16 || source.word == (value.word & 0xffff);
  return is_half && value.format->bits <= 16 ? value.format : nullptr;
}

}  // namespace

void drop_conditions_without_data(Slice& slice, const saved::Launch& launch) {
  std::vector<bool> has_data(slice.values.size());
  for (const u32 index : in_order_of_time(slice)) {
    Value& value = slice.values[index];
    std::erase_if(value.conditions, [&](u32 condition) { return !has_data[condition]; });
    const bool is_programs_memory = value.is_in_memory() && value.space == wave::Space::global &&
                                    launch.buffer_at(value.address) != nullptr;
    has_data[index] = is_programs_memory || !value.conditions.empty() ||
                      std::ranges::any_of(value.sources, [&](u32 each) { return has_data[each]; });
  }
}

void infer_formats(Slice& slice, const Recording& recording, Dependence& dependence) {
  const std::vector<u32> order = in_order_of_time(slice);
  for (const u32 index : order) {
    Value& value = slice.values[index];
    if (is_arithmetic(value) && value.bits > 1)
      value.format = dependence.result_format(*recording.event(value.time).operation);
    for (const u32 source : value.sources)
      if (value.format == nullptr && carries(value, slice.values[source]))
        value.format = slice.values[source].format;
    if (is_arithmetic(value) && is_high_half_of_fp32(value, slice)) value.format = &number::kBf16;
  }
  for (const u32 index : std::views::reverse(order)) {
    const Value& value = slice.values[index];
    for (const u32 each : value.sources) {
      Value& source = slice.values[each];
      if (source.format == nullptr && is_arithmetic(value))
        source.format =
            dependence.source_format(*recording.event(value.time).operation, source.piece);
      if (source.format == nullptr && carries(value, source)) source.format = value.format;
      if (source.format == nullptr) source.format = format_as_half(value, source);
    }
  }
}

}  // namespace wavecheck::trace
