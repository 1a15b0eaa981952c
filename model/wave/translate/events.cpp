#include "model/wave/translate/events.hpp"

#include <atomic>

#include "model/wave/state/chain.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

const Step* announce(Wave& wave, const Step* step) {
  wave.worker->followers[step->constant[0]]->instruction(site_of(wave, step), step->payload<Note>(),
                                                         wave.exec());
  return step + 1;
}

const Step* announce_done(Wave& wave, const Step* step) {
  wave.worker->followers[step->constant[0]]->instruction_done(site_of(wave, step),
                                                              step->payload<Note>());
  return step + 1;
}

struct Noted {
  mutable std::atomic<bool> already{false};
};

const Step* note_approximate(Wave& wave, const Step* step) {
  std::atomic<bool>& already = step->payload<Noted>().already;
  if (!already.load(std::memory_order_relaxed) && !already.exchange(true))
    wave.worker->approximate.insert(step->operation->instruction.mnemonic);
  return step + 1;
}

}  // namespace

Events events_of(const Operation& operation, bool goes_straight_on) {
  Events events;
  for (const auto& [observer, note] : operation.listeners) {
    const auto event = [&, index = observer, data = note.get()](Step::Run* run) {
      return Step{.run = run, .constant = {index}, .data = data, .operation = &operation};
    };
    if (note->before) events.before.push_back(event(kChained<announce>));
    if (note->after && goes_straight_on) events.after.push_back(event(kChained<announce_done>));
  }
  return events;
}

Step approximation_note(const Operation& operation,
                        std::vector<std::shared_ptr<const void>>& payloads) {
  const auto& noted = payloads.emplace_back(std::make_shared<const Noted>());
  return {.run = kChained<note_approximate>, .data = noted.get(), .operation = &operation};
}

}  // namespace wavecheck::wave
