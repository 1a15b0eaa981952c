#include "model/hip/work/tasks.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

#include "model/hip/state/process_state.hpp"
#include "model/hip/work/host_function.hpp"
#include "model/memory/parts.hpp"
#include "model/runtime/work/running_launch.hpp"

namespace wavecheck::hip {
namespace {

using runtime::Standing;
using State = Standing::State;

// Work that the device does. The host sees it only in memory that both can reach.
class DeviceTask : public runtime::Task {
 public:
  explicit DeviceTask(ProcessState& hip) : hip_(hip), call_name_(hip.call.name) {}

  [[nodiscard]] bool may_signal_host() const override {
    const auto has_host_memory = [&](u64 begin, u64 end) {
      return std::ranges::any_of(hip_.device().system().memory.starting_in(begin, end),
                                 &runtime::Allocation::is_on_host);
    };
    return SharedMemory::is_in_use() || has_host_memory(0, memory::kCodeBegin) ||
           has_host_memory(memory::kCodeEnd, memory::kDeviceBegin);
  }

 protected:
  ProcessState& hip_;
  const char* call_name_;
};

class LaunchTask : public DeviceTask {
 public:
  LaunchTask(ProcessState& hip, LaunchRequest request)
      : DeviceTask(hip), request_(std::move(request)) {
    ++hip.recorder().writer().page().queued;  // a launch that never runs fails the run
  }

  Standing advance(runtime::Turn& turn) override {
    if (request_.loaded.expired())
      throw std::invalid_argument("a graph launches a kernel whose module has been unloaded");
    if (launch_)
      resume();
    else
      begin();
    Standing standing;
    const wave::Pace& pace = has_waited_ ? turn.pace() : wave::pace::kFirst;
    turn.run_waves([&] { standing = launch_->run(pace); });
    may_hear_from_host_ = standing.state == State::paused || standing.awaits_host;
    if (standing.state == State::ended) {
      finish();
    } else if (standing.state == State::waiting) {
      launch_->suspend();
      if (!std::exchange(has_waited_, true)) watch_->let_program_go_on();
    }
    return standing;
  }

  void give_up() override {
    resume();
    finish();
  }

 private:
  void begin() {
    --hip_.recorder().writer().page().queued;
    hip_.note_own_code();
    counted_.emplace(hip_.recorder(), *request_.kernel);
    watch_.emplace(hip_.watchdog);
    launch_.emplace(hip_.device_at(request_.device), *request_.kernel, request_.shape,
                    request_.arguments);
  }

  void resume() {
    if (may_hear_from_host_) hip_.device().system().order.hear_from_host();
    counted_->resume();
    launch_->resume();
  }

  void finish() {
    try {
      launch_->finish();
    } catch (const runtime::KernelMisuse& misuse) {
      // The call has succeeded by now, so it has no error to return.
      hip_.device().report_api_error(call_name_, {}, misuse.what());
    }
  }

  LaunchRequest request_;
  std::optional<spool::Recorder::Launch> counted_;
  std::optional<Watchdog::Watch> watch_;
  std::optional<runtime::RunningLaunch> launch_;
  bool has_waited_ = false;
  bool may_hear_from_host_ = false;
};

// Ranges are checked when they are asked for, so a row fails only if its memory has gone since.
// That is a finding.
template <class Row>
void for_each_row(const Extent& extent, const Row& row) {
  if (extent.is_empty()) return;
  for (size_t z = 0; z < extent.depth; ++z)
    for (size_t y = 0; y < extent.height; ++y)
      if (!row(y, z)) return;
}

template <class Value>
u64 load(std::byte* data) {
  return std::atomic_ref(*reinterpret_cast<Value*>(data)).load();
}

bool has_come(const runtime::Allocation& allocation, const AwaitValue& awaited) {
  std::byte* const data = allocation.data + (awaited.address - allocation.address);
  const u64 seen = (awaited.bytes == 4 ? load<u32>(data) : load<u64>(data)) & awaited.mask;
  switch (awaited.test) {
    using enum AwaitValue::Test;
    case at_least: return seen >= awaited.value;
    case equal: return seen == awaited.value;
    case any_bit_set: return (seen & awaited.value) != 0;
    case any_bit_clear: break;
  }
  return (~(seen | awaited.value) & awaited.mask) != 0;
}

class AwaitTask : public DeviceTask {
 public:
  AwaitTask(ProcessState& hip, const AwaitValue& awaited) : DeviceTask(hip), awaited_(awaited) {}

  Standing advance(runtime::Turn&) override {
    runtime::System& system = hip_.device().system();
    const runtime::Allocation* allocation = system.memory.find(awaited_.address);
    if (allocation == nullptr)
      throw std::invalid_argument("a stream waits for a value in memory that has been freed");
    const bool awaits_host =
        allocation->is_exported || !memory::is_device_address(awaited_.address);
    hip_.host_watch.will_touch(awaited_.address, awaited_.bytes);
    if (!has_come(*allocation, awaited_)) return {State::waiting, true, awaits_host};

    if (awaits_host) system.order.hear_from_host();
    // Only the race checker knows who wrote the value. Without it, any work so far may have.
    if (!system.checking.selection.contains(finding::Kind::global_race))
      system.order.host_waits_for_all();
    for (wave::Observer* observer : system.observers)
      observer->value_awaited(
          {wave::AccessKind::read, awaited_.address, awaited_.bytes, call_name_});
    return {};
  }

  void give_up() override {
    hip_.device().system().sink.report_host(
        finding::Kind::hang, call_name_,
        {.message = "deadlock: the stream waits for a value that no work will write"});
    throw runtime::KernelHung("a stream hangs");
  }

 private:
  AwaitValue awaited_;
};

// A graph's memory keeps its address for the next launch. Until then it is a pool's released block.
void retire(memory::AddressSpace& memory, Address address) {
  const runtime::Allocation* allocation = memory.starting_at(address);
  if (allocation == nullptr) return;
  memory::Parts& blocks =
      memory.divide(address, std::make_shared<memory::Parts>(memory::Parts::Kind::blocks));
  blocks.add({address, allocation->size, allocation->name});
  blocks.release(address);
}

void revive(memory::AddressSpace& memory, Address address) {
  if (const runtime::Allocation* allocation = memory.starting_at(address);
      allocation != nullptr && allocation->parts != nullptr && !allocation->parts->has_live_parts())
    allocation->parts->add({address, allocation->size, allocation->name});
}

// Work that never has to wait once its turn has come.
class InstantTask : public DeviceTask {
 public:
  InstantTask(ProcessState& hip, Work work) : DeviceTask(hip), work_(std::move(work)) {}

  Standing advance(runtime::Turn&) override {
    runtime::Device& device = hip_.device();
    if (const auto* copy = std::get_if<Copy>(&work_)) {
      for_each_row(copy->extent, [&](size_t y, size_t z) {
        return device.copy(copy->destination.at(y, z), copy->source.at(y, z), copy->extent.width,
                           call_name_);
      });
    } else if (const auto* fill = std::get_if<Fill>(&work_)) {
      const auto pattern = std::as_bytes(std::span(&fill->value, 1)).first(fill->element_bytes);
      for_each_row(fill->extent, [&](size_t y, size_t z) {
        return device.fill(fill->destination.at(y, z), pattern, fill->extent.width, call_name_);
      });
    } else if (const auto* acquire = std::get_if<Acquire>(&work_)) {
      device.begin_use(acquire->address, call_name_);
      revive(device.system().memory, acquire->address);
    } else if (const auto* release = std::get_if<Release>(&work_)) {
      device.end_use(release->address);
      if (release->stays)
        retire(device.system().memory, release->address);
      else
        device.discard(release->address);
    }
    return {};
  }

 private:
  Work work_;
};

}  // namespace

std::unique_ptr<runtime::Task> task_of(ProcessState& hip, Work work) {
  if (auto* launch = std::get_if<LaunchRequest>(&work))
    return std::make_unique<LaunchTask>(hip, std::move(*launch));
  if (const auto* awaited = std::get_if<AwaitValue>(&work))
    return std::make_unique<AwaitTask>(hip, *awaited);
  if (const auto* function = std::get_if<HostCall>(&work))
    return host_function_task(hip, *function);
  if (const auto* marker = std::get_if<Marker>(&work); marker != nullptr && !marker->keeps)
    return nullptr;
  return std::make_unique<InstantTask>(hip, std::move(work));
}

}  // namespace wavecheck::hip
