#include "fuzz/campaign/campaign.hpp"

#include <algorithm>
#include <future>
#include <mutex>

#include "fuzz/campaign/shrink.hpp"
#include "fuzz/space/sequence.hpp"
#include "fuzz/subject/digest.hpp"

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
        coverage_(space) {
    tally_.pairs = coverage_.pairs();
  }

  Tally run(const std::stop_token& outer_stop) && {
    const std::stop_callback forward(outer_stop, [this] { stopper_.request_stop(); });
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
  // If one thread throws, the others stop.
  template <class Work>
  void on_each_thread(const Work& work) {
    std::vector<std::future<void>> threads(plan_.threads);
    for (std::future<void>& thread : threads)
      thread = std::async(std::launch::async, [&] {
        try {
          work();
        } catch (...) {
          stopper_.request_stop();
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
    Verdict verdict;
    try {
      verdict = run_again(saved->failure.trial);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(path.string() + ": " + error.what());
    }
    if (verdict.outcome == Outcome::passed || verdict.outcome == Outcome::failed) {
      const std::scoped_lock lock(tally_mutex_);
      ++tally_.replayed;
    }
    if (verdict.outcome != Outcome::failed) return;
    // The file that is named must replay this failure, so other arguments call for another.
    const fs::path now = path_of(verdict.failure);
    const bool unchanged = now == case_path(saved->origin, saved->failure, plan_.failures);
    const bool shrunk = saved->shrunk && saved->failure.kind == verdict.failure.kind;
    pursue({verdict.failure, unchanged ? path : now, shrunk},
           shrunk ? std::nullopt : space_.point_of(verdict.failure.trial.config));
  }

  // A program may have gained parameters that it cannot do without.
  Verdict run_again(Trial trial) {
    if (subject_.accepts(trial.config)) subject_.prepare({&trial.config, 1}, stop_);
    Verdict verdict = subject_.run(trial, stop_);
    if (verdict.outcome != Outcome::failed || verdict.failure.kind != kCompileError) return verdict;
    const std::size_t known = trial.config.entries().size();
    for (const Axis& axis : space_.axes)
      if (trial.config.find(axis.name()) == nullptr) trial.config.set(axis.name(), axis[0]);
    return trial.config.entries().size() == known ? verdict : subject_.run(trial, stop_);
  }

  std::vector<Point> next_batch() {
    const std::scoped_lock lock(sequence_mutex_);
    std::vector<Point> batch;
    while (batch.size() < subject_.batch_size() && drawn_ < plan_.most_configs &&
           !has_enough_failures()) {
      std::optional<Point> point = sequence_.next(stop_);
      if (!point) {
        const std::scoped_lock tally_lock(tally_mutex_);
        tally_.exhausted = !stop_.stop_requested();
        break;
      }
      if (drawn_++ % plan_.shards == plan_.shard) batch.push_back(std::move(*point));
    }
    return batch;
  }

  bool has_enough_failures() {
    const std::scoped_lock lock(tally_mutex_);
    return static_cast<std::size_t>(std::ranges::count(
               tally_.failures, true, &SavedFailure::shrunk)) >= plan_.most_failures;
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
      if (verdict.outcome == Outcome::failed)
        pursue({verdict.failure, path_of(verdict.failure)}, batch[i]);
    }
  }

  void count(const Point& point, const Config& config, const Verdict& verdict) {
    const std::scoped_lock lock(tally_mutex_);
    if (verdict.outcome == Outcome::stopped) {
      abandoned_ = true;
      return;
    }
    ++(verdict.outcome == Outcome::passed   ? tally_.passed
       : verdict.outcome == Outcome::failed ? tally_.failed
                                            : tally_.invalid);
    if (verdict.outcome != Outcome::invalid) coverage_.add(point);
    tally_.pairs_covered = coverage_.pairs_covered();
    listener_.on_verdict(tally_, config, verdict);
  }

  // The failure is saved before it is shrunk, so that a kill loses nothing. Without a point, it is
  // left as it is.
  void pursue(const SavedFailure& found, const std::optional<Point>& point) {
    std::unique_lock lock(tally_mutex_);
    if (listed_like(found.failure) != tally_.failures.end()) return;
    announce(found);
    if (!point) return;
    lock.unlock();

    const Failure smallest = shrink(found.failure, *point, space_, subject_, stop_);
    lock.lock();
    const auto own = listed_like(found.failure);
    if (own == tally_.failures.end() || own->shrunk)
      return;  // another thread has shrunk a failure to this one
    std::vector<fs::path> outdone{own->path};
    tally_.failures.erase(own);
    const auto same = listed_like(smallest);
    if (same == tally_.failures.end() || !same->shrunk) {
      if (same != tally_.failures.end()) {
        outdone.push_back(same->path);
        tally_.failures.erase(same);
      }
      announce({smallest, path_of(smallest), !stop_.stop_requested()});
    } else {
      listener_.on_failure(tally_, *same);
    }
    for (const fs::path& path : outdone)
      if (std::ranges::count(tally_.failures, path, &SavedFailure::path) == 0 && !is_final(path))
        fs::remove(path);
  }

  [[nodiscard]] fs::path path_of(const Failure& failure) const {
    return case_path(plan_.origin, failure, plan_.failures);
  }

  // Such a case may be someone's regression test, so it is neither changed nor removed.
  static bool is_final(const fs::path& path) {
    const std::optional<SavedCase> saved = load_case_if_there(path);
    return saved && saved->shrunk;
  }

  // One config that fails in one way is one failure, whatever the problem.
  std::vector<SavedFailure>::iterator listed_like(const Failure& failure) {
    return std::ranges::find_if(tally_.failures, [&](const SavedFailure& listed) {
      return listed.failure.kind == failure.kind &&
             listed.failure.trial.config == failure.trial.config;
    });
  }

  void announce(SavedFailure saved) {
    if (!is_final(saved.path)) save_case({plan_.origin, saved.failure, saved.shrunk}, saved.path);
    tally_.failures.push_back(std::move(saved));
    listener_.on_failure(tally_, tally_.failures.back());
  }

  const Space& space_;
  Subject& subject_;
  const Plan& plan_;
  const Listener& listener_;
  std::stop_source stopper_;
  std::stop_token stop_ = stopper_.get_token();

  std::mutex sequence_mutex_;
  Sequence sequence_;
  std::uint64_t drawn_ = 0;

  std::mutex tally_mutex_;
  Coverage coverage_;
  Tally tally_;
  bool abandoned_ = false;
};

}  // namespace

Tally run_campaign(const Space& space, Subject& subject, const Plan& plan, const Listener& listener,
                   const std::stop_token& stop) {
  return Campaign(space, subject, plan, listener).run(stop);
}

}  // namespace wavecheck::fuzz
