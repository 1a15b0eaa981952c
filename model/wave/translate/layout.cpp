// Puts the steps of a batch of instructions in a row, with the events that observers ask for.
#include <algorithm>
#include <map>
#include <utility>

#include "model/wave/state/chain.hpp"
#include "model/wave/translate/accesses.hpp"
#include "model/wave/translate/events.hpp"
#include "model/wave/translate/guard.hpp"
#include "model/wave/translate/idioms.hpp"
#include "model/wave/translate/selection.hpp"
#include "model/wave/translate/translator.hpp"

namespace wavecheck::wave {
namespace {

const Step* go_on_at(Wave&, const Step* step) { return &step->payload<Step>(); }

void append(std::vector<Step>& steps, const Events& events, const std::vector<Step>& own) {
  for (const std::vector<Step>* part : {&events.before, &own, &events.after})
    steps.insert(steps.end(), part->begin(), part->end());
}

}  // namespace

// Instructions with shortcuts are gathered into stretches, on which the passes work. Where
// definedness is tracked, a stretch gets one guard, and its tracked steps go aside.
// Only some instructions become entries: a later jump to another translates it anew.
class Translator::Layout {
 public:
  Layout(Translator& translator, const Batch& batch, Translation& translation)
      : translator_(translator),
        translation_(translation),
        steps_(translator.steps_.emplace_back()) {
    std::size_t count = 0;
    for (const auto& [place, reached] : batch) count += reached.steps.size() + 1;
    steps_.reserve(count);
  }

  void add(Place place, Reached& reached) {
    if (reached.is_entry || !reached.shortcut ||
        (exec_has_changed_ && std::ranges::any_of(*reached.shortcut, &TypedStep::uses_rows)))
      end_stretch(place, std::nullopt, reached.is_entry ? nullptr : &reached);
    if (std::exchange(interrupted_, false) || reached.is_entry)
      entries_[place] = {steps_.size(), reached.is_sealed};

    const Operation& operation = reached.decoded->operation;
    Events events = events_of(operation, reached.next && !reached.target);
    if (reached.shortcut) return add_to_stretch(reached, events);
    if (reached.approximate)
      events.before.push_back(approximation_note(operation, translator_.payloads_));
    if (translation_.passes.direct_accesses) access_directly(reached, translation_.variant);
    steps_.insert(steps_.end(), reached.delayed.begin(), reached.delayed.end());
    append(steps_, events, reached.steps);
    if (reached.target) link(steps_, *reached.target);
  }

  // For an instruction whose successor, if it has one, is not the next to be added.
  void interrupt(const Reached& reached) {
    end_stretch(reached.next);
    interrupted_ = true;
    if (!reached.next) return;
    steps_.push_back({.run = kChained<go_on_at>, .operation = &reached.decoded->operation});
    link(steps_, *reached.next);
  }

  void finish() {
    for (const auto& [place, entry] : entries_)
      if (!entry.is_sealed) translation_.entries[place] = &steps_[entry.index];
    for (const auto& [steps, index, place] : links_) {
      const auto own = entries_.find(place);
      (*steps)[index].data =
          own != entries_.end() ? &steps_[own->second.index] : translation_.entries.at(place);
      if (steps == &steps_ && own != entries_.end()) lead_past_join(index, own->second.index);
    }
    // Each step gets the sequence that begins with it, so a branch may lead into the middle of one.
    for (std::size_t i = 0; translation_.passes.sequences && i < parts_.size(); ++i)
      if (Step::Run* run = sequence_for(std::span(parts_).subspan(i))) steps_[i].run = run;
  }

 private:
  struct Entry {
    std::size_t index;
    bool is_sealed;
  };
  struct Link {
    std::vector<Step>* steps;
    std::size_t index;
    Place place;
  };

  // A branch over an `if` leads to the step that restores EXEC. In a sequence it can do that
  // itself.
  void lead_past_join(std::size_t branch, std::size_t target) {
    if (std::max(branch, target) >= parts_.size()) return;
    SequencePart& part = parts_[branch];
    const Step& join = steps_[target];
    const auto [op, dwords] = parts_[target];
    if (part.op != Op::branch || op != Op::scalar_or ||
        (part.dwords != 0 && part.dwords != dwords) || join.dst != kExec || join.src[0] != kExec ||
        join.constant[1] != 0)
      return;
    part = {Op::branch_past_join, dwords};
    steps_[branch].carry = join.src[1];
  }

  // Makes the last step point at the place.
  void link(std::vector<Step>& steps, Place place) {
    links_.push_back({&steps, steps.size() - 1, place});
  }

  // One note does for all instructions of a stretch that have the same opcode.
  void note_approximation(const Operation& operation, Events& events) {
    if (std::ranges::any_of(
            approximated_, [&](const Operation* other) { return other->has_opcode_of(operation); }))
      return;
    approximated_.push_back(&operation);
    events.before.push_back(approximation_note(operation, translator_.payloads_));
  }

  void add_to_stretch(Reached& reached, Events& events) {
    const Operation& operation = reached.decoded->operation;
    const bool is_observed = !events.before.empty() || !events.after.empty();
    if (reached.approximate) note_approximation(operation, events);

    for (const Step& event : events.before) stretch_.steps.push_back({.plain = event});
    for (TypedStep& step : *reached.shortcut) {
      step.is_observed |= is_observed;
      exec_has_changed_ |= step.changes_exec();
      if (step.is_watched()) step.unfused->position += tracked_.size() + events.before.size();
      stretch_.steps.push_back(step);
    }
    for (const Step& event : events.after) stretch_.steps.push_back({.plain = event});
    stretch_.live_after = reached.live_after;
    if (translation_.variant.needs.definedness) append(tracked_, events, reached.steps);
    if (reached.target) end_stretch(reached.next, reached.target);
  }

  // Puts the guard before the stretch, and the tracked steps aside. A stretch that reads no
  // register and leaves no live one needs neither.
  void add_guard(const std::shared_ptr<Guard>& guard, const Operation* first,
                 std::optional<Place> next, std::optional<Place> target) {
    if (!guard->has_work() && std::ranges::none_of(stretch_.steps, &TypedStep::is_watched)) return;

    std::vector<Step>& tracked = translator_.steps_.emplace_back();
    tracked.reserve(tracked_.size() + 1);
    tracked.assign(tracked_.begin(), tracked_.end());
    if (target) link(tracked, *target);
    if (next) {
      tracked.push_back({.run = kChained<go_on_at>, .operation = first});
      link(tracked, *next);
    }
    for (const TypedStep& step : stretch_.steps)
      if (step.is_watched()) step.unfused->tracked = &tracked;
    guard->tracked = tracked.data();
    steps_.push_back(guard->step(first));
    translator_.payloads_.push_back(guard);
    interrupted_ = true;
  }

  void shorten_stretch(std::optional<Place> next, std::optional<Place> target, Reached* following) {
    const auto& [variant, listing, passes, fused, entries] = translation_;
    const std::bitset<kSlots> flags = flags_written_by(stretch_);
    if (passes.dead_results) drop_dead_results(stretch_);
    if (passes.idioms) combine_idioms(stretch_);
    if (passes.alike_lanes) find_alike_lanes(stretch_);
    // The guard also defines the addresses that are then left out, as their accesses look at that.
    const auto guard =
        variant.needs.definedness ? std::make_shared<Guard>(stretch_, variant.wave_size) : nullptr;
    const Operation* first = stretch_.steps.front().plain.operation;
    if (passes.indexing && following != nullptr)
      for (const Step& step : access_by_index(stretch_, flags, *following, variant))
        tracked_.push_back(step);
    if (guard) add_guard(guard, first, next, target);
  }

  // With `target`, the last step is a branch. `following` is at `next`, if nothing else leads
  // there.
  void end_stretch(std::optional<Place> next, std::optional<Place> target = std::nullopt,
                   Reached* following = nullptr) {
    if (!stretch_.steps.empty()) shorten_stretch(next, target, following);
    for (const TypedStep& step : stretch_.steps) {
      append_selected(steps_, step, translation_.fused);
      parts_.resize(steps_.size());
      parts_.back() = sequence_part_of(step);
    }
    if (target) link(steps_, *target);
    stretch_.steps.clear();
    tracked_.clear();
    approximated_.clear();
    exec_has_changed_ = false;
  }

  Translator& translator_;
  Translation& translation_;
  std::vector<Step>& steps_;
  std::vector<SequencePart> parts_;  // of `steps_`
  std::map<Place, Entry> entries_;
  std::vector<Link> links_;
  bool interrupted_ = true;  // so the next instruction becomes an entry

  // The stretch that is being gathered.
  Stretch stretch_;
  std::vector<Step> tracked_;
  std::vector<const Operation*> approximated_;
  bool exec_has_changed_ = false;  // so only scalar steps may follow
};

// Each instruction is followed by the one that it falls through to, or else by a step that goes
// there.
void Translator::lay_out(Batch batch, Translation& translation) {
  Layout layout(*this, batch, translation);
  for (auto at = batch.begin(); at != batch.end();) {
    const auto taken = batch.extract(at);
    Reached& reached = taken.mapped();
    layout.add(taken.key(), reached);
    at = reached.next ? batch.find(*reached.next) : batch.end();
    if (at != batch.end()) continue;
    layout.interrupt(reached);
    at = batch.begin();
  }
  layout.finish();
}

}  // namespace wavecheck::wave
