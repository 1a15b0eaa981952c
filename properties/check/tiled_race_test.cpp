// The detector's shortcuts: logs of accesses and flags, shapes, lockstep, and the memory of LDS
// accesses without a hit. The accesses here are mostly apart, so that those stay in use until the
// one access that matters.
#include <random>
#include <unordered_map>

#include "properties/check/race_bench.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;

constexpr u32 kWaves = 4;  // in a workgroup
constexpr u32 kTileBytes = 2048;

// As in tiled_accesses.hip.
struct Order {
  enum Action : u32 { nothing, read, write, update, add };

  Action action = nothing;
  u32 first = 0, stride = 0, row_stride = 0;
  u64 lanes = 0;
};

struct Program {
  u32 workgroups, steps, steps_per_barrier, bytes;
  std::vector<Order> orders;  // by workgroup, wave and step
};

// Each wave keeps to a tile of its own, and reads one that all share. Then some accesses stray
// to another's. In LDS, tiles repeat in each workgroup.
Program random_program(std::mt19937& random, u32 bytes, bool in_lds, u32 strays) {
  const auto below = [&](u32 limit) { return static_cast<u32>(random() % limit); };
  Program program{1 + below(4), 1 + below(8), 1 + below(3), bytes};
  const u32 waves = program.workgroups * kWaves, tiles = in_lds ? kWaves : waves;
  const auto pattern = [&] {
    const u32 stride = bytes * (1 + below(2)), rows = 8 * stride + bytes * 5 * below(2);
    const u64 lanes = below(3) != 0 ? ~u64{0} : (u64{random()} << 32 | random()) >> below(64);
    return Order{Order::nothing, bytes * 70 * below(3), stride, rows, lanes};
  };
  const std::array patterns{pattern(), pattern(), pattern()};
  const std::array actions{Order::read, Order::read, Order::update, Order::write};
  const bool only_adds = bytes == 4 && below(8) == 0;
  for (u32 i = 0; i < waves * program.steps; ++i) {
    const bool is_like_first = in_lds && i >= kWaves * program.steps;
    Order order = patterns[below(3)];
    order.action = only_adds ? Order::add : actions[below(i % program.steps == 0 ? 4 : 3)];
    const bool is_shared = only_adds || (order.action == Order::read && below(2) == 0);
    order.first += kTileBytes * (is_shared ? tiles : i / program.steps % tiles);
    program.orders.push_back(is_like_first ? program.orders[i - kWaves * program.steps] : order);
  }
  for (; strays > 0; --strays) {
    const Order victim = program.orders[below(waves * program.steps)];
    Order& order = program.orders[below(waves * program.steps)] = victim;
    order.action = below(2) == 0 ? Order::read : Order::write;
    order.first += bytes * below(4);
    if (below(2) == 0) order.lanes = u64{1} << below(32);
  }
  return program;
}

struct Touch {
  u32 launch, workgroup, wave, phase;
  Order::Action action;
};

// Compares every pair of accesses to each element. They all have one size, and are aligned.
class AllPairs {
 public:
  // Launches below `concurrent_from` come before this one. Returns whether it has a race.
  bool add(const Program& program, u32 wave_size, bool in_lds, u32 launch, u32 concurrent_from) {
    bool races = false;
    for (u32 i = 0; i < program.orders.size(); ++i) {
      const Order& order = program.orders[i];
      const u32 wave = i / program.steps;
      const Touch own{launch, wave / kWaves, wave, i % program.steps / program.steps_per_barrier,
                      order.action};
      for (u32 lane = 0; lane < wave_size; ++lane) {
        if ((order.lanes >> lane & 1) == 0) continue;
        const u32 first = order.first + lane % 8 * order.stride + lane / 8 * order.row_stride;
        std::vector<Touch>& others = touches_[first * 4 + (in_lds ? own.workgroup : 0)];
        for (const Touch& other : others) races |= race(own, other, concurrent_from);
        others.push_back(own);
      }
    }
    return races;
  }

 private:
  static bool race(const Touch& own, const Touch& other, u32 concurrent_from) {
    if (own.action == other.action && (own.action == Order::read || own.action == Order::add))
      return false;
    if (other.launch != own.launch) return other.launch >= concurrent_from;
    return own.workgroup != other.workgroup || (own.wave != other.wave && own.phase == other.phase);
  }

  std::unordered_map<u32, std::vector<Touch>> touches_;
};

class TileBench : public RaceBench {
 public:
  TileBench(const Target& target, u32 threads, u64 seed,
            wave::CpuLevel level = wave::best_cpu_level())
      : RaceBench("tiled_accesses", target, threads, seed, level), wave_size(target.wave_size) {}

  u64 table_of(const Program& program) {
    const u64 table = zeros();
    device.write(table, std::as_bytes(std::span(program.orders)));
    return table;
  }

  void run(const Program& program, bool in_lds, u64 table, u64 memory, u64 out) {
    launch((in_lds ? "in_lds_" : "in_global_") + std::to_string(program.bytes),
           {program.workgroups, kWaves * wave_size}, table, program.steps,
           program.steps_per_barrier, memory, out);
  }

  const u32 wave_size;
};

}  // namespace

TEST_CASE("tiles race if, and only if, a comparison of all pairs says so") {
  const Target& target = target_named(GENERATE("gfx942", "gfx1100", "gfx1201"));
  const auto [in_lds, bytes] =
      GENERATE(std::pair{true, 4U}, std::pair{false, 4U}, std::pair{false, 1U});
  const u32 seed = GENERATE(0U, 1U);
  TileBench bench(target, 1 + seed, seed);
  std::mt19937 random(seed);
  constexpr int kPrograms = 120;
  int racy = 0;
  for (int i = 0; i < kPrograms; ++i) {
    const Program program = random_program(random, bytes, in_lds, static_cast<u32>(i % 3));
    const std::array buffers{bench.table_of(program), bench.zeros(), bench.zeros()};
    bench.run(program, in_lds, buffers[0], buffers[1], buffers[2]);
    const bool expected = AllPairs().add(program, bench.wave_size, in_lds, 0, 0);
    racy += expected ? 1 : 0;
    INFO("program " << i << " of " << bytes << " bytes on " << target.name << ", seed " << seed);
    CHECK(bench.take_kinds() ==
          (expected ? Kinds{in_lds ? Kind::lds_race : Kind::global_race} : Kinds{}));
    for (const u64 buffer : buffers) bench.device.free(buffer);
  }
  CHECK((racy > kPrograms / 10 && racy < kPrograms * 9 / 10));
}

TEST_CASE("the plain way of the baseline CPU level gives the same findings, word for word") {
  const Target& target = target_named(GENERATE("gfx942", "gfx1201"));
  const auto findings_at = [&](wave::CpuLevel level) {
    TileBench bench(target, 1, 0, level);
    std::mt19937 random(3);
    const auto below = [&](u32 limit) { return static_cast<u32>(random() % limit); };
    std::vector<std::string> texts;
    for (u32 i = 0; i < 150; ++i) {
      const bool in_lds = i % 5 == 0;
      const Program program = random_program(random, i % 5 == 1 ? 1 : 4, in_lds, below(3));
      const std::array buffers{bench.table_of(program), bench.zeros(), bench.zeros()};
      if (i % 25 == 4)
        bench.launch("count_in_columns", {2, 256}, buffers[2], 600, below(600), below(256),
                     below(256));
      else if (i % 5 == 4)
        bench.launch("fill_alike", {3, 256}, buffers[1], buffers[2], below(12), below(256),
                     below(2), below(2));
      else
        bench.run(program, in_lds, buffers[0], buffers[1], buffers[2]);
      // The second time, stores change nothing.
      if (i % 5 == 3) bench.run(program, in_lds, buffers[0], buffers[1], buffers[2]);
      for (const finding::Finding& found : bench.device.take_findings())
        texts.push_back(to_text(found));
      for (const u64 buffer : buffers) bench.device.free(buffer);
    }
    return texts;
  };
  const std::vector<std::string> plain = findings_at(wave::CpuLevel::baseline);
  CHECK(plain.size() > 50);
  CHECK(findings_at(wave::best_cpu_level()) == plain);
}

TEST_CASE("a launch in another stream meets what earlier launches have only logged") {
  TileBench bench(target_named("gfx942"), 1, 0);
  WorkOrder& order = bench.device.system().order;
  std::mt19937 random(2);
  constexpr int kTrials = 120;
  constexpr u32 kEarlier = 3;
  int racy = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Program> programs;
    while (programs.size() < kEarlier) programs.push_back(random_program(random, 4, false, 0));
    // One wave that does one thing.
    Program& last = programs.emplace_back(random_program(random, 4, false, 0));
    for (std::size_t i = 0; i < last.orders.size(); ++i)
      if (i != 0) last.orders[i].lanes = 0;
    last.orders[0].first += kTileBytes * static_cast<u32>(random() % 12);
    const auto concurrent_from = static_cast<u32>(random() % (kEarlier + 1));

    std::vector<u64> buffers;
    buffers.reserve(programs.size());
    for (const Program& program : programs) buffers.push_back(bench.table_of(program));
    const u64 memory = bench.zeros(), out = bench.zeros(), last_out = bench.zeros();
    order.host_waits_for_all();
    const StreamId stream = order.new_stream();
    std::vector<std::shared_ptr<Mark>> marks;
    AllPairs pairs;
    bool expected = false;
    for (u32 i = 0; i < programs.size(); ++i) {
      const bool is_last = i == kEarlier;
      const u32 follows = is_last ? concurrent_from : i;
      const auto& mark = marks.emplace_back(order.submit(is_last ? order.new_stream() : stream));
      std::vector<const Mark*> after;
      if (follows != 0) after.push_back(marks[follows - 1].get());
      mark->follow(nullptr, after);
      order.enter(mark, order.host_view());
      bench.run(programs[i], false, buffers[i], memory, is_last ? last_out : out);
      expected |= pairs.add(programs[i], bench.wave_size, false, i, follows);
    }
    racy += expected ? 1 : 0;
    INFO("trial " << trial);
    CHECK(bench.take_kinds() == (expected ? Kinds{Kind::global_race} : Kinds{}));
    order.host_waits_for_all();
    const std::shared_ptr<Mark> mark = order.submit(stream);
    mark->follow(nullptr, std::vector<const Mark*>{marks.back().get(), marks[kEarlier - 1].get()});
    order.enter(mark, order.host_view());
    buffers.insert(buffers.end(), {memory, out, last_out});
    for (const u64 buffer : buffers) bench.device.free(buffer);
  }
  CHECK((racy > kTrials / 10 && racy < kTrials * 9 / 10));
}

TEST_CASE("a launch still races with another stream after the shadow has been compacted") {
  TileBench bench(target_named("gfx942"), 1, 0);
  WorkOrder& order = bench.device.system().order;
  const u64 table = bench.zeros(), sums = bench.zeros(), out = bench.zeros();
  const auto enter_new_stream = [&] {
    const std::shared_ptr<Mark> mark = order.submit(order.new_stream());
    mark->follow(nullptr, std::vector<const Mark*>{});
    order.enter(mark, order.host_view());
  };
  order.host_waits_for_all();
  enter_new_stream();
  bench.launch("scatter_then_write", {4, 64}, table, 1024U, 64U, 0U, 1024U, sums);

  // Each of these leaves about 1 MiB of shadow behind.
  enter_new_stream();
  for (int round = 0; round < 100; ++round) {
    constexpr u32 kBytes = 4 << 20, kLast = kBytes / 4 - 1;
    const u64 buffer = bench.device.allocate(memory::MemoryKind::device, kBytes, "a buffer");
    bench.launch("scatter_then_write", {4, 64}, buffer, kLast, 64U, 0U, kLast, out);
    bench.device.free(buffer);
  }

  const auto kinds_of_adding_at = [&](u64 address) {
    bench.launch("scatter_then_write", {1, 64}, address, 1U, 1U, 1U, 0U, out);
    return bench.take_kinds();
  };
  CHECK(kinds_of_adding_at(table + 8000).empty());
  CHECK(kinds_of_adding_at(table + 20) == Kinds{Kind::global_race});
  CHECK(kinds_of_adding_at(sums + 400) == Kinds{Kind::global_race});
}

TEST_CASE("scattered accesses still race after they have outgrown the log") {
  constexpr u32 kCount = 1024;
  const auto [rounds, adds, written] = GENERATE(table<u32, u32, u32>({{64, 0, 5},
                                                                      {64, 0, +kCount},
                                                                      {256, 0, 5},
                                                                      {1000, 0, 5},
                                                                      {1000, 0, +kCount},
                                                                      {40000, 1, 5}}));
  TileBench bench(target_named("gfx942"), 1, 0);
  bench.launch("scatter_then_write", {4, 64}, bench.zeros(), +kCount, rounds, adds, written,
               bench.zeros());
  CHECK(bench.take_kinds() == (written < kCount ? Kinds{Kind::global_race} : Kinds{}));
}

TEST_CASE("threads with columns of their own in LDS race only if one strays to another wave's") {
  const u32 seed = GENERATE(0U, 1U);
  TileBench bench(target_named(GENERATE("gfx942", "gfx1201")), 1, seed);
  std::mt19937 random(seed);
  const auto below = [&](u32 limit) { return static_cast<u32>(random() % limit); };
  const u64 out = bench.zeros();
  for (int trial = 0; trial < 12; ++trial) {
    const u32 rounds = 1 + below(700), stray = below(256);
    const bool strays = trial % 3 != 0;
    const u32 column = (stray + bench.wave_size * (1 + below(3))) % 256;
    bench.launch("count_in_columns", {2, 256}, out, rounds, strays ? below(rounds) : rounds, stray,
                 column);
    INFO("trial " << trial << ", seed " << seed);
    CHECK(bench.take_kinds() == (strays ? Kinds{Kind::lds_race} : Kinds{}));
  }
}

TEST_CASE("waves that have often stored the same values to LDS race as soon as one differs") {
  const u32 seed = GENERATE(0U, 1U);
  TileBench bench(target_named(GENERATE("gfx942", "gfx1201")), 1, seed);
  std::mt19937 random(seed);
  const auto below = [&](u32 limit) { return static_cast<u32>(random() % limit); };
  const u64 in = bench.zeros(), out = bench.zeros();
  for (u32 trial = 0; trial < 40; ++trial) {
    // Only the low half of a value is stored.
    const u32 change = std::array{0U, 1U, 1U << 15, 1U << 16, 0U}[trial % 5];
    const u32 shift = trial % 5 == 4 ? 1 : 0;
    bench.launch("fill_alike", {3, 256}, in, out, below(12), below(256), change, shift);
    INFO("trial " << trial << ", seed " << seed);
    const bool races = change % (1U << 16) != 0 || shift != 0;
    CHECK(bench.take_kinds() == (races ? Kinds{Kind::lds_race} : Kinds{}));
  }
}

TEST_CASE("a race late in a large launch is judged by the use of each of its wave's loads") {
  constexpr u32 kWorkgroups = 6000;
  const auto [threads, seed] = GENERATE(std::pair{1U, 0U}, std::pair{3U, 1U});
  const u32 users = GENERATE(0U, 64U);
  TileBench bench(target_named("gfx942"), threads, seed);
  const auto rows = [&] {
    return bench.device.allocate(memory::MemoryKind::device, u64{kWorkgroups} * 256, "rows");
  };
  bench.launch("load_twice", {kWorkgroups, 128}, rows(), rows(), users, kWorkgroups - 1);
  const std::vector<finding::Finding> findings = bench.device.take_findings();
  REQUIRE(findings.size() == (users != 0 ? 1 : 0));
  for (const finding::Finding& found : findings)
    CHECK(severity_of(found) == finding::Severity::error);
}

TEST_CASE("logged reads of one line on both sides of a barrier keep their times") {
  constexpr int kCount = 16, kBarrierAfter = 7;
  const int written = GENERATE(0, +kBarrierAfter, kBarrierAfter + 1, kCount - 1);
  TileBench bench(target_named(GENERATE("gfx942", "gfx1201")), 1, 0);
  bench.launch("read_piecewise", {1, 128}, bench.zeros(), bench.zeros(), +kCount, +kBarrierAfter,
               written);
  CHECK(bench.take_kinds() == (written > kBarrierAfter ? Kinds{Kind::global_race} : Kinds{}));
}

TEST_CASE("a kernel may lead into the next one on a path that it does not take") {
  TileBench bench(target_named(GENERATE("gfx942", "gfx1201")), 1, 0);
  const u64 out = bench.zeros();
  bench.launch("after_unreachable_path", {1, 128}, out, 1);
  bench.launch("with_unreachable_path", {1, 128}, out, 2);
  CHECK(bench.take_kinds().empty());
}

TEST_CASE("tickets at scattered places order just the waves that share a counter") {
  const Target& target = target_named(GENERATE("gfx942", "gfx1201"));
  const auto [threads, seed] = GENERATE(std::pair{1U, 0U}, std::pair{1U, 1U}, std::pair{3U, 2U});
  const std::string kernel = GENERATE("pairs", "pairs_without_release", "pairs_with_wrong_partner");
  TileBench bench(target, threads, seed);
  bench.launch(kernel, {8, 64}, bench.zeros(), bench.zeros(), bench.zeros());
  INFO(kernel << " on " << target.name << ", seed " << seed);
  CHECK(bench.take_kinds() == (kernel == "pairs" ? Kinds{} : Kinds{Kind::global_race}));
}

}  // namespace wavecheck::check
