#pragma once

#include <string>
#include <string_view>

namespace wavecheck::wave {

struct Fidelity {
  enum class Level { exact, approximate, unsupported };

  Level level = Level::exact;
  std::string note;  // the bound of an approximate instruction, or what is not supported
  // What would stop a wave here all the same, and shows only in the values of its registers.
  std::string_view may_stop;
};

}  // namespace wavecheck::wave
