#include "model/check/waits/hazard.hpp"

#include "model/check/common/code_graph.hpp"
#include "model/check/waits/wait_states.hpp"

namespace wavecheck::check {
namespace {

using wave::Operation;

struct HazardNote : wave::Note {
  bool is_exit = false;
  std::vector<Threat> threats;  // those that some path runs into
};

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
    const u32 missing = report_the_worst(site, site.operation, live, exec);
    std::size_t kept = 0;
    for (const Live& one : live)
      if (const auto age = age_after(site.operation, *one.threat, one.age + missing))
        live[kept++] = {one.first, one.threat, *age};
    live.resize(kept);
    for (const Threat& threat : note.threats) live.push_back({&site.operation, &threat, 0});
    if (note.is_exit) live.clear();
  }

 private:
  struct Live {
    const Operation* first;
    const Threat* threat;
    u32 age;  // in wait states
  };

  // Returns how many wait states are missing.
  u32 report_the_worst(const wave::Site& site, const Operation& second,
                       const std::vector<Live>& live, wave::LaneMask exec) {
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
    const Operation& first = *worst->first;
    setup_.sink.report({finding::Kind::hazard, site, exec, first.address}, [&] {
      return Sink::Description{
          hazard_message(*worst->threat, worst_need, worst->age, site.operation),
          hazard_note(first)};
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
    if (!setup_.target.hazards.need_wait_states) return nullptr;
    return std::make_unique<Follower>(setup_);
  }

  void survey(std::span<const Operation* const> operations) override {
    if (!setup_.target.hazards.need_wait_states) return;
    CodeGraph code(operations);
    for (CodeGraph::Index at = 0; at < code.size(); ++at)
      for (const Threat& threat : threats_of(code[at])) survey_from(code, at, threat);
  }

 private:
  void survey_from(CodeGraph& code, CodeGraph::Index start, const Threat& threat) {
    bool is_suspect = false;
    const auto& region = code.walk(start, [&](auto at, u32 age) {
      const Need need = need_between(setup_.target, code[start], threat, code[at]);
      is_suspect = is_suspect || need.wait_states > age;
      return age_after(code[at], threat, age);
    });
    if (!is_suspect) return;
    note_for(code, start).threats.push_back(threat);
    for (const CodeGraph::Index at : region) note_for(code, at);
  }

  CheckerSetup setup_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_hazard_checker(const CheckerSetup& setup) {
  return std::make_unique<HazardChecker>(setup);
}

}  // namespace wavecheck::check
