#include "model/runtime/work/work_graph.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "model/runtime/system.hpp"

namespace wavecheck::runtime {

using Kind = Stream::Kind;

WorkGraph::WorkGraph(System& system, std::mutex& lock, Scheduler::Guard guard)
    : system_(system), scheduler_(system, lock, std::move(guard)) {}

WorkGraph::Gpu& WorkGraph::gpu(u32 device) {
  while (gpus_.size() <= device) {
    const check::StreamId null = gpus_.empty() ? 0 : system_.order.new_stream();
    gpus_.push_back({.null = {null}, .all = {system_.order.new_stream()}});
  }
  return gpus_[device];
}

WorkGraph::Line& WorkGraph::line_of(const Stream& stream) {
  if (stream.kind == Kind::null) return gpu(stream.device).null;
  const auto [line, is_new] = lines_.try_emplace(stream.key);
  if (is_new) line->second.id = system_.order.new_stream();
  return line->second;
}

std::vector<Ticket> WorkGraph::take_last_jobs(std::vector<u64>& keys, bool Line::* is_listed) {
  std::vector<Ticket> jobs;
  for (const u64 key : keys) {
    const auto line = lines_.find(key);
    if (line == lines_.end()) continue;
    line->second.*is_listed = false;
    jobs.push_back(line->second.last);
  }
  keys.clear();
  return jobs;
}

Ticket WorkGraph::submit(const Stream& stream, std::unique_ptr<Task> task,
                         std::vector<Ticket> after) {
  Gpu& device = gpu(stream.device);
  Line& line = line_of(stream);
  if (stream.kind == Kind::null) {
    std::ranges::move(take_last_jobs(device.ahead_of_null, &Line::is_ahead_of_null),
                      std::back_inserter(after));
    line.is_ahead_of_all = true;
  } else if (stream.kind != Kind::branch && !std::exchange(line.is_ahead_of_all, true)) {
    device.ahead_of_all.push_back(stream.key);
  }
  if (stream.kind == Kind::blocking) {
    if (device.null.last) after.push_back(device.null.last);
    if (!std::exchange(line.is_ahead_of_null, true)) device.ahead_of_null.push_back(stream.key);
  }
  return append(line, std::move(task), after);
}

Ticket WorkGraph::append(Line& line, std::unique_ptr<Task> task, const std::vector<Ticket>& after) {
  const Ticket job = std::make_shared<Job>();
  job->mark = system_.order.submit(line.id);
  job->at_submission = system_.order.host_view();
  if (task) job->newest_task = job->mark->work;
  job->task = std::move(task);
  const auto follow = [&](Job& earlier) {
    if (earlier.newest_task.number > job->newest_task.number)
      job->newest_task = earlier.newest_task;
    if (!earlier.is_done) {
      earlier.followers.push_back(job.get());
      ++job->unmet;
    }
    return earlier.mark;
  };
  if (line.last) job->previous = follow(*line.last);
  for (const Ticket& earlier : after)
    if (earlier) job->others.push_back(follow(*earlier));
  scheduler_.add(job);
  return line.last = job;
}

Ticket WorkGraph::last_of(const Stream& stream) { return line_of(stream).last; }

Ticket WorkGraph::all_before_next_of(const Stream& stream) {
  const Gpu& device = gpu(stream.device);
  const auto number_of = [](const Ticket& job) { return job ? job->mark->work.number : 0; };
  const bool follows_more = stream.kind == Kind::null
                                ? !device.ahead_of_null.empty()
                                : stream.kind == Kind::blocking &&
                                      number_of(device.null.last) > number_of(last_of(stream));
  return follows_more ? submit(stream, nullptr) : last_of(stream);
}

Ticket WorkGraph::all_of(u32 device) {
  Gpu& own = gpu(device);
  std::vector<Ticket> jobs = take_last_jobs(own.ahead_of_all, &Line::is_ahead_of_all);
  if (std::exchange(own.null.is_ahead_of_all, false)) jobs.push_back(own.null.last);
  return jobs.empty() ? own.all.last : append(own.all, nullptr, jobs);
}

bool WorkGraph::is_held_up(const Stream& stream) {
  if (!scheduler_.has_unfinished_jobs()) return false;
  const auto is_busy = [](const Line& line) { return line.last && !line.last->is_done; };
  const Gpu& device = gpu(stream.device);
  if (is_busy(line_of(stream)) || (stream.is_blocking() && is_busy(device.null))) return true;
  return stream.kind == Kind::null && std::ranges::any_of(device.ahead_of_null, [&](u64 key) {
           return lines_.contains(key) && is_busy(lines_.at(key));
         });
}

void WorkGraph::forget(const Stream& stream) { lines_.erase(stream.key); }

bool WorkGraph::host_knows_of_all_work() const {
  return !scheduler_.has_unfinished_jobs() && std::ranges::all_of(gpus_, [&](const Gpu& device) {
    return device.ahead_of_all.empty() && !device.null.is_ahead_of_all &&
           (!device.all.last || system_.order.host_has_waited_for(device.all.last->mark->work));
  });
}

void WorkGraph::wait_for(const Ticket& ticket, Wait kind) {
  if (!ticket) return;
  scheduler_.wait(*ticket, kind);
  refused_queries_.erase(ticket->mark->work.stream);
  system_.order.host_waits_for(*ticket->mark);
  // This lets the clocks start afresh.
  if (host_knows_of_all_work()) system_.order.host_waits_for_all();
}

// Work is mostly done when its call returns, but on a card it would not be. So the first few
// queries about it are refused, and only a program that heeds the answer comes to wait for it.
bool WorkGraph::is_ready(const Ticket& ticket, bool is_answer_read) {
  // The second is for a loop that submits more work before each query.
  constexpr u32 kRefusalsOfOneJob = 3, kRefusalsOfOneStream = 64;
  if (!ticket) return true;
  if (!ticket->is_done) scheduler_.poll();
  if (!ticket->is_done) return false;
  if (!system_.order.host_has_waited_for(ticket->newest_task) &&
      (!is_answer_read || (ticket->refused_queries++ < kRefusalsOfOneJob &&
                           refused_queries_[ticket->mark->work.stream]++ < kRefusalsOfOneStream)))
    return false;
  wait_for(ticket);
  return true;
}

}  // namespace wavecheck::runtime
