// What `wavecheck run --coverage` gathers: the lines of device code, and how often each ran.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/finding/finding.hpp"
#include "model/finding/profile.hpp"

namespace wavecheck::finding {

// How many times a wave ran each line. One that has code and never ran has 0.
using Coverage = std::map<SourceLine, std::uint64_t>;

// The lines that an instruction counts for: its own, and those of the calls that it was inlined at.
std::vector<SourceLine> users_lines_at(const Location& location);

// Says whether `more` has a line that is new, or that has run for the first time.
bool add(Coverage& total, const Coverage& more);

// A tracefile for lcov and genhtml.
std::string to_lcov(const Coverage& coverage);

// "45 of 52 lines of device code ran (86%)"
std::string summary_of(const Coverage& coverage);

}  // namespace wavecheck::finding
