#include <map>
#include <random>

#include "properties/check/race_bench.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;

constexpr u32 kWorkgroups = 8, kThreads = 128;

class Bench : public RaceBench {
 public:
  Bench(const Target& target, u32 threads, u64 seed)
      : RaceBench("race_protocols", target, threads, seed) {}
};

Kinds expected_of(const std::string& kernel, const Target& target) {
  if (kernel.find("_without_") == std::string::npos) return {};
  // A workgroup of gfx9 has one cache, and its accesses reach that in order.
  if (kernel == "global_tile_without_fence" && target.major == 9) return {};
  // Before gfx90a, a wait is all of a release, and the compiler puts one before every barrier.
  const bool waits_at_barrier = target.name == "gfx906" || target.name == "gfx908";
  if (waits_at_barrier && kernel == "lds_tile_without_wait") return {};
  // Here the barrier's own fence does all that is needed to reach the whole device.
  const bool fenced_by_barrier =
      waits_at_barrier || (!target.several_l2_caches && target.major > 9);
  if (fenced_by_barrier &&
      (kernel == "ticket_without_release" || kernel == "stream_k_without_release"))
    return {};
  if (kernel.ends_with("load_without_wait")) return {Kind::missing_wait};
  for (const char* prefix : {"lds_", "workgroup_", "split_barrier", "named_", "tensor_", "direct_"})
    if (kernel.starts_with(prefix)) return {Kind::lds_race};
  return {Kind::global_race};
}

// What each thread does at each step, for follow_table.
struct Table {
  enum Action { nothing, read, write };

  int steps = 0;
  int steps_per_barrier = 1;
  u32 workgroups = 1;
  std::vector<int> orders;

  static int bytes_at(int step) { return std::array{1, 4, 8}[static_cast<u32>(step % 3)]; }
};

// Each 32 threads do one thing, in a run or strided, somewhere that is seldom another's.
Table random_table(std::mt19937& random, bool in_lds) {
  const auto below = [&](u32 limit) { return static_cast<int>(random() % limit); };
  Table table{1 + below(9), 1 + below(3), in_lds ? 1 : static_cast<u32>(1 + below(4))};
  table.orders.resize(static_cast<u32>(table.steps) * kWorkgroups * kThreads);
  const u32 room = 1000U << below(4);
  for (int step = 0; step < table.steps; ++step) {
    for (u32 first = 0; first < table.workgroups * kThreads; first += 32) {
      const int action = below(12) == 0  ? Table::write
                         : below(3) == 0 ? Table::read
                                         : Table::nothing;
      const int start = below(room);
      const int stride = std::array{Table::bytes_at(step), 0, 9, 67}[static_cast<u32>(below(4))];
      const u32 lanes = below(2) == 0 ? ~0U : static_cast<u32>(random()) << below(32);
      for (u32 lane = 0; lane < 32; ++lane)
        if ((lanes >> lane & 1) != 0)
          table.orders[static_cast<u32>(step) * kWorkgroups * kThreads + first + lane] =
              4 * (start + static_cast<int>(lane) * stride) + action;
    }
  }
  return table;
}

// Compares every pair of accesses to each byte.
bool has_race(const Table& table, u32 wave_size) {
  struct Touch {
    u32 workgroup, wave;
    int phase;
    bool writes;
  };
  std::map<int, std::vector<Touch>> touches;
  for (u32 i = 0; i < table.orders.size(); ++i) {
    const int order = table.orders[i];
    const auto step = static_cast<int>(i / kThreads / kWorkgroups);
    const Touch touch{i / kThreads % kWorkgroups, i % kThreads / wave_size,
                      step / table.steps_per_barrier, order % 4 == Table::write};
    for (int byte = 0; order % 4 != Table::nothing && byte < Table::bytes_at(step); ++byte) {
      for (const Touch& other : touches[order / 4 + byte])
        if ((touch.writes || other.writes) &&
            (touch.workgroup != other.workgroup ||
             (touch.wave != other.wave && touch.phase == other.phase)))
          return true;
      touches[order / 4 + byte].push_back(touch);
    }
  }
  return false;
}

}  // namespace

TEST_CASE("each protocol is clean when right, and races without a part, on any schedule") {
  for (const Target& target : representative_targets()) {
    for (const auto& [threads, seed] :
         {std::pair{1U, 0U}, {1U, 1U}, {1U, 2U}, {3U, 0U}, {2U, 3U}}) {
      Bench bench(target, threads, seed);
      for (const std::string& kernel : bench.kernel_names()) {
        if (kernel == "follow_table") continue;
        INFO(kernel << " on " << target.name << ", " << threads << " threads, seed " << seed);
        const std::array buffers{bench.zeros(), bench.zeros(), bench.zeros()};
        bench.launch(kernel, {kWorkgroups, kThreads}, buffers[0], buffers[1], buffers[2]);
        CHECK(bench.take_kinds() == expected_of(kernel, target));
        for (const u64 buffer : buffers) bench.device.free(buffer);
      }
    }
  }
}

TEST_CASE("random accesses race if, and only if, a comparison of all pairs says so") {
  const Target& target = target_named(GENERATE("gfx942", "gfx1201"));
  const bool in_lds = GENERATE(true, false);
  const u32 seed = GENERATE(0U, 1U);
  Bench bench(target, 1 + seed, seed);
  std::mt19937 random(seed);
  const u64 orders = bench.zeros(), out = bench.zeros(), memory = in_lds ? 0 : bench.zeros();
  constexpr int kTables = 300;
  int racy = 0;
  for (int i = 0; i < kTables; ++i) {
    const Table table = random_table(random, in_lds);
    bench.device.write(orders, std::as_bytes(std::span(table.orders)));
    bench.launch("follow_table", {table.workgroups, kThreads}, orders, table.steps,
                 table.steps_per_barrier, memory, out);
    const bool expected = has_race(table, target.wave_size);
    racy += expected ? 1 : 0;
    INFO("table " << i << " on " << target.name << ", seed " << seed);
    CHECK(bench.take_kinds() ==
          (expected ? Kinds{in_lds ? Kind::lds_race : Kind::global_race} : Kinds{}));
  }
  CHECK((racy > 0 && racy < kTables));
}

TEST_CASE("work in two streams races until something orders it") {
  Bench bench(target_named("gfx942"), 1, 0);
  WorkOrder& order = bench.device.system().order;
  const u64 data = bench.zeros(), flags = bench.zeros(), out = bench.zeros();
  const std::array<std::byte, 1> one{std::byte{1}};
  const std::map<std::string, std::function<void()>> works{
      {"kernel", [&] { bench.launch("lds_bytes", {kWorkgroups, kThreads}, data, flags, out); }},
      {"fill", [&] { REQUIRE(bench.device.fill(out + 100, one, 1)); }}};
  const std::string first = GENERATE("kernel", "fill"), second = GENERATE("kernel", "fill");
  const auto enter_new_stream = [&](const std::vector<const Mark*>& after) {
    const std::shared_ptr<Mark> mark = order.submit(order.new_stream());
    mark->follow(nullptr, after);
    order.enter(mark, order.host_view());
    return mark;
  };
  const auto event = enter_new_stream({});
  works.at(first)();

  bool ordered = true;
  std::shared_ptr<const Mark> awaited = enter_new_stream({});
  SECTION("nothing") { ordered = false; }
  SECTION("the host waits for an event") { order.host_waits_for(*event); }
  SECTION("the host waits for the device") { order.host_waits_for_all(); }
  SECTION("the host waits for the wrong stream") {
    order.host_waits_for(*awaited);
    ordered = false;
  }
  SECTION("an event, by way of a third stream") { awaited = enter_new_stream({event.get()}); }
  enter_new_stream({awaited.get()});
  works.at(second)();
  CHECK(bench.take_kinds() == (ordered ? Kinds{} : Kinds{Kind::global_race}));
}

}  // namespace wavecheck::check
