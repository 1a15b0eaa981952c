#include "crosscheck/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "crosscheck/conversions.hpp"
#include "fuzz/subject/alarm.hpp"
#include "harness/parallel.hpp"
#include "model/finding/text.hpp"
#include "model/target/unsupported.hpp"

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

bool is_amd(const Trial& trial) { return trial.on_card.machine->target != nullptr; }

// The data are the same on both sides, but the bounds and the owners are each machine's own.
Mistake mistake_in(const Trial& trial, const harness::Case& tested, const harness::Job& job,
                   std::span<const Buffer> after) {
  return harness::compare(job, after, trial.family->expectations(tested, job));
}

Verdict blame(const Trial& trial, const Mistake& card, const Mistake& model,
              const std::optional<harness::Failure>& fault) {
  if (!card && !model) return {};
  Verdict verdict{.kind = !model  ? Kind::card
                          : !card ? Kind::model
                                  : Kind::kernel,
                  .report = account("card", card) + account("model", model)};
  if (fault && fault->kind == harness::Failure::Kind::finding) verdict.kind = Kind::finding;
  if (verdict.kind == Kind::card && is_amd(trial))
    verdict.report +=
        "both ran the same code: if the card is sound, the model misses what it does\n";
  return verdict;
}

// The card is still held to the reference.
Verdict without_model(const Mistake& card, const Unsupported& error) {
  return {.kind = card ? Kind::card : Kind::unsupported,
          .report = account("card", card) +
                    account("model", fmt::format("it is unsupported: {}\n", error.what()))};
}

using Model = std::function<harness::Outcome(const harness::Case&)>;

Verdict judge_family(const Trial& trial, const CardRun& on_card, const Model& model) {
  try {
    return judge(trial, on_card, model(trial.on_model()));
  } catch (const Unsupported& error) {
    if (on_card.fault) return without_model(fault_of(on_card), error);
    const harness::Job job = trial.family->job(trial.on_card);
    return without_model(mistake_in(trial, trial.on_card, job, on_card.buffers_after(job)), error);
  }
}

// The model is too slow for all floats. One block that an AMD card got wrong tells whether the
// fault is in the code that both run.
Verdict judge_conversions(const Trial& trial, const CardRun& on_card, const Model& model) {
  const std::optional<WrongBlocks> card =
      on_card.fault ? WrongBlocks{.report = fault_of(on_card).value_or("")}
                    : wrong_conversions(trial.on_card,
                                        on_card.buffers_after(trial.family->job(trial.on_card)));
  if (!card) return {};
  if (!is_amd(trial)) return {.kind = Kind::card, .report = account("card", card->report)};
  try {
    const harness::Case block = one_block_of(trial.on_card, card->first);
    const harness::Outcome outcome = model(block);
    if (const auto fault = harness::fault_in(outcome))
      return blame(trial, card->report, fault->report, fault);
    const std::optional<WrongBlocks> wrong = wrong_conversions(block, outcome.buffers);
    return blame(trial, card->report, wrong ? Mistake(wrong->report) : std::nullopt, {});
  } catch (const Unsupported& error) {
    return without_model(card->report, error);
  }
}

// A module has the trials of one family and target, unless the file was edited.
using ModuleKey = std::pair<std::string, const Target*>;

std::map<ModuleKey, std::string> code_for_model(const Results& results,
                                                const harness::Headers& kernels) {
  std::map<ModuleKey, std::vector<Trial>> modules;
  for (const Trial& trial : results.trials)
    if (trial.family != &conversions_family() || is_amd(trial))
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
  const std::vector<Buffer> card_buffers = on_card.buffers_after(job);
  const Mistake card =
      on_card.fault ? fault_of(on_card) : mistake_in(trial, trial.on_card, job, card_buffers);
  const std::optional<harness::Failure> fault = harness::fault_in(on_model);
  const Mistake model =
      fault ? fault->report : mistake_in(trial, trial.on_model(), job, on_model.buffers);

  Verdict verdict = blame(trial, card, model, fault);
  verdict.held_to_bits = is_amd(trial) && on_model.is_exact && !fault && !on_card.fault;
  if (!verdict.held_to_bits) return verdict;
  if (const Mistake difference = first_difference(card_buffers, on_model.buffers)) {
    if (verdict.kind == Kind::agreed) verdict.kind = Kind::model;
    verdict.report += "every instruction is exact, yet " + *difference;
  }
  return verdict;
}

std::vector<Verdict> judge_all(const Results& results, const harness::Headers& kernels,
                               toolchain::Seconds timeout,
                               const std::function<void(std::size_t)>& on_progress) {
  const std::map<ModuleKey, std::string> code = code_for_model(results, kernels);
  const auto verdict_of = [&](const Trial& trial, const CardRun& run) -> Verdict {
    if (run.skipped) return {.kind = Kind::skipped, .report = *run.skipped + '\n'};
    const Model model = [&](const harness::Case& tested) {
      try {
        return harness::run_on_model(trial.family->job(tested),
                                     code.at({trial.module, trial.target}), *trial.target,
                                     tested.schedule_seed, fuzz::Alarm(timeout, {}).token());
      } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(
            finding::printable(fmt::format("the code of {}: {}", trial.module, error.what())));
      }
    };
    return trial.family == &conversions_family() ? judge_conversions(trial, run, model)
                                                 : judge_family(trial, run, model);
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
