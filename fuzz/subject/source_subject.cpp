#include "fuzz/subject/source_subject.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "fuzz/compile/digest.hpp"
#include "fuzz/compile/macros.hpp"
#include "fuzz/compile/program_builder.hpp"
#include "fuzz/subject/alarm.hpp"
#include "model/finding/text.hpp"
#include "model/saved/folder.hpp"

namespace wavecheck::fuzz {
namespace {

using Outcome = Verdict::Outcome;

constexpr std::size_t kMostReportBytes = 8192;

// A compiler has what matters at the start.
std::string first_part(const std::string& text) {
  return text.size() <= kMostReportBytes ? text : text.substr(0, kMostReportBytes) + "[...]\n";
}

Verdict refused(const harness::Refusal& refusal) {
  return {.outcome = Outcome::invalid, .reason = refusal.rule + ": " + refusal.reason + '\n'};
}

class SourceSubject : public Subject {
 public:
  explicit SourceSubject(SourceOptions options)
      : options_(std::move(options)),
        builder_(options_.recipe, options_.cache, options_.many_configs) {}

  [[nodiscard]] bool accepts(const Config& config) const override {
    return !options_.constraints.refusal(config);
  }

  // Those that are named nowhere: not in the source, its headers, the arguments or a value.
  std::vector<std::string> unused_parameters(const Space& space,
                                             const std::stop_token& stop) override {
    std::string text = toolchain::read_file(options_.recipe.source);
    for (const Arguments& words :
         {options_.recipe.arguments, options_.problems.arguments.value_or(Arguments{})})
      for (const std::string& word : words) text.append(" ").append(word);
    for (const Axis& axis : space.axes)
      for (std::uint64_t i = 0; !axis.is_range() && i < axis.size(); ++i)
        text.append(" ").append(harness::to_text(axis[i]));
    std::vector<std::string> unused = space.names();
    const auto is_named = [&](const std::string& name) { return has_word(text, name); };
    std::erase_if(unused, is_named);
    if (unused.empty()) return {};
    text = builder_.whole_text(stop);
    if (text.empty()) return {};
    std::erase_if(unused, is_named);
    return unused;
  }

  Verdict test(const Config& config, const Failure* like, const std::stop_token& stop) override {
    if (options_.problems.empty()) return run_all({{config, {}, options_.seed}}, like, stop);
    // They depend on the seed and the config alone, so not on the shard or the thread.
    const std::string digest = digest_of(harness::to_text(config) + std::to_string(options_.seed));
    std::vector<Problem> problems = options_.problems.choose(
        config, options_.constraints, options_.cases, std::stoull(digest.substr(16), nullptr, 16));
    if (like != nullptr && !options_.constraints.refusal(config.with(like->trial.problem)))
      problems.insert(problems.begin(), like->trial.problem);
    if (problems.empty()) return refused({"constraints", "they allow no problem with this config"});
    std::vector<Trial> trials;
    trials.reserve(problems.size());
    for (const Problem& problem : problems)
      trials.push_back(with_arguments({config, problem, options_.seed}));
    return run_all(trials, like, stop);
  }

  Verdict run(const Trial& saved, const std::stop_token& stop) override {
    const Trial trial = with_arguments(saved);
    if (const auto refusal = options_.constraints.refusal(trial.config.with(trial.problem)))
      return refused(*refusal);
    return run_all({trial}, nullptr, stop);
  }

  [[nodiscard]] std::vector<Problem> smaller_problems(const Trial& trial) const override {
    return options_.problems.simpler_than(trial.problem, trial.config, options_.constraints);
  }

  [[nodiscard]] std::optional<std::uint64_t> configs_compiled() const override { return compiled_; }

  // Only the program knows which element is wrong.
  std::string point_at_wrong_result(const Trial& trial, const std::filesystem::path& stem,
                                    const std::stop_token& stop) override {
    Instance& instance = instance_of(trial.config);
    const std::scoped_lock lock(instance.mutex);
    if (!instance.build) return "";
    saved::Quota quota{.folder = stem};
    for (const std::filesystem::path& old : quota.files()) remove(old);
    RunOptions run = options_.run;
    run.check_arguments.insert(run.check_arguments.end(), {"--save", stem});
    run_program(instance.build->program, options_.recipe.arch, trial, run, stop);
    if (quota.files().empty()) return "";
    return "why: wavecheck why " +
           toolchain::shell_word(finding::display_path(quota.files().back())) + " BUFFER OFFSET\n";
  }

 private:
  // What is known of one config. Threads that shrink a fault pass through the same configs.
  struct Instance {
    std::mutex mutex;
    std::optional<Build> build;
    std::map<std::pair<Arguments, std::uint64_t>, Verdict> verdicts;  // with the seed
  };

  // Without a space's problems, a saved case has the arguments that it was saved with.
  [[nodiscard]] Trial with_arguments(Trial trial) const {
    if (options_.problems.empty()) return trial;
    trial.problem = options_.problems.completed(trial.problem);
    trial.arguments = options_.problems.arguments_for(trial.config, trial.problem);
    return trial;
  }

  Instance& instance_of(const Config& config) {
    const std::scoped_lock lock(mutex_);
    return instances_[macros_for(config)];
  }

  Verdict run_all(const std::vector<Trial>& trials, const Failure* like,
                  const std::stop_token& stop) {
    Instance& instance = instance_of(trials.front().config);
    const std::scoped_lock lock(instance.mutex);
    Verdict all{Outcome::not_supported};
    for (const Trial& trial : trials) {
      const std::pair key(trial.arguments, trial.schedule_seed);
      if (!instance.verdicts.contains(key)) {
        if (!instance.build) {
          Build build = builder_.build(trial.config, stop);
          if (stop.stop_requested()) return {Outcome::stopped};
          if (!build.from_cache) ++compiled_;
          instance.build = std::move(build);
        }
        if (instance.build->program.empty()) return not_built(trial, *instance.build, stop);
        Verdict verdict =
            run_program(instance.build->program, options_.recipe.arch, trial, options_.run, stop);
        if (verdict.outcome == Outcome::stopped) return all.failures.empty() ? verdict : all;
        instance.verdicts[key] = std::move(verdict);
      }
      all.add(instance.verdicts[key]);
      if (all.is_settled(like)) break;
    }
    // Only a program that fails is run again, on smaller problems.
    if (all.outcome != Outcome::failed && !has_failed(instance)) instance.build.reset();
    return all;
  }

  static bool has_failed(const Instance& instance) {
    return std::ranges::any_of(instance.verdicts,
                               [](const auto& known) { return !known.second.failures.empty(); });
  }

  static Verdict not_built(const Trial& trial, const Build& build, const std::stop_token& stop) {
    const std::string text = first_part(build.diagnostics);
    if (!first_error_in(text) && died_of_a_stop(stop)) return {Outcome::stopped};
    if (build.fails_an_assertion()) return {.outcome = Outcome::invalid, .reason = text};
    return failure_of(trial, kCompileError, text);
  }

  SourceOptions options_;
  ProgramBuilder builder_;
  std::atomic<std::uint64_t> compiled_ = 0;
  std::mutex mutex_;
  std::map<std::string, Instance> instances_;
};

}  // namespace

std::unique_ptr<Subject> make_source_subject(SourceOptions options) {
  return std::make_unique<SourceSubject>(std::move(options));
}

}  // namespace wavecheck::fuzz
