// The kinds of finding. kind.cpp has the one table that says what each of them is.
#pragma once

#include <span>
#include <string_view>

namespace wavecheck::finding {

enum class Kind {
  out_of_bounds,
  use_after_free,
  misaligned,
  uninitialized,
  lds_race,
  global_race,
  missing_wait,
  hazard,
  hang,
  barrier_divergence,
  api_error,
  config_mismatch,
  dropped_access,
  host_race,
  inactive_lane,
  invalid_float,
  unwritten_output,
  nondeterministic,
  same_value_race,
  leak,
};

// An error is a fault on a card. A warning is worth a look, and leaves the exit status alone.
enum class Severity { error, warning };
enum class Checked { by_default, on_request };

struct KindInfo {
  Kind kind;
  std::string_view name;  // "out-of-bounds"
  Severity severity;
  Checked checked;
  std::string_view summary;      // one short line without a full stop, for --help
  std::string_view description;  // a few sentences: what it means, and what usually mends it
};

std::span<const Kind> all_kinds();
const KindInfo& info_of(Kind kind);
std::string_view name_of(Kind kind);
std::string_view name_of(Severity severity);
bool is_warning(Kind kind);
// Throws std::invalid_argument with the list of kinds.
Kind kind_named(std::string_view name);

}  // namespace wavecheck::finding
