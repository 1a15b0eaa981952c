#pragma once

#include <string>

namespace wavecheck::wave {

struct Fidelity {
  enum class Level { exact, approximate, unsupported };

  Level level = Level::exact;
  std::string note;  // the bound of an approximate instruction, or what is not supported
};

}  // namespace wavecheck::wave
