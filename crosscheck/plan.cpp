#include "crosscheck/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "crosscheck/conversions.hpp"
#include "fuzz/campaign/saved_case.hpp"
#include "harness/generators.hpp"
#include "harness/sampling.hpp"

namespace wavecheck::crosscheck {
namespace {

using harness::Config;
using harness::Family;
using harness::Machine;

// Kernels share the compiler's start, yet every core gets work.
constexpr std::size_t kConfigsPerModule = 8;

// What the model runs beside a card. For NVIDIA's, the targets that take the config take turns.
const Target* target_beside(const Machine& card, const Family& family, const Config& config,
                            std::size_t turn) {
  if (card.target != nullptr) return card.target;
  const std::span<const Target> targets = representative_targets();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Target& target = targets[(turn + i) % targets.size()];
    if (!family.refusal(config, harness::machine_for(target))) return &target;
  }
  return nullptr;
}

void add_generated(std::vector<Trial>& trials, const Family& family, const Machine& card,
                   const Selection& selection) {
  const harness::Budget& asked = selection.budget;
  const std::size_t cases = asked.cases != 0 ? asked.cases : family.budget.cases;
  const std::size_t configs = asked.configs != 0 ? asked.configs : family.budget.configs;
  std::vector<Trial> kernels;
  for (Config& config :
       harness::sample_configs(family, card, std::min(configs, cases), selection.seed))
    if (const Target* target = target_beside(card, family, config, kernels.size()))
      kernels.push_back({&family, {&card, std::move(config)}, target});

  std::mt19937_64 random(selection.seed);
  for (std::size_t i = 0; i < cases && !kernels.empty(); ++i) {
    Trial& trial = trials.emplace_back(kernels[i % kernels.size()]);
    harness::Case& tested = trial.on_card;
    tested.problem = harness::draw_problem(family.problems(tested.config, card), random());
  }
}

std::vector<Trial> generated_trials(const Selection& selection, const Machine& card) {
  std::vector<Trial> trials;
  for (const Family* family : all_families()) {
    if (!selection.families.empty() && std::ranges::count(selection.families, family->name) == 0)
      continue;
    if (family != &conversions_family()) {
      add_generated(trials, *family, card, selection);
      continue;
    }
    for (harness::Case& tested : conversion_cases(card, selection.blocks)) {
      const Target* target = target_beside(card, *family, tested.config, 0);
      trials.push_back({family, std::move(tested), target});
    }
  }
  return trials;
}

void add_saved(std::vector<std::vector<Trial>>& plans, std::span<const Machine* const> cards,
               const fuzz::SavedCase& saved) {
  if (saved.origin.family.empty())
    throw std::invalid_argument(
        fmt::format("this is a failure of a whole program, which checks itself: on the GPU, build "
                    "{} with -D for each of {}",
                    saved.origin.name(), to_text(saved.failure.trial.config)));
  const Family& family = family_named(saved.origin.family);
  const Target& found_on = target_named(saved.origin.arch);
  const auto& [unpinned, problem, seed, arguments] = saved.failure.trial;
  const Config config = harness::with_formats_pinned(unpinned, harness::machine_for(found_on));

  std::optional<harness::Refusal> refusal;
  bool is_taken = false;
  for (std::size_t i = 0; i < cards.size(); ++i) {
    const Target* target = cards[i]->target != nullptr ? cards[i]->target : &found_on;
    refusal = family.refusal(config, *cards[i]);
    if (!refusal) refusal = family.refusal(config, harness::machine_for(*target));
    if (refusal) continue;
    plans[i].push_back({&family, {cards[i], config, problem, seed}, target});
    family.job(plans[i].back().on_card);  // refuses a bad problem while the file is known
    is_taken = true;
  }
  if (!is_taken)
    throw std::invalid_argument(fmt::format("on {} its config breaks the rule {}: {}",
                                            cards.back()->name, refusal->rule, refusal->reason));
}

void name_modules(std::vector<Trial>& trials) {
  std::map<std::string, std::map<std::string, std::size_t>> places;  // of the configs in each group
  for (Trial& trial : trials) {
    const std::string group = fmt::format("{}_{}", trial.family->name, trial.target->name);
    auto& configs = places[group];
    const auto [config, is_new] = configs.emplace(to_text(trial.on_card.config), configs.size());
    trial.module = fmt::format("{}_{}", group, config->second / kConfigsPerModule);
  }
}

}  // namespace

std::vector<std::vector<Trial>> plan(const Selection& selection,
                                     std::span<const Machine* const> cards) {
  for (const std::string& name : selection.families) family_named(name);
  std::vector<std::vector<Trial>> plans(cards.size());
  for (const std::filesystem::path& path : selection.saved) {
    const fuzz::SavedCase saved = fuzz::load_case(path);
    try {
      add_saved(plans, cards, saved);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}: {}", path.string(), error.what()));
    }
  }
  for (std::size_t i = 0; i < cards.size(); ++i) {
    if (selection.saved.empty()) plans[i] = generated_trials(selection, *cards[i]);
    name_modules(plans[i]);
  }
  if (std::ranges::all_of(plans, &std::vector<Trial>::empty))
    throw std::invalid_argument("these cards have none of these families");
  // The others would pass for it.
  for (const std::string& name : selection.families)
    if (std::ranges::none_of(plans, [&](const std::vector<Trial>& trials) {
          return std::ranges::count(trials, &family_named(name), &Trial::family) != 0;
        }))
      throw std::invalid_argument("none of these cards has the family " + name);
  return plans;
}

}  // namespace wavecheck::crosscheck
