#include "model/hip/work/queue.hpp"

#include <stdexcept>
#include <string>
#include <utility>

#include "model/hip/call.hpp"
#include "model/hip/work/host_function.hpp"
#include "model/hip/work/tasks.hpp"

namespace wavecheck::hip {

runtime::WorkGraph& Queue::graph() {
  if (!graph_) graph_.emplace(hip_.device().system(), api_lock(), run_in_background);
  return *graph_;
}

Ticket Queue::submit(const Timeline& timeline, Work work, std::vector<Ticket> after) {
  runtime::WorkGraph& all = graph();
  return all.submit(timeline, task_of(hip_, std::move(work)), std::move(after));
}

Ticket Queue::mark(const Timeline& timeline, std::vector<Ticket> after) {
  return graph().submit(timeline, nullptr, std::move(after));
}

void Queue::wait_for(const Ticket& ticket, Wait kind) {
  if (!ticket) return;
  advance();
  if (!ticket->is_done) {
    if (in_host_function())
      throw std::invalid_argument(hip_.call.name +
                                  std::string(" in a stream's callback would wait for the device, "
                                              "which HIP forbids there"));
    hip_.save_new_results();
  }
  graph().wait_for(ticket, kind);
}

void Queue::wait_for_device(u32 device) {
  if (graph_) wait_for(graph_->all_of(device));
}

void Queue::wait_for_all(Wait kind) {
  if (!graph_) return;
  for (u32 device = 0; device < device_count(); ++device) wait_for(graph_->all_of(device), kind);
}

void Queue::wait_before_exit() {
  if (in_host_function()) return;
  wait_for_all(SharedMemory::is_in_use() ? Wait::ordinary : Wait::last);
}

void Queue::advance() {
  if (graph_) graph_->scheduler().advance();
}

void Queue::pause_waves() {
  if (graph_) graph_->scheduler().pause_waves();
}

bool Queue::are_waves_running() { return graph_ && graph_->scheduler().are_waves_running(); }

}  // namespace wavecheck::hip
