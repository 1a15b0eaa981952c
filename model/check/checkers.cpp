#include "model/check/checkers.hpp"

#include <algorithm>

#include "model/check/bounds/dropped_access.hpp"
#include "model/check/bounds/failed_check.hpp"
#include "model/check/bounds/part_access.hpp"
#include "model/check/bounds/stray_access.hpp"
#include "model/check/floats/invalid_float.hpp"
#include "model/check/progress/barrier_divergence.hpp"
#include "model/check/progress/hang.hpp"
#include "model/check/race/race_checker.hpp"
#include "model/check/undefined/inactive_lane.hpp"
#include "model/check/undefined/uninitialized.hpp"
#include "model/check/undefined/unwritten_output.hpp"
#include "model/check/waits/hazard.hpp"
#include "model/check/waits/missing_wait.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;

struct Row {
  std::vector<Kind> kinds;
  std::unique_ptr<wave::Observer> (*make)(const CheckerSetup&);
  bool always = false;  // it runs even if none of its kinds is selected
};

std::vector<Row> table() {
  return {
      {{Kind::out_of_bounds, Kind::use_after_free, Kind::misaligned},
       make_stray_access_checker,
       true},
      {{Kind::out_of_bounds, Kind::use_after_free}, make_part_access_checker},
      {{Kind::out_of_bounds, Kind::dropped_access}, make_dropped_access_checker},
      {{Kind::out_of_bounds}, make_failed_check_checker},
      {{Kind::uninitialized}, make_uninitialized_checker},
      {{Kind::inactive_lane}, make_inactive_lane_checker},
      {{Kind::invalid_float}, make_invalid_float_checker},
      {{Kind::unwritten_output}, make_unwritten_output_checker},
      {{Kind::missing_wait}, make_missing_wait_checker},
      {{Kind::hazard, Kind::missing_wait}, make_hazard_checker},
      {{Kind::lds_race, Kind::global_race, Kind::missing_wait, Kind::nondeterministic,
        Kind::same_value_race},
       make_race_checker},
      {{Kind::barrier_divergence}, make_barrier_divergence_checker},
      {{Kind::hang}, make_hang_checker, true},
  };
}

}  // namespace

std::vector<std::unique_ptr<wave::Observer>> make_checkers(const CheckerSetup& setup) {
  std::vector<std::unique_ptr<wave::Observer>> checkers;
  for (const Row& row : table())
    if (row.always ||
        std::ranges::any_of(row.kinds, [&](Kind kind) { return setup.selection.contains(kind); }))
      checkers.push_back(row.make(setup));
  return checkers;
}

}  // namespace wavecheck::check
