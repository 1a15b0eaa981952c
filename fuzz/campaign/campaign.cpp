#include "fuzz/campaign/campaign.hpp"

#include <algorithm>
#include <future>
#include <mutex>

#include "fuzz/campaign/shrink.hpp"
#include "fuzz/compile/digest.hpp"
#include "fuzz/space/sequence.hpp"
#include "harness/saved_case.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;
using Outcome = Verdict::Outcome;

class Campaign {
 public:
  Campaign(const Space& space, Subject& subject, const Plan& plan, const Listener& listener)
      : space_(space),
        subject_(subject),
        plan_(plan),
        listener_(listener),
        sequence_(
            space, [&subject](const Config& config) { return subject.accepts(config); }, plan.seed),
        coverage_(space),
        failures_(plan.origin, plan.failures) {
    tally_.pairs = coverage_.pairs();
  }

  Tally run(const std::stop_token& stop, const std::stop_token& time_is_up) && {
    const std::stop_callback on_stop(stop, [this] { stop_all(); });
    const std::stop_callback on_time(time_is_up, [this] { search_stopper_.request_stop(); });
    const std::vector<fs::path> saved = cases_of(plan_.origin, plan_.failures);
    std::atomic<std::size_t> next_saved = 0;
    on_each_thread([&] {
      for (std::size_t i = next_saved++; i < saved.size(); i = next_saved++)
        if (is_of_this_shard(saved[i])) replay(saved[i]);
    });
    on_each_thread([&] {
      for (auto batch = next_batch(); !batch.empty(); batch = next_batch()) test(batch);
    });
    tally_.exhausted &= !abandoned_;
    tally_.gave_up = tally_.exhausted && sequence_.gave_up();
    tally_.drawn = drawn_;
    return std::move(tally_);
  }

 private:
  void stop_all() {
    search_stopper_.request_stop();
    stopper_.request_stop();
  }

  // If one thread throws, the others stop.
  template <class Work>
  void on_each_thread(const Work& work) {
    std::vector<std::future<void>> threads(plan_.threads);
    for (std::future<void>& thread : threads)
      thread = std::async(std::launch::async, [&] {
        try {
          work();
        } catch (...) {
          stop_all();
          throw;
        }
      });
    for (std::future<void>& thread : threads) thread.get();
  }

  // By its name, since shards that share the folder need not see the same files.
  [[nodiscard]] bool is_of_this_shard(const fs::path& path) const {
    const std::string digits = digest_of(path.filename().string()).substr(0, 16);
    return std::stoull(digits, nullptr, 16) % plan_.shards == plan_.shard;
  }

  void replay(const fs::path& path) {
    const std::optional<SavedCase> saved = load_case_if_there(path);
    if (!saved || stop_.stop_requested()) return;
    const std::string& kind = saved->failure.kind;
    Verdict verdict{.outcome = Outcome::invalid, .reason = "--check does not look for " + kind};
    try {
      if (!plan_.unchecked_kinds.contains(kind)) verdict = run_again(saved->failure.trial);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(path.string() + ": " + error.what());
    }
    count_saved(path, saved->failure.trial.config, verdict);
    for (const Failure& failure : verdict.failures) {
      // The file that is named must replay this failure, so other arguments call for another.
      const fs::path now = failures_.path_of(failure);
      const bool unchanged = now == case_path(saved->origin, saved->failure, plan_.failures);
      const bool shrunk = saved->shrunk && saved->failure.kind == failure.kind;
      pursue({failure, unchanged ? path : now, shrunk},
             shrunk ? std::nullopt : space_.point_of(failure.trial.config));
    }
  }

  // A program may have gained parameters that it cannot do without.
  Verdict run_again(Trial trial) {
    if (subject_.accepts(trial.config)) subject_.prepare({&trial.config, 1}, stop_);
    Verdict verdict = subject_.run(trial, stop_);
    if (verdict.find(kCompileError) == nullptr) return verdict;
    const std::size_t known = trial.config.entries().size();
    for (const Axis& axis : space_.axes)
      if (trial.config.find(axis.name()) == nullptr) trial.config.set(axis.name(), axis[0]);
    return trial.config.entries().size() == known ? verdict : subject_.run(trial, stop_);
  }

  std::vector<Point> next_batch() {
    const std::scoped_lock lock(sequence_mutex_);
    // A short run is shared among all the threads.
    const std::uint64_t configs = std::min(plan_.most_configs, space_.count().value_or(UINT64_MAX));
    const std::uint64_t size = std::min<std::uint64_t>(
        subject_.batch_size(), (configs - 1) / plan_.shards / plan_.threads + 1);
    std::vector<Point> batch;
    while (batch.size() < size && drawn_ < plan_.most_configs && !has_enough_failures()) {
      std::optional<Point> point = sequence_.next(search_stop_);
      if (!point) {
        const std::scoped_lock tally_lock(tally_mutex_);
        tally_.exhausted = !search_stop_.stop_requested();
        break;
      }
      if (drawn_++ % plan_.shards == plan_.shard) batch.push_back(std::move(*point));
    }
    return batch;
  }

  // After the time is up, one failure decides the run.
  bool has_enough_failures() {
    const std::scoped_lock lock(tally_mutex_);
    const auto shrunk = std::ranges::count(tally_.failures, true, &SavedFailure::shrunk);
    return static_cast<std::size_t>(shrunk) >= plan_.most_failures ||
           (search_stop_.stop_requested() && !tally_.failures.empty());
  }

  void test(const std::vector<Point>& batch) {
    std::vector<Config> configs;
    configs.reserve(batch.size());
    for (const Point& point : batch) configs.push_back(space_.config_at(point));
    subject_.prepare(configs, stop_);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const bool abandoned = stop_.stop_requested() || has_enough_failures();
      const Verdict verdict =
          abandoned ? Verdict{Outcome::stopped} : subject_.test(configs[i], nullptr, stop_);
      count(batch[i], configs[i], verdict);
      for (const Failure& failure : verdict.failures)
        if (&failure == verdict.failures.data() || !has_enough_failures())
          pursue({failure, failures_.path_of(failure)}, batch[i]);
    }
  }

  void add_checked(const Config& config, const Verdict& verdict) {
    const std::size_t known = tally_.checked.findings.size();
    add(tally_.checked, verdict.checked);
    for (const finding::Finding& warning : std::span(tally_.checked.findings).subspan(known))
      if (listener_.on_warning) listener_.on_warning(config, warning);
  }

  void count_saved(const fs::path& path, const Config& config, const Verdict& verdict) {
    const std::scoped_lock lock(tally_mutex_);
    if (verdict.outcome == Outcome::stopped) return;
    add_checked(config, verdict);
    const bool ran = verdict.outcome == Outcome::passed || verdict.outcome == Outcome::failed;
    ++(ran ? tally_.replayed : tally_.saved_not_run);
    if (!ran && listener_.on_saved_case_not_run) listener_.on_saved_case_not_run(path, verdict);
  }

  void count(const Point& point, const Config& config, const Verdict& verdict) {
    const std::scoped_lock lock(tally_mutex_);
    switch (verdict.outcome) {
      case Outcome::stopped: abandoned_ = true; return;
      case Outcome::passed: ++tally_.passed; break;
      case Outcome::failed: ++tally_.failed; break;
      case Outcome::invalid: ++tally_.invalid; break;
      case Outcome::not_supported: ++tally_.not_supported; break;
    }
    if (verdict.outcome == Outcome::passed || verdict.outcome == Outcome::failed) {
      coverage_.add(point);
      tally_.runs_not_supported += verdict.runs_not_supported;
    } else if (tally_.first_reason.empty()) {
      tally_.first_reason = harness::to_text(config) + ":\n" + verdict.reason;
    }
    tally_.pairs_covered = coverage_.pairs_covered();
    listener_.on_verdict(tally_, config, verdict);
    add_checked(config, verdict);
  }

  // The failure is saved before it is shrunk, so that a kill loses nothing. Without a point, it is
  // left as it is.
  void pursue(const SavedFailure& found, const std::optional<Point>& point) {
    std::unique_lock lock(tally_mutex_);
    if (!failures_.add(found)) return;
    announce(found);
    if (!point) return;
    lock.unlock();
    Failure smallest = shrink(found.failure, *point, space_, subject_, search_stop_);
    if (smallest.kind == kWrongResult && !stop_.stop_requested())
      smallest.report +=
          subject_.point_at_wrong_result(smallest.trial, launch_stem_of(smallest), {});
    lock.lock();
    announce(failures_.replace(found.failure, smallest, !search_stop_.stop_requested()));
  }

  // Beside the cases, which people keep as tests, and not among them.
  [[nodiscard]] fs::path launch_stem_of(const Failure& failure) const {
    const fs::path file = fs::absolute(failures_.path_of(failure)).lexically_normal();
    return file.parent_path().parent_path() / harness::kLaunchFolder / file.stem();
  }

  void announce(const SavedFailure& saved) {
    tally_.failures = failures_.all();
    listener_.on_failure(tally_, saved);
  }

  const Space& space_;
  Subject& subject_;
  const Plan& plan_;
  const Listener& listener_;
  std::stop_source stopper_;
  std::stop_token stop_ = stopper_.get_token();
  std::stop_source search_stopper_;  // ends the sequence and the shrinking, but no test
  std::stop_token search_stop_ = search_stopper_.get_token();

  std::mutex sequence_mutex_;
  Sequence sequence_;
  std::uint64_t drawn_ = 0;

  std::mutex tally_mutex_;
  Coverage coverage_;
  FailureList failures_;
  Tally tally_;
  bool abandoned_ = false;
};

}  // namespace

Tally run_campaign(const Space& space, Subject& subject, const Plan& plan, const Listener& listener,
                   const std::stop_token& stop, const std::stop_token& time_is_up) {
  return Campaign(space, subject, plan, listener).run(stop, time_is_up);
}

}  // namespace wavecheck::fuzz
