// Tile distribution encodings as text: JSON, or C++ pasted from a kernel or a compiler's message.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/layout/base/expression.hpp"
#include "model/layout/tile/distribution.hpp"

namespace wavecheck::layout {

constexpr std::size_t kLongestEncodingText = std::size_t{16} << 20;

// Composable Kernel's six template parameters, under their names there.
struct EncodingLists {
  Index rs_lengths;
  std::vector<Index> hs_lengthss, ps_to_rhss_major, ps_to_rhss_minor;
  Index ys_to_rhs_major, ys_to_rhs_minor;
  bool operator==(const EncodingLists&) const = default;
};

EncodingLists to_lists(const Encoding& encoding);
Encoding from_lists(const EncodingLists& lists);

// "tile_distribution_encoding<sequence<...>, ...>", on one line.
std::string to_cpp(const Encoding& encoding);

// Reads the one encoding in `text`; where there are several, `choice` gives its name or its number,
// counted from 1. JSON is an object with the keys RsLengths, HsLengthss, Ps2RHssMajor,
// Ps2RHssMinor, Ys2RHsMajor and Ys2RHsMinor, or a list of them. Names in C++ take their values from
// `definitions`, or else from the text's own constexpr declarations. Throws std::invalid_argument.
Distribution read_distribution(std::string_view text, const Definitions& definitions = {},
                               std::string_view choice = "");

}  // namespace wavecheck::layout
