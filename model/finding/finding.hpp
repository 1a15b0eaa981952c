// What a checker reports: plain data, which outlives the device and the process that found it.
//
// A fault has one or more parties. A race has two: the read that the Finding itself describes, and
// the write in its Note. Each party has a call stack (`location`), an origin (`kernel` and `lane`,
// or the host's `call`) and, if it touches memory, an `access`. Messages are for people alone:
// identity, suppression and grouping use the other fields.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding/kind.hpp"

namespace wavecheck::finding {

struct Frame {
  std::string function;
  std::string file;  // empty without debug information
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  bool in_library = false;  // not the user's own code

  bool operator==(const Frame&) const = default;
};

// A place in device code, or in the host's. Of the latter, `source.function` may be all that is
// known.
struct Location {
  Frame source;                // the innermost frame in the user's own code, if there is one
  std::vector<Frame> callees;  // what was called or inlined there, innermost first
  std::vector<Frame> callers;  // where that was called or inlined, innermost first
  std::string symbol;          // the function that holds the machine code, demangled
  std::uint64_t offset = 0;    // of the instruction in it
  std::string instruction;

  bool operator==(const Location&) const = default;
};

struct Lane {
  static constexpr std::uint32_t kUnknown = ~0U;  // as a note's `lane`, if only the wave is known

  std::array<std::uint32_t, 3> workgroup{};
  std::uint32_t wave = 0;
  std::uint32_t lane = 0;

  bool operator==(const Lane&) const = default;
};

enum class AccessKind { read, write, atomic };
enum class Space { global, lds, scratch, registers };

// What one lane, or one call of the host's, does to memory.
struct Access {
  AccessKind kind = AccessKind::read;
  Space space = Space::global;
  std::string buffer;  // in global memory, the allocation: "hipMalloc #2"; empty if it has none
  std::int64_t offset = 0;    // in the buffer, LDS or scratch
  std::uint64_t size = 0;     // in bytes; 0 if it is not known
  std::uint64_t address = 0;  // in global memory, if it is known

  bool operator==(const Access&) const = default;
};

// How a fault showed, for the kinds that have several ways.
enum class Symptom {
  none,
  branch,        // an undefined value decides a branch
  address,       // it is part of an address
  result,        // what was computed from it reaches the host
  masked_store,  // a store goes to the address that code generators use to mask a lane
  some_paths,    // `lint` found it, and cannot tell whether any wave takes that path
  precaution,    // LLVM guards against it, but no manual or measurement shows that a card fails
  disputed,      // AMD's own compilers and libraries disagree on whether it needs a guard
  use_unknown,   // a race does harm only if its value is used, and that cannot be seen
};

// Where an undefined value came from.
struct UndefinedValue {
  std::optional<Space> space;  // of what nothing had written; empty if that is forgotten
  std::string buffer;          // in global memory
  std::string kernel;          // that first computed with the value, or else the one that used it

  bool operator==(const UndefinedValue&) const = default;
};

// Another party, such as the write that a read races with, or the load that was not waited for.
struct Note {
  Location location;
  std::string message;
  std::optional<Access> access;
  std::string kernel;
  std::optional<Lane> lane;
  std::string call;

  bool operator==(const Note&) const = default;
};

struct Finding {
  Kind kind = Kind::out_of_bounds;
  std::string message;  // of the first occurrence, like `lane` and `access`
  Location location;
  std::vector<Note> notes;
  std::string kernel;  // demangled; empty for a call of the host's
  std::optional<Lane> lane;
  std::uint64_t count = 1;    // each lane counts
  bool suppressed = false;    // by a Filter
  std::string suppressed_by;  // the text of that suppression, or "--kernel"
  std::optional<Access> access;
  std::string call;   // the host's: "hipMemcpy"
  std::string error;  // what that call returned, for an api-error: "hipErrorInvalidValue"
  Symptom symptom = Symptom::none;
  std::optional<UndefinedValue> undefined;
  // Of the first occurrence in a launch from Python: what the kernel was compiled for, as in
  // "BLOCK=256, num_warps=4", and the host's stack, innermost first.
  std::string config;
  std::vector<Frame> launched_from;

  bool operator==(const Finding&) const = default;
};

// The names of these in reports and suppression files, in the order of their enumerations.
constexpr std::array<std::string_view, 3> kAccessKindNames{"read", "write", "atomic"};
constexpr std::array<std::string_view, 4> kSpaceNames{"global", "lds", "scratch", "registers"};
constexpr std::array<std::string_view, 9> kSymptomNames{
    "none",       "branch",     "address",  "result",     "masked-store",
    "some-paths", "precaution", "disputed", "use-unknown"};
std::string_view name_of(AccessKind kind);
std::string_view name_of(Space space);
std::string_view name_of(Symptom symptom);

// That of its kind, except that what may never happen is only a warning.
Severity severity_of(const Finding& finding);

// The call sites in the user's own code that lead to a place; all frames, if none is the user's.
std::string identity_of(const Location& location);
// Equal for two findings of one kind and severity whose parties have the same call sites. They are
// one fault.
std::string identity_of(const Finding& finding);

// The first finding of each fault, in order, with the sum of their counts.
std::vector<Finding> merge_duplicates(std::span<const Finding> findings);

// Whether text has a terminal's escape sequences.
enum class Colour { off, on };

// The compiler's form, with a line of the source if that can be read. Ends with a newline.
std::string to_text(const Finding& finding);
std::string to_text(const Finding& finding, Colour colour);

// One line of JSON, without a newline, and back. A bad line throws std::invalid_argument.
std::string to_json_line(const Finding& finding);
Finding from_json_line(std::string_view line);

}  // namespace wavecheck::finding
