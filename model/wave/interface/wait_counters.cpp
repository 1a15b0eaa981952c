#include "model/wave/interface/wait_counters.hpp"

#include <fmt/core.h>

namespace wavecheck::wave {

std::string_view counter_of(const Target& target, WaitQueue queue) {
  const bool split = target.wait_counters == WaitCounters::split;
  switch (queue) {
    case WaitQueue::load:
    case WaitQueue::flat_memory: return split ? "loadcnt" : "vmcnt";
    case WaitQueue::store: return split ? "storecnt" : "vscnt";
    case WaitQueue::lds:
    case WaitQueue::flat_lds: return split ? "dscnt" : "lgkmcnt";
    case WaitQueue::scalar:
    case WaitQueue::message: return split ? "kmcnt" : "lgkmcnt";
    case WaitQueue::async_load:
    case WaitQueue::async_store: return "asynccnt";
    case WaitQueue::tensor: break;
  }
  return "tensorcnt";
}

u32 capacity_of(const Target& target, WaitQueue queue) {
  const std::string_view counter = counter_of(target, queue);
  if (counter == counter_of(target, WaitQueue::lds)) return target.lds_counter_limit;
  return counter == counter_of(target, WaitQueue::scalar) ? 31 : 63;
}

std::string wait_text(const Target& target, WaitQueue queue, u32 left) {
  const std::string_view counter = counter_of(target, queue);
  if (target.wait_counters == WaitCounters::split)
    return fmt::format("s_wait_{} {}", counter, left);
  if (queue == WaitQueue::store) return fmt::format("s_waitcnt_vscnt null, {}", left);
  return fmt::format("s_waitcnt {}({})", counter, left);
}

WaitQueue store_queue(const Target& target) {
  return target.wait_counters == WaitCounters::shared ? WaitQueue::load : WaitQueue::store;
}

}  // namespace wavecheck::wave
