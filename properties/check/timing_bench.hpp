// Runs assembly under the checkers of a wave's own timing, or that of barriers.
#pragma once

#include <string>
#include <string_view>

namespace wavecheck::check {

// Semicolons separate instructions. s[0:1] holds the address of a buffer, v0 four times the lane's
// number, and M0 zero. Gives "KIND: MESSAGE" for each finding of `checks`, joined by newlines.
std::string verdict_of(std::string_view target, std::string_view checks, std::string code,
                       unsigned waves = 1);

// The same for both checkers, in waves of `wave_size` lanes, with "(SYMPTOM)" after the kind of a
// warning. Throws if `wavecheck lint` would not say the same.
std::string agreed_verdict_of(std::string_view target, std::string code, unsigned wave_size = 32);

// Whether those checkers want to hear of any instruction of this code.
bool is_watched(std::string_view target, std::string_view checks, std::string code);

}  // namespace wavecheck::check
