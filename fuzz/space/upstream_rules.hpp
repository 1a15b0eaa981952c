// The verdicts of the pooling validator in Composable Kernel's tile_engine, quirks included.
// docs/guides/fuzzing.md says where they are wrong.
#pragma once

#include <optional>
#include <string_view>

#include "harness/family.hpp"

namespace wavecheck::fuzz {

class UpstreamRules {
 public:
  enum class Mode { full, fast };

  // Takes any name that begins with "gfx"; throws std::invalid_argument for another.
  UpstreamRules(std::string_view arch, Mode mode);

  // Tile parameters lie within 2^31 of zero. Throws std::invalid_argument if one is missing.
  std::optional<harness::Refusal> operator()(const harness::Config& config) const;

  // In any case of letters.
  static bool knows_dtype(std::string_view name);

 private:
  int wave_size_;
  Mode mode_;
};

}  // namespace wavecheck::fuzz
