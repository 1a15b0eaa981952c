// Puts the steps of a batch of instructions in a row, with the events that observers ask for.
#include <atomic>
#include <utility>

#include "model/wave/lowering/fused_forms.hpp"
#include "model/wave/state/chain.hpp"
#include "model/wave/state/worker_state.hpp"
#include "model/wave/translate/footprint.hpp"
#include "model/wave/translate/translator.hpp"

namespace wavecheck::wave {
namespace {

const Step* go_on_at(Wave&, const Step* step) { return &step->payload<Step>(); }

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

// Steps that go before and after an instruction's own.
struct Events {
  std::vector<Step> before, after;
};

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

void append(std::vector<Step>& steps, const Events& events, const std::vector<Step>& own) {
  for (const std::vector<Step>* part : {&events.before, &own, &events.after})
    steps.insert(steps.end(), part->begin(), part->end());
}

}  // namespace

// A stretch of instructions with shortcuts gets one guard, and their tracked steps go aside.
// Only some instructions become entries: a later jump to another translates it anew.
class Translator::Layout {
 public:
  Layout(Translator& translator, const Batch& batch)
      : translator_(translator), steps_(translator.steps_.emplace_back()) {
    std::size_t count = 0;
    for (const auto& [place, reached] : batch) count += reached.steps.size() + 1;
    steps_.reserve(count);
  }

  void add(Place place, const Reached& reached) {
    const Operation& operation = reached.decoded->operation;
    if (reached.is_entry || !reached.shortcut) end_stretch(place);
    if (std::exchange(interrupted_, false) || reached.is_entry)
      entries_.emplace_back(place, steps_.size());
    if (!stretch_ && reached.shortcut && !reached.shortcut->empty())
      stretch_ = {steps_.size(), &operation, {}, &translator_.steps_.emplace_back()};

    Events events = events_of(operation, reached.next && !reached.target);
    if (reached.approximate) {
      const auto& noted = translator_.payloads_.emplace_back(std::make_shared<const Noted>());
      events.before.push_back(
          {.run = kChained<note_approximate>, .data = noted.get(), .operation = &operation});
    }
    if (stretch_ && reached.shortcut && reached.next) {
      for (Unfused* unfused : reached.watched) {
        unfused->tracked = stretch_->tracked;
        unfused->position += stretch_->tracked->size() + events.before.size();
      }
      append(steps_, events, *reached.shortcut);
      append(*stretch_->tracked, events, reached.steps);
      stretch_->footprint.add(reached.steps, reached.roles);
      if (stretch_->footprint.changes_exec()) end_stretch(*reached.next);
      return;
    }
    append(steps_, events, reached.steps);
    if (reached.target) link(steps_, *reached.target);
  }

  // For an instruction whose successor, if it has one, is not the next to be added.
  void interrupt(const Reached& reached) {
    interrupted_ = true;
    if (!reached.next) return;
    end_stretch(*reached.next);
    steps_.push_back({.run = kChained<go_on_at>, .operation = &reached.decoded->operation});
    link(steps_, *reached.next);
  }

  void finish(Translation& translation) {
    for (const auto& [place, index] : entries_) translation.entries[place] = &steps_[index];
    for (const auto& [steps, index, place] : links_)
      (*steps)[index].data = translation.entries.at(place);
  }

 private:
  struct Stretch {
    std::size_t start;
    const Operation* first;
    Footprint footprint;
    std::vector<Step>* tracked;
  };
  struct Link {
    std::vector<Step>* steps;
    std::size_t index;
    Place place;
  };

  // Makes the last step point at the place.
  void link(std::vector<Step>& steps, Place place) {
    links_.push_back({&steps, steps.size() - 1, place});
  }

  void end_stretch(Place next) {
    if (!stretch_) return;
    const auto& [start, first, footprint, tracked] = *stretch_;
    tracked->push_back({.run = kChained<go_on_at>, .operation = first});
    link(*tracked, next);
    const std::vector<Step> guard = footprint.guard(tracked->data(), first);
    steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(start), guard.begin(), guard.end());
    stretch_.reset();
    interrupted_ = true;
  }

  Translator& translator_;
  std::vector<Step>& steps_;
  std::vector<std::pair<Place, std::size_t>> entries_;
  std::vector<Link> links_;
  std::optional<Stretch> stretch_;
  bool interrupted_ = true;  // so the next instruction becomes an entry
};

// Each instruction is followed by the one that it falls through to, or else by a step that goes
// there.
void Translator::lay_out(Batch batch, Translation& translation) {
  Layout layout(*this, batch);
  for (auto at = batch.begin(); at != batch.end();) {
    const auto taken = batch.extract(at);
    const Reached& reached = taken.mapped();
    layout.add(taken.key(), reached);
    at = reached.next ? batch.find(*reached.next) : batch.end();
    if (at != batch.end()) continue;
    layout.interrupt(reached);
    at = batch.begin();
  }
  layout.finish(translation);
}

}  // namespace wavecheck::wave
