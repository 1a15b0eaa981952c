#pragma once

#include <string>

#include "model/finding/report.hpp"

namespace wavecheck::finding {

// False if the model ended the program, at a hang or an error, and so chose its status too.
bool program_failed_by_itself(const Report& report);

std::string render_json(const Report& report);
std::string render_junit(const Report& report);
std::string render_sarif(const Report& report);

}  // namespace wavecheck::finding
