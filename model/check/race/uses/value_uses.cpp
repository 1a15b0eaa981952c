#include "model/check/race/uses/value_uses.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "model/check/common/register_use.hpp"
#include "model/check/race/access_note.hpp"
#include "model/check/race/uses/branches.hpp"
#include "model/check/race/uses/dependence.hpp"

namespace wavecheck::check::race {
namespace {

using wave::Control;
using wave::Operation;
using wave::RegisterRange;
using Facet = Activity::Facet;
using File = isa::Operand::Kind;
using Role = MemoryEffect::Role;

constexpr std::size_t kMostSteps = 50000;  // bounds the time and memory of one walk
constexpr u64 kMostScratchBytes = 1024;    // that one instruction may be followed through
constexpr u64 kCallBytes = 4;
constexpr LaneMask kAllLanes = ~LaneMask{0};
constexpr RegisterRange kM0{File::scalar, isa::scalar::kM0, 1};

bool writes_memory(const Operation& operation) {
  const MemoryEffect& memory = operation.effects.memory;
  return memory.is_access() && memory.role != Role::load;
}

bool mixes_lanes(const Operation& operation) {
  return operation.effects.crossing != wave::LaneCrossing::none ||
         operation.effects.unit == wave::Unit::matrix;
}

bool is_conjunction(const Operation& operation) {
  return operation.effects.unit == wave::Unit::scalar &&
         operation.effects.selects[0].result.count != 0;
}

// Of what the instruction reads in these registers.
Taint taint_of(const Dependence& state, const Operation& operation,
               std::span<const RegisterRange> ranges) {
  const wave::Effects& effects = operation.effects;
  Taint all;
  for (const RegisterRange range : ranges) {
    // All lanes see a scalar register, unless it is a mask with a bit for each.
    const bool is_mask = range == effects.lane_mask || range == effects.selects[0].mask ||
                         range == effects.selects[1].mask;
    for (u32 i = 0; i < range.count; ++i) {
      Taint taint = state.at(Dependence::place_of(range, i));
      const LaneMask hidden = std::exchange(taint.hidden, 0);
      if (effects.ignores_exec()) taint.lanes |= hidden;
      taint.has_crossed |= mixes_lanes(operation) || (range.file == File::scalar && !is_mask);
      all.join(taint);
    }
  }
  return all;
}

// An instruction, in one chain of calls.
struct Node {
  std::vector<u64> calls;  // innermost first
  const Operation* operation;

  // By address, so that paths mostly join before they go on.
  bool operator<(const Node& other) const {
    if (calls.size() != other.calls.size()) return calls.size() > other.calls.size();
    return std::tie(calls, operation->address, operation) <
           std::tie(other.calls, other.operation->address, other.operation);
  }
};

class UseFinder {
 public:
  UseFinder(const Activity* activity, Flow flow, const OperationAt& operation_at)
      : activity_(activity), flow_(flow), operation_at_(operation_at) {}

  ValueUses find(const Node& load) {
    const Operation& operation = *load.operation;
    Dependence loaded;
    for (const RegisterRange range : operation.writes)
      for (u32 i = 0; i < range.count; ++i)
        loaded.add(Dependence::place_of(range, i),
                   {kAllLanes, 0, mixes_lanes(operation) || range.file == File::scalar});
    leave(load, loaded);
    for (std::size_t steps = 0; !open_.empty(); ++steps) {
      // Only a wave's own activity is asked for its updating stores.
      if (steps == kMostSteps || (activity_ == nullptr && uses_.lanes == kAllLanes)) {
        uses_.lanes = kAllLanes;
        break;
      }
      const Node node = std::move(open_.extract(open_.begin()).value());
      Dependence state = before_.at(node);
      step(node, state);
      if (state.live_lanes() != 0) leave(node, state);
    }
    return std::move(uses_);
  }

 private:
  // A register that an instruction writes, and what its new value depends on.
  using Results = std::vector<std::pair<RegisterRange, Taint>>;

  [[nodiscard]] const Activity::Entry* entry_of(const Node& node, Facet facet) const {
    if (activity_ == nullptr) return nullptr;
    return activity_->find(Activity::key_of(node.operation->address, node.calls, facet));
  }

  void reach(const Node& node, const Dependence& state) {
    if (node.operation == nullptr || node.calls.size() >= wave::Site::kMostCalls) {
      uses_.lanes |= state.live_lanes();
      return;
    }
    const auto [known, is_new] = before_.try_emplace(node, state);
    if (is_new || known->second.join(state)) open_.insert(node);
  }

  void leave(const Node& node, const Dependence& state) {
    const Operation& operation = *node.operation;
    const Control control = operation.effects.control;
    if (control == Control::end) return;
    if (control != Control::call && control != Control::jump) {
      if (operation.target != nullptr) reach({node.calls, operation.target}, state);
      if (operation.next != nullptr || operation.target == nullptr)
        reach({node.calls, operation.next}, state);
      return;
    }
    Node next{node.calls, operation.target};
    if (control == Control::call) next.calls.insert(next.calls.begin(), operation.address);
    if (operation.target == nullptr) {
      const Activity::Entry* jump = entry_of(node, Facet::jump);
      if (jump == nullptr) return;  // the wave never came here
      if (jump->lowest == jump->highest) next.operation = operation_at_(jump->lowest);
      if (!next.calls.empty() && jump->lowest == next.calls[0] + kCallBytes)
        next.calls.erase(next.calls.begin());
    }
    reach(next, state);
  }

  void step(const Node& node, Dependence& state) {
    const Operation& operation = *node.operation;
    const Taint input = taint_of(state, operation, operation.reads);
    if (input.lanes != 0 && operation.effects.control == Control::conditional_branch &&
        follow_computation(node, state, input))
      return;
    uses_.lanes |= lanes_in_control(operation, state, input);
    Results results = results_of(node, state, input);
    if (writes_memory(operation)) follow_store(node, input);
    if (const Activity::Entry* scratch = entry_of(node, Facet::scratch))
      follow_scratch(operation, *scratch, state, results);

    const LaneMask lanes_on = state.lanes_on;
    const bool ends_if = state.follow_exec(operation, input);
    for (const auto& [range, taint] : results) overwrite(operation, state, range, lanes_on);
    if (ends_if) return;
    for (auto [range, taint] : results) {
      taint.is_accumulated |= operation.effects.accumulation != wave::Accumulation::none;
      taint.join({state.deciding_lanes(), 0, true});
      for (u32 i = 0; i < range.count && !overlap(range, kExec); ++i)
        state.add(Dependence::place_of(range, i), taint);
    }
  }

  // If the branch only chooses how values are computed, those values depend on its condition.
  bool follow_computation(const Node& branch, Dependence state, const Taint& condition) {
    const auto [known, is_new] = computations_.try_emplace(branch.operation);
    if (is_new) known->second = computation_after(*branch.operation);
    if (!known->second) return false;
    for (const RegisterRange range : known->second->written)
      for (u32 i = 0; i < range.count; ++i) state.add(Dependence::place_of(range, i), condition);
    reach({branch.calls, known->second->end}, state);
    return true;
  }

  // The load's lanes that decide what the instruction does, or whether it is executed.
  static LaneMask lanes_in_control(const Operation& operation, const Dependence& state,
                                   const Taint& input) {
    const wave::Effects& effects = operation.effects;
    // M0 may index the registers.
    if (overlap(operation.writes, kM0) ||
        (effects.unit == wave::Unit::vector && overlap(operation.reads, kM0)))
      return state.live_lanes();
    LaneMask lanes = taint_of(state, operation, operation.address_inputs()).lanes;
    if (effects.control != Control::none || (operation.writes.empty() && !writes_memory(operation)))
      lanes |= input.lanes;
    // A wave that ends inside an `if` may be trapping, as at a failed assert.
    if (writes_memory(operation) || effects.barrier != wave::BarrierUse::none ||
        effects.control >= Control::call)
      lanes |= state.deciding_lanes();
    return lanes;
  }

  Results results_of(const Node& node, const Dependence& state, const Taint& input) const {
    const Operation& operation = *node.operation;
    const std::vector<isa::Instruction>& parts = operation.instruction.parts;
    Results results;
    for (const RegisterRange range : operation.writes) {
      const auto is_its = [&](const isa::Instruction& part) {
        return wave::range_of(part.operands[0]) == range;
      };
      const auto part = std::ranges::find_if(parts, is_its);
      const auto index = static_cast<std::size_t>(part == parts.end() ? 0 : part - parts.begin());
      if (is_conjunction(operation))
        results.emplace_back(range, conjoined(node, state));
      else if (operation.effects.selects[index].result == range)
        results.emplace_back(range, selected(node, state, index));
      else if (part != parts.end())
        results.emplace_back(range, taint_of(state, operation, reads_of(operation, *part)));
      else
        results.emplace_back(range, input);
    }
    return results;
  }

  // Of one part of a dual issue.
  static std::vector<RegisterRange> reads_of(const Operation& whole, const isa::Instruction& part) {
    std::vector<RegisterRange> reads = whole.reads;
    std::erase_if(reads, [&](RegisterRange range) {
      return range.file != File::scalar &&
             std::ranges::none_of(part.operands, [&](const isa::Operand& operand) {
               return overlap(wave::range_of(operand), range);
             });
    });
    return reads;
  }

  Taint selected(const Node& node, const Dependence& state, std::size_t part) const {
    const Operation& operation = *node.operation;
    const wave::Select& select = operation.effects.selects[part];
    LaneMask took_first = kAllLanes, took_second = kAllLanes;
    if (note_on(operation) != nullptr) {
      const Activity::Entry* entry =
          entry_of(node, part == 0 ? Facet::select : Facet::second_select);
      took_first = entry != nullptr ? ~entry->always : 0;
      took_second = entry != nullptr ? entry->ever : 0;
    }
    Taint taint = taint_of(state, operation, {&select.mask, 1});
    taint.join(taint_of(state, operation, {&select.if_clear, 1}).in(took_first));
    taint.join(taint_of(state, operation, {&select.if_set, 1}).in(took_second));
    return taint;
  }

  // Of two conditions, one that depends on the load counts only in the lanes where the other held,
  // as in `if (thread == 0 && value > 3)`.
  [[nodiscard]] Taint conjoined(const Node& node, const Dependence& state) const {
    const Operation& operation = *node.operation;
    for (const Facet facet : {Facet::select, Facet::second_select}) {
      const wave::Select& select = operation.effects.selects[facet == Facet::select ? 0 : 1];
      if (note_on(operation) == nullptr || taint_of(state, operation, {&select.mask, 1}).lanes != 0)
        continue;
      const Activity::Entry* entry = entry_of(node, facet);
      return taint_of(state, operation, {&select.if_set, 1}).in(entry != nullptr ? entry->ever : 0);
    }
    return taint_of(state, operation, operation.reads);
  }

  void follow_store(const Node& node, const Taint& input) {
    if (input.lanes == 0) return;
    if (const Activity::Entry* store = entry_of(node, Facet::store))
      uses_.lanes |= input.in(store->ever).lanes;
    if (input.is_accumulated)
      uses_.updating_stores.push_back(
          Activity::key_of(node.operation->address, node.calls, Facet::store));
  }

  void follow_scratch(const Operation& operation, const Activity::Entry& entry, Dependence& state,
                      Results& results) {
    const LaneMask always = entry.always | (operation.wave_size == 32 ? kAllLanes << 32 : 0);
    state.lanes_on |= always;
    const Role role = operation.effects.memory.role;
    const u64 end = entry.highest + entry.bytes;
    if ((role != Role::load && role != Role::store) || end - entry.lowest > kMostScratchBytes) {
      uses_.lanes |= state.live_lanes();
      return;
    }
    const Dependence::Place first = Dependence::place_in_scratch(entry.lowest);
    const u32 words = Dependence::place_in_scratch(end - 1) - first + 1;
    // Then each register has a word of its own.
    const bool is_fixed = entry.lowest == entry.highest && 4 * u64{words} == entry.bytes;
    if (role == Role::store) {
      const RegisterRange data = operation.effects.stored[0];
      for (u32 i = 0; i < words; ++i) {
        const RegisterRange word{data.file, static_cast<u16>(data.first + i), 1};
        const Taint taint = taint_of(state, operation, {is_fixed ? &word : &data, 1});
        if (is_fixed) state.clear(first + i, always);
        state.add(first + i, taint.in(entry.ever));
      }
      return;
    }
    const auto [loaded, from_address] = results.at(0);
    results.clear();
    for (u16 i = 0; i < loaded.count; ++i) {
      Taint taint = from_address;
      for (u32 word = 0; word < words; ++word)
        if (!is_fixed || word == i) taint.join(state.at(first + word).in(entry.ever));
      results.push_back(
          {{loaded.file, static_cast<u16>(loaded.first + i), 1, loaded.halves}, taint});
    }
  }

  void overwrite(const Operation& operation, Dependence& state, RegisterRange range,
                 LaneMask lanes_on) const {
    const bool is_vector = range.file != File::scalar;
    if (is_vector && (range.halves != wave::Halves::both || operation.effects.moves_result ||
                      operation.effects.crossing != wave::LaneCrossing::none))
      return;  // part of the old value may stay
    for (u32 i = 0; i < range.count; ++i)
      state.overwrite(Dependence::place_of(range, i), lanes_on,
                      is_vector && flow_ == Flow::possible);
  }

  const Activity* activity_;
  Flow flow_;
  const OperationAt& operation_at_;
  std::map<Node, Dependence> before_;
  std::set<Node> open_;
  std::map<const Operation*, std::optional<Computation>> computations_;  // by their branches
  ValueUses uses_;
};

}  // namespace

ValueUses uses_of(std::span<const u64> path, const Activity* activity, Flow flow,
                  const OperationAt& operation_at) {
  const Operation* load = operation_at(path[0]);
  if (load == nullptr || load->writes.empty()) return {.lanes = kAllLanes};
  return UseFinder(activity, flow, operation_at).find({{path.begin() + 1, path.end()}, load});
}

}  // namespace wavecheck::check::race
