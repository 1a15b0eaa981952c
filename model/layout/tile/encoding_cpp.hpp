// Finds the encodings in pasted C++. For encoding_text.cpp.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/layout/tile/encoding_text.hpp"

namespace wavecheck::layout {

constexpr std::string_view kEncodingTemplate = "tile_distribution_encoding";

// One encoding in the text. Its error is reported only if it is the one that the user chose.
struct FoundEncoding {
  std::string name;
  std::string place;  // for messages: "line 3"
  EncodingLists lists;
  std::string error;
};

std::vector<FoundEncoding> find_cpp_encodings(std::string_view text,
                                              const Definitions& definitions);

}  // namespace wavecheck::layout
