#include "model/check/waits/hazard.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <utility>

#include "model/check/common/current_workgroup.hpp"
#include "model/check/waits/inline_assembly.hpp"
#include "model/check/waits/threat_survey.hpp"

namespace wavecheck::check {
namespace {

using wave::Operation;

struct HazardNote : wave::Note {
  bool is_exit = false;
  bool changes_context = false;
  std::vector<Threat> threats;  // those that some path runs into
  // A disputed fault is hidden by default and may be in a hot loop, so it is reported only once.
  mutable std::atomic<bool> was_disputed{false};

  // The source is read once.
  [[nodiscard]] bool is_in_assembly(Sink& sink, const Operation& own) const {
    std::call_once(examined_,
                   [&] { is_assembly_ = is_inline_assembly(sink.location_of({own.address})); });
    return is_assembly_;
  }

 private:
  mutable std::once_flag examined_;
  mutable bool is_assembly_ = false;
};

class Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(const CheckerSetup& setup) : setup_(setup) {}

  Events events_in(const wave::PreparedLaunch&) override {
    workgroup_.begin_launch();
    return {};
  }

  void instruction(const wave::Site& site, const wave::Note& base, wave::LaneMask exec) override {
    const auto& note = static_cast<const HazardNote&>(base);
    const Operation& operation = site.operation;
    if (workgroup_.turn_to(site)) {
      for (Wave& wave : waves_) {
        wave.live.clear();
        wave.context = {};
      }
    }
    if (waves_.size() <= site.wave.wave) waves_.resize(site.wave.wave + 1);
    Wave& wave = waves_[site.wave.wave];
    // An instruction without a note may have ended any threat.
    const Operation* previous = std::exchange(wave.previous, &operation);
    if (!wave.live.empty() && previous->next != &operation && previous->target != &operation)
      wave.live.clear();

    while (report_the_worst(site, note, wave, exec)) {
    }
    advance(wave, operation, [](const Encounter& encounter, u32 age) {
      return encounter.threat.rule->age_after(encounter, age);
    });
    for (const Threat& threat : note.threats)
      if (wave.context.allows(threat)) wave.live.push_back({&operation, &note, &threat, 0});
    if (note.changes_context) wave.context.execute(setup_.target, operation);
    if (!note.is_exit) return;
    wave.live.clear();
    wave.context.primed.reset();
  }

 private:
  struct Live {
    const Operation* first;
    const HazardNote* note;  // on the first
    const Threat* threat;
    u32 age;
  };
  struct Wave {
    std::vector<Live> live;
    WaveContext context;
    const Operation* previous = nullptr;
  };

  [[nodiscard]] Encounter encounter(const Wave& wave, const Live& live,
                                    const Operation& second) const {
    return {setup_.target, *live.first, *live.threat, second, wave.context.modes};
  }

  // Gives each threat its new age, and drops those that have none.
  template <class NewAge>
  void advance(Wave& wave, const Operation& second, NewAge new_age) const {
    std::size_t kept = 0;
    for (const Live& live : wave.live)
      if (const std::optional<u32> age = new_age(encounter(wave, live, second), live.age))
        wave.live[kept++] = {live.first, live.note, live.threat, *age};
    wave.live.resize(kept);
  }

  // Says whether there was any fault.
  bool report_the_worst(const wave::Site& site, const HazardNote& note, Wave& wave,
                        wave::LaneMask exec) {
    std::optional<Fault> worst;
    auto culprit = wave.live.end();
    for (auto live = wave.live.begin(); live != wave.live.end(); ++live) {
      const auto is_assembly = [&](const Operation& one) {
        return (&one == live->first ? *live->note : note).is_in_assembly(setup_.sink, one);
      };
      const auto fault =
          fault_in(encounter(wave, *live, site.operation), live->age, std::cref(is_assembly));
      if (!fault || (worst && !is_worse(*fault, *worst))) continue;
      worst = fault;
      culprit = live;
    }
    if (!worst) return false;

    const Operation& first = *culprit->first;
    if (worst->symptom != finding::Symptom::disputed ||
        (!note.was_disputed.load(std::memory_order_relaxed) && !note.was_disputed.exchange(true)))
      setup_.sink.report({culprit->threat->rule->kind, site, exec, first.address,
                          static_cast<u64>(worst->symptom)},
                         [&] {
                           return Sink::Description{.message = message_of(setup_.target, *worst),
                                                    .note = threat_note(first),
                                                    .symptom = worst->symptom};
                         });
    wave.live.erase(culprit);
    // Goes on as if the remedy had been there, so that one fault gives one finding. A warning's
    // remedy could hide an error.
    if (worst->is_error())
      advance(wave, site.operation, [&](const Encounter& encounter, u32 age) {
        return age_after_remedy(encounter, worst->remedy, age);
      });
    return true;
  }

  CheckerSetup setup_;
  std::vector<Wave> waves_;
  CurrentWorkgroup workgroup_;
};

class HazardChecker : public Surveyor<HazardNote> {
 public:
  explicit HazardChecker(const CheckerSetup& setup) : setup_(setup) {}

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(setup_);
  }

  void survey(std::span<const Operation* const> operations) override {
    CodeGraph code(operations);
    ThreatSurvey survey(setup_.target, setup_.selection, code, inherited_);
    bool has_suspect = false, needs_primed_sgprs = false;
    for (CodeGraph::Index at = 0; at < code.size(); ++at) {
      for (const Threat& threat : survey.threats_of(at)) {
        if (!survey_from(code, survey, at, threat)) continue;
        has_suspect = true;
        needs_primed_sgprs = needs_primed_sgprs || threat.needs_primed_sgpr;
      }
    }
    // Code that is translated later may need the modes that this code sets.
    if (!has_suspect && inherited_ == Modes{}) return;
    for (CodeGraph::Index at = 0; at < code.size(); ++at) {
      if (changes_context(survey, code, at, needs_primed_sgprs))
        note_for(code, at).changes_context = true;
      if (needs_primed_sgprs && code.is_exit(at)) note_for(code, at);
    }
  }

 private:
  // Says whether some path runs into the threat.
  bool survey_from(CodeGraph& code, const ThreatSurvey& survey, CodeGraph::Index start,
                   const Threat& threat) {
    bool is_suspect = false;
    const auto& region = code.walk(start, [&](auto at, u32 age) {
      const Encounter encounter{setup_.target, code[start], threat, code[at],
                                survey.possible(at).modes};
      is_suspect = is_suspect || threat.rule->fault(encounter, age);
      return threat.rule->age_after(encounter, age);
    });
    if (!is_suspect) return false;
    note_for(code, start).threats.push_back(threat);
    for (const CodeGraph::Index at : region) note_for(code, at);
    return true;
  }

  // Whether it may, on some path.
  [[nodiscard]] bool changes_context(const ThreatSurvey& survey, const CodeGraph& code,
                                     CodeGraph::Index at, bool with_sgprs) const {
    using Use = wave::Effects::HardwareRegisterUse::Kind;
    if (!WaveContext::matters_on(setup_.target)) return false;
    if (code[at].effects.hardware_register.kind == Use::writes) return true;
    if (!with_sgprs) return false;
    return std::ranges::any_of(std::array{survey.possible(at), survey.certain(at)},
                               [&](const WaveContext& before) {
                                 WaveContext after = before;
                                 after.execute(setup_.target, code[at]);
                                 return after != before;
                               });
  }

  CheckerSetup setup_;
  Modes inherited_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_hazard_checker(const CheckerSetup& setup) {
  return std::make_unique<HazardChecker>(setup);
}

}  // namespace wavecheck::check
