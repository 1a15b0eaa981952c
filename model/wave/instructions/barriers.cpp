// The workgroup's barrier, whole or split; gfx1250's named barriers; a cluster's; and a grid's.
#include "model/wave/state/barriers.hpp"

#include "model/wave/access/declare.hpp"
#include "model/wave/alu/scalar_function.hpp"
#include "model/wave/lowering/instruction_set.hpp"
#include "model/wave/state/cluster_barriers.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

constexpr i32 kWorkgroupId = -1;
constexpr i32 kClusterId = -3;

// What an instruction's source says. A constant is an id; M0 holds a named barrier's id in bits
// 4:0 and its number of members in bits 22:16.
struct Choice {
  std::optional<u32> barrier;  // none for id 0, and for a trap handler's or a cluster's barrier
  u32 members = 0;
  ClusterBarriers* clusters = nullptr;  // if it names the cluster's, and the launch has clusters
};

Choice choice_of(const Wave& wave, const Step* step) {
  const u32 source = read_scalar<u32>(wave, step, 0);
  const bool in_m0 = step->src[0] == kM0;
  const auto id = static_cast<i32>(in_m0 ? source & 31 : source);
  if (id > static_cast<i32>(Barriers::kNamed))
    stop_wave(wave, step, WaveStopped::Cause::bad_code, "there is no such barrier");
  if (id == kWorkgroupId) return {Barriers::kWorkgroup};
  if (id == kClusterId) return {.clusters = wave.worker->counters->clusters.get()};
  if (id <= 0) return {};
  return {static_cast<u32>(id), in_m0 ? source >> 16 & 127 : 0};
}

void set_result(Wave& wave, const Step* step, u32 value) {
  wave.slots[step->dst] = value;
  if (wave.shadow != nullptr) wave.shadow->slots[step->dst] = 0;
}

[[gnu::noinline]] void report_signal(const Wave& wave, const Step* step, u32 barrier) {
  const Site site = site_of(wave, step);
  for (WorkgroupObserver* follower : wave.worker->audience.barrier_signalled)
    follower->barrier_signalled(site, barrier);
}

[[gnu::noinline]] const Step* pass(const Wave& wave, const Step* step, u32 barrier) {
  const Site site = site_of(wave, step);
  for (WorkgroupObserver* follower : wave.worker->audience.barrier_passed)
    follower->barrier_passed(site, barrier);
  return step + 1;
}

Barriers::Counts counts_of(const Wave& wave, const Choice& choice) {
  if (choice.clusters != nullptr) return choice.clusters->counts(wave.id.workgroup);
  return choice.barrier ? wave.barriers->counts(*choice.barrier) : Barriers::Counts{};
}

// The result says whether this is the first signal.
const Step* signal_barrier(Wave& wave, const Step* step) {
  const Choice choice = choice_of(wave, step);
  set_result(wave, step, counts_of(wave, choice).signals == 0 ? 1 : 0);
  if (choice.clusters != nullptr) {
    report_signal(wave, step, kClusterBarrier);
    choice.clusters->signal(wave.id.workgroup);
  } else if (choice.barrier) {
    report_signal(wave, step, *choice.barrier);
    if (choice.members != 0) wave.barriers->expect(*choice.barrier, choice.members);
    wave.barriers->signal(*choice.barrier);
  }
  return step + 1;
}

// The wave's turn ends at this step, which waits for the workgroup's barrier.
const Step* stop_at_workgroup_barrier(Wave& wave, const Step* step) {
  wave.state = Wave::State::at_barrier;
  if (wave.worker->audience.barrier_passed.empty()) wave.barriers->pass_when_complete(wave.id.wave);
  return yield(wave, step);
}

// Any id above zero means the named barrier that the wave has joined.
template <bool Named>
const Step* wait_at_barrier(Wave& wave, const Step* step) {
  const u32 barrier = Named ? wave.barriers->joined_by(wave.id.wave) : Barriers::kWorkgroup;
  if (Named && barrier == Barriers::kWorkgroup) return step + 1;
  if (!wave.barriers->pass(wave.id.wave, Named)) {
    if (!Named) return stop_at_workgroup_barrier(wave, step);
    wave.state = Wave::State::at_barrier;
    return yield(wave, step);
  }
  if (!wave.worker->audience.barrier_passed.empty()) return pass(wave, step, barrier);
  WAVECHECK_GO_ON(wave, step + 1);
}

[[gnu::noinline]] const Step* signal_and_go_on(Wave& wave, const Step* step) {
  if (!wave.worker->audience.barrier_signalled.empty())
    report_signal(wave, step, Barriers::kWorkgroup);
  wave.barriers->signal(Barriers::kWorkgroup);
  WAVECHECK_GO_ON(wave, step + 1);
}

// As a rule the wait comes next, and all waves but the last stop there. That case calls nothing.
const Step* signal_workgroup(Wave& wave, const Step* step) {
  if (step[1].run != wait_at_barrier<false> || !wave.worker->audience.barrier_signalled.empty() ||
      !wave.barriers->signal_if_must_wait(wave.id.wave))
    WAVECHECK_TAIL_CALL return signal_and_go_on(wave, step);
  return stop_at_workgroup_barrier(wave, step + 1);
}

// Outside a cluster it does nothing. The wave polls, as only its own workgroup could wake it.
const Step* wait_at_cluster_barrier(Wave& wave, const Step* step) {
  const auto& clusters = wave.worker->counters->clusters;
  if (!clusters) return step + 1;
  if (!clusters->pass(wave.id)) {
    wave.polled = true;
    return yield(wave, step);
  }
  wave.worker->polls.any_changed = true;
  return pass(wave, step, kClusterBarrier);
}

const Step* initialise_barrier(Wave& wave, const Step* step) {
  const Choice choice = choice_of(wave, step);
  if (choice.barrier && *choice.barrier != Barriers::kWorkgroup)
    wave.barriers->initialise(*choice.barrier, choice.members);
  return step + 1;
}

const Step* join_barrier(Wave& wave, const Step* step) {
  wave.barriers->join(wave.id.wave, choice_of(wave, step).barrier.value_or(Barriers::kWorkgroup));
  return step + 1;
}

const Step* leave_barrier(Wave& wave, const Step* step) {
  set_result(wave, step, wave.barriers->leave(wave.id.wave) ? 1 : 0);
  return step + 1;
}

const Step* read_barrier(Wave& wave, const Step* step) {
  const Choice choice = choice_of(wave, step);
  const auto [members, signals] = counts_of(wave, choice);
  const bool exists = choice.barrier || choice.clusters != nullptr;
  set_result(wave, step, signals << 16 | members << 4 | (exists ? 1 : 0));
  return step + 1;
}

// The source is the last operand.
void emit_on_barrier(Lowering& lowering, Step::Run* run, Slot dst = 0) {
  lowering.effects().barrier = BarrierUse::other;
  const ScalarSource source =
      lowering.read_scalar(lowering.operand(lowering.operand_count() - 1), Type::u32);
  lowering.emit({.run = run, .dst = dst, .src = {source.slot}, .constant = {source.constant}});
}

void lower_whole_barrier(Lowering& lowering) {
  lowering.effects().barrier = BarrierUse::waits_for_workgroup;
  lowering.emit({.run = signal_workgroup});
  lowering.emit({.run = wait_at_barrier<false>});
}

void lower_wait(Lowering& lowering) {
  const auto id = static_cast<i16>(lowering.operand(0).integer);
  declare_wait(lowering, WaitQueue::message, 0);  // for the answer of s_barrier_signal_isfirst
  if (id == kClusterId) {
    lowering.effects().barrier = BarrierUse::waits_for_cluster;
    return lowering.emit({.run = wait_at_cluster_barrier});
  }
  lowering.effects().barrier = id < kWorkgroupId    ? BarrierUse::other
                               : id == kWorkgroupId ? BarrierUse::waits_for_workgroup
                                                    : BarrierUse::waits_for_named;
  if (id >= kWorkgroupId)
    lowering.emit({.run = id == kWorkgroupId ? wait_at_barrier<false> : wait_at_barrier<true>});
}

// The first active lane says how many waves meet, less one. A cooperative launch sets the barrier
// up for the same number. Leaves the count of arrivals to wait for in `dst`.
const Step* arrive_at_grid_barrier(Wave& wave, const Step* step) {
  auto& barriers = wave.worker->counters->grid_arrivals;
  const auto index =
      static_cast<u32>((step->constant[0] + (wave.slots[kM0] >> 16)) % barriers.size());
  const u64 waves = u64{wave.row(step->src[0])[first_lane(wave.exec()) % kMaxLanes]} + 1;
  wave.slots[step->carry] = index;
  report_signal(wave, step, kFirstGridBarrier + index);
  wave.set_scalar<u64>(step->dst, (barriers[index]++ / waves + 1) * waves);
  return step + 1;
}

const Step* wait_at_grid_barrier(Wave& wave, const Step* step) {
  const u32 index = wave.slots[step->carry];
  if (wave.worker->counters->grid_arrivals[index] >= wave.scalar<u64>(step->dst))
    return pass(wave, step, kFirstGridBarrier + index);
  wave.polled = true;
  return yield(wave, step);
}

void lower_grid_barrier(Lowering& lowering) {
  declare_counted(lowering, WaitQueue::lds);
  lowering.effects().barrier = BarrierUse::waits_for_grid;
  lowering.effects().reads_m0_early = true;
  lowering.accept({"gds"});
  lowering.read_slots(kM0, 1);
  Step step{.dst = lowering.temporary_slots(),
            .carry = lowering.temporary_slots(),
            .src = {lowering.read_rows(lowering.operand(0), 1)},
            .constant = {static_cast<u64>(lowering.number("offset"))}};
  for (Step::Run* run : {arrive_at_grid_barrier, wait_at_grid_barrier}) {
    step.run = run;
    lowering.emit(step);
  }
}

}  // namespace

void add_barriers(InstructionSet& set) {
  set.add("s_barrier", lower_whole_barrier);
  set.add("s_barrier_signal", [](Lowering& lowering) {
    if (lowering.operand(0).integer != kWorkgroupId)
      return emit_on_barrier(lowering, signal_barrier, lowering.temporary_slots());
    lowering.effects().barrier = BarrierUse::signals_workgroup;
    lowering.emit({.run = signal_workgroup});
  });
  set.add("s_barrier_signal_isfirst", [](Lowering& lowering) {
    declare_counted(lowering, WaitQueue::message);
    emit_on_barrier(lowering, signal_barrier, lowering.write_slots(kScc, 1));
  });
  set.add("s_barrier_wait", lower_wait);
  set.add("s_barrier_init",
          [](Lowering& lowering) { emit_on_barrier(lowering, initialise_barrier); });
  set.add("s_barrier_join", [](Lowering& lowering) { emit_on_barrier(lowering, join_barrier); });
  set.add("s_barrier_leave", [](Lowering& lowering) {
    lowering.effects().barrier = BarrierUse::other;
    lowering.emit({.run = leave_barrier, .dst = lowering.write_slots(kScc, 1)});
  });
  set.add("s_get_barrier_state", [](Lowering& lowering) {
    declare_counted(lowering, WaitQueue::scalar);
    emit_on_barrier(lowering, read_barrier, lowering.write_slots(lowering.operand(0), 1));
  });
  set.add("ds_gws_barrier", lower_grid_barrier);
}

}  // namespace wavecheck::wave
