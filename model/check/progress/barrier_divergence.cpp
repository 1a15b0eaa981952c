#include "model/check/progress/barrier_divergence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/finding/text.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace {

// Whether all paths from `entry` to an end have the same number of barriers. Then no wave can miss
// one, whichever way it goes.
bool is_balanced(const wave::Operation& entry) {
  using wave::BarrierUse, wave::Control;
  using Counts = std::pair<u32, u32>;  // of signals, and of waits
  std::unordered_map<const wave::Operation*, Counts> before;
  std::optional<Counts> at_end;
  for (std::vector<std::pair<const wave::Operation*, Counts>> open{{&entry, {}}}; !open.empty();) {
    auto [operation, counts] = open.back();
    open.pop_back();
    if (operation == nullptr) return false;
    const auto [known, is_new] = before.try_emplace(operation, counts);
    if (known->second != counts) return false;
    const wave::Effects& effects = operation->effects;
    if (!is_new || effects.trap == wave::Trap::aborts) continue;
    if (effects.barrier == BarrierUse::signals_workgroup)
      ++counts.first;
    else if (effects.barrier == BarrierUse::waits_for_workgroup)
      ++counts.second;
    else if (effects.barrier != BarrierUse::none || effects.leads_to_unknown_code())
      return false;
    if (effects.control == Control::end) {
      if (std::exchange(at_end, counts).value_or(counts) != counts) return false;
      continue;
    }
    if (effects.control != Control::branch) open.emplace_back(operation->next, counts);
    if (effects.control != Control::none) open.emplace_back(operation->target, counts);
  }
  return true;
}

// Which kernels need no following. Any thread may use it.
class BalancedKernels {
 public:
  // Each instruction, as it is studied.
  void add(const wave::Operation& operation) {
    constexpr u64 kEntryAlignment = 256;
    if (operation.address % kEntryAlignment != 0) return;
    const std::scoped_lock lock(mutex_);
    by_entry_[operation.address] = {&operation, std::nullopt};
  }

  bool contains(u64 entry) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_entry_.find(entry);
    if (found == by_entry_.end()) return false;
    auto& [operation, verdict] = found->second;
    if (!verdict) verdict = is_balanced(*operation);
    return *verdict;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<u64, std::pair<const wave::Operation*, std::optional<bool>>> by_entry_;
};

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
  Follower(const CheckerSetup& setup, BalancedKernels& balanced)
      : target_(setup.target), sink_(setup.sink), balanced_(balanced) {}

  Events events_in(const wave::PreparedLaunch& launch) override {
    const bool wanted = !balanced_.contains(first_instruction_of(target_, launch));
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

  const Target& target_;
  Sink& sink_;
  BalancedKernels& balanced_;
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
  explicit Checker(const CheckerSetup& setup) : setup_(setup) {}

  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override {
    balanced_.add(operation);
    return nullptr;
  }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(setup_, balanced_);
  }

 private:
  CheckerSetup setup_;
  BalancedKernels balanced_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_barrier_divergence_checker(const CheckerSetup& setup) {
  return std::make_unique<Checker>(setup);
}

}  // namespace wavecheck::check
