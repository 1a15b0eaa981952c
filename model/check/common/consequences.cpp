#include "model/check/common/consequences.hpp"

#include "model/check/common/data_flow.hpp"

namespace wavecheck::check {

wave::LaneMask& Consequences::add(const WrongValue& value, bool lanes_are_known) {
  const auto [entry, is_new] = causes_.try_emplace({value.path, value.inputs.empty()});
  Cause& cause = entry->second;
  cause.is_everywhere |= !lanes_are_known;
  if (!is_new && value.inputs.empty()) return cause.lanes;
  std::vector<u64> path = value.path;  // the walk stays in one function, so the calls are the same
  for (const Addressed& access : addressed_by(*value.operation, value.inputs)) {
    path[0] = access.operation->address;
    wrong_addresses_[path].insert({&cause, access.from_any_lane});
  }
  return cause.lanes;
}

void Consequences::begin_launch() {
  for (auto& [key, cause] : causes_) cause.lanes = 0;
}

bool Consequences::has_wrong_address(const std::vector<u64>& path, wave::LaneMask lanes) const {
  const auto entry = wrong_addresses_.find(path);
  if (entry == wrong_addresses_.end()) return false;
  for (const auto& [cause, from_any_lane] : entry->second) {
    if (cause->is_everywhere || (from_any_lane && cause->lanes != 0)) return true;
    lanes &= ~cause->lanes;
  }
  return lanes == 0;
}

}  // namespace wavecheck::check
