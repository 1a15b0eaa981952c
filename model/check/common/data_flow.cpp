#include "model/check/common/data_flow.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <utility>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check {
namespace {

using wave::Control;
using wave::Operation;
using wave::RegisterRange;
using File = isa::Operand::Kind;
using Role = wave::MemoryEffect::Role;

constexpr std::size_t kMostSteps = 50000;  // bounds the time and memory of one walk
constexpr RegisterRange kExec{File::scalar, isa::scalar::kExec, 2};
constexpr RegisterRange kM0{File::scalar, isa::scalar::kM0, 1};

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

RegisterSet without_exec(std::span<const RegisterRange> ranges) {
  return set_of(ranges) & ~set_of({&kExec, 1});
}

RegisterSet address_registers(const Operation& operation) {
  return set_of(operation.address_inputs());
}

// Runs `step(operation, state)` over all that follows `start` until no state changes. A step turns
// the state before an instruction into that after it, and returns false to end the path. Returns
// false if it gave up.
template <class State, class Step>
bool walk(const Operation& start, const State& after_start, Step step) {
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
  for (std::size_t steps = 0; !open.empty(); ++steps) {
    if (steps == kMostSteps) return false;
    const Operation& operation = *open.extract(open.begin()).mapped();
    if (State state = before.at(&operation); step(operation, state)) leave(operation, state);
  }
  return true;
}

// What may depend on the loaded value at one place in the code.
struct Dependence {
  RegisterSet registers;
  // Overwritten in the active lanes, but the value comes back into view when EXEC changes.
  RegisterSet hidden;
  RegisterSet saved_exec;  // scalar registers that can restore EXEC at the end of an `if`
  RegisterSet rewritten;   // since the load; any other may hold an EXEC that was saved before it
  bool exec_has_changed = false;
  bool is_past_branch = false;  // that skips the body of the `if`
  bool exec_depends = false;    // this is inside an `if` that the value decides
  bool has_crossed_lanes = false;

  bool operator==(const Dependence&) const = default;

  // Returns whether that changed it.
  bool join(const Dependence& other) {
    const Dependence joined{registers | other.registers,
                            hidden | other.hidden,
                            saved_exec & other.saved_exec,
                            rewritten | other.rewritten,
                            exec_has_changed || other.exec_has_changed,
                            is_past_branch || other.is_past_branch,
                            exec_depends || other.exec_depends,
                            has_crossed_lanes || other.has_crossed_lanes};
    return std::exchange(*this, joined) != joined;
  }
};

class UseFinder {
 public:
  ValueUses find(const Operation& load) {
    const Dependence loaded{.registers = set_of(load.writes),
                            .has_crossed_lanes = mixes_lanes(load)};
    const bool is_complete = walk(load, loaded, [&](const Operation& operation, Dependence& state) {
      const bool reads = reads_value(operation, state);
      uses_.always = uses_.always || always_matters(operation, state, reads);
      if (uses_.always) return false;
      if (reads && writes_memory(operation)) add_store(operation, state);
      follow(operation, state, reads);
      return state.registers.any() || state.hidden.any() || state.exec_depends;
    });
    uses_.always = uses_.always || !is_complete || load.next == nullptr;
    return std::move(uses_);
  }

 private:
  static bool writes_memory(const Operation& operation) {
    const wave::MemoryEffect& memory = operation.effects.memory;
    return memory.is_access() && memory.role != Role::load;
  }

  static bool mixes_lanes(const Operation& operation) {
    return operation.effects.crossing != wave::LaneCrossing::none ||
           operation.effects.unit == wave::Unit::matrix ||
           std::ranges::count(operation.writes, File::scalar, &RegisterRange::file) != 0;
  }

  static bool reads_value(const Operation& operation, const Dependence& state) {
    const RegisterSet seen =
        operation.effects.ignores_exec() ? state.registers | state.hidden : state.registers;
    return (seen & set_of(operation.reads)).any();
  }

  static bool always_matters(const Operation& operation, const Dependence& state, bool reads) {
    const wave::Effects& effects = operation.effects;
    // A wave that ends inside an `if` may be trapping, as at a failed assert.
    if (effects.control == Control::end) return state.exec_depends;
    // The code goes on elsewhere, or M0 may index the registers.
    if (effects.control == Control::call || effects.control == Control::jump ||
        (operation.next == nullptr && operation.target == nullptr) ||
        overlap(operation.writes, kM0) ||
        (effects.unit == wave::Unit::vector && overlap(operation.reads, kM0)))
      return true;
    if (state.exec_depends &&
        (writes_memory(operation) || effects.barrier != wave::BarrierUse::none))
      return true;
    if (!reads) return false;
    return (state.registers & address_registers(operation)).any() ||
           effects.memory.addressing == wave::Addressing::scratch ||
           (operation.writes.empty() && !writes_memory(operation));  // a branch, for one
  }

  void add_store(const Operation& operation, const Dependence& state) {
    auto known = std::ranges::find(uses_.stores, &operation, &ValueUses::Store::operation);
    if (known == uses_.stores.end()) known = uses_.stores.insert(known, {&operation, false});
    known->from_any_lane =
        known->from_any_lane || state.has_crossed_lanes || mixes_lanes(operation);
  }

  static void follow(const Operation& operation, Dependence& state, bool reads) {
    const bool ends_if =
        operation.effects.restores_exec &&
        (without_exec(operation.reads) & (state.saved_exec | ~state.rewritten)).any();
    follow_saved_exec(operation, state);
    state.rewritten |= set_of(operation.writes);
    state.is_past_branch =
        state.exec_depends && !ends_if && (state.is_past_branch || operation.target != nullptr);
    if (overlap(operation.writes, kExec)) {
      state.exec_depends = !ends_if && (state.exec_depends || reads);
      state.exec_has_changed = true;
      state.registers |= std::exchange(state.hidden, {});
    }
    if (!ends_if && (reads || state.exec_depends)) {
      state.registers |= without_exec(operation.writes);
      state.has_crossed_lanes = state.has_crossed_lanes || mixes_lanes(operation);
    } else {
      for (const RegisterRange& range : operation.writes) overwrite(operation, state, range);
    }
  }

  // Compilers open an `if` by saving EXEC, may swap what they saved for the `else`, and close it
  // by restoring from that register. What an `if` within it saves does not close the outer one.
  static void follow_saved_exec(const Operation& operation, Dependence& state) {
    constexpr RegisterRange kScc{File::scalar, isa::scalar::kScc, 1};
    const RegisterSet others = without_exec(operation.reads);
    const RegisterSet written = without_exec(operation.writes) & ~set_of({&kScc, 1});
    const bool uses_exec =
        operation.effects.unit == wave::Unit::scalar && overlap(operation.reads, kExec);
    const RegisterSet masks =
        state.is_past_branch ? state.saved_exec : state.saved_exec | ~state.rewritten;
    const bool saves = state.exec_depends ? others.any() && (others & ~masks).none()
                                          : others.none() || overlap(operation.writes, kExec);
    state.saved_exec =
        uses_exec && saves ? state.saved_exec | written : state.saved_exec & ~written;
  }

  static void overwrite(const Operation& operation, Dependence& state, const RegisterRange& range) {
    const RegisterSet written = set_of({&range, 1});
    if (range.file != File::scalar) {
      if (range.halves != wave::Halves::both || operation.effects.moves_result ||
          operation.effects.crossing != wave::LaneCrossing::none)
        return;  // part of the old value may stay
      if (state.exec_has_changed) state.hidden |= state.registers & written;
    }
    state.registers &= ~written;
  }

  ValueUses uses_;
};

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

ValueUses uses_of(const Operation& load) { return UseFinder().find(load); }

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
