#include "properties/check/timing_bench.hpp"

#include <algorithm>

#include "model/check/waits/hazard.hpp"
#include "model/check/waits/missing_wait.hpp"
#include "properties/wave/rig.hpp"

namespace wavecheck::check {
namespace {

// Comes after the checker, and sees whether that has made a note.
struct Spy : wave::Observer {
  bool saw_a_note = false;

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    saw_a_note = saw_a_note || !operation.listeners.empty();
    return nullptr;
  }
};

struct Outcome {
  std::string verdict;
  bool watched;
};

Outcome run(std::string_view target, std::string_view checks, std::string code, unsigned waves) {
  wave::Rig rig(target);
  rig.launch.work_items = rig.launch.workgroup_size = {waves * rig.lane_count()};
  Sink sink(
      [](std::span<const u64> path) {
        return finding::Location{.source = {"k", "k.s", static_cast<u32>(path[0])}};
      },
      {});
  const CheckerSetup setup{target_named(target), rig.memory(), sink, Selection::parse(checks)};
  const auto checker =
      checks == "hazard" ? make_hazard_checker(setup) : make_missing_wait_checker(setup);
  Spy spy;
  rig.observers = {checker.get(), &spy};
  code = "s_mov_b32 m0, 0; v_lshlrev_b32 v0, 2, v0; s_nop 7;" + code + "; s_endpgm";
  std::ranges::replace(code, ';', '\n');
  rig.run_bare(code);

  std::string verdict;
  for (const finding::Finding& finding : sink.findings())
    verdict.append(verdict.empty() ? "" : "\n")
        .append(name_of(finding.kind))
        .append(": ")
        .append(finding.message);
  return {verdict, spy.saw_a_note};
}

}  // namespace

std::string verdict_of(std::string_view target, std::string_view checks, std::string code,
                       unsigned waves) {
  return run(target, checks, std::move(code), waves).verdict;
}

bool is_watched(std::string_view target, std::string_view checks, std::string code) {
  return run(target, checks, std::move(code), 1).watched;
}

}  // namespace wavecheck::check
