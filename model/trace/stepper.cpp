#include "model/trace/stepper.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace wavecheck::trace {
namespace {

class UntilTime : public Pilot {
 public:
  explicit UntilTime(u64 time) : time_(time) {}
  bool stops_before(const Moment& moment) override { return moment.time >= time_; }

 private:
  u64 time_;
};

}  // namespace

class Stepper::Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(Stepper& stepper) : stepper_(stepper) {}

  void begins(const wave::PreparedLaunch&, wave::Dim3, u32 waves) override {
    latest_.assign(waves, {});
  }

  void instruction(const wave::Site& site, const wave::Note&, wave::LaneMask exec) override {
    std::vector<u64>& latest = latest_[site.wave.wave];
    latest.resize(site.calls.size() + 1);
    const u64 previous = std::exchange(latest.back(), site.operation.address);
    Moment& now = stepper_.now_;
    now = {now.time + 1, site.wave, &site.operation, site.calls, site.state, exec, previous};
    if (stepper_.pilot_ != nullptr && stepper_.pilot_->stops_before(now)) stepper_.pause();
    if (stepper_.pilot_ == nullptr) throw Abandoned{};
  }

  void access(const wave::Site&, const wave::Note&, const wave::Access& access) override {
    if (stepper_.pilot_ != nullptr && access.kind != wave::AccessKind::read)
      stepper_.pilot_->sees_store(stepper_.now_, access);
  }

  void wave_ends(const wave::Site& site) override {
    stepper_.ended_waves_.emplace(workgroup_of(site.wave), site.wave.wave);
  }

  void ends() override {
    stepper_.now_.state = nullptr;
    stepper_.now_.calls = {};
  }

 private:
  Stepper& stepper_;
  std::vector<std::vector<u64>> latest_;  // each wave's last address, at each depth of calls
};

Stepper::Stepper(const saved::Launch& launch, runtime::Device::Options options)
    : launch_(launch), options_(std::move(options)) {
  options_.observers = {this};
  options_.on_finding = [this](const finding::Finding& found) {
    if (pilot_ != nullptr && !found.suppressed && pilot_->stops_at(now_, found)) pause();
  };
  // Only once, however often that part is replayed.
  options_.on_print = [this](runtime::Device::Stream, std::string_view text) {
    if (now_.time >= latest_time_) std::fwrite(text.data(), 1, text.size(), stdout);
  };
  restart();
}

Stepper::~Stepper() { abandon(); }

std::unique_ptr<const wave::Note> Stepper::study(const wave::Operation&) {
  auto note = std::make_unique<wave::Note>();
  note->before = note->accesses = true;
  return note;
}

std::unique_ptr<wave::WorkgroupObserver> Stepper::follow_workgroups() {
  return std::make_unique<Follower>(*this);
}

void Stepper::run_launch() {
  launch_may_run_.acquire();
  try {
    abort_ = replay_->run();
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): nobody waits for a result
  } catch (...) {
    failure_ = std::current_exception();
  }
  now_.state = nullptr;
  now_.calls = {};
  has_ended_ = true;
  caller_may_run_.release();
}

void Stepper::pause() {
  caller_may_run_.release();
  launch_may_run_.acquire();
}

void Stepper::abandon() {
  if (!thread_.joinable()) return;
  pilot_ = nullptr;
  if (!has_ended_) {
    launch_may_run_.release();
    caller_may_run_.acquire();
  }
  thread_.join();
}

void Stepper::restart() {
  abandon();
  replay_.reset();
  replay_ = std::make_unique<saved::Replay>(launch_, options_);
  now_ = {};
  ended_waves_.clear();
  has_ended_ = false;
  failure_ = nullptr;
  abort_.reset();
  thread_ = std::thread(&Stepper::run_launch, this);
  UntilTime first(1);
  try {
    run(first);
  } catch (...) {
    abandon();
    throw;
  }
}

bool Stepper::run(Pilot& pilot) {
  if (has_ended_) return false;
  pilot_ = &pilot;
  launch_may_run_.release();
  caller_may_run_.acquire();
  pilot_ = nullptr;
  latest_time_ = std::max(latest_time_, now_.time);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  return !has_ended_;
}

void Stepper::go_to(u64 time) {
  if (has_ended_ || time <= now_.time) restart();
  UntilTime pilot(time);
  if (time > now_.time) run(pilot);
}

bool Stepper::has_ended(const wave::WaveId& wave) const {
  return has_ended_ || ended_waves_.contains({workgroup_of(wave), wave.wave});
}

}  // namespace wavecheck::trace
