#include "crosscheck/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "crosscheck/conversions.hpp"
#include "model/target/unsupported.hpp"
#include "properties/harness/parallel.hpp"

namespace wavecheck::crosscheck {
namespace {

using harness::Buffer;
using Kind = Verdict::Kind;
using Mistake = std::optional<std::string>;

Mistake first_difference(std::span<const Buffer> card, std::span<const Buffer> model) {
  for (std::size_t buffer = 0; buffer < card.size(); ++buffer) {
    for (std::size_t i = 0; i < card[buffer].pieces.size(); ++i) {
      const auto& [offset, bytes] = card[buffer].pieces[i];
      const auto [ours, theirs] = std::ranges::mismatch(bytes, model[buffer].pieces[i].bytes);
      if (ours == bytes.end()) continue;
      return fmt::format("{}: byte {} is {:#04x} on the card, and {:#04x} on the model\n",
                         card[buffer].name, offset + static_cast<std::size_t>(ours - bytes.begin()),
                         std::to_integer<int>(*ours), std::to_integer<int>(*theirs));
    }
  }
  return std::nullopt;
}

Mistake fault_of(const CardRun& run) {
  return run.fault ? Mistake("it faulted: " + *run.fault + '\n') : std::nullopt;
}

std::string account(const char* party, const Mistake& mistake) {
  return fmt::format("on the {}, {}", party, mistake.value_or("it agrees with the reference\n"));
}

Verdict judge_conversions(const Trial& trial, const CardRun& on_card) {
  Mistake mistake = fault_of(on_card);
  if (!mistake)
    mistake =
        wrong_conversions(trial.on_card, on_card.buffers_after(trial.family->job(trial.on_card)));
  return mistake ? Verdict{.kind = Kind::card, .report = account("card", mistake)} : Verdict{};
}

// A module has the trials of one family and target, unless the file was edited.
using ModuleKey = std::pair<std::string, const Target*>;

std::map<ModuleKey, std::string> code_for_model(const Results& results,
                                                const harness::Headers& kernels) {
  std::map<ModuleKey, std::vector<Trial>> modules;
  for (const Trial& trial : results.trials)
    if (trial.family != &conversions_family())
      modules[{trial.module, trial.target}].push_back(trial);
  const std::vector list(modules.begin(), modules.end());
  std::vector<std::string> objects = harness::in_parallel(list.size(), 0, [&](std::size_t i) {
    const auto& [module, target] = list[i].first;
    if (results.card->target != nullptr) return results.code.at(module);
    const std::string text = module_texts(list[i].second, Side::model).at(module);
    return harness::compile(kernels, {&text, 1}, *target);
  });
  std::map<ModuleKey, std::string> code;
  for (std::size_t i = 0; i < list.size(); ++i) code[list[i].first] = std::move(objects[i]);
  return code;
}

}  // namespace

Verdict judge(const Trial& trial, const CardRun& on_card, const harness::Outcome& on_model) {
  const harness::Job job = trial.family->job(trial.on_card);
  // The data are the same on both sides, but the bounds and the owners are each machine's own.
  const auto mistake_in = [&](const harness::Case& tested, std::span<const Buffer> after) {
    return harness::compare(job, after, trial.family->expectations(tested, job));
  };
  const std::vector<Buffer> card_buffers = on_card.buffers_after(job);
  const Mistake card = on_card.fault ? fault_of(on_card) : mistake_in(trial.on_card, card_buffers);
  const std::optional<harness::Failure> fault = harness::fault_in(on_model);
  const Mistake model = fault ? fault->report : mistake_in(trial.on_model(), on_model.buffers);

  Verdict verdict;
  if (card || model) {
    verdict.kind = !model ? Kind::card : !card ? Kind::model : Kind::kernel;
    if (fault && fault->kind == harness::Failure::Kind::finding) verdict.kind = Kind::finding;
    verdict.report = account("card", card) + account("model", model);
  }
  verdict.held_to_bits =
      trial.on_card.machine->target != nullptr && on_model.is_exact && !fault && !on_card.fault;
  if (!verdict.held_to_bits) return verdict;
  if (const Mistake difference = first_difference(card_buffers, on_model.buffers)) {
    if (verdict.kind == Kind::agreed) verdict.kind = Kind::model;
    verdict.report += "every instruction is exact, yet " + *difference;
  }
  return verdict;
}

std::vector<Verdict> judge_all(const Results& results, const harness::Headers& kernels,
                               const std::function<void(std::size_t)>& on_progress) {
  const std::map<ModuleKey, std::string> code = code_for_model(results, kernels);
  const auto verdict_of = [&](const Trial& trial, const CardRun& run) -> Verdict {
    if (run.skipped) return {.kind = Kind::skipped, .report = *run.skipped + '\n'};
    if (trial.family == &conversions_family()) return judge_conversions(trial, run);
    try {
      return judge(trial, run,
                   harness::run_on_model(trial.family->job(trial.on_model()),
                                         code.at({trial.module, trial.target}), *trial.target,
                                         trial.on_card.schedule_seed));
    } catch (const Unsupported& error) {
      return {.kind = Kind::unsupported, .report = fmt::format("{}\n", error.what())};
    }
  };
  std::mutex mutex;
  std::size_t judged = 0;
  return harness::in_parallel(results.trials.size(), 0, [&](std::size_t i) {
    Verdict verdict = verdict_of(results.trials[i], results.runs[i]);
    const std::scoped_lock lock(mutex);
    if (on_progress) on_progress(++judged);
    return verdict;
  });
}

}  // namespace wavecheck::crosscheck
