#include "properties/mutation/argument.hpp"

#include <algorithm>
#include <deque>
#include <limits>

#include "properties/mutation/guards.hpp"

namespace wavecheck::mutation {
namespace {

using isa::Instruction;
using isa::Operand;

constexpr int kNever = std::numeric_limits<int>::max();

// The benchmarks have these kinds of memory instruction, and no flat ones.
enum Unit : std::size_t { scalar, lds, load, store, none };

Unit unit_of(const Target& target, const Instruction& instruction, bool has_result) {
  const std::string& name = instruction.mnemonic;
  if (name.starts_with("s_load")) return scalar;
  if (name.starts_with("ds_")) return lds;
  if (!name.starts_with("global_") && !name.starts_with("scratch_")) return none;
  return has_result || name == "global_inv" || target.major == 9 ? load : store;
}

bool counts(const std::string& counter, Unit unit) {
  if (counter == "lgkmcnt") return unit == scalar || unit == lds;
  if (counter == "vmcnt" || counter == "loadcnt") return unit == load;
  if (counter == "vscnt" || counter == "storecnt") return unit == store;
  return (counter == "kmcnt" && unit == scalar) || (counter == "dscnt" && unit == lds);
}

bool names(const Instruction& instruction, const Operand& result) {
  return std::ranges::any_of(instruction.operands,
                             [&](const Operand& operand) {
                               return operand.kind == result.kind &&
                                      operand.index < result.index + result.count &&
                                      result.index < operand.index + operand.count;
                             }) ||
         std::ranges::any_of(instruction.parts,
                             [&](const Instruction& part) { return names(part, result); });
}

// One wave, in which everything completes as late as it may.
class SlowWave {
 public:
  SlowWave(const Target& target, const Listing& listing, const Listing& changes,
           const WaveTrace& trace)
      : target_(target),
        passed_at_issue(trace.instructions.size()),
        signalled_at_completion(trace.instructions.size(), kNever),
        completed_at(trace.instructions.size()) {
    for (const Executed& executed : trace.instructions) {
      const auto change = changes.find(executed.offset);
      runs_a_change = runs_a_change || change != changes.end();
      instructions.push_back(change != changes.end() ? &change->second
                                                     : &listing.at(executed.offset));
      execute(*instructions.back(), executed.exec);
      ++now_;
    }
  }

 private:
  struct InFlight {
    std::size_t index;
    const Operand* result;
    wave::LaneMask lanes;
  };

  void complete_all_but(Unit unit, std::size_t count) {
    for (auto& queue = in_flight_[unit]; queue.size() > count; queue.pop_front()) {
      signalled_at_completion[queue.front().index] = signalled_;
      completed_at[queue.front().index] = now_;
    }
  }

  void execute(const Instruction& instruction, wave::LaneMask exec) {
    const std::string& name = instruction.mnemonic;
    for (const auto& [counter, limit] : limits_of(instruction))
      for (const Unit unit : {scalar, lds, load, store})
        if (counts(counter, unit) && (unit != scalar || limit == 0))
          complete_all_but(unit, static_cast<std::size_t>(limit));
    if (name == "s_barrier" || name == "s_barrier_signal")
      is_unpaired = is_unpaired || signalled_++ != passed_;
    if (name == "s_barrier" || name == "s_barrier_wait")
      is_unpaired = is_unpaired || ++passed_ != signalled_;

    const bool has_result =
        name.find("_load") != std::string::npos || name.find("_read") != std::string::npos;
    const Unit unit = unit_of(target_, instruction, has_result);
    // A counter holds no more than its bits can count.
    if (unit != none && unit != scalar)
      complete_all_but(unit, unit == lds && target_.major == 9 ? 14 : 62);
    for (const auto& queue : in_flight_)
      for (const InFlight& operation : queue)
        if (operation.result != nullptr && names(instruction, *operation.result) &&
            (!operation.result->is_vector() || (operation.lanes & exec) != 0))
          uses_register_early = true;
    if (unit == none) return;
    passed_at_issue[now_] = passed_;
    in_flight_[unit].push_back({now_, has_result ? instruction.operands.data() : nullptr, exec});
  }

  const Target& target_;
  std::array<std::deque<InFlight>, none> in_flight_;
  std::size_t now_ = 0;
  int signalled_ = 0;
  int passed_ = 0;

 public:
  std::vector<const Instruction*> instructions;
  // For each memory instruction of the trace; the first two count barriers.
  std::vector<int> passed_at_issue;
  std::vector<int> signalled_at_completion;
  std::vector<std::size_t> completed_at;
  bool runs_a_change = false;
  bool uses_register_early = false;
  bool is_unpaired = false;  // it signals twice without a wait, or waits without a signal
};

}  // namespace

Argument argue(const Target& target, const Listing& listing, const Trace& trace,
               const Mutant& mutant) {
  std::vector<SlowWave> waves;
  waves.reserve(trace.waves.size());
  for (const WaveTrace& wave : trace.waves)
    waves.emplace_back(target, listing, mutant.changes, wave);
  if (std::ranges::any_of(waves, &SlowWave::uses_register_early))
    return Argument::register_in_flight;
  if (std::ranges::any_of(waves, &SlowWave::is_unpaired)) return Argument::unpaired_barrier;

  const auto precedes = [&](Moment first, Moment second) {
    return trace.waves[first.wave].workgroup == trace.waves[second.wave].workgroup &&
           waves[first.wave].signalled_at_completion[first.index] <
               waves[second.wave].passed_at_issue[second.index];
  };
  for (const auto& [one, other] : trace.conflicts)
    if (!precedes(one, other) && !precedes(other, one)) return Argument::unordered_accesses;

  bool lacks_source = false;
  for (const SlowWave& wave : waves) {
    const Lacks lacks = lacks_in(target, wave.instructions);
    if (lacks.guard) return Argument::lacks_guard;
    lacks_source = lacks_source || lacks.source_for_replay;
  }
  if (lacks_source) return Argument::source_for_replay;

  if (std::ranges::none_of(waves, &SlowWave::runs_a_change)) return Argument::never_runs;
  if (mutant.kind > Mutant::Kind::wait_state) return Argument::covered_otherwise;
  if (mutant.kind == Mutant::Kind::barrier) return Argument::separates_nothing;
  for (std::size_t i = 0; i < waves.size(); ++i)
    if (waves[i].completed_at != SlowWave(target, listing, {}, trace.waves[i]).completed_at)
      return Argument::not_needed_yet;
  return Argument::changes_nothing;
}

}  // namespace wavecheck::mutation
