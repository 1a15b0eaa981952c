// Answers what becomes of the values of loads, for all code that has been translated. Code is
// walked only once a load has raced, and the answers are cached. Any thread may use it.
#pragma once

#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/check/race/code_paths.hpp"
#include "model/check/race/uses/value_uses.hpp"

namespace wavecheck::check::race {

// An instruction and its call path, as in a Stamp.
struct CodePlace {
  u64 entry;
  i32 code;
};

class Loads {
 public:
  explicit Loads(const CodePaths& paths) : paths_(paths) {}

  void add(std::span<const wave::Operation* const> operations);
  // Null if no code has been translated there.
  const wave::Operation* operation_at(u64 address);
  const wave::Operation* operation_at(CodePlace place) {
    return operation_at(paths_.path_of(place.code, place.entry)[0]);
  }

  // See ValueUses::lanes. Without an activity, those that are used whatever the wave executes.
  wave::LaneMask used_lanes(CodePlace load, const Activity* activity);
  // Whether this store, which the wave is making, holds a sum or a product of the load's value.
  bool is_updated_by(CodePlace load, const wave::Site& store, const Activity& activity);

 private:
  template <class Ask>
  u64 answer(u64 question, CodePlace load, const Activity* activity, Flow flow, Ask ask);

  const CodePaths& paths_;
  std::mutex mutex_;
  // Most programs never ask, so instructions are indexed only then.
  std::vector<std::pair<u64, const wave::Operation*>> not_indexed_;
  std::unordered_map<u64, const wave::Operation*> by_address_;
  std::unordered_map<u64, u64> answers_;  // by a hash of the question
};

// The instructions that are worth following at run time, by a quick pass over the code in the order
// of its addresses: the selects that may drop a loaded value, the loads of LDS that may be the
// first half of an update, and the last exchange between lanes before each store.
std::unordered_set<const wave::Operation*> worth_following(
    std::span<const wave::Operation* const> operations);

}  // namespace wavecheck::check::race
