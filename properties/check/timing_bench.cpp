#include "properties/check/timing_bench.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/check/progress/barrier_divergence.hpp"
#include "model/check/waits/hazard.hpp"
#include "model/check/waits/missing_wait.hpp"
#include "model/check/waits/static_faults.hpp"
#include "properties/wave/rig.hpp"

namespace wavecheck::check {
namespace {

void add_line(std::string& verdict, finding::Kind kind, finding::Symptom symptom,
              const std::string& message) {
  verdict.append(verdict.empty() ? "" : "\n").append(name_of(kind));
  if (symptom != finding::Symptom::none) verdict.append(" (").append(name_of(symptom)).append(")");
  verdict.append(": ").append(message);
}

// Comes after the checkers. It sees whether they have made a note, and lints the code.
struct Spy : wave::Observer {
  const CheckerSetup& setup;
  bool saw_a_note = false;
  Modes inherited;
  std::string lint;

  explicit Spy(const CheckerSetup& of) : setup(of) {}

  void survey(std::span<const wave::Operation* const> operations) override {
    for (const StaticFault& fault : static_faults_in(setup.target, setup.selection, operations,
                                                     operations[0]->address, inherited))
      add_line(lint, fault.kind, fault.symptom, fault.message);
  }
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    saw_a_note = saw_a_note || !operation.listeners.empty();
    return nullptr;
  }
};

struct Outcome {
  std::string verdict, lint;
  bool watched;
};

Outcome run(std::string_view target, std::string_view checks, std::string code, unsigned waves,
            unsigned wave_size = 0) {
  wave::Rig rig(target);
  if (wave_size != 0) rig.launch.descriptor.wave32 = wave_size == 32;
  rig.launch.work_items = rig.launch.workgroup_size = {waves * rig.lane_count()};
  Sink sink(
      [](std::span<const u64> path) {
        return finding::Location{.source = {"k", "k.s", static_cast<u32>(path[0])}};
      },
      {});
  const CheckerSetup setup{target_named(target), rig.memory(), sink, Selection::parse(checks)};
  const auto hazards = make_hazard_checker(setup);
  const auto waits = make_missing_wait_checker(setup);
  Spy spy(setup);
  rig.observers = {hazards.get(), &spy};
  if (checks != "hazard") rig.observers.insert(rig.observers.begin(), waits.get());
  const auto barriers = make_barrier_divergence_checker(setup);
  if (checks == "barrier-divergence") rig.observers = {barriers.get()};
  code = "s_mov_b32 m0, 0; v_lshlrev_b32 v0, 2, v0; s_nop 7;" + code + "; s_endpgm";
  std::ranges::replace(code, ';', '\n');
  rig.run_bare(code);

  std::string verdict;
  for (const finding::Finding& finding : sink.findings())
    add_line(verdict, finding.kind, finding.symptom, finding.message);
  return {verdict, spy.lint, spy.saw_a_note};
}

}  // namespace

std::string verdict_of(std::string_view target, std::string_view checks, std::string code,
                       unsigned waves) {
  return run(target, checks, std::move(code), waves).verdict;
}

std::string agreed_verdict_of(std::string_view target, std::string code, unsigned wave_size) {
  const Outcome outcome = run(target, "hazard,missing-wait", std::move(code), 1, wave_size);
  if (outcome.lint != outcome.verdict)
    throw std::runtime_error("a run says '" + outcome.verdict + "', and lint '" + outcome.lint +
                             "'");
  return outcome.verdict;
}

bool is_watched(std::string_view target, std::string_view checks, std::string code) {
  return run(target, checks, std::move(code), 1).watched;
}

}  // namespace wavecheck::check
