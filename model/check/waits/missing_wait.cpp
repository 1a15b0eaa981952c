#include "model/check/waits/missing_wait.hpp"

#include <fmt/core.h>

#include <bit>
#include <ranges>

#include "model/check/common/byte_set.hpp"
#include "model/check/common/code_graph.hpp"
#include "model/check/common/current_workgroup.hpp"
#include "model/check/waits/wait_rules.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::check {
namespace {

using wave::LaneMask;
using wave::Operation;
using wave::RegisterRange;
using Role = MemoryEffect::Role;

constexpr LaneMask kAllLanes = ~LaneMask{0};

bool is_flat(const MemoryEffect& memory) { return memory.addressing == wave::Addressing::flat; }

bool may_touch_lds(const MemoryEffect& memory) {
  return memory.is_transfer() || is_flat(memory) || memory.addressing == wave::Addressing::lds;
}

struct WaitNote : wave::Note {
  bool is_exit = false;
  bool is_suspect = false;  // on some path its result, or LDS, is used before the wait for it
  bool uses_result = false;
};

class Follower : public wave::WorkgroupObserver {
 public:
  explicit Follower(const CheckerSetup& setup) : setup_(setup) {}

  // Without split barriers, no wave can signal twice.
  Events events_in(const wave::PreparedLaunch&) override {
    const bool splits = setup_.target.split_barriers;
    workgroup_.begin_launch();
    return {.barrier_signalled = splits, .barrier_completed = splits};
  }

  // The barrier counts signals, not waves, so a second one lets the others pass too early.
  void barrier_signalled(const wave::Site& site, u32 barrier) override {
    if (barrier != wave::kWorkgroupBarrier) return;
    const u64 earlier = std::exchange(wave_at(site).signal, site.operation.address);
    const u32 bit = 1U << site.wave.wave;
    if ((std::exchange(signalled_, signalled_ | bit) & bit) == 0) return;
    setup_.sink.report({finding::Kind::missing_wait, site, 1, earlier}, [] {
      return Sink::Description{
          "the barrier is signalled again before it is waited for; `s_barrier_wait -1` would do",
          "signalled here"};
    });
  }

  void barrier_completed(u32 barrier, u32) override {
    if (barrier == wave::kWorkgroupBarrier) signalled_ = 0;
  }

  void instruction(const wave::Site& site, const wave::Note& base, LaneMask exec) override {
    const auto& note = static_cast<const WaitNote&>(base);
    const MemoryEffect& memory = site.operation.effects.memory;
    Wave& wave = wave_at(site);
    const LaneMask lanes = site.operation.effects.ignores_exec() ? kAllLanes : exec;
    const bool retires = memory.role != Role::none && wave.tracker.execute(memory) != 0;
    if (std::exchange(wave.has_reported, false) || retires) wave.drop_retired();
    if (note.uses_result) check_registers(site, wave, lanes);
    if (memory.role == Role::atomic && memory.queue == WaitQueue::async_load)
      wave.hand_to_barrier(WaitQueue::async_load);
    if (note.is_suspect && !is_flat(memory)) {
      const Pending pending{&site.operation, wave.tracker.latest(memory.queue)};
      if (memory.is_transfer())
        wave.transfers.push_back({pending});
      else
        wave.results.push_back({pending, lanes});
    }
    if (note.is_exit) wave.forget();
  }

  void access(const wave::Site& site, const wave::Note& base, const wave::Access& access) override {
    const auto& note = static_cast<const WaitNote&>(base);
    const MemoryEffect& memory = site.operation.effects.memory;
    Wave& wave = wave_at(site);
    const bool in_lds = access.space == wave::Space::lds;
    if (note.is_suspect && is_flat(memory))
      wave.results.push_back(
          {{&site.operation, wave.tracker.latest(in_lds ? memory.lds_queue : memory.queue)},
           access.lanes});
    if (!in_lds || wave.transfers.empty()) return;
    if (memory.is_transfer() && access.kind == wave::AccessKind::atomic)
      return wave.hand_to_barrier(memory.queue);
    check_lds(site, memory, wave, access);
    if (note.is_suspect && memory.is_transfer() && !wave.transfers.empty())
      wave.transfers.back().bytes.add(access);
  }

 private:
  struct Pending {
    const Operation* operation;
    Ticket ticket;
  };
  struct Result : Pending {
    LaneMask lanes;
  };
  struct Transfer : Pending {
    ByteSet bytes;
  };

  struct Wave {
    WaitTracker tracker;
    std::vector<Result> results;
    std::vector<Transfer> transfers;
    bool has_reported = false;
    u64 signal = 0;  // the address of its latest s_barrier_signal

    void drop_retired() {
      const auto retired = [&](const Pending& one) { return !tracker.is_outstanding(one.ticket); };
      std::erase_if(results, retired);
      std::erase_if(transfers, retired);
    }
    // A barrier in LDS will tell when these are done, and no counter need be waited for.
    void hand_to_barrier(WaitQueue queue) {
      std::erase_if(transfers, [&](const Pending& one) { return one.ticket.queue == queue; });
    }
    void forget() {
      results.clear();
      transfers.clear();
    }
  };

  // The youngest is reported first, as the wait for it retires those before it.
  void check_registers(const wave::Site& site, Wave& wave, LaneMask used) {
    for (const Result& result : std::views::reverse(wave.results)) {
      if (!wave.tracker.is_outstanding(result.ticket)) continue;
      const auto found =
          clash(setup_.target, *result.operation, result.ticket.queue, site.operation);
      if (!found) continue;
      const bool scalar = found->registers.file == isa::Operand::Kind::scalar;
      const LaneMask lanes = scalar ? 1 : result.lanes & used;
      if (lanes == 0) continue;
      std::vector<RegisterRange> stale;
      if (!found->overwrites) stale.push_back(found->registers);
      report(site, wave, result, lanes, stale, [&] { return found->text(); });
    }
  }

  void check_lds(const wave::Site& site, const MemoryEffect& memory, Wave& wave,
                 const wave::Access& access) {
    const bool reads = access.kind == wave::AccessKind::read;
    const ByteSet::Run bounds = bounds_of(access);
    for (Transfer& transfer : std::views::reverse(wave.transfers)) {
      const bool fills = transfer.operation->effects.memory.role == Role::load_to_lds;
      if (!transfer.bytes.spans(bounds) || (reads && !fills) ||
          (memory.is_transfer() && memory.queue == transfer.ticket.queue) ||
          !wave.tracker.is_outstanding(transfer.ticket))
        continue;
      const LaneMask lanes = transfer.bytes.lanes_within(access);
      if (lanes == 0) continue;
      report(site, wave, transfer, lanes, {}, [&] {
        const auto lane = static_cast<std::size_t>(std::countr_zero(lanes));
        return fmt::format("LDS at offset {} is {} before the transfer that {} it",
                           finding::with_commas(access.base + access.offsets[lane]),
                           reads ? "read" : "overwritten", fills ? "fills" : "reads");
      });
    }
  }

  // Goes on as if the wait had been there, so that one fault gives one finding.
  template <class Describe>
  void report(const wave::Site& site, Wave& wave, const Pending& pending, LaneMask lanes,
              const std::vector<RegisterRange>& stale, Describe describe) {
    const WaitQueue queue = pending.ticket.queue;
    // The wait belongs before the user, which has been counted already.
    const u32 left = wave.tracker.count_that_retires(pending.ticket) -
                     (is_ordered(queue) && site.operation.effects.memory.joins(queue) ? 1 : 0);
    setup_.sink.report({finding::Kind::missing_wait, site, lanes, pending.operation->address}, [&] {
      Sink::Description description{missing_wait_message(setup_.target, describe(), queue, left),
                                    missing_wait_note(*pending.operation)};
      if (!stale.empty()) description.wrong_value = {&site.operation, site.path(), stale};
      return description;
    });
    wave.tracker.retire(pending.ticket);
    wave.has_reported = true;
  }

  // Each event with a site begins with this.
  Wave& wave_at(const wave::Site& site) {
    if (workgroup_.turn_to(site)) {
      for (Wave& wave : waves_) wave.forget();
      signalled_ = 0;
    }
    if (waves_.size() <= site.wave.wave)
      waves_.resize(site.wave.wave + 1, Wave{WaitTracker(setup_.target)});
    return waves_[site.wave.wave];
  }

  CheckerSetup setup_;
  std::vector<Wave> waves_;
  CurrentWorkgroup workgroup_;
  u32 signalled_ = 0;  // the waves that have signalled the workgroup's barrier in this round
};

class MissingWaitChecker : public Surveyor<WaitNote> {
 public:
  explicit MissingWaitChecker(const CheckerSetup& setup) : setup_(setup) {}

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }

  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(setup_);
  }

  void survey(std::span<const Operation* const> operations) override {
    CodeGraph code(operations);
    for (CodeGraph::Index at = 0; at < code.size(); ++at) {
      const MemoryEffect& memory = code[at].effects.memory;
      if (memory.raises == 0 || (code[at].writes.empty() && !memory.is_transfer())) continue;
      const bool is_suspect = survey_from(code, at, memory.queue, false);
      // A suspect FLAT load may turn out to be in either queue, so both must be followed.
      if (is_flat(memory) && survey_from(code, at, memory.lds_queue, is_suspect))
        survey_from(code, at, memory.queue, true);
    }
  }

 private:
  // Walks as far as the operation may be outstanding. The distance counts those that follow it in
  // its queue. Returns whether it is suspect.
  bool survey_from(CodeGraph& code, CodeGraph::Index start, WaitQueue queue, bool is_suspect) {
    const Operation& producer = code[start];
    const bool transfer = producer.effects.memory.is_transfer();
    const u32 capacity = capacity_of(setup_.target, queue);
    const auto& region = code.walk(start, [&](auto at, u32 younger) -> std::optional<u32> {
      const MemoryEffect& memory = code[at].effects.memory;
      const std::optional<u32> after = younger_after(memory, queue, capacity, younger);
      if (!after) return after;
      if (transfer) {
        const bool follows = memory.is_transfer() && memory.queue == queue;
        is_suspect = is_suspect || (may_touch_lds(memory) && !follows);
      } else if (clash(setup_.target, producer, queue, code[at])) {
        is_suspect = note_for(code, at).uses_result = true;
      }
      return after;
    });
    if (!is_suspect) return false;

    WaitNote& own = note_for(code, start);
    own.is_suspect = true;
    own.accesses = own.accesses || transfer || is_flat(producer.effects.memory);
    for (const CodeGraph::Index at : region) {
      const MemoryEffect& memory = code[at].effects.memory;
      if (transfer && may_touch_lds(memory))
        note_for(code, at).accesses = true;
      else if (memory.role == Role::wait || memory.joins(queue) || code.is_exit(at))
        note_for(code, at);
    }
    return true;
  }

  CheckerSetup setup_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_missing_wait_checker(const CheckerSetup& setup) {
  return std::make_unique<MissingWaitChecker>(setup);
}

}  // namespace wavecheck::check
