// What a checker reports: plain data, which outlives the device and the process that found it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavecheck::finding {

enum class Kind {
  out_of_bounds,
  use_after_free,
  misaligned,
  uninitialized,
  lds_race,
  global_race,
  missing_wait,
  hazard,
  hang,
  barrier_divergence,
};

std::span<const Kind> all_kinds();
std::string_view name_of(Kind kind);  // "out-of-bounds"
// Throws std::invalid_argument with the list of kinds.
Kind kind_named(std::string_view name);
// A warning leaves the exit status alone.
bool is_warning(Kind kind);

struct Frame {
  std::string function;
  std::string file;  // empty without debug information
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  bool operator==(const Frame&) const = default;
};

// A place in device code, or in the host's. Of the latter, `source.function` may be all that is
// known.
struct Location {
  Frame source;                // the innermost frame in the user's own code
  std::vector<Frame> callees;  // what was called or inlined there, innermost first
  std::vector<Frame> callers;  // where that was called or inlined, innermost first
  std::string symbol;          // the function that holds the machine code, demangled
  std::uint64_t offset = 0;    // of the instruction in it
  std::string instruction;

  bool operator==(const Location&) const = default;
};

// The other party: the write that a read races with, or the load that was not waited for.
struct Note {
  Location location;
  std::string message;

  bool operator==(const Note&) const = default;
};

struct Lane {
  std::array<std::uint32_t, 3> workgroup{};
  std::uint32_t wave = 0;
  std::uint32_t lane = 0;

  bool operator==(const Lane&) const = default;
};

struct Finding {
  Kind kind = Kind::out_of_bounds;
  std::string message;  // of the first occurrence, like `lane`
  Location location;
  std::vector<Note> notes;
  std::string kernel;  // demangled; empty for a call of the host's
  std::optional<Lane> lane;
  std::uint64_t count = 1;  // each lane counts
  bool suppressed = false;  // by a Filter

  bool operator==(const Finding&) const = default;
};

// Equal for two findings of one kind at the same source locations, which are one fault.
std::string identity_of(const Finding& finding);

// The first finding of each fault, in order, with the sum of their counts.
std::vector<Finding> merge_duplicates(std::span<const Finding> findings);

// The compiler's form, with a line of the source if that can be read. Ends with a newline.
std::string to_text(const Finding& finding);

// One line of JSON, without a newline, and back. A bad line throws std::invalid_argument.
std::string to_json_line(const Finding& finding);
Finding from_json_line(std::string_view line);

}  // namespace wavecheck::finding
