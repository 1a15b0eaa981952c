// What `wavecheck run --profile` counts for each line of the source.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace wavecheck::finding {

// Bytes of global memory that instructions asked for, and those of the cache lines that held them.
struct Traffic {
  std::uint64_t used = 0;
  std::uint64_t moved = 0;

  bool operator==(const Traffic&) const = default;
};

struct Counts {
  std::uint64_t instructions = 0;   // of whole waves
  std::uint64_t lds_cycles = 0;     // see layout/banks.hpp
  std::uint64_t lds_conflicts = 0;  // those of the cycles that a perfect layout would save
  Traffic loaded;
  Traffic stored;

  Counts& operator+=(const Counts& other);
  bool operator==(const Counts&) const = default;
};

struct SourceLine {
  std::string file;        // without debug information, the function
  std::uint32_t line = 0;  // 0 for code that the compiler gave to no one line

  auto operator<=>(const SourceLine&) const = default;
};

using Profile = std::map<SourceLine, Counts>;

Counts total_of(const Profile& profile);

// A table, in the order of the source.
std::string to_text(const Profile& profile);

// One row as a line of text, and back, where it is added to what the profile has. A bad line throws
// std::invalid_argument.
std::string to_record(const SourceLine& line, const Counts& counts);
void add_record(Profile& profile, std::string_view record);

}  // namespace wavecheck::finding
