// The pieces of a finding's text, for checkers' messages and the report formats.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/finding/finding.hpp"

namespace wavecheck::finding {

// "4,096"
std::string with_commas(std::uint64_t number);
// "1 case", "4,096 cases". `plural` is for a noun that does not just take an "s".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});
// "1 byte", "4,096 bytes"
std::string bytes_text(std::uint64_t bytes);

// Relative to the working directory if the file lies under it.
std::string display_path(const std::string& file);

// "transpose.hip:14:22", or without debug information "transpose(float*)+0x5c".
std::string place_of(const Location& location);
std::string place_of(const Frame& frame);
// "workgroup (0,0,0), wave 1"
std::string wave_text(const Lane& lane);

// A long C++ name with its innermost template arguments left out.
std::string shorten_name(std::string_view name);

// Valid UTF-8 without control characters other than tabs: the rest become U+FFFD.
std::string printable(std::string_view text);

}  // namespace wavecheck::finding
