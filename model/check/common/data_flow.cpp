#include "model/check/common/data_flow.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <utility>

namespace wavecheck::check {
namespace {

using wave::Control;
using wave::Operation;
using wave::RegisterRange;
using File = isa::Operand::Kind;

constexpr std::size_t kMostSteps = 50000;  // bounds the time and memory of one walk

constexpr std::size_t kFileSize = 1024;
using RegisterSet = std::bitset<3 * kFileSize>;  // VGPRs, AGPRs and scalar registers

RegisterSet set_of(std::span<const RegisterRange> ranges) {
  RegisterSet set;
  for (const RegisterRange range : ranges) {
    const std::size_t file = range.file == File::vgpr ? 0 : range.file == File::agpr ? 1 : 2;
    for (std::size_t i = 0; i < range.count; ++i) set[file * kFileSize + range.first + i] = true;
  }
  return set;
}

RegisterSet address_registers(const Operation& operation) {
  return set_of(operation.address_inputs());
}

// Runs `step(operation, state)` over all that follows `start` until no state changes. A step turns
// the state before an instruction into that after it, and returns false to end the path.
template <class State, class Step>
void walk(const Operation& start, const State& after_start, Step step) {
  std::map<const Operation*, State> before;
  std::map<u64, const Operation*> open;  // by address, so that paths mostly join before they go on
  const auto leave = [&](const Operation& operation, const State& state) {
    for (const Operation* next : {operation.next, operation.target}) {
      if (next == nullptr) continue;
      const auto [known, is_new] = before.try_emplace(next, state);
      if (is_new || known->second.join(state)) open.emplace(next->address, next);
    }
  };
  leave(start, after_start);
  for (std::size_t steps = 0; !open.empty() && steps < kMostSteps; ++steps) {
    const Operation& operation = *open.extract(open.begin()).mapped();
    if (State state = before.at(&operation); step(operation, state)) leave(operation, state);
  }
}

struct Derived {
  RegisterSet registers;
  bool has_crossed_lanes = false;

  bool operator==(const Derived&) const = default;

  bool join(const Derived& other) {
    const Derived joined{registers | other.registers, has_crossed_lanes || other.has_crossed_lanes};
    return std::exchange(*this, joined) != joined;
  }
};

}  // namespace

std::vector<Addressed> addressed_by(const Operation& start, std::span<const RegisterRange> inputs) {
  std::vector<Addressed> found;
  const auto step = [&](const Operation& operation, Derived& state) {
    if ((state.registers & address_registers(operation)).any())
      found.push_back({&operation, state.has_crossed_lanes});
    const RegisterSet written = set_of(operation.writes);
    const bool reads = (state.registers & set_of(operation.reads)).any();
    state.registers = reads ? state.registers | written : state.registers & ~written;
    // A carry or a comparison is in a scalar register too, but each lane has its own bit there.
    state.has_crossed_lanes |= reads && (operation.effects.crossing != wave::LaneCrossing::none ||
                                         operation.effects.unit == wave::Unit::matrix);
    return state.registers.any() && operation.effects.control != Control::call;
  };
  const std::span<const RegisterRange> sources = inputs.empty() ? start.writes : inputs;
  Derived first{set_of(sources), std::ranges::count(sources, File::scalar, &RegisterRange::file) ==
                                     std::ssize(sources)};
  if (inputs.empty() || step(start, first)) walk(start, first, step);
  return found;
}

}  // namespace wavecheck::check
