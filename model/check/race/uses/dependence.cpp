#include "model/check/race/uses/dependence.hpp"

#include <algorithm>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check::race {
namespace {

using wave::LaneMask;
using wave::RegisterRange;
using File = isa::Operand::Kind;
using Entry = std::pair<Dependence::Place, Taint>;

template <class Places>
auto position_of(Places& places, Dependence::Place place) {
  return std::ranges::lower_bound(places, place, {}, &Entry::first);
}

}  // namespace

Dependence::Place Dependence::place_of(RegisterRange range, u32 index) {
  return static_cast<u32>(range.file) * kFileSize + range.first + index;
}

Dependence::Place Dependence::place_in_scratch(u64 offset) {
  return static_cast<u32>(kRegisters + offset / 4);
}

Taint Dependence::at(Place place) const {
  const auto found = position_of(places_, place);
  return found != places_.end() && found->first == place ? found->second : Taint{};
}

void Dependence::add(Place place, const Taint& taint) {
  if ((taint.lanes | taint.hidden) == 0) return;
  const auto found = position_of(places_, place);
  if (found != places_.end() && found->first == place)
    found->second.join(taint);
  else
    places_.insert(found, {place, taint});
}

void Dependence::clear(Place place, LaneMask lanes) {
  const auto found = position_of(places_, place);
  if (found == places_.end() || found->first != place) return;
  Taint& taint = found->second;
  if (taint.has_crossed && lanes != ~LaneMask{0}) return;
  taint.lanes &= ~lanes;
  taint.hidden &= ~lanes;
  if ((taint.lanes | taint.hidden) == 0) places_.erase(found);
}

void Dependence::overwrite(Place place, LaneMask on, bool may_hide) {
  clear(place, may_hide ? on : ~LaneMask{0});
  const auto found = position_of(places_, place);
  if (found != places_.end() && found->first == place)
    found->second.hidden |= std::exchange(found->second.lanes, 0);
}

void Dependence::show_hidden() {
  for (auto& [place, taint] : places_) taint.lanes |= std::exchange(taint.hidden, 0);
}

LaneMask Dependence::live_lanes() const {
  LaneMask lanes = deciding_lanes_;
  for (const auto& [place, taint] : places_) lanes |= taint.lanes | taint.hidden;
  return lanes;
}

Dependence::Scalars Dependence::scalars_but_exec(std::span<const RegisterRange> ranges) {
  Scalars set;
  for (const RegisterRange range : ranges)
    for (std::size_t i = 0; range.file == File::scalar && i < range.count; ++i)
      set[range.first + i] = true;
  return set.reset(kExec.first).reset(kExec.first + 1U);
}

bool Dependence::follow_exec(const wave::Operation& operation, const Taint& input) {
  const bool ends_if = operation.effects.restores_exec &&
                       (scalars_but_exec(operation.reads) & (saved_exec_ | ~rewritten_)).any();
  follow_saved_exec(operation);
  reconvergence_.follow(operation);
  rewritten_ |= scalars_but_exec(operation.writes);
  is_past_branch_ =
      deciding_lanes_ != 0 && !ends_if && (is_past_branch_ || operation.target != nullptr);
  if (overlap(operation.writes, kExec)) {
    deciding_lanes_ = ends_if ? 0 : deciding_lanes_ | input.lanes;
    lanes_on = reconvergence_.has_all_lanes() ? ~LaneMask{0} : 0;
    show_hidden();
  }
  return ends_if;
}

// Compilers open an `if` by saving EXEC, may swap what they saved for the `else`, and close it by
// restoring from that register. What an `if` within it saves does not close the outer one.
void Dependence::follow_saved_exec(const wave::Operation& operation) {
  const Scalars others = scalars_but_exec(operation.reads);
  const Scalars written = scalars_but_exec(operation.writes).reset(isa::scalar::kScc);
  const bool uses_exec =
      operation.effects.unit == wave::Unit::scalar && overlap(operation.reads, kExec);
  const Scalars masks = is_past_branch_ ? saved_exec_ : saved_exec_ | ~rewritten_;
  const bool saves = deciding_lanes_ != 0 ? others.any() && (others & ~masks).none()
                                          : others.none() || overlap(operation.writes, kExec);
  saved_exec_ = uses_exec && saves ? saved_exec_ | written : saved_exec_ & ~written;
}

bool Dependence::join(const Dependence& other) {
  const Dependence before = *this;
  for (const auto& [place, taint] : other.places_) add(place, taint);
  reconvergence_.join(other.reconvergence_);
  saved_exec_ &= other.saved_exec_;
  rewritten_ |= other.rewritten_;
  deciding_lanes_ |= other.deciding_lanes_;
  is_past_branch_ |= other.is_past_branch_;
  lanes_on &= other.lanes_on;
  return *this != before;
}

}  // namespace wavecheck::check::race
