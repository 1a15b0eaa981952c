#pragma once

#include <string>

#include "model/finding/report.hpp"

namespace wavecheck::finding {

std::string render_json(const Report& report);
std::string render_junit(const Report& report);
std::string render_sarif(const Report& report);

}  // namespace wavecheck::finding
