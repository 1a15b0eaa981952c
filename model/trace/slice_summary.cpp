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
  }
  for (const u32 index : std::views::reverse(order)) {
    const Value& value = slice.values[index];
    for (const u32 each : value.sources) {
      Value& source = slice.values[each];
      if (source.format == nullptr && is_arithmetic(value))
        source.format =
            dependence.source_format(*recording.event(value.time).operation, source.piece);
      if (source.format == nullptr && carries(value, source)) source.format = value.format;
    }
  }
}

}  // namespace wavecheck::trace
