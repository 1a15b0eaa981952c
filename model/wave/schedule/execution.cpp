#include "model/wave/schedule/execution.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "model/wave/schedule/worker.hpp"

namespace wavecheck::wave {

using Stop = Dispatch::Stop;

Execution::Execution(Engine& engine, const PreparedLaunch& launch)
    : engine_(engine),
      dispatch_(engine.target_, engine.memory_, launch, engine.threads()),
      crew_(engine.take_crew()) {
  for (Observer* observer : launch.observers) observer->launch_begins(launch);
}

Execution::~Execution() {
  for (const auto& worker : crew_.workers)
    if (worker->holds_workgroups()) worker->drop_workgroups();
  crew_.failure = nullptr;
  engine_.give_back(crew_);
}

bool Execution::has_workgroups_left() const {
  return dispatch_.workgroups_not_claimed() != 0 ||
         std::ranges::any_of(crew_.workers, &Worker::holds_workgroups);
}

Standing Execution::run(const Pace& pace) {
  dispatch_.pace = pace;
  dispatch_.stopped = Stop::no;
  engine_.run(dispatch_, crew_);
  if (crew_.failure || dispatch_.time_is_up() || !has_workgroups_left()) return {};
  if (dispatch_.stopped == Stop::paused) return {Standing::State::paused};

  Standing standing{Standing::State::waiting, dispatch_.stopped == Stop::stuck};
  u64 states = 0;
  for (const auto& worker : crew_.workers) {
    standing.awaits_host |= worker->awaits_host();
    standing.has_moved |= worker->take_has_moved();
    if (standing.is_stuck) states += worker->hash_of_states();
  }
  // A loop that polls very many places, or that polls with plain loads, always looks busy.
  if (std::exchange(stuck_states_, states) == states && standing.is_stuck)
    standing.has_moved = false;
  return standing;
}

void Execution::finish() {
  const PreparedLaunch& launch = dispatch_.launch();
  for (Observer* observer : launch.observers) observer->launch_ends(launch);
  if (crew_.failure) std::rethrow_exception(crew_.failure);
  if (!has_workgroups_left()) return;

  std::vector<Hung::Place> places;
  u64 not_started = dispatch_.workgroups_not_claimed();
  for (const auto& worker : crew_.workers) not_started += worker->list_waves(places);
  if (places.empty())
    places.push_back({{}, {first_instruction_of(dispatch_.target(), dispatch_.launch())}});
  throw Hung(dispatch_.time_is_up() ? Hung::Cause::timeout : Hung::Cause::spin, std::move(places),
             not_started);
}

}  // namespace wavecheck::wave
