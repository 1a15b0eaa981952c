#pragma once

#include <string>
#include <string_view>

namespace wavecheck::fuzz {

// 32 hexadecimal digits that stand for these bytes, on any machine.
std::string digest_of(std::string_view bytes);

}  // namespace wavecheck::fuzz
