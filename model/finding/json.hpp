// Findings as JSON values, for the formats that hold them.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "model/finding/finding.hpp"

namespace wavecheck::finding {

using Json = nlohmann::json;

// One line if `indent` is -1. Bytes that are not UTF-8, as in some file names, become U+FFFD.
std::string dump(const Json& json, int indent);

const char* severity_of(Kind kind);

Json json_of(const Frame& frame);
Json json_of(const Finding& finding);

}  // namespace wavecheck::finding
