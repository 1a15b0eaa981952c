#include "model/check/waits/hazard.hpp"

#include <fmt/core.h>

#include "model/check/common/code_graph.hpp"
#include "model/check/common/register_use.hpp"
#include "model/check/waits/wait_states.hpp"

namespace wavecheck::check {
namespace {

struct HazardNote : wave::Note {
  Timing facts;
  bool is_exit = false;
  std::vector<Threat> threats;  // those that some path runs into
};

// The wait states since a threat began, once `second` has run; nothing if it is over.
std::optional<u32> age_after(const Timing& second, const Threat& threat, u32 age) {
  age += second.wait_states;
  if (age >= threat.window || supersedes(second, threat)) return std::nullopt;
  return age;
}

std::string nops_text(u32 wait_states) {
  constexpr u32 kMost = 16;
  if (wait_states <= kMost) return fmt::format("`s_nop {}`", wait_states - 1);
  return nops_text(kMost) + " and " + nops_text(wait_states - kMost);
}

std::string message(const Threat& threat, const Need& need, u32 age,
                    const wave::Operation& second) {
  std::string subject;
  if (threat.registers.count != 0) {
    const auto used = shared(second.reads, threat.registers);
    const auto written = shared(second.writes, threat.registers);
    subject = registers_text(used.value_or(written.value_or(threat.registers))) + " is ";
  }
  return fmt::format("{}{} {} wait state{} after {}, but needs {}; {} before it would do", subject,
                     need.use, age, age == 1 ? "" : "s", need.cause, need.wait_states,
                     nops_text(need.wait_states - age));
}

class Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(const CheckerSetup& setup) : setup_(setup) {}

  void begins(const wave::PreparedLaunch&, wave::Dim3, u32 waves) override {
    waves_.resize(waves);
    for (std::vector<Live>& live : waves_) live.clear();
  }

  void instruction(const wave::Site& site, const wave::Note& base, wave::LaneMask exec) override {
    const auto& note = static_cast<const HazardNote&>(base);
    std::vector<Live>& live = waves_[site.wave.wave];
    // Goes on as if the missing wait states had been there, so that one fault gives one finding.
    const u32 missing = report_the_worst(site, note.facts, live, exec);
    std::size_t kept = 0;
    for (const Live& one : live)
      if (const auto age = age_after(note.facts, *one.threat, one.age + missing))
        live[kept++] = {one.first, one.threat, *age};
    live.resize(kept);
    for (const Threat& threat : note.threats) live.push_back({&note.facts, &threat, 0});
    if (note.is_exit) live.clear();
  }

 private:
  struct Live {
    const Timing* first;
    const Threat* threat;
    u32 age;  // in wait states
  };

  // Returns how many wait states are missing.
  u32 report_the_worst(const wave::Site& site, const Timing& second, const std::vector<Live>& live,
                       wave::LaneMask exec) {
    const Live* worst = nullptr;
    Need worst_need;
    u32 missing = 0;
    for (const Live& one : live) {
      const Need need = need_between(setup_.target, *one.first, *one.threat, second);
      if (need.wait_states <= one.age + missing) continue;
      worst = &one;
      worst_need = need;
      missing = need.wait_states - one.age;
    }
    if (worst == nullptr) return 0;
    const wave::Operation& first = *worst->first->operation;
    setup_.sink.report({finding::Kind::hazard, site, exec, first.address}, [&] {
      return Sink::Description{message(*worst->threat, worst_need, worst->age, site.operation),
                               fmt::format("it follows `{}`", first.instruction.text)};
    });
    return missing;
  }

  CheckerSetup setup_;
  std::vector<std::vector<Live>> waves_;
};

class HazardChecker : public Surveyor<HazardNote> {
 public:
  explicit HazardChecker(const CheckerSetup& setup) : setup_(setup) {}

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    if (!has_wait_states(setup_.target)) return nullptr;
    return std::make_unique<Follower>(setup_);
  }

  void survey(std::span<const wave::Operation* const> operations) override {
    if (!has_wait_states(setup_.target)) return;
    CodeGraph code(operations);
    timings_.clear();
    for (const wave::Operation* operation : operations)
      timings_.push_back(timing_of(setup_.target, *operation));
    for (CodeGraph::Index at = 0; at < code.size(); ++at)
      for (const Threat& threat : threats_of(timings_[at])) survey_from(code, at, threat);
  }

 private:
  void survey_from(CodeGraph& code, CodeGraph::Index start, const Threat& threat) {
    bool is_suspect = false;
    const auto& region = code.walk(start, [&](auto at, u32 age) {
      const Need need = need_between(setup_.target, timings_[start], threat, timings_[at]);
      is_suspect = is_suspect || need.wait_states > age;
      return age_after(timings_[at], threat, age);
    });
    if (!is_suspect) return;
    note_for(code, start, timings_[start]).threats.push_back(threat);
    for (const CodeGraph::Index at : region) note_for(code, at, timings_[at]);
  }

  CheckerSetup setup_;
  std::vector<Timing> timings_;  // of the code being surveyed
};

}  // namespace

std::unique_ptr<wave::Observer> make_hazard_checker(const CheckerSetup& setup) {
  return std::make_unique<HazardChecker>(setup);
}

}  // namespace wavecheck::check
