#include "cli/debug/navigator.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "model/finding/text.hpp"
#include "model/trace/value_text.hpp"
#include "model/wave/base/lanes.hpp"
#include "model/wave/state/wave_values.hpp"

namespace wavecheck::cli::debug {
namespace {

using trace::Moment;

std::string wave_text(const wave::WaveId& id) {
  return finding::wave_text({trace::workgroup_of(id), id.wave});
}

}  // namespace

std::atomic<bool> Navigator::is_interrupted = false;

// Decides where one move ends. Going back, it lets the launch run on, and keeps the last such
// place.
class Navigator::Rules : public trace::Pilot {
 public:
  struct Stop {
    u64 time = 0;
    std::string reason;  // whole lines
    std::optional<u32> lane;
  };

  Rules(Navigator& navigator, Goal goal, std::optional<u64> before)
      : navigator_(navigator), goal_(std::move(goal)), before_(before) {}

  bool stops_before(const Moment& moment) override {
    if (const std::optional<Store> store = std::exchange(store_, {}))
      return reach({moment.time, store->text(navigator_.replay()), store->lane});
    if (before_ && moment.time >= *before_) return true;
    if (!before_ && is_interrupted) return reach({moment.time, "Interrupted\n"});
    // A step follows one wave, and would be lost if another took over at a breakpoint.
    if (goal_) return goal_(moment) && reach({moment.time});
    for (const auto& [number, breakpoint] : navigator_.breakpoints)
      if (breakpoint.line.line != 0 && is_chosen(moment) && enters(breakpoint.line, moment))
        return reach({moment.time, fmt::format("Breakpoint {}\n", number)});
    return false;
  }

  void sees_store(const Moment& moment, const wave::Access& access) override {
    const std::optional<wave::Dim3>& workgroup = navigator_.choice.workgroup;
    if (goal_ ||
        (access.space == wave::Space::lds && workgroup && *workgroup != moment.wave.workgroup))
      return;
    for (const auto& entry : navigator_.breakpoints) {
      const Breakpoint& watched = entry.second;
      wave::for_each_lane(watched.space == access.space ? access.lanes : 0, [&](u32 lane) {
        const u64 address = access.base + access.offsets[lane];
        if (watched.bytes == 0 || address >= watched.address + watched.bytes ||
            watched.address >= address + access.bytes)
          return;
        const std::string reason =
            fmt::format("Watchpoint {}: lane {} writes {} at {}\n", entry.first, lane, watched.text,
                        trace::line_of(navigator_.code_.locate(moment.path())));
        if (before_) return void(reach({moment.time, reason, lane}));
        store_ = {reason, lane, &watched, lds_of(*moment.state)};
        store_->old = store_->word(navigator_.replay());
      });
    }
  }

  bool stops_at(const Moment& moment, const finding::Finding& found) override {
    if (!navigator_.caught.contains(found.kind) || (before_ && goal_)) return false;
    const bool has_lane = found.lane && found.lane->lane != finding::Lane::kUnknown;
    return reach(
        {moment.time, to_text(found), has_lane ? std::optional(found.lane->lane) : std::nullopt});
  }

  std::optional<Stop> stop;

 private:
  // A watched store, until it has been made.
  struct Store {
    std::string reason;
    u32 lane;
    const Breakpoint* watched;
    std::span<const std::byte> lds;
    u64 old = 0;

    [[nodiscard]] u32 shown_bytes() const {
      return static_cast<u32>(std::min<u64>(watched->bytes, 8));
    }
    [[nodiscard]] u64 word(const saved::Replay& replay) const {
      if (watched->space == wave::Space::lds)
        return trace::word_in(lds.subspan(watched->address, shown_bytes()));
      std::array<std::byte, 8> bytes{};
      replay.read(watched->address, std::span(bytes).first(shown_bytes()));
      return trace::word_in(bytes);
    }
    [[nodiscard]] std::string text(const saved::Replay& replay) const {
      return fmt::format("{}Old value = {}\nNew value = {}\n", reason,
                         trace::value_text(old, 8 * shown_bytes(), nullptr),
                         trace::value_text(word(replay), 8 * shown_bytes(), nullptr));
    }
  };

  bool reach(Stop place) {
    stop = std::move(place);
    return !before_;
  }

  [[nodiscard]] bool is_chosen(const Moment& moment) const {
    const auto& [workgroup, wave, lane] = navigator_.choice;
    return workgroup.value_or(moment.wave.workgroup) == moment.wave.workgroup &&
           wave.value_or(moment.wave.wave) == moment.wave.wave &&
           (lane ? wave::has_lane(moment.exec, *lane) : moment.exec != 0);
  }

  bool enters(const LineName& line, const Moment& moment) {
    Code& code = navigator_.code_;
    return line.fits(code.line_at(moment.operation->address).location) &&
           (moment.previous == 0 || !line.fits(code.line_at(moment.previous).location));
  }

  Navigator& navigator_;
  Goal goal_;
  std::optional<u64> before_;
  std::optional<Store> store_;
};

Navigator::Navigator(const saved::Launch& launch, const runtime::Device::Options& options)
    : stepper_(launch, options), code_(stepper_.replay(), options.filter) {}

const Moment& Navigator::moment() const {
  if (stepper_.now().state == nullptr)
    throw std::invalid_argument(
        "no wave is running; `reverse-stepi` goes back, and `run` starts again");
  return stepper_.now();
}

u32 Navigator::lane() const {
  const wave::LaneMask exec = stepper_.now().exec;
  return choice.lane.value_or(stopping_lane_.value_or(exec != 0 ? wave::first_lane(exec) : 0));
}

void Navigator::start() {
  stepper_.go_to(1);
  stopping_lane_.reset();
}

void Navigator::resume(Direction direction) {
  direction == Direction::forward ? go_forward({}) : go_back({});
}

Navigator::Goal Navigator::goal_of(Step step, Direction direction) {
  const Moment& now = direction == Direction::forward ? moment() : stepper_.now();
  const wave::WaveId wave = now.wave;
  if (step == Step::instruction || !code_.has_lines())
    return [=, this](const Moment& moment) {
      return moment.is_of(wave) || (direction == Direction::forward && stepper_.has_ended(wave));
    };

  const auto depth_of = [this](const Moment& moment) {
    return moment.calls.size() + code_.line_at(moment.operation->address).location.callers.size();
  };
  const std::size_t deepest =
      step == Step::line ? ~std::size_t{0} : depth_of(now) - (step == Step::out_of_call ? 1 : 0);
  if (step == Step::out_of_call && depth_of(now) == 0)
    throw std::invalid_argument("this is the kernel itself, which nothing has called");
  std::optional<u32> last;
  if (direction == Direction::forward) last = code_.line_at(now.operation->address).identity;
  return [=, this](const Moment& moment) mutable {
    if (!moment.is_of(wave)) return direction == Direction::forward && stepper_.has_ended(wave);
    if (direction == Direction::forward && moment.operation->effects.control == wave::Control::end)
      return true;
    const Code::Line& line = code_.line_at(moment.operation->address);
    const bool is_on = choice.lane ? wave::has_lane(moment.exec, *choice.lane) : moment.exec != 0;
    return line.is_users && is_on && depth_of(moment) <= deepest &&
           std::exchange(last, line.identity) != line.identity;
  };
}

void Navigator::step(Step step, Direction direction) {
  const Goal goal = goal_of(step, direction);
  direction == Direction::forward ? go_forward(goal) : go_back(goal);
}

void Navigator::go_to_choice() {
  const Moment& now = stepper_.now();
  const wave::WaveId wanted{choice.workgroup.value_or(now.wave.workgroup), choice.wave.value_or(0)};
  if (stepper_.has_ended(wanted)) start();
  if (now.is_of(wanted) || (!choice.wave && now.wave.workgroup == wanted.workgroup))
    return print_position();
  const check::Selection before = std::exchange(caught, check::Selection::none());
  go_forward([&](const Moment& moment) { return moment.is_of(wanted); });
  caught = before;
}

void Navigator::go_forward(const Goal& goal) {
  if (stepper_.has_ended()) static_cast<void>(moment());
  Rules rules(*this, goal, std::nullopt);
  is_interrupted = false;
  if (!stepper_.run(rules)) return report_end();
  fmt::print("{}", rules.stop->reason);
  stopping_lane_ = rules.stop->lane;
  print_position();
}

void Navigator::go_back(const Goal& goal) {
  Rules rules(*this, goal, stepper_.now().time + (stepper_.now().state == nullptr ? 1 : 0));
  start();
  if (!rules.stops_before(stepper_.now())) stepper_.run(rules);
  const Rules::Stop stop =
      rules.stop.value_or(Rules::Stop{1, "This is the start of the launch.\n"});
  stepper_.go_to(stop.time);
  fmt::print("{}", stop.reason);
  stopping_lane_ = stop.lane;
  print_position();
}

// A trap or a hang is best looked at from just before it.
void Navigator::report_end() {
  stopping_lane_.reset();
  if (!stepper_.abort()) return fmt::print("The launch has ended.\n");
  fmt::print("The launch cannot go on: {}\n", *stepper_.abort());
  stepper_.go_to(stepper_.now().time);
  print_position();
}

void Navigator::visit_all(const std::function<void(const Moment&)>& visit) {
  struct Visitor : trace::Pilot {
    explicit Visitor(const std::function<void(const Moment&)>& function) : visit(function) {}
    bool stops_before(const Moment& moment) override {
      visit(moment);
      return is_interrupted;
    }
    const std::function<void(const Moment&)>& visit;
  } visitor(visit);
  const u64 time = stepper_.now().time;
  const bool had_ended = stepper_.has_ended();
  is_interrupted = false;
  stepper_.go_to(1);
  visitor.stops_before(stepper_.now());
  stepper_.run(visitor);
  if (!had_ended) stepper_.go_to(time);
}

void Navigator::print_position() {
  const Moment& now = stepper_.now();
  if (now.state == nullptr) return fmt::print("Its workgroup has ended.\n");
  const finding::Location location = code_.locate(now.path());
  const finding::Frame& source = location.source;
  fmt::print("{}, lane {}{}, at {}\n", wave_text(now.wave), lane(),
             wave::has_lane(now.exec, lane()) ? "" : " (off)", trace::line_of(location));
  if (const std::string line = code_.sources.line(source.file, source.line); !line.empty())
    fmt::print("{:>5} | {}\n", source.line, line);
  fmt::print("   => {}\n", now.operation->instruction.text);
}

}  // namespace wavecheck::cli::debug
