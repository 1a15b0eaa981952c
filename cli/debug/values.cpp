// Registers, variables and memory.
#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <stdexcept>

#include "cli/debug/inspection.hpp"
#include "model/finding/text.hpp"
#include "model/memory/memory_shadow.hpp"
#include "model/saved/pointers.hpp"
#include "model/trace/value_text.hpp"
#include "model/trace/variables.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave_values.hpp"

namespace wavecheck::cli::debug {
namespace {

using trace::Register;
using trace::RegisterFile;
using wave::Space;

constexpr std::size_t kLineWidth = 100;
// After a value with bits that nothing has written.
constexpr std::string_view kUndefined = "?";

// Each row starts with the number of its first cell.
void print_cells(const std::vector<std::string>& cells, i64 first, i64 step) {
  const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size() + 2;
  const std::size_t per_row = std::bit_floor(std::clamp<std::size_t>(kLineWidth / width, 1, 8));
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i % per_row == 0) fmt::print("{:>6}:", first + static_cast<i64>(i) * step);
    fmt::print("{:>{}}", cells[i], width);
    if ((i + 1) % per_row == 0 || i + 1 == cells.size()) fmt::print("\n");
  }
}

// A lane that is off has its value in brackets.
void print_lanes(const trace::Moment& now, const std::function<std::string(u32)>& text_of) {
  std::vector<std::string> cells;
  cells.reserve(now.state->lane_count);
  for (u32 lane = 0; lane < now.state->lane_count; ++lane)
    cells.push_back(wave::has_lane(now.exec, lane) ? text_of(lane) : '[' + text_of(lane) + ']');
  print_cells(cells, 0, 1);
}

std::optional<wave::RegisterRange> registers_named(const std::string& name, Navigator& navigator) {
  static const std::regex kNumbered(R"(([vas])(?:(\d{1,4})|\[(\d{1,4}):(\d{1,4})\]))");
  const auto mask_dwords = static_cast<u16>(navigator.moment().state->lane_count / 32);
  for (u16 index = isa::scalar::kVcc; index <= isa::scalar::kScc; ++index) {
    const std::string own = trace::name_of({RegisterFile::scalar, index});
    if (own == name || own == name + "_lo")
      return wave::RegisterRange{RegisterFile::scalar, index, own == name ? u16{1} : mask_dwords};
  }
  std::smatch parts;
  if (name.size() > 16 || !std::regex_match(name, parts, kNumbered)) return std::nullopt;
  const RegisterFile file = parts[1] == "v"   ? RegisterFile::vgpr
                            : parts[1] == "a" ? RegisterFile::agpr
                                              : RegisterFile::scalar;
  const i64 count = file == RegisterFile::scalar ? isa::scalar::kVcc
                    : file == RegisterFile::agpr ? 256
                                                 : navigator.replay().device().target().vgprs();
  const i64 first = number_in(parts[parts[2].matched ? 2 : 3], 0, count - 1, "the register");
  const i64 last =
      parts[2].matched ? first : number_in(parts[4], first, count - 1, "the last register");
  return wave::RegisterRange{file, static_cast<u16>(first), static_cast<u16>(last - first + 1)};
}

std::string register_text(const wave::Wave& wave, Register first, u32 dwords, u32 lane,
                          const Request& request) {
  u64 word = 0;
  bool is_undefined = false;
  for (u32 i = 0; i < dwords; ++i) {
    const Register each = first.plus(i);
    word |= u64{value_of(wave, each.file, each.index, lane)} << 32 * i;
    if (const wave::Shadow* shadow = wave.shadow)
      is_undefined |=
          (each.is_scalar() ? shadow->slots[each.index]
                            : shadow->bits(wave::row_of(each.file, each.index), lane)) != 0;
  }
  return word_text(word, 32 * dwords, request).append(is_undefined ? kUndefined : "");
}

// Two registers are one value, unless the format is narrower.
void print_registers(const trace::Moment& now, const wave::RegisterRange& range, Request request) {
  const number::Format* format = format_of(request);
  const bool is_wide = format != nullptr ? format->bits == 64 : range.count == 2;
  if (is_wide && range.count % 2 != 0)
    throw std::invalid_argument("a format of 64 bits needs pairs of registers, such as v[2:3]");
  const u32 dwords = is_wide ? 2 : 1;
  if (request.format.empty() && range.file == RegisterFile::scalar &&
      range.first >= isa::scalar::kVcc)
    request.format = "x";
  for (u32 i = 0; i < range.count; i += dwords) {
    const Register first = Register{range.file, range.first}.plus(i);
    const std::string name = name_of(first) + (is_wide ? ':' + name_of(first.plus(1)) : "");
    const auto text_of = [&](u32 lane) {
      return register_text(*now.state, first, dwords, lane, request);
    };
    if (first.is_scalar()) {
      fmt::print("{} = {}\n", name, text_of(0));
    } else {
      fmt::print("{} =\n", name);
      print_lanes(now, text_of);
    }
  }
}

void print_value(Navigator& navigator, const Request& request, bool in_all_lanes) {
  request.require_arguments(1, 1, "print[/FORMAT] REGISTER|VARIABLE");
  const trace::Moment& now = navigator.moment();
  const std::string& text = request.arguments[0];
  const std::string name = text.substr(0, text.find_first_of(".["));
  for (const isa::SourceVariable& variable :
       navigator.code().variables_at(now.operation->address)) {
    if (variable.name != name) continue;
    const auto text_of = [&](u32 lane) {
      return trace::variable_text(variable, text.substr(name.size()), navigator.replay(),
                                  *now.state, lane, format_of(request));
    };
    if (in_all_lanes) return print_lanes(now, text_of);
    return fmt::print("{} = {}\n", text, text_of(navigator.lane()));
  }
  if (const auto range = registers_named(text.substr(text.starts_with('$') ? 1 : 0), navigator))
    return print_registers(now, *range, request);
  throw std::invalid_argument(fmt::format(
      "'{}' is no register, and no variable here; variables need -g", finding::printable(text)));
}

bool is_undefined(Navigator& navigator, const MemoryPlace& place, u64 address, u32 bytes) {
  const memory::MemoryShadow* shadow = nullptr;
  if (place.space == Space::global) {
    const memory::Allocation* allocation = navigator.replay().memory().find(address);
    if (allocation == nullptr || !allocation->holds(address, bytes)) return false;
    shadow = allocation->shadow;
    address -= allocation->address;
  } else if (const wave::Wave& wave = *navigator.moment().state; wave.shadow != nullptr) {
    shadow = place.space == Space::lds ? wave.shadow->lds : wave.shadow->scratch;
    if (place.space == Space::scratch) address += u64{navigator.lane()} * wave.scratch.lane_stride;
  }
  return shadow != nullptr && shadow->undefined_bits(address, bytes) != 0;
}

u64 word_at(Navigator& navigator, Space space, u64 address, u32 bytes) {
  if (space == Space::global) {
    std::array<std::byte, sizeof(u64)> word{};
    navigator.replay().read(address, std::span(word).first(bytes));
    return trace::word_in(word);
  }
  const wave::Wave& wave = *navigator.moment().state;
  const std::span memory = space == Space::lds ? lds_of(wave) : scratch_of(wave, navigator.lane());
  return trace::word_in(memory.subspan(address, bytes));
}

}  // namespace

MemoryPlace memory_place(Navigator& navigator, std::span<const std::string> words) {
  MemoryPlace place{words[0]};
  for (const std::string& word : words.subspan(1, words.size() - 2)) place.name += ' ' + word;
  place.offset = number_in(words.back(), -(i64{1} << 48), i64{1} << 48, "the offset");
  if (place.name != "lds" && place.name != "scratch") {
    const saved::Anchor anchor = anchor_named(anchors_of(navigator.replay().launch()), place.name);
    place.address = anchor.address_of(place.offset, 1);
    place.bytes_left = anchor.buffer->address + anchor.buffer->size - place.address;
    return place;
  }
  place.space = place.name == "lds" ? Space::lds : Space::scratch;
  const wave::Wave& wave = *navigator.moment().state;
  const u64 size = place.space == Space::lds ? wave.lds.bytes : wave.scratch.bytes;
  place.address = static_cast<u64>(place.offset);
  if (place.address >= size)
    throw std::invalid_argument(fmt::format("offset {} is outside {}, which has {}", place.offset,
                                            place.name, finding::bytes_text(size)));
  place.bytes_left = size - place.address;
  return place;
}

void print(Navigator& navigator, const Request& request) { print_value(navigator, request, false); }

void print_in_all_lanes(Navigator& navigator, const Request& request) {
  print_value(navigator, request, true);
}

void examine(Navigator& navigator, const Request& request) {
  request.require_arguments(2, 16, "x[/COUNT FORMAT] lds|scratch|BUFFER OFFSET");
  const MemoryPlace place = memory_place(navigator, request.arguments);
  const number::Format* format = format_of(request);
  const auto bytes = static_cast<u32>(
      std::min<u64>(format != nullptr ? trace::bytes_of(*format) : 4, place.bytes_left));
  std::vector<std::string> cells;
  for (u64 i = 0; i < std::min(request.count.value_or(1), place.bytes_left / bytes); ++i) {
    const u64 address = place.address + i * bytes;
    cells.push_back(word_text(word_at(navigator, place.space, address, bytes), 8 * bytes, request)
                        .append(is_undefined(navigator, place, address, bytes) ? kUndefined : ""));
  }
  print_cells(cells, place.offset, bytes);
}

}  // namespace wavecheck::cli::debug
