// Runs assembly under the checkers that follow values.
#pragma once

#include <string>
#include <string_view>

namespace wavecheck::check {

// Semicolons separate instructions. v0 holds the lane's number, v1 four times that, and s[0:1] the
// address of a defined buffer. At the end the active lanes store v8 there, and the host copies it.
// Gives the messages of the findings, joined by newlines. Every CPU level must give the same.
std::string messages_of(std::string_view target, std::string_view checks, std::string code);

}  // namespace wavecheck::check
