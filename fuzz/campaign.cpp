#include "fuzz/campaign.hpp"

#include <algorithm>
#include <future>
#include <mutex>

#include "fuzz/sequence.hpp"
#include "fuzz/shrink.hpp"

namespace wavecheck::fuzz {
namespace {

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
    const std::vector<std::filesystem::path> saved = cases_of(plan_.origin, plan_.failures);
    std::atomic<std::size_t> next_saved = 0;
    on_each_thread([&] {
      for (std::size_t i = next_saved++; i < saved.size(); i = next_saved++)
        if (i % plan_.shards == plan_.shard) replay(saved[i]);
    });
    on_each_thread([&] {
      for (auto batch = next_batch(); !batch.empty(); batch = next_batch()) test(batch);
    });
    tally_.exhausted &= !abandoned_;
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

  void replay(const std::filesystem::path& path) {
    if (stop_.stop_requested()) return;
    Verdict verdict = subject_.run(load_case(path).failure.trial, stop_);
    const std::scoped_lock lock(tally_mutex_);
    if (verdict.outcome != Outcome::stopped) ++tally_.replayed;
    if (verdict.outcome == Outcome::failed) announce({std::move(verdict.failure), path, true});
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
      if (verdict.outcome == Outcome::failed) pursue(verdict.failure, batch[i]);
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

  // The failure is saved before it is shrunk, so that a kill loses nothing.
  void pursue(const Failure& found, const Point& point) {
    std::unique_lock lock(tally_mutex_);
    const std::filesystem::path first = case_path(plan_.origin, found, plan_.failures);
    if (is_listed(first)) return;
    save_case({plan_.origin, found}, first);
    announce({found, first});
    lock.unlock();

    const Failure smallest = shrink(found, point, space_, subject_, stop_);
    const std::filesystem::path last = case_path(plan_.origin, smallest, plan_.failures);
    lock.lock();
    const auto own = std::ranges::find(tally_.failures, first, &SavedFailure::path);
    if (own == tally_.failures.end() || own->shrunk)
      return;  // another thread has shrunk a failure to this one
    tally_.failures.erase(own);
    const auto same = std::ranges::find(tally_.failures, last, &SavedFailure::path);
    if (same == tally_.failures.end() || !same->shrunk) {
      if (same != tally_.failures.end()) tally_.failures.erase(same);
      save_case({plan_.origin, smallest}, last);
      announce({smallest, last, !stop_.stop_requested()});
    }
    if (last != first) std::filesystem::remove(first);
  }

  [[nodiscard]] bool is_listed(const std::filesystem::path& path) const {
    return std::ranges::count(tally_.failures, path, &SavedFailure::path) != 0;
  }

  void announce(SavedFailure saved) {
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
