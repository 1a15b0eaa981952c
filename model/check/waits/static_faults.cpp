#include "model/check/waits/static_faults.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/check/common/code_graph.hpp"
#include "model/check/common/register_use.hpp"
#include "model/check/waits/threat_survey.hpp"
#include "model/check/waits/wait_rules.hpp"

namespace wavecheck::check {
namespace {

using wave::Operation;
using Index = CodeGraph::Index;

// What a rule makes of one instruction on a path from the one that started something. The distance
// is the rule's own measure: younger operations in a queue, or the age of a threat.
struct Verdict {
  bool is_fault = false;
  std::optional<u32> distance;  // for the successors; nothing if the path is safe from here on
};

struct Hit {
  Index at;
  u32 distance;  // the least of any path
  bool is_certain = false;
};

class Paths {
 public:
  Paths(std::span<const Operation* const> operations, u64 entry)
      : code(operations),
        entry_(static_cast<Index>(std::ranges::find(operations, entry, &Operation::address) -
                                  operations.begin())) {}

  // The first fault on each path from `start`. `rule(index, distance)` gives a Verdict.
  template <class Rule>
  std::vector<Hit> hits_from(Index start, Rule rule) {
    std::map<Index, u32> nearest;
    code.walk(start, [&](Index at, u32 distance) {
      const Verdict verdict = rule(at, distance);
      if (verdict.is_fault) nearest[at] = distance;
      return verdict.is_fault ? std::nullopt : verdict.distance;
    });
    if (nearest.empty()) return {};

    const std::vector<Index> escapes = escapes_from(start, rule);
    const std::vector<bool> has_safe_path =
        escapes.empty() ? std::vector<bool>(code.size()) : reached_around(start, escapes);
    std::vector<Hit> hits;
    hits.reserve(nearest.size());
    for (const auto& [at, distance] : nearest) hits.push_back({at, distance, !has_safe_path[at]});
    return hits;
  }

  // Whether an instruction that the last hits_from passed changes EXEC.
  [[nodiscard]] bool changed_lanes() const { return changed_lanes_; }

  CodeGraph code;

 private:
  // Where paths from `start` become safe, or leave the code, without having met a fault.
  template <class Rule>
  std::vector<Index> escapes_from(Index start, Rule rule) {
    changed_lanes_ = false;
    std::vector<Index> escapes;
    std::set<std::pair<Index, u32>> seen;
    for (std::vector<std::pair<Index, u32>> open{{start, 0}}; !open.empty();) {
      const auto [from, distance] = open.back();
      open.pop_back();
      if (code.is_exit(from)) escapes.push_back(from);
      code.for_each_successor(from, [&, distance = distance](Index at) {
        if (!seen.emplace(at, distance).second) return;
        const Verdict verdict = rule(at, distance);
        if (verdict.is_fault) return;
        if (!verdict.distance) return escapes.push_back(at);
        changed_lanes_ |= overlap(code[at].writes, kExecRange);
        open.emplace_back(at, *verdict.distance);
      });
    }
    return escapes;
  }

  // What the entry or one of `open` leads to without passing `avoided`.
  [[nodiscard]] std::vector<bool> reached_around(Index avoided, std::vector<Index> open) const {
    std::vector<bool> reached(code.size());
    if (entry_ < code.size()) open.push_back(entry_);
    while (!open.empty()) {
      const Index at = open.back();
      open.pop_back();
      if (reached[at]) continue;
      reached[at] = true;
      if (at != avoided) code.for_each_successor(at, [&](Index next) { open.push_back(next); });
    }
    return reached;
  }

  Index entry_;
  bool changed_lanes_ = false;
};

// As on a running wave, the code counts as mended after each fault, so that one missing wait or
// s_nop gives one finding.
class MissingWaits {
 public:
  MissingWaits(const Target& target, Paths& paths) : target_(target), paths_(paths) {}

  void find(std::vector<StaticFault>& faults) {
    // The youngest goes first, as the wait for it completes those before it.
    for (Index start = paths_.code.size(); start-- > 0;) {
      const MemoryEffect& memory = paths_.code[start].effects.memory;
      if (memory.raises == 0 || paths_.code[start].writes.empty()) continue;
      std::vector<Hit> hits = hits_from(start, memory.queue);
      if (memory.lds_queue != memory.queue) add_flat(start, hits);
      for (const Hit& hit : hits) add(start, memory.queue, hit);
    }
    for (auto& [place, wait] : waits_) faults.push_back(std::move(wait.fault));
  }

 private:
  struct Wait {
    u32 left;
    StaticFault fault;
  };

  std::vector<Hit> hits_from(Index start, WaitQueue queue) {
    const CodeGraph& code = paths_.code;
    const u32 capacity = capacity_of(target_, queue);
    std::vector<Hit> hits = paths_.hits_from(start, [&](Index at, u32 younger) -> Verdict {
      if (const auto mended = waits_.find({at, queue});
          mended != waits_.end() && mended->second.left <= younger)
        return {};
      const auto after = younger_after(code[at].effects.memory, queue, capacity, younger);
      return {after && clash(target_, code[start], queue, code[at]), after};
    });
    // Other lanes are free to use the register.
    if (paths_.changed_lanes() && code[start].writes[0].file != isa::Operand::Kind::scalar)
      for (Hit& hit : hits) hit.is_certain = false;
    return hits;
  }

  // A FLAT load needs the counter of the memory that its address leads to.
  void add_flat(Index start, std::vector<Hit>& in_memory) {
    const WaitQueue queue = paths_.code[start].effects.memory.lds_queue;
    std::vector<Hit> in_lds = hits_from(start, queue);
    for (Hit& hit : in_memory) {
      const auto twin = std::ranges::find(in_lds, hit.at, &Hit::at);
      hit.is_certain = hit.is_certain && twin != in_lds.end() && twin->is_certain;
      if (twin != in_lds.end()) in_lds.erase(twin);
    }
    for (const Hit& hit : in_lds) add(start, queue, {hit.at, hit.distance, false});
  }

  void add(Index start, WaitQueue queue, const Hit& hit) {
    const Operation& producer = paths_.code[start];
    const Operation& user = paths_.code[hit.at];
    const std::string fault = clash(target_, producer, queue, user)->text();
    waits_[{hit.at, queue}] = {hit.distance,
                               {finding::Kind::missing_wait, user.address, producer.address,
                                missing_wait_message(target_, fault, queue, hit.distance),
                                missing_wait_note(producer), hit.is_certain}};
  }

  const Target& target_;
  Paths& paths_;
  std::map<std::pair<Index, WaitQueue>, Wait> waits_;  // that ought to stand before an instruction
};

class Threats {
 public:
  Threats(const Target& target, Selection selection, Paths& paths, Modes& inherited,
          const IsInlineAssembly& is_inline_assembly)
      : target_(target),
        is_inline_assembly_(is_inline_assembly),
        paths_(paths),
        survey_(target, selection, paths.code, inherited),
        remedies_(paths.code.size()) {}

  void find(std::vector<StaticFault>& faults) {
    for (Index start = 0; start < paths_.code.size(); ++start) {
      for (const Threat& threat : survey_.threats_of(start)) {
        // Warnings have their own walk, so that none of them hides an error further on.
        bool has_warning = false;
        find_from(start, threat, true, has_warning);
        if (has_warning) find_from(start, threat, false, has_warning);
      }
    }
    for (auto& [place, worst] : worst_) faults.push_back(std::move(worst.found));
  }

 private:
  struct Worst {
    Fault fault;
    StaticFault found;
  };

  void find_from(Index start, const Threat& threat, bool errors, bool& has_warning) {
    const CodeGraph& code = paths_.code;
    const auto encounter_at = [&](Index at, const WaveContext& context) {
      return Encounter{target_, code[start], threat, code[at], context.modes};
    };
    const auto rule = [&](Index at, u32 age_before) -> Verdict {
      const Encounter encounter = encounter_at(at, survey_.possible(at));
      std::optional<u32> age = age_before;
      for (const Remedy& remedy : remedies_[at])
        if (age) age = age_after_remedy(encounter, remedy, *age);
      if (!age) return {};
      const std::optional<Fault> fault = fault_in(encounter, *age, is_inline_assembly_);
      has_warning = has_warning || (fault && !fault->is_error());
      return {fault && fault->is_error() == errors, threat.rule->age_after(encounter, *age)};
    };
    for (const auto& [at, age, is_certain] : paths_.hits_from(start, rule)) {
      // An earlier remedy makes a threat older, so this is the fault that the code has as it is.
      const std::optional<Fault> fault =
          fault_in(encounter_at(at, survey_.possible(at)), age, is_inline_assembly_);
      if (!fault) continue;
      add(at, *fault,
          {threat.rule->kind, code[at].address, code[start].address, message_of(target_, *fault),
           threat_note(code[start]),
           is_certain && survey_.certain(start).allows(threat) &&
               fault_in(encounter_at(at, survey_.certain(at)), age, is_inline_assembly_),
           fault->symptom});
    }
  }

  // One instruction keeps the worst of the faults that one sort of remedy would mend.
  void add(Index at, const Fault& fault, StaticFault found) {
    const auto has_same_sort = [&](const Remedy& other) {
      return other.kind == fault.remedy.kind && other.counter == fault.remedy.counter;
    };
    const auto [first, last] = worst_.equal_range(at);
    const auto known = std::find_if(
        first, last, [&](const auto& entry) { return has_same_sort(entry.second.fault.remedy); });
    if (known == last)
      worst_.emplace(at, Worst{fault, std::move(found)});
    else if (is_worse(fault, known->second.fault))
      known->second = {fault, std::move(found)};
    else
      return;
    if (!fault.is_error()) return;
    std::erase_if(remedies_[at], has_same_sort);
    remedies_[at].push_back(fault.remedy);
  }

  const Target& target_;
  const IsInlineAssembly& is_inline_assembly_;
  Paths& paths_;
  ThreatSurvey survey_;
  std::vector<std::vector<Remedy>> remedies_;  // that ought to stand before each instruction
  std::multimap<Index, Worst> worst_;
};

}  // namespace

std::vector<StaticFault> static_faults_in(const Target& target, Selection selection,
                                          std::span<const Operation* const> operations, u64 entry,
                                          Modes& inherited,
                                          const IsInlineAssembly& is_inline_assembly) {
  Paths paths(operations, entry);
  std::vector<StaticFault> faults;
  if (selection.contains(finding::Kind::missing_wait)) MissingWaits(target, paths).find(faults);
  Threats(target, selection, paths, inherited, is_inline_assembly).find(faults);
  std::ranges::sort(faults, {}, [](const StaticFault& fault) {
    return std::pair(fault.address, fault.other_address);
  });
  return faults;
}

}  // namespace wavecheck::check
