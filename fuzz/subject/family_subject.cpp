#include "fuzz/subject/family_subject.hpp"

#include <algorithm>
#include <atomic>
#include <random>

#include "fuzz/compile/code_cache.hpp"
#include "fuzz/subject/alarm.hpp"
#include "harness/generators.hpp"
#include "harness/model_runner.hpp"
#include "harness/saved_case.hpp"
#include "model/finding/text.hpp"
#include "model/target/unsupported.hpp"
#include "toolchain/compiler.hpp"

namespace wavecheck::fuzz {
namespace {

using Outcome = Verdict::Outcome;
using Runner = std::optional<harness::ModelRunner>;  // the problems of a config share one

constexpr std::size_t kConfigsAtOnce = 32;
constexpr std::uint64_t kScheduleSeeds = 1000;

// The nearest problem that these ranges hold.
Problem fitted(const Problem& problem, const harness::ProblemSpace& space) {
  Problem near;
  for (const harness::Range& range : space.ranges) {
    const std::int64_t value = std::max(problem.integer_or(range.name, range.least), range.least);
    near.set(range.name, value - (value - range.least) % range.step);
  }
  return near;
}

// A slip in a case that someone has edited would otherwise leave a default in force.
template <class Named>
void allow_only(const harness::Settings& settings, const std::vector<Named>& known,
                const std::string& place) {
  for (const auto& entry : settings.entries())
    if (std::ranges::count(known, entry.name, &Named::name) == 0)
      throw std::invalid_argument(finding::printable(place + "." + entry.name + ": unknown key"));
}

class FamilySubject : public Subject {
 public:
  FamilySubject(const harness::Family& family, const Target& target, FamilyOptions options)
      : family_(family),
        machine_(harness::machine_for(target)),
        options_(std::move(options)),
        cache_(options_.cache, family.headers, target) {}

  [[nodiscard]] bool accepts(const Config& config) const override { return !refusal_of(config); }
  [[nodiscard]] std::size_t batch_size() const override { return kConfigsAtOnce; }

  void prepare(std::span<const Config> configs, const std::stop_token& stop) override {
    std::vector<std::string> texts;
    for (const Config& config : configs) texts.push_back(family_.text(config, machine_));
    try {
      cache_.add(texts, lines_, stop);
    } catch (const toolchain::CompileError&) {
      return;  // each is then compiled alone, which shows whose error it is
    }
  }

  Verdict test(const Config& config, const Failure* like, const std::stop_token& stop) override {
    return run_all(trials_for(harness::with_formats_pinned(config, machine_), like), like, stop);
  }

  Verdict run(const Trial& trial, const std::stop_token& stop) override {
    allow_only(trial.config, family_.space, "config");
    if (const auto refusal = family_.refusal(trial.config, machine_))
      return {.outcome = Outcome::invalid, .reason = refusal->reason + '\n'};
    allow_only(trial.problem, family_.problems(trial.config, machine_).ranges, "problem");
    return run_all({trial}, nullptr, stop);
  }

  std::string point_at_wrong_result(const Trial& trial, const std::filesystem::path& stem,
                                    const std::stop_token& stop) override {
    return point_at_mismatch(family_, {&machine_, trial.config, trial.problem, trial.schedule_seed},
                             cache_.get(family_.text(trial.config, machine_), stop), stem);
  }

  [[nodiscard]] std::vector<Problem> smaller_problems(const Trial& trial) const override {
    const harness::ProblemSpace space = family_.problems(trial.config, machine_);
    return harness::smaller_problems(fitted(trial.problem, space), space);
  }

 private:
  [[nodiscard]] std::optional<harness::Refusal> refusal_of(const Config& config) const {
    const std::optional<harness::Refusal> refusal = family_.refusal(config, machine_);
    return refusal ? refusal : options_.constraints.refusal(config);
  }

  // They depend on the seed and the config alone, so not on the shard or the thread.
  [[nodiscard]] std::vector<Trial> trials_for(const Config& config, const Failure* like) const {
    const std::string text = harness::to_text(config) + std::to_string(options_.seed);
    std::seed_seq seeds(text.begin(), text.end());
    std::mt19937_64 random(seeds);
    const harness::ProblemSpace space = family_.problems(config, machine_);

    std::vector<Trial> trials;
    if (like != nullptr)
      if (Problem near = fitted(like->trial.problem, space); space.is_valid(near))
        trials.push_back({config, std::move(near), like->trial.schedule_seed});
    for (std::size_t i = 0; i < options_.cases; ++i) {
      Problem problem = harness::draw_problem(space, random());
      trials.push_back({config, std::move(problem), random() % kScheduleSeeds});
    }
    for (const auto& [dimensions, problem] : options_.given_problems)
      if (config.word_or("pooling_dim", "2d") == dimensions) trials.push_back({config, problem, 0});
    return trials;
  }

  // Most configs pass in silence, and need no source lines. One that does not is run again with
  // them, since they decide what is shown, what is suppressed and which findings are one.
  Verdict run_all(const std::vector<Trial>& trials, const Failure* like,
                  const std::stop_token& stop) {
    const std::string text = family_.text(trials.front().config, machine_);
    if (const std::optional<std::string> code = cache_.find_without_lines(text)) {
      Verdict verdict = run_on(*code, trials, like, stop);
      if (verdict.outcome != Outcome::failed && verdict.checked.findings.empty() &&
          verdict.checked.suppressed.empty())
        return verdict;
      lines_ = harness::SourceLines::with;
    }
    // An accepted config that does not compile or launch fails too: then the rules are wrong.
    std::string code;
    try {
      code = cache_.get(text, stop);
    } catch (const toolchain::CompileError& error) {
      if (died_of_a_stop(stop)) return {Outcome::stopped};
      return failure_of(trials.front(), kCompileError, error.what());
    }
    return run_on(code, trials, like, stop);
  }

  Verdict run_on(const std::string& code, const std::vector<Trial>& trials, const Failure* like,
                 const std::stop_token& stop) const {
    Verdict all;
    Runner runner;
    for (const Trial& trial : trials) {
      const bool is_fresh = !runner;
      Verdict verdict = run_one(trial, code, runner, stop);
      if (verdict.outcome == Outcome::failed) {
        runner.reset();
        // A saved case replays on a device of its own. If it passes there, it has failed all the
        // same.
        if (Runner own; !is_fresh)
          if (Verdict again = run_one(trial, code, own, stop); again.outcome == Outcome::failed)
            verdict = std::move(again);
      }
      all.add(stop.stop_requested() ? Verdict{Outcome::stopped} : verdict);
      if (all.is_settled(like)) break;
    }
    return all;
  }

  Verdict run_one(const Trial& trial, const std::string& code, Runner& runner,
                  const std::stop_token& stop) const {
    harness::CaseRun ran;
    try {
      if (!runner) runner.emplace(code, *machine_.target, trial.schedule_seed, options_.checks);
      ran = harness::run_case(family_, {&machine_, trial.config, trial.problem}, *runner,
                              Alarm(options_.timeout, stop).token());
    } catch (const Unsupported& error) {
      return failure_of(trial, kUnsupportedKind, error.what());
    } catch (const std::invalid_argument& refused) {
      return failure_of(trial, kAbort, refused.what());
    }
    const auto is_kept = [&](const std::string& name) {
      return options_.checks.filter.keeps_kernel(name);
    };
    if (!ran.kernels.empty() && std::ranges::none_of(ran.kernels, is_kept))
      throw std::invalid_argument("--kernel fits none of the kernels that ran, such as " +
                                  *ran.kernels.begin());
    Observation seen{{.launches = ran.launches,
                      .kernels = ran.kernels.size(),
                      .failing_warnings = options_.failing_warnings}};
    bool hangs = false;
    for (const finding::Finding& found : ran.findings) {
      if (found.suppressed) {
        ++seen.checked.suppressed[found.suppressed_by];
        continue;
      }
      seen.checked.findings.push_back(found);
      seen.text += to_text(found);
      hangs |= found.kind == finding::Kind::hang;
    }
    if (!hangs && (ran.abort || ran.mismatch)) {
      seen.other_kind = ran.abort ? kAbort : kWrongResult;
      seen.text += ran.abort ? *ran.abort : *ran.mismatch;
    }
    // The outermost call site is the instance's, whose line depends on how configs were grouped.
    return verdict_of(trial, std::move(seen), [](const finding::Finding& found) {
      return std::string(name_of(found.kind)) + ' ' + finding::place_of(found.location);
    });
  }

  const harness::Family& family_;
  const harness::Machine& machine_;
  FamilyOptions options_;
  CodeCache cache_;
  std::atomic<harness::SourceLines> lines_ = harness::SourceLines::without;  // of the next batch
};

}  // namespace

std::unique_ptr<Subject> make_family_subject(const harness::Family& family, const Target& target,
                                             FamilyOptions options) {
  return std::make_unique<FamilySubject>(family, target, std::move(options));
}

}  // namespace wavecheck::fuzz
