#include "model/hip/work/work_queue.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <utility>

#include "model/hip/call.hpp"
#include "model/hip/work/perform.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::hip {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 50ms;
constexpr auto kPollingInterval = 200us;

thread_local bool runs_host_function = false;

bool is_null(Timeline timeline) { return timeline.id == check::Streams::kNull; }

bool follows(Timeline later, Timeline earlier) {
  return later.id == earlier.id ||
         (later.blocking && earlier.blocking && (is_null(later) || is_null(earlier)));
}

bool all_done(const std::vector<Ticket>& tickets) {
  return std::ranges::all_of(tickets, [](const Ticket& ticket) { return ticket->done; });
}

bool may_hold_up(const Work& work) {
  return std::holds_alternative<HostCall>(work) || std::holds_alternative<AwaitValue>(work);
}

}  // namespace

bool WorkQueue::in_host_function() { return runs_host_function; }

void WorkQueue::submit(Timeline timeline, Work work, std::vector<Ticket> after, Ticket ticket) {
  Entry entry{timeline, std::move(work), hip_.call.name, std::move(after), std::move(ticket)};
  const bool is_ready = !is_held(timeline) && all_done(entry.after);
  if (is_ready && !may_hold_up(entry.work)) {
    enter(entry);
    perform(hip_, entry.work, entry.call_name);
    complete(entry);
    // It may have written what another stream awaits.
    if (polling_) advance();
    return;
  }
  entry.number = ++last_number_;
  hip_.count_queued(entry.work, 1);
  held_.push_back(std::move(entry));
  if (is_ready) advance();
}

Ticket WorkQueue::mark(Timeline timeline, std::vector<Ticket> after) {
  auto ticket = std::make_shared<Completion>();
  submit(timeline, Marker{}, std::move(after), ticket);
  return ticket;
}

bool WorkQueue::is_held(Timeline timeline) const {
  return std::any_of(held_.rbegin(), held_.rend(),
                     [&](const Entry& entry) { return follows(timeline, entry.timeline); });
}

template <class Condition>
void WorkQueue::wait_until(const Condition& condition) {
  if (condition()) return;
  const ProcessState::Call call = hip_.call;
  if (runs_host_function) {
    throw std::invalid_argument(call.name + std::string(" in a stream's callback would wait for "
                                                        "the device, which HIP forbids there"));
  }
  hip_.save_new_results();
  progress_.wait(api_lock(), condition);
  hip_.call = call;
}

void WorkQueue::wait_for(const Ticket& ticket) {
  wait_until([&] { return ticket->done; });
  hip_.device().system().streams.host_waits_for(ticket->mark);
}

void WorkQueue::wait_for(Timeline timeline) { wait_for(mark(timeline)); }

void WorkQueue::wait_for_all() {
  const u64 last = last_number_;
  wait_until([&] { return held_.empty() || held_.front().number > last; });
  if (hip_.has_device()) hip_.device().system().streams.host_waits_for_all();
}

void WorkQueue::linger(Timeline timeline) {
  if (!std::exchange(started_host_function_, false) || runs_host_function) return;
  const ProcessState::Call call = hip_.call;
  progress_.wait_for(api_lock(), kPatience, [&] { return !is_held(timeline); });
  hip_.call = call;
}

void WorkQueue::begin_call() {
  for (const check::Streams::Mark& mark : told_to_host_)
    hip_.device().system().streams.host_waits_for(mark);
  told_to_host_.clear();
}

void WorkQueue::enter(const Entry& entry) {
  check::Streams& order = hip_.device().system().streams;
  order.enter(entry.timeline.id, entry.timeline.blocking);
  for (const Ticket& ticket : entry.after) order.wait_for(ticket->mark);
}

void WorkQueue::complete(const Entry& entry) {
  if (entry.ticket == nullptr) return;
  *entry.ticket = {true, hip_.device().system().streams.mark(), std::chrono::steady_clock::now()};
}

bool WorkQueue::attempt(Place entry) {
  if (entry->started) return false;
  if (std::holds_alternative<HostCall>(entry->work)) {
    start_host_function(entry);
    return false;
  }
  if (const auto* awaited = std::get_if<AwaitValue>(&entry->work)) {
    if (!has_come(hip_.device(), *awaited)) {
      start_polling();
      return false;
    }
    // Any work so far may be what wrote the value, or have told the host to.
    hip_.device().system().streams.host_waits_for_all();
  }
  hip_.count_queued(entry->work, -1);
  enter(*entry);
  perform(hip_, entry->work, entry->call_name);
  complete(*entry);
  return true;
}

// As on ROCm it gets a thread of its own, so it may wait for what its caller does next.
void WorkQueue::start_host_function(Place entry) {
  entry->started = started_host_function_ = true;
  enter(*entry);
  told_to_host_.push_back(hip_.device().system().streams.mark());
  std::thread([this, entry, host = std::get<HostCall>(entry->work)] {
    runs_host_function = true;
    if (host.function != nullptr) {
      host.function(host.data);
    } else {
      host.callback(host.stream, Error::success, host.data);
    }
    run_hook([&](ProcessState&) {
      hip_.device().system().streams.enter(entry->timeline.id, false);
      complete(*entry);
      held_.erase(entry);
      advance();
    });
  }).detach();
}

// The host's own stores cannot be seen in any other way.
void WorkQueue::start_polling() {
  if (std::exchange(polling_, true)) return;
  std::thread([this] {
    for (bool awaits = true; awaits;) {
      std::this_thread::sleep_for(kPollingInterval);
      run_hook([&](ProcessState&) {
        advance();
        awaits = polling_ = std::ranges::any_of(held_, [](const Entry& entry) {
          return std::holds_alternative<AwaitValue>(entry.work);
        });
      });
    }
  }).detach();
}

void WorkQueue::advance() {
  // An entry depends on earlier ones alone, so one pass does all that can be done.
  std::vector<Timeline> stuck;
  for (auto entry = held_.begin(); entry != held_.end();) {
    const Timeline timeline = entry->timeline;
    const bool is_behind =
        std::ranges::any_of(stuck, [&](Timeline earlier) { return follows(timeline, earlier); });
    if (!is_behind && all_done(entry->after) && attempt(entry)) {
      entry = held_.erase(entry);
      continue;
    }
    if (std::ranges::find(stuck, timeline.id, &Timeline::id) == stuck.end())
      stuck.push_back(timeline);
    ++entry;
  }
  progress_.notify_all();
}

}  // namespace wavecheck::hip
