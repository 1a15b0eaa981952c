#include "model/trace/variables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "model/finding/text.hpp"
#include "model/trace/value_text.hpp"
#include "model/wave/state/wave_values.hpp"

namespace wavecheck::trace {
namespace {

using isa::SourceType;
using Kind = SourceType::Kind;
using Place = isa::VariablePart::Kind;

constexpr u64 kMostBytes = 4096;
constexpr u64 kMostElements = 64;
constexpr std::string_view kUnknown = "<optimized out>";

// Empty where the debug information places no byte.
using KnownBytes = std::vector<std::optional<std::byte>>;

class Reader {
 public:
  Reader(const saved::Replay& replay, const wave::Wave& wave, u32 lane)
      : replay_(replay), wave_(wave), lane_(lane) {}

  [[nodiscard]] KnownBytes read(const isa::SourceVariable& variable) const {
    KnownBytes bytes;
    for (const isa::VariablePart& part : variable.parts)
      for (u64 i = 0; i < part.bytes && bytes.size() < kMostBytes; ++i)
        bytes.push_back(byte_of(variable, part, i));
    return bytes;
  }

 private:
  [[nodiscard]] std::optional<std::byte> byte_of(const isa::SourceVariable& variable,
                                                 const isa::VariablePart& part, u64 index) const {
    const auto number = static_cast<u64>(part.number);
    if (part.kind == Place::constant && index < sizeof number)
      return static_cast<std::byte>(number >> 8 * index);
    // A register with something wider in it holds its address, in a space that is not named.
    if (part.kind == Place::in_register && part.bytes <= sizeof(u32))
      return static_cast<std::byte>((value_of(wave_, part.file, part.index, lane_) + number) >>
                                    8 * index);
    if (part.kind == Place::in_code) {
      std::byte byte{};
      replay_.read(replay_.code_address() + number + index, {&byte, 1});
      return byte;
    }
    if (part.kind != Place::in_frame) return std::nullopt;
    const u64 offset = frame_base(variable) + number + index;
    const std::span<const std::byte> scratch = scratch_of(wave_, lane_);
    return offset < scratch.size() ? std::optional(scratch[offset]) : std::nullopt;
  }

  // Where scratch is reached through a buffer resource, the base counts the bytes of all lanes.
  [[nodiscard]] u64 frame_base(const isa::SourceVariable& variable) const {
    if (!variable.frame_register) return 0;
    const u32 base = wave_.slots[*variable.frame_register];
    return replay_.kernel().descriptor.private_segment_buffer ? base / wave_.lane_count : base;
  }

  const saved::Replay& replay_;
  const wave::Wave& wave_;
  u32 lane_;
};

std::string number_text(const SourceType& type, u64 word, const number::Format* chosen) {
  const auto bits = static_cast<int>(8 * type.bytes);
  number::Format format{"", number::Kind::unsigned_integer, bits};
  if (type.kind == Kind::pointer && chosen == nullptr) return fmt::format("{:#x}", word);
  if (type.kind == Kind::boolean && chosen == nullptr) return word != 0 ? "true" : "false";
  if (type.kind == Kind::signed_integer) format.kind = number::Kind::signed_integer;
  if (type.kind == Kind::bfloat) format = number::kBf16;
  if (type.kind == Kind::real)
    format = bits == 64 ? number::kFp64 : bits == 32 ? number::kFp32 : number::kFp16;
  return value_text(word, static_cast<u32>(bits), chosen != nullptr ? chosen : &format);
}

std::string text_of(const SourceType& type, const KnownBytes& bytes, u64 offset,
                    const number::Format* format) {
  if (type.kind != Kind::array && type.kind != Kind::record) {
    if (type.bytes == 0 || type.bytes > sizeof(u64)) return "<no value>";
    u64 word = 0;
    for (u64 i = 0; i < type.bytes; ++i) {
      if (offset + i >= bytes.size() || !bytes[offset + i]) return std::string(kUnknown);
      word |= static_cast<u64>(*bytes[offset + i]) << 8 * i;
    }
    return number_text(type, word, format);
  }
  std::vector<std::string> parts;
  if (type.kind == Kind::record) {
    for (const SourceType& member : type.parts)
      parts.push_back((member.name.empty() ? "" : finding::printable(member.name) + " = ") +
                      text_of(member, bytes, offset + member.offset, format));
  } else if (const SourceType& element = type.parts[0]; element.bytes != 0) {
    const u64 count = type.bytes / element.bytes;
    for (u64 i = 0; i < std::min(count, kMostElements); ++i)
      parts.push_back(text_of(element, bytes, offset + i * element.bytes, format));
    if (count > kMostElements) parts.emplace_back("...");
  }
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

// Takes one ".member" or "[index]" from the front of `part`. Null if the type has none such.
const SourceType* descend(const SourceType& type, std::string_view& part, u64& offset) {
  const std::string_view step = part.substr(0, part.find_first_of(".[", 1));
  part.remove_prefix(step.size());
  if (type.kind == Kind::record && step.starts_with('.')) {
    const auto member = std::ranges::find(type.parts, step.substr(1), &SourceType::name);
    if (member == type.parts.end()) return nullptr;
    offset += member->offset;
    return &*member;
  }
  u32 index = 0;
  const auto [end, error] = std::from_chars(step.data() + 1, step.data() + step.size(), index);
  if (type.kind != Kind::array || error != std::errc{} ||
      step.substr(static_cast<std::size_t>(end - step.data())) != "]" ||
      index * type.parts[0].bytes >= type.bytes)
    return nullptr;
  offset += index * type.parts[0].bytes;
  return type.parts.data();
}

}  // namespace

std::string variable_text(const isa::SourceVariable& variable, std::string_view part,
                          const saved::Replay& replay, const wave::Wave& wave, u32 lane,
                          const number::Format* format) {
  const SourceType* type = &variable.type;
  u64 offset = 0;
  for (std::string_view rest = part; !rest.empty();)
    if (type = descend(*type, rest, offset); type == nullptr)
      throw std::invalid_argument(
          finding::printable(fmt::format("{} has no {}", variable.name, part)));
  const KnownBytes bytes = Reader(replay, wave, lane).read(variable);
  if (std::ranges::none_of(bytes, [](auto& byte) { return byte.has_value(); }))
    return std::string(kUnknown);
  return text_of(*type, bytes, offset, format);
}

}  // namespace wavecheck::trace
