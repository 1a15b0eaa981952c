#include "model/check/progress/barrier_divergence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "model/finding/text.hpp"

namespace wavecheck::check {
namespace {

// A wave at a barrier instruction.
struct Arrival {
  u32 wave = 0;
  const wave::Operation* operation = nullptr;
  std::vector<u64> calls;

  void set(const wave::Site& site) {
    wave = site.wave.wave;
    operation = &site.operation;
    if (!calls.empty() || !site.calls.empty()) calls.assign(site.calls.begin(), site.calls.end());
  }
  [[nodiscard]] bool is_at(const wave::Site& site) const {
    return operation == &site.operation && std::ranges::equal(calls, site.calls);
  }
};

class Follower : public wave::WorkgroupObserver {
 public:
  Follower(Sink& sink, const std::atomic<bool>& may_meet_barrier)
      : sink_(sink), may_meet_barrier_(may_meet_barrier) {}

  Events events_in(const wave::PreparedLaunch&) override {
    const bool wanted = may_meet_barrier_.load(std::memory_order_relaxed);
    return {.begins_and_ends = wanted, .wave_ends = wanted, .barrier_signalled = wanted};
  }

  void begins(const wave::PreparedLaunch&, wave::Dim3 workgroup, u32 waves) override {
    workgroup_ = workgroup;
    counts_.assign(waves, 0);
    latest_ = 0;
    earliest_end_.reset();
    missed_.operation = parted_[0].operation = nullptr;
  }

  void barrier_signalled(const wave::Site& site, u32 barrier) override {
    if (barrier != wave::kWorkgroupBarrier) return;
    const u64 number = ++counts_[site.wave.wave];
    if (number > latest_) {
      latest_ = number;
      first_.set(site);
    } else if (parted_[0].operation == nullptr && !first_.is_at(site)) {
      parted_[0] = first_;
      parted_[1].set(site);
    }
    note_if_missed();
  }

  void wave_ends(const wave::Site& site) override {
    const u32 wave = site.wave.wave;
    if (!earliest_end_ || counts_[wave] < counts_[*earliest_end_]) earliest_end_ = wave;
    note_if_missed();
  }

  void ends() override {
    if (missed_.operation == nullptr) return;
    // Where waves first met at different instructions, one of them most likely took a barrier too
    // many. The barrier that was missed in the end is then only the effect.
    const bool parted = parted_[0].operation != nullptr;
    const bool second_is_longer = parted && counts_[parted_[1].wave] > counts_[parted_[0].wave];
    const Arrival& longer = parted ? parted_[second_is_longer ? 1 : 0] : missed_;
    const wave::WaveId id{workgroup_, longer.wave};
    const wave::Site site{id, *longer.operation, longer.calls};
    sink_.report({finding::Kind::barrier_divergence, site, 0}, [&] {
      Sink::Description description{
          fmt::format("wave {} ended after {}, but wave {} after {}", *earliest_end_,
                      barriers_text(counts_[*earliest_end_]), missed_.wave,
                      barriers_text(counts_[missed_.wave]))};
      if (!parted) return description;
      const Arrival& other = parted_[second_is_longer ? 0 : 1];
      description.remarks = {
          {wave::Site{id, *other.operation, other.calls}.path(),
           fmt::format("wave {} was at this barrier when wave {} was at that one", other.wave,
                       longer.wave)}};
      return description;
    });
  }

 private:
  static std::string barriers_text(u64 count) { return finding::counted(count, "barrier"); }

  void note_if_missed() {
    if (missed_.operation == nullptr && earliest_end_ && counts_[*earliest_end_] < latest_)
      missed_ = first_;
  }

  Sink& sink_;
  const std::atomic<bool>& may_meet_barrier_;
  wave::Dim3 workgroup_;
  std::vector<u64> counts_;  // of each wave
  u64 latest_ = 0;
  std::optional<u32> earliest_end_;  // the wave that ended with the lowest count
  Arrival first_;                    // at the latest barrier
  Arrival missed_;                   // at the first barrier that a wave did not live to see
  std::array<Arrival, 2> parted_;
};

class Checker : public wave::Observer {
 public:
  explicit Checker(Sink& sink) : sink_(sink) {}

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    const wave::Effects& effects = operation.effects;
    if (effects.barrier != wave::BarrierUse::none || effects.leads_to_unknown_code())
      may_meet_barrier_ = true;
    return nullptr;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(sink_, may_meet_barrier_);
  }

 private:
  Sink& sink_;
  std::atomic<bool> may_meet_barrier_ = false;
};

}  // namespace

std::unique_ptr<wave::Observer> make_barrier_divergence_checker(const CheckerSetup& setup) {
  return std::make_unique<Checker>(setup.sink);
}

}  // namespace wavecheck::check
