#include "properties/check/values/bench.hpp"

#include <algorithm>
#include <set>

#include "model/check/checkers.hpp"
#include "properties/support/catch.hpp"
#include "properties/wave/rig.hpp"

namespace wavecheck::check {
namespace {

finding::Location locate(std::span<const u64> path) {
  if (path.empty()) return {};
  return {.source = {"k", "k.s", static_cast<u32>(path[0])}};
}

std::string messages_at(wave::CpuLevel level, std::string_view target, std::string_view checks,
                        const std::string& code) {
  wave::Rig rig(target);
  rig.options.cpu_level = level;
  Sink sink(locate, {});
  const CheckerSetup setup{target_named(target), rig.memory(), sink, Selection::parse(checks)};
  const auto checkers = make_checkers(setup);
  for (const auto& checker : checkers) rig.observers.push_back(checker.get());
  sink.begin_launch("k");
  rig.run_bare("v_lshlrev_b32 v1, 2, v0\n" + code +
               "\nglobal_store_dword v1, v8, s[0:1]\ns_endpgm");
  sink.end_launch();

  constexpr u64 kBytes = 4 * wave::kMaxLanes, kHostAddress = 1 << 20;
  for (const auto& checker : checkers)
    checker->host_copy({wave::AccessKind::read, rig.buffer_address(), kBytes, "copy"},
                       {wave::AccessKind::write, kHostAddress, kBytes, "copy"});
  std::string text;
  for (const finding::Finding& found : sink.findings()) {
    text += (text.empty() ? "" : "\n") + found.message;
    for (const finding::Note& note : found.notes)
      if (note.message.starts_with("that infinity")) text += "; " + note.message;
  }
  return text;
}

}  // namespace

std::string messages_of(std::string_view target, std::string_view checks, std::string code) {
  std::ranges::replace(code, ';', '\n');
  std::set<std::string> verdicts;
  for (const wave::CpuLevel level : wave::cpu_levels_of_host())
    verdicts.insert(messages_at(level, target, checks, code));
  CAPTURE(verdicts);
  CHECK(verdicts.size() == 1);
  return *verdicts.begin();
}

}  // namespace wavecheck::check
