#include "model/check/waits/threat_survey.hpp"

#include <algorithm>
#include <functional>

#include "model/check/waits/alu_hazards.hpp"
#include "model/check/waits/dependency_counters.hpp"
#include "model/check/waits/sgpr_hazards.hpp"
#include "model/check/waits/wait_states.hpp"

namespace wavecheck::check {
namespace {

using Index = CodeGraph::Index;

constexpr WaveContext kFresh;

}  // namespace

ThreatSurvey::ThreatSurvey(const Target& target, Selection selection, CodeGraph& code,
                           Modes& inherited)
    : target_(target), selection_(selection), code_(code) {
  if (!WaveContext::matters_on(target)) return;
  spread_contexts(inherited);
  WaveContext at_exits{inherited};
  for (Index at = 0; at < code.size(); ++at) {
    may_be_expert_ = may_be_expert_ || possible(at).modes.expert;
    has_asynchronous_arrival_ = has_asynchronous_arrival_ || is_asynchronous_arrival(code[at]);
    if (code.is_exit(at) && code[at].effects.control != wave::Control::end)
      at_exits |= possible(at);
  }
  inherited = at_exits.modes;
}

// A forward data-flow analysis. It starts at the instructions that nothing leads to, and then at
// any loop that those do not reach.
void ThreatSurvey::spread_contexts(Modes inherited) {
  contexts_.resize(code_.size());
  std::vector<bool> has_predecessor(code_.size()), reached(code_.size());
  for (Index at = 0; at < code_.size(); ++at)
    code_.for_each_successor(at, [&](Index next) { has_predecessor[next] = true; });

  std::vector<Index> open;
  const auto arrive = [&](Index at, const Contexts& incoming) {
    Contexts joined = incoming;
    if (reached[at]) {
      joined.possible |= contexts_[at].possible;
      joined.certain &= contexts_[at].certain;
      joined.after_vector_write_of_vcc |= contexts_[at].after_vector_write_of_vcc;
      if (joined == contexts_[at]) return;
    }
    reached[at] = true;
    contexts_[at] = joined;
    open.push_back(at);
    std::ranges::push_heap(open, std::greater{});
  };
  for (const bool in_loops : {false, true}) {
    for (Index start = 0; start < code_.size(); ++start) {
      if (reached[start] || has_predecessor[start] != in_loops) continue;
      // The lowest address goes first, so that the arms of a branch meet before the code after it.
      for (arrive(start, {{inherited}, {}}); !open.empty();) {
        std::ranges::pop_heap(open, std::greater{});
        const Index at = open.back();
        open.pop_back();
        Contexts after = contexts_[at];
        after.possible.execute(target_, code_[at]);
        after.certain.execute(target_, code_[at]);
        after.after_vector_write_of_vcc =
            leaves_vector_write_of_vcc(code_[at], after.after_vector_write_of_vcc);
        code_.for_each_successor(at, [&](Index next) { arrive(next, after); });
      }
    }
  }
}

// Whether LLVM loses sight of the threat on some path, before the read that it would guard.
bool ThreatSurvey::escapes_llvm(Index start, const Threat& threat) {
  if (!target_.hazards.rewritten_sgprs || !concerns_vcc(threat)) return false;
  bool escapes = false;
  code_.walk(start, [&](Index at, u32 age) {
    const Encounter encounter{target_, code_[start], threat, code_[at], possible(at).modes};
    escapes = escapes || makes_llvm_forget(encounter, contexts_[at].after_vector_write_of_vcc);
    return encounter.read() ? std::nullopt : threat.rule->age_after(encounter, age);
  });
  return escapes;
}

const WaveContext& ThreatSurvey::possible(Index at) const {
  return contexts_.empty() ? kFresh : contexts_[at].possible;
}

const WaveContext& ThreatSurvey::certain(Index at) const {
  return contexts_.empty() ? kFresh : contexts_[at].certain;
}

const std::vector<Threat>& ThreatSurvey::threats_of(Index at) {
  const wave::Operation& first = code_[at];
  threats_.clear();
  if (target_.hazards.need_wait_states) {
    add_wait_state_threats(target_, first, threats_);
  } else {
    add_alu_threats(target_, first, threats_);
    add_memory_threats(target_, first, threats_);
    if (may_be_expert_) add_expert_mode_threats(first, threats_);
    if (has_asynchronous_arrival_) add_arrival_threats(target_, first, threats_);
  }
  std::erase_if(threats_, [&](const Threat& threat) {
    return !selection_.contains(threat.rule->kind) || !possible(at).allows(threat);
  });
  for (Threat& threat : threats_) threat.escapes_llvm = escapes_llvm(at, threat);
  return threats_;
}

}  // namespace wavecheck::check
