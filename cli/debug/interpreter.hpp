#pragma once

#include <string>

#include "cli/debug/navigator.hpp"

namespace wavecheck::cli::debug {

// Carries out one line. False if it asks to quit. A bad one throws std::invalid_argument.
bool interpret(Navigator& navigator, const std::string& line);

// A line for each command.
std::string command_list();

}  // namespace wavecheck::cli::debug
