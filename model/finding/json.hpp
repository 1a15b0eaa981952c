// Findings as JSON values, for the formats that hold them.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "model/finding/finding.hpp"
#include "model/finding/json_text.hpp"

namespace wavecheck::finding {

using Json = nlohmann::json;

const char* severity_of(Kind kind);

Json json_of(const Frame& frame);
Json json_of(const Finding& finding);

}  // namespace wavecheck::finding
