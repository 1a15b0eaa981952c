#include "model/wave/access/atomic.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "model/number/rounding.hpp"
#include "model/wave/access/atomic_marks.hpp"
#include "model/wave/access/atomic_tracker.hpp"
#include "model/wave/access/short_paths/atomic_lanes.hpp"
#include "model/wave/alu/floats.hpp"
#include "model/wave/alu/integers.hpp"
#include "model/wave/interface/heap_requests.hpp"
#include "model/wave/state/lane_operand.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {
namespace {

using Rule = Atomic::Rule;

// An update with a finer rule than `any`.
template <Rule Which, class Update>
struct Ruled : Update {
  static constexpr Rule kRule = Which;
};

template <Rule Which, class Update>
consteval Ruled<Which, Update> ruled(Update) {
  return {};
}

template <class Update>
consteval Rule rule_of() {
  if constexpr (requires { Update::kRule; })
    return Update::kRule;
  else
    return Rule::any;
}

// Gives the atomic both forms of the update.
template <class T, class Update>
consteval Atomic updating(Atomic atomic, Update update) {
  atomic.update = update;
  atomic.update_all = update_all<std::conditional_t<sizeof(T) == 8, u64, u32>, Update>;
  return atomic;
}

template <class T, class Update>
consteval Atomic binary(std::string_view names, std::string_view lds_names, Update) {
  return updating<T>({names, lds_names, sizeof(T), nullptr, 1, rule_of<Update>(),
                      !std::is_integral_v<T>, kTypeOf<T>},
                     [](u64 old, u64 data, u64) -> u64 {
                       return to_bits<T>(Update{}(from_bits<T>(old), from_bits<T>(data)));
                     });
}

template <class T, class Update>
consteval Atomic ternary(std::string_view names, std::string_view lds_names, Update) {
  return updating<T>(
      {names, lds_names, sizeof(T), nullptr, 2, rule_of<Update>(), !std::is_integral_v<T>},
      [](u64 old, u64 first, u64 second) -> u64 {
        return to_bits<T>(Update{}(from_bits<T>(old), from_bits<T>(first), from_bits<T>(second)));
      });
}

template <class T>
consteval Atomic swap(std::string_view names, std::string_view lds_names) {
  return updating<T>({names, lds_names, sizeof(T), nullptr, 1, Rule::replaces},
                     [](u64, u64 data, u64) { return data; });
}

constexpr auto kAdd = ruled<Rule::sum>([](auto old, auto x) { return old + x; });
constexpr auto kSubtract = ruled<Rule::sum>([](auto old, auto x) { return old - x; });
constexpr auto kSubtractFrom = ruled<Rule::sum>([](auto old, auto x) { return x - old; });
constexpr auto kMin = [](auto old, auto x) { return x < old ? x : old; };
constexpr auto kMax = [](auto old, auto x) { return x > old ? x : old; };
constexpr auto kAnd = ruled<Rule::bitwise>([](auto old, auto x) { return old & x; });
constexpr auto kOr = ruled<Rule::bitwise>([](auto old, auto x) { return old | x; });
constexpr auto kXor = ruled<Rule::bitwise>([](auto old, auto x) { return old ^ x; });
constexpr auto kIncrement = [](auto old, auto top) { return old >= top ? 0 : old + 1; };
constexpr auto kDecrement = [](auto old, auto top) {
  return old == 0 || old > top ? top : old - 1;
};
constexpr auto kFloatAdd = [](auto old, auto x) { return add(old, x); };
// As compilers use them: a quiet NaN loses to a number.
constexpr auto kFloatMin = [](auto old, auto x) { return min_number(old, x); };
constexpr auto kFloatMax = [](auto old, auto x) { return max_number(old, x); };
constexpr auto kMinNumber = [](auto old, auto x) { return minimum_number(x, old); };
constexpr auto kMaxNumber = [](auto old, auto x) { return maximum_number(x, old); };
constexpr auto kMaskedOr =
    ruled<Rule::bitwise>([](auto old, auto mask, auto x) { return (old & ~mask) | x; });
// Each dword is written only if its top bit is set, and without that bit.
constexpr auto kExchangeMarked = [](u64 old, u64 x) {
  constexpr u64 kMarks = 0x8000'0000'8000'0000;
  const u64 written = ((x & kMarks) >> 31) * 0xffff'ffff;
  return (old & ~written) | (x & written & ~kMarks);
};
// Memory takes the new value first, and LDS before gfx11 the one to compare with.
constexpr auto kSwapIfSecond = ruled<Rule::expects_second>(
    [](auto old, auto x, auto expected) { return old == expected ? x : old; });
constexpr auto kSwapIfFirst = ruled<Rule::expects_first>(
    [](auto old, auto expected, auto x) { return old == expected ? x : old; });

constexpr auto kAddHalves = [](Pair<Half> old, Pair<Half> x) {
  return Pair<Half>{joined(Half(add<float>(old.low(), x.low())).bits,
                           Half(add<float>(old.high(), x.high())).bits)};
};
constexpr auto kAddBfloats = [](Pair<Bfloat> old, Pair<Bfloat> x) {
  const auto sum = [](float a, float b) {
    return static_cast<u32>(number::encode(number::kBf16, add(a, b)));
  };
  return Pair<Bfloat>{joined(sum(old.low(), x.low()), sum(old.high(), x.high()))};
};

constexpr std::array kAtomics{
    swap<u32>("swap swap_b32", "wrxchg_b32 storexchg_b32"),
    swap<u64>("swap_x2 swap_b64", "wrxchg_b64 storexchg_b64"),
    binary<u32>("add add_u32", "add_u32", kAdd),
    binary<u64>("add_x2 add_u64", "add_u64", kAdd),
    binary<u32>("sub sub_u32", "sub_u32", kSubtract),
    binary<u64>("sub_x2 sub_u64", "sub_u64", kSubtract),
    binary<u32>("", "rsub_u32", kSubtractFrom),
    binary<u64>("", "rsub_u64", kSubtractFrom),
    binary<u32>("umin min_u32", "min_u32", kMin),
    binary<u64>("umin_x2 min_u64", "min_u64", kMin),
    binary<u32>("umax max_u32", "max_u32", kMax),
    binary<u64>("umax_x2 max_u64", "max_u64", kMax),
    binary<i32>("smin min_i32", "min_i32", kMin),
    binary<i64>("smin_x2 min_i64", "min_i64", kMin),
    binary<i32>("smax max_i32", "max_i32", kMax),
    binary<i64>("smax_x2 max_i64", "max_i64", kMax),
    binary<u32>("and and_b32", "and_b32", kAnd),
    binary<u64>("and_x2 and_b64", "and_b64", kAnd),
    binary<u32>("or or_b32", "or_b32", kOr),
    binary<u64>("or_x2 or_b64", "or_b64", kOr),
    binary<u32>("xor xor_b32", "xor_b32", kXor),
    binary<u64>("xor_x2 xor_b64", "xor_b64", kXor),
    binary<u32>("inc inc_u32", "inc_u32", kIncrement),
    binary<u64>("inc_x2 inc_u64", "inc_u64", kIncrement),
    binary<u32>("dec dec_u32", "dec_u32", kDecrement),
    binary<u64>("dec_x2 dec_u64", "dec_u64", kDecrement),
    binary<float>("add_f32", "add_f32", kFloatAdd),
    binary<double>("add_f64", "add_f64", kFloatAdd),
    binary<float>("fmin min_f32", "min_f32", kFloatMin),
    binary<double>("fmin_x2 min_f64", "min_f64", kFloatMin),
    binary<float>("fmax max_f32", "max_f32", kFloatMax),
    binary<double>("fmax_x2 max_f64", "max_f64", kFloatMax),
    binary<float>("min_num_f32", "min_num_f32", kMinNumber),
    binary<double>("min_num_f64", "min_num_f64", kMinNumber),
    binary<float>("max_num_f32", "max_num_f32", kMaxNumber),
    binary<double>("max_num_f64", "max_num_f64", kMaxNumber),
    binary<u32>("csub csub_u32 sub_clamp_u32", "sub_clamp_u32",
                [](u32 old, u32 x) { return old < x ? 0 : old - x; }),
    binary<u32>("cond_sub_u32", "cond_sub_u32",
                [](u32 old, u32 x) { return old < x ? old : old - x; }),
    binary<Pair<Half>>("pk_add_f16", "pk_add_f16", kAddHalves),
    binary<Pair<Bfloat>>("pk_add_bf16", "pk_add_bf16", kAddBfloats),
    ternary<u32>("cmpswap cmpswap_b32", "cmpstore_b32", kSwapIfSecond),
    ternary<u64>("cmpswap_x2 cmpswap_b64", "cmpstore_b64", kSwapIfSecond),
    ternary<float>("fcmpswap cmpswap_f32", "cmpstore_f32", kSwapIfSecond),
    ternary<double>("fcmpswap_x2", "cmpstore_f64", kSwapIfSecond),
    ternary<u32>("", "cmpst_b32", kSwapIfFirst),
    ternary<u64>("", "cmpst_b64", kSwapIfFirst),
    ternary<float>("", "cmpst_f32", kSwapIfFirst),
    ternary<double>("", "cmpst_f64", kSwapIfFirst),
    binary<u64>("", "condxchg32_b64", kExchangeMarked),
    ternary<u32>("", "mskor_b32", kMaskedOr),
    ternary<u64>("", "mskor_b64", kMaskedOr),
    ternary<u32>(
        "", "wrap_b32",
        [](u32 old, u32 step, u32 refill) { return old >= step ? old - step : old + refill; }),
};

// Stands for add_f32 where denormals are flushed.
constexpr Atomic kFlushingAdd = binary<float>("", "", [](float old, float x) {
  // No denormal can change how a sum of this size is rounded.
  if (const float sum = old + x; std::fabs(sum) >= 0x1p-100F) [[likely]]
    return sum;
  return flushed(add(flushed(old), flushed(x)));
});

// The step's constants say whether denormals are flushed in LDS, and in global memory.
const Atomic& arithmetic_of(const Step* step, Space space) {
  return step->constant[space == Space::lds ? 0 : 1] != 0 ? kFlushingAdd : step->payload<Atomic>();
}

template <class T, class Update>
T update_memory(std::byte* at, Space space, Update update) {
  if (space != Space::global) return update_plainly<T>(at, update);
  // A misaligned atomic is the kernel's fault; the host must not be made to execute one.
  if (reinterpret_cast<std::uintptr_t>(at) % sizeof(T) != 0) {
    static std::mutex misaligned;
    const std::scoped_lock lock(misaligned);
    return update_plainly<T>(at, update);
  }
  return update_atomically<T>(at, update);
}

// What compilers build 8- and 16-bit atomics from.
bool may_straddle(const Atomic& atomic) {
  constexpr std::array<std::string_view, 5> kNames{"and_b32", "or_b32", "xor_b32", "cmpstore_b32",
                                                   "cmpst_b32"};
  return std::ranges::count(kNames, atomic.lds_names) != 0;
}

// See straddle.hpp. The bytes outside read as zeros, and stay as they are.
u32 update_straddling(Wave& wave, const Step* step, const LaneGroup& group, u32 lane, u64 first,
                      u64 second) {
  const auto& atomic = step->payload<Atomic>();
  const u32 offset = wave.worker->located.offsets[lane];
  const u32 inside = bit_mask<u32>(8 * group.bytes, 0);
  bool strays = false;
  const u32 old = update_memory<u32>(group.data + offset, group.space, [&](u32 value) {
    const auto updated = static_cast<u32>(atomic.update(value & inside, first, second));
    strays = !may_straddle(atomic) || (updated & ~inside) != 0;
    return strays ? value : (value & ~inside) | updated;
  });

  const Segment& segment = group.space == Space::lds ? wave.lds : wave.scratch;
  const bool global = group.space == Space::global;
  const u64 address = global ? group.address + offset : offset - lane * segment.lane_stride;
  if (strays)
    report_stray(
        wave, step,
        {group.space, AccessKind::atomic, 4, lane_bit(lane), address, global ? 0 : segment.bytes});
  else if (wave.straddling_load.access.address == address)
    wave.straddling_load.operation = nullptr;
  return strays ? 0 : old & inside;
}

template <class T>
T update_lane(Wave& wave, const Step* step, const LaneGroup& group, u32 lane) {
  const auto& atomic = step->payload<Atomic>();
  const u64 first = lane_value(wave, step->src[0], lane, sizeof(T) / 4);
  const u64 second = atomic.operands == 2 ? lane_value(wave, step->src[1], lane, sizeof(T) / 4) : 0;
  if (group.bytes < sizeof(T)) return update_straddling(wave, step, group, lane, first, second);
  const auto update = arithmetic_of(step, group.space).update;
  return update_memory<T>(group.data + wave.worker->located.offsets[lane], group.space,
                          [&](T value) { return static_cast<T>(update(value, first, second)); });
}

// True if all lanes are aligned, for the device and for the host. False may mean unknown.
bool are_all_aligned(const Wave& wave, const LaneGroup& group, u32 bytes) {
  const u32* offsets = wave.worker->located.offsets.data();
  u32 bits = 0;
  for_all_lanes(wave.lane_count, [&](std::size_t lane) { bits |= offsets[lane]; });
  return ((bits | group.address | reinterpret_cast<std::uintptr_t>(group.data)) & (bytes - 1)) == 0;
}

// Loads and stores may have any address; only atomics must be aligned to their size.
void check_alignment(const Wave& wave, const Step* step, const LaneGroup& group, u32 bytes) {
  const u32* offsets = wave.worker->located.offsets.data();
  LaneMask lanes = 0;
  for_each_lane(group.lanes, [&](u32 lane) {
    lanes |= LaneMask{((group.address + offsets[lane]) & (bytes - 1)) != 0} << lane;
  });
  if (lanes == 0) return;
  const u32 lane = first_lane(lanes);
  const u32 start = group.space == Space::scratch ? lane * wave.scratch.lane_stride : 0;
  report_misaligned(
      wave, step,
      {group.space, AccessKind::atomic, bytes, lanes, group.address + offsets[lane] - start,
       (group.space == Space::lds ? wave.lds : wave.scratch).bytes});
}

void report_frees(Wave& wave, const Step* step, const LaneGroup& group, u32 dwords) {
  WorkerState& worker = *wave.worker;
  HeapRequests* const requests = worker.launch->heap_requests;
  if (requests == nullptr) return;
  for_each_lane(group.lanes, [&](u32 lane) {
    const u64 address = group.address + worker.located.offsets[lane];
    const u64 operand = lane_value(wave, step->src[0], lane, dwords);
    for (const HeapRequests::Freed& freed : requests->before_atomic(address, operand, lane))
      for (const auto& [observer, note] : step->operation->listeners)
        if (note->accesses)
          worker.followers[observer]->block_freed(site_of(wave, step), *note, *freed.block,
                                                  freed.lane);
  });
}

// The old values go to the staging rows, since the destination may be an operand.
template <class T>
const Step* update_lanes(Wave& wave, const Step* step) {
  const Located& located = wave.worker->located;
  constexpr u32 kDwords = sizeof(T) / 4;
  u32* staged = wave.row(kStagingRows);
  if (step->masked && !(located.whole && located.storage[0].lanes == wave.exec()))
    std::fill_n(staged, kDwords * kMaxLanes, 0);
  AtomicTracker tracker(wave, step);
  AtomicMarks marks(wave, step);
  for (const LaneGroup& group : located.groups()) {
    const bool is_aligned = are_all_aligned(wave, group, sizeof(T));
    if (!is_aligned) check_alignment(wave, step, group, sizeof(T));
    if (group.allocation != nullptr && group.allocation->kind == memory::MemoryKind::runtime)
      report_frees(wave, step, group, kDwords);
    const bool tracks = tracker.begin(group);
    const bool follows_floats = marks.begin(group);
    if (const auto all = arithmetic_of(step, group.space).update_all;
        all != nullptr && is_aligned && !tracks && group.bytes == sizeof(T)) {
      all({group.lanes, group.data, located.offsets.data(), wave.row(step->src[0]),
           wave.row(step->src[1]), staged, group.space == Space::global});
      if (follows_floats) marks.follow_all(group);
      continue;
    }
    for_each_lane(group.lanes, [&](u32 lane) {
      const auto update = [&] { return u64{update_lane<T>(wave, step, group, lane)}; };
      const u64 old = tracks ? tracker.track(group, lane, std::cref(update)) : update();
      if (follows_floats) marks.follow(group, lane, old);
      for (u32 i = 0; step->masked && i < kDwords; ++i)
        staged[i * kMaxLanes + lane] = static_cast<u32>(old >> 32 * i);
    });
  }
  if (!step->masked) return step + 1;
  tracker.set_returned();
  marks.set_returned();
  return wave.merge(wave, step, kDwords);
}

}  // namespace

std::span<const Atomic> all_atomics() { return kAtomics; }

const Atomic& lds_atomic(std::string_view name) {
  return *std::ranges::find_if(
      kAtomics, [&](const Atomic& atomic) { return atomic.lds_names.starts_with(name); });
}

void emit_atomic(Lowering& lowering, const Atomic& atomic, Row first, Row second,
                 std::optional<Row> returned) {
  MemoryEffect& memory = lowering.effects().memory;
  memory.returns = returned.has_value();
  memory.compares = atomic.rule == Rule::expects_first || atomic.rule == Rule::expects_second;
  memory.on_floats = atomic.on_floats;
  memory.rounds = atomic.on_floats && atomic.names.find("add") != std::string_view::npos;
  const bool adds_floats = atomic.names == "add_f32";
  lowering.emit({.run = atomic.bytes == 8 ? update_lanes<u64> : update_lanes<u32>,
                 .dst = returned.value_or(kStagingRows),
                 .src = {first, atomic.operands == 2 ? second : first},
                 .masked = returned.has_value(),
                 .constant = {adds_floats && !lowering.mode().keeps_denormal_outputs(32) ? 1U : 0U,
                              adds_floats && !lowering.target().atomic_denormals ? 1U : 0U},
                 .data = &atomic});
}

}  // namespace wavecheck::wave
