#include "model/runtime/work/work_graph.hpp"

#include <bitset>
#include <random>

#include "model/runtime/system.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::runtime {
namespace {

constexpr std::size_t kJobs = 120;
using Jobs = std::bitset<kJobs>;

// Waits until its gate is open, and then notes that it is done.
class Gated : public Task {
 public:
  Gated(const bool& is_open, std::function<void()> on_end)
      : is_open_(is_open), on_end_(std::move(on_end)) {}

  Standing advance(Turn&) override {
    if (!is_open_) return {.state = Standing::State::waiting, .is_stuck = true};
    on_end_();
    return {};
  }

 private:
  const bool& is_open_;
  std::function<void()> on_end_;
};

// HIP's rules, spelled out for each pair.
bool follows_implicitly(const Stream& later, const Stream& earlier) {
  if (later.device != earlier.device) return false;
  return later.key == earlier.key ||
         (later.is_blocking() && earlier.is_blocking() && (later.key == 0 || earlier.key == 0));
}

TEST_CASE("jobs run after, and are ordered after, exactly what HIP's rules make them follow") {
  std::mt19937 random(GENERATE(range(0U, 20U)));
  std::vector<Stream> streams{{.device = 0}, {.device = 1}};
  for (u64 key = 1; key <= 10; ++key)
    streams.push_back({key % 2 == 0 ? Stream::Kind::blocking : Stream::Kind::non_blocking,
                       key % 3 == 0 ? 1U : 0U, key});
  Device device(target_named("gfx942"), {.checks = check::Selection::parse("none")});
  std::mutex lock;
  WorkGraph graph(device.system(), lock, [](const auto& body) { body(); });
  const std::scoped_lock held(lock);

  std::vector<Ticket> tickets;
  std::vector<Stream> stream_of;
  std::vector<Jobs> before;
  Jobs known_to_host, done;
  const bool always = true;
  bool is_open = false;
  const auto with_itself = [&](std::size_t job) { return Jobs(before[job]).set(job); };
  for (std::size_t job = 0; job < kJobs; ++job) {
    const Stream stream = streams[random() % streams.size()];
    Jobs earlier = known_to_host;
    for (std::size_t other = 0; other < job; ++other)
      if (follows_implicitly(stream, stream_of[other])) earlier |= with_itself(other);
    std::vector<Ticket> after;
    while (job != 0 && random() % 4 == 0) {
      const std::size_t other = random() % job;
      after.push_back(tickets[other]);
      earlier |= with_itself(other);
    }
    before.push_back(earlier);
    stream_of.push_back(stream);
    const auto on_end = [&, job] {
      CHECK((before[job] & ~done).none());
      done.set(job);
    };
    tickets.push_back(graph.submit(
        stream, std::make_unique<Gated>(random() % 8 == 0 ? is_open : always, on_end), after));
    graph.scheduler().advance();
    if (random() % 10 != 0) continue;

    is_open = true;
    const std::size_t awaited = random() % (job + 1);
    const bool whole_device = random() % 3 == 0;
    graph.wait_for(whole_device ? graph.all_of(stream.device) : tickets[awaited]);
    for (std::size_t other = 0; other <= job; ++other)
      if (whole_device ? stream_of[other].device == stream.device : other == awaited)
        known_to_host |= with_itself(other);
    is_open = false;
  }
  is_open = true;
  graph.scheduler().retry();
  REQUIRE(done.all());

  for (std::size_t job = 0; job < kJobs; ++job) {
    Jobs ordered, waited_for;
    for (std::size_t other = 0; other < kJobs; ++other) {
      const check::Work work = tickets[other]->mark->work;
      ordered[other] = other != job && tickets[job]->mark->order_of(work) == check::Order::before;
      waited_for[other] = device.system().order.host_has_waited_for(work);
    }
    CAPTURE(job);
    REQUIRE(ordered == before[job]);
    REQUIRE(waited_for == known_to_host);
  }
}

}  // namespace
}  // namespace wavecheck::runtime
