// Hands the process's work to its runtime::WorkGraph, which is made when the first work comes.
#pragma once

#include <optional>
#include <vector>

#include "model/hip/work/work.hpp"
#include "model/runtime/work/work_graph.hpp"

namespace wavecheck::hip {

class ProcessState;

using runtime::Ticket;
// A stream, or a branch of a graph.
using Timeline = runtime::Stream;

// All calls need the API's lock, which those that wait give up meanwhile.
class Queue {
 public:
  using Wait = runtime::WorkGraph::Wait;

  explicit Queue(ProcessState& hip) : hip_(hip) {}

  runtime::WorkGraph& graph();

  // The work also follows `after`. If it can, it runs before the call returns or waits.
  Ticket submit(const Timeline& timeline, Work work, std::vector<Ticket> after = {});
  Ticket mark(const Timeline& timeline, std::vector<Ticket> after = {});
  void wait_for(const Ticket& ticket, Wait kind = Wait::ordinary);
  void wait_for_device(u32 device);
  void wait_for_all(Wait kind = Wait::ordinary);
  // The program, or a library of its, is ending. Pending work is done, so that none goes unchecked.
  void wait_before_exit();

  // As in runtime::Scheduler, but they need no graph.
  void advance();
  void pause_waves();
  [[nodiscard]] bool are_waves_running();

 private:
  ProcessState& hip_;
  std::optional<runtime::WorkGraph> graph_;
};

}  // namespace wavecheck::hip
