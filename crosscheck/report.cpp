#include "crosscheck/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "crosscheck/conversions.hpp"
#include "harness/verify.hpp"
#include "model/finding/text.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::crosscheck {
namespace {

using Kind = Verdict::Kind;

constexpr std::size_t kMostShown = 2;  // of each family and kind

const char* blame(Kind kind) {
  switch (kind) {
    case Kind::card: return "the card disagrees";
    case Kind::model: return "the model disagrees";
    case Kind::kernel: return "the card and the model both disagree with the reference";
    case Kind::finding: return "the model finds a fault in the kernel";
    case Kind::unsupported: return "the model cannot run it";
    default: return "the card could not run it";
  }
}

std::string how_to_replay(const Trial& trial, const std::optional<std::string>& kernels) {
  if (trial.family == &conversions_family()) return "";
  return fmt::format("on the model alone: wavecheck verify {}{}\n",
                     harness::replay_arguments(*trial.family, trial.on_model()),
                     kernels ? " --kernels " + toolchain::shell_word(*kernels) : "");
}

template <class... Cells>
std::string row_of(const Cells&... cells) {
  return fmt::format("{:<12} {:>7} {:>6} {:>6} {:>5} {:>6} {:>7} {:>8}\n", cells...);
}

std::string row_of_family(const harness::Family& family, const Results& results,
                          std::span<const Verdict> verdicts) {
  std::set<std::string> configs;
  std::map<Kind, std::size_t> counts;
  std::size_t cases = 0;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (results.trials[i].family != &family) continue;
    configs.insert(to_text(results.trials[i].on_card.config));
    ++counts[verdicts[i].kind];
    ++cases;
  }
  if (cases == 0) return "";
  return row_of(family.name, configs.size(), cases, counts[Kind::agreed], counts[Kind::card],
                counts[Kind::model], counts[Kind::kernel] + counts[Kind::finding],
                counts[Kind::unsupported] + counts[Kind::skipped]);
}

std::string agreed_conversions(const Results& results, std::span<const Verdict> verdicts) {
  std::map<std::string, std::uint64_t> floats;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const Trial& trial = results.trials[i];
    if (trial.family == &conversions_family() && verdicts[i].kind == Kind::agreed)
      floats[trial.on_card.config.word("dtype")] += floats_in(trial.on_card);
  }
  std::string lines;
  for (const auto& [dtype, count] : floats)
    lines += fmt::format("{} floats convert to {} as in the model\n", finding::with_commas(count),
                         dtype);
  return lines;
}

std::string lacks_of(const harness::Machine& card) {
  const auto has = [&](std::string_view prefix) {
    return std::ranges::any_of(card.matrix_shapes, [&](const harness::MatrixShape& shape) {
      return shape.mnemonic.starts_with(prefix);
    });
  };
  const bool has_ocp = card.target == nullptr || card.target->fp8 == Fp8Kind::ocp;
  std::string lacks = card.target == nullptr ? "AMD's machine code" : "other targets' machine code";
  for (const auto& [name, is_there] : {std::pair("MFMA", has("v_mfma")),
                                       {"WMMA", has("v_wmma")},
                                       {"FNUZ conversions", card.fnuz},
                                       {"OCP conversions", has_ocp},
                                       {"TDM", card.has_tdm}})
    if (!is_there) lacks += fmt::format(", {}", name);
  return lacks;
}

}  // namespace

std::string disagreements(const Results& results, std::span<const Verdict> verdicts,
                          const std::optional<std::string>& kernels) {
  std::string text;
  std::map<std::pair<const harness::Family*, Kind>, std::size_t> counts;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const Trial& trial = results.trials[i];
    const Verdict& verdict = verdicts[i];
    if (verdict.kind == Kind::agreed || ++counts[{trial.family, verdict.kind}] > kMostShown)
      continue;
    text += fmt::format("case {}, {}: {}\n{}{}\n", i + 1, trial.family->name, blame(verdict.kind),
                        verdict.report, how_to_replay(trial, kernels));
  }
  return text;
}

std::string summary(const Results& results, std::span<const Verdict> verdicts) {
  std::string text = fmt::format("{} ({}), driver {}\n{}\n\n", results.device, results.processor,
                                 results.driver, results.compiler);
  text += fmt::format("{:>55}\n", "-- who disagrees --");
  text += row_of("family", "configs", "cases", "agree", "card", "model", "kernel", "not run");
  for (const harness::Family* family : all_families())
    text += row_of_family(*family, results, verdicts);
  text += '\n' + agreed_conversions(results, verdicts);
  if (results.card->target != nullptr)
    text +=
        finding::counted(
            static_cast<std::uint64_t>(std::ranges::count(verdicts, true, &Verdict::held_to_bits)),
            "case") +
        " held the model to the card's very bits\n";
  if (results.device.starts_with("wavecheck model"))
    text += "wavecheck's own runtime stood in for the card: this says nothing of silicon\n";
  return text + fmt::format("this card cannot check: {}\n", lacks_of(*results.card));
}

}  // namespace wavecheck::crosscheck
