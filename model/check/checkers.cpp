#include "model/check/checkers.hpp"

#include <algorithm>

#include "model/check/barrier_divergence.hpp"
#include "model/check/hazard.hpp"
#include "model/check/missing_wait.hpp"
#include "model/check/race/race_checker.hpp"
#include "model/check/stray_access.hpp"
#include "model/check/uninitialized.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;

struct Row {
  std::vector<Kind> kinds;
  std::unique_ptr<wave::Observer> (*make)(const Context&);
  bool always = false;  // it runs even if none of its kinds is selected
};

std::vector<Row> table() {
  return {
      {{Kind::out_of_bounds, Kind::use_after_free, Kind::misaligned},
       make_stray_access_checker,
       true},
      {{Kind::uninitialized}, make_uninitialized_checker},
      {{Kind::missing_wait}, make_missing_wait_checker},
      {{Kind::hazard}, make_hazard_checker},
      {{Kind::lds_race, Kind::global_race, Kind::missing_wait}, make_race_checker},
      {{Kind::barrier_divergence}, make_barrier_divergence_checker},
  };
}

}  // namespace

std::vector<std::unique_ptr<wave::Observer>> make_checkers(const Context& context) {
  std::vector<std::unique_ptr<wave::Observer>> checkers;
  for (const Row& row : table())
    if (row.always ||
        std::ranges::any_of(row.kinds, [&](Kind kind) { return context.selection.contains(kind); }))
      checkers.push_back(row.make(context));
  return checkers;
}

}  // namespace wavecheck::check
