#include "model/trace/value_story.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/finding/text.hpp"
#include "model/trace/value_text.hpp"

namespace wavecheck::trace {
namespace {

using Kind = Value::Kind;
using wave::Space;

constexpr std::size_t kMostOperands = 4;

bool was_undefined(const saved::Launch& launch, const Value& input) {
  const saved::Buffer* buffer = launch.buffer_at(input.address);
  if (buffer == nullptr) return false;
  std::array<std::byte, sizeof(u64)> bits{};
  overlay(buffer->undefined, input.address - buffer->address,
          std::span(bits).first(input.bits / 8));
  return word_in(bits) != 0;
}

}  // namespace

std::string text_of(const Value& value) { return value_text(value.word, value.bits, value.format); }

Narrator::Narrator(const Inquiry& inquiry, const saved::Anchor& anchor)
    : inquiry_(inquiry),
      values_(inquiry.slice().values),
      anchor_(anchor),
      anchors_(anchors_of(inquiry.replay().launch())) {}

std::string Narrator::place(Space space, u64 address) const {
  if (space != Space::global)
    return fmt::format("{} + {}", space == Space::lds ? "LDS" : "scratch", address);
  const saved::Anchor* anchor = anchor_for(anchors_, address);
  if (anchor_.buffer->holds(address) && address >= anchor_.address &&
      (address - inquiry_.address() < inquiry_.bytes() || anchor->address <= anchor_.address))
    anchor = &anchor_;
  if (anchor != nullptr) return fmt::format("{} + {}", anchor->name, address - anchor->address);
  const memory::Allocation* allocation = inquiry_.replay().memory().find(address);
  if (allocation == nullptr) return fmt::format("{:#x}", address);
  return fmt::format("{} + {}", allocation->name, address - allocation->address);
}

std::string Narrator::who(u32 wave, std::optional<u32> lane, bool with_workgroup) const {
  const Recording& recording = inquiry_.recording();
  const wave::WaveId& id = recording.wave(wave).id;
  const Value& root = values_[inquiry_.slice().roots[0]];
  with_workgroup |=
      root.kind == Kind::input || id.workgroup != recording.wave(root.wave).id.workgroup;
  return (with_workgroup ? finding::wave_text({workgroup_of(id), id.wave})
                         : fmt::format("wave {}", id.wave)) +
         (lane ? fmt::format(", lane {}", *lane) : "");
}

// What is to be said of a source at which the trail ends.
std::string Narrator::origin(const Value& source) const {
  if (source.kind == Kind::initial)
    return fmt::format(" ({} at launch)", name_of(source.piece.first));
  if (source.kind != Kind::input) return "";
  if (source.space != Space::global || was_undefined(inquiry_.replay().launch(), source))
    return ", which nothing had written";
  return ", an input";
}

std::string Narrator::operands(const std::vector<u32>& sources, const Value& result) const {
  std::vector<std::string> texts;
  for (const u32 index : std::span(sources).first(std::min(sources.size(), kMostOperands))) {
    const Value& source = values_[index];
    const bool is_other_lane = !source.is_in_memory() && !source.piece.first.is_scalar() &&
                               (source.lane != result.lane || result.piece.first.is_scalar());
    texts.push_back(text_of(source) +
                    (is_other_lane ? fmt::format(" of lane {}", source.lane) : "") +
                    (source.is_in_memory() ? " in memory" : "") + origin(source));
  }
  if (sources.size() > texts.size())
    texts.push_back(fmt::format("and {} more", sources.size() - texts.size()));
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string Narrator::deed(const Value& value) const {
  const wave::MemoryEffect& memory =
      inquiry_.recording().event(value.time).operation->effects.memory;
  const std::string text = text_of(value);
  const Value* first = value.sources.empty() ? nullptr : &values_[value.sources[0]];
  if (value.kind == Kind::loaded) {
    if (!value.is_followed) return "read " + text;
    if (first == nullptr) return "got " + text + " from an access that was out of range";
    return fmt::format("read {} from {}{}", text, place(value.space, value.address),
                       origin(*first));
  }
  if (value.kind == Kind::stored) {
    const std::string where = place(value.space, value.address);
    if (first != nullptr && memory.is_transfer())
      return fmt::format("copied {} to {} from {}{}", text, where,
                         place(first->space, first->address), origin(*first));
    if (first != nullptr && memory.role == wave::MemoryEffect::Role::atomic)
      return fmt::format("left {} at {}, by an atomic on {}", text, where,
                         operands(value.sources, value));
    return fmt::format("wrote {}{} to {}", text, first != nullptr ? origin(*first) : "", where);
  }
  if (first == nullptr) return (value.is_followed ? "made the constant " : "computed ") + text;
  if (value.kind == Kind::product)
    return fmt::format("summed products to {}, from {}", text,
                       finding::counted(value.sources.size(), "register"));
  std::string sentence =
      fmt::format("{} {} from {}", value.kind == Kind::moved ? "got" : "computed", text,
                  operands(value.sources, value));
  if (!value.conditions.empty()) sentence += ", chosen by " + operands(value.conditions, value);
  return sentence;
}

std::string Narrator::sentence(const Value& value) const {
  const wave::Operation& operation = *inquiry_.recording().event(value.time).operation;
  const bool has_lane = value.is_in_memory()
                            ? operation.effects.memory.addressing != wave::Addressing::tensor
                            : !value.piece.first.is_scalar();
  const bool is_root = std::ranges::any_of(inquiry_.slice().roots,
                                           [&](u32 root) { return &values_[root] == &value; });
  return fmt::format("{} {}  [{}]",
                     who(value.wave, has_lane ? std::optional(value.lane) : std::nullopt, is_root),
                     deed(value), operation.instruction.text);
}

}  // namespace wavecheck::trace
