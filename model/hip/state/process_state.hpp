// All that HIP knows of a process: one device, and the objects that the program holds handles to.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "model/hip/abi.hpp"
#include "model/hip/state/pool.hpp"
#include "model/hip/state/registry.hpp"
#include "model/hip/state/watchdog.hpp"
#include "model/hip/work/graph.hpp"
#include "model/hip/work/streams.hpp"
#include "model/hip/work/work_queue.hpp"
#include "model/runtime/device.hpp"
#include "model/spool/recorder.hpp"

namespace wavecheck::hip {

// A hint about a range of memory.
struct Advice {
  Address begin = 0, end = 0;
  int attribute = 0;  // hipMemRangeAttribute
  int subject = 0;    // the device, for an attribute that each has
  int value = 0;
};

// Memory that the program allocated or registered.
struct Buffer {
  runtime::MemoryKind kind = runtime::MemoryKind::device;
  u32 flags = 0;
  u64 id = 0;
  PoolHandle pool = PoolHandle::none;
  bool synchronous_copies = false;
};

// Values that the program can set and read back, and that change nothing in the model.
struct Preferences {
  u32 device_flags = 0;
  size_t heap_bytes = size_t{8} << 20;
};

class ProcessState {
 public:
  // Made at its first use, which settles the target: the one asked for, or one that `image` or the
  // registered binaries have code for.
  runtime::Device& device(std::span<const std::byte> image = {});
  [[nodiscard]] bool has_device() const { return device_ != nullptr; }

  // "gfx942:sramecc+:xnack-"
  std::string target_id();

  // The host waits.
  void synchronize(StreamHandle handle);
  void synchronize(const Ticket& ticket);
  void synchronize_device();

  // These fail with HIP's error for a bad handle.
  Event& event(EventHandle handle);
  runtime::Module& module(ModuleHandle handle) const;
  const runtime::Kernel& function(const runtime::Kernel* handle) const;

  // Before the module is unloaded.
  void forget_functions_of(const runtime::Module* module);

  // The kernel or variable that the program knows by an address on the host.
  const runtime::Kernel& kernel(const void* host_function);
  runtime::Global symbol(Address host_variable);
  // The same for a call that only asks about it, where a missing one is no misuse.
  const runtime::Kernel& probed_kernel(const void* host_function);
  runtime::Global probed_symbol(Address host_variable);

  u64 new_handle() { return ++last_handle_; }
  // "hipMalloc #3", for the next buffer.
  std::string next_buffer_name() const;
  u64 count_buffer() { return ++buffer_count_; }
  // Null for no bytes.
  Address new_buffer(runtime::MemoryKind kind, size_t bytes, u32 flags = 0);
  // Fails unless a buffer that can be freed starts here.
  void require_allocated(Address address);
  // Drops a buffer from the books; the device has still to free it.
  void forget_buffer(Address address);
  // Frees all that the program made. What was found stays.
  void reset();
  // Whether that has destroyed this buffer, or the object with this handle.
  [[nodiscard]] bool was_reset(u64 handle) const;

  // Runs it to its end, and counts it.
  void launch(const LaunchRequest& request);
  // With 1 when work has to wait, and -1 when its turn comes: a launch that never runs fails a run.
  void count_queued(const Work& work, int change);

  // Brings the spool up to date if there is news; finish does so in any case.
  void save_new_results();
  void finish();

  // The entry point that is running.
  struct Call {
    const char* name = "";
    bool null_stream_is_per_thread = false;
  } call;
  Registry registry;
  Preferences preferences;
  WorkQueue queue{*this};
  Streams streams{*this};
  Graphs graphs{*this};
  std::unordered_map<PoolHandle, Pool> pools{{PoolHandle::standard, {}}};
  PoolHandle current_pool = PoolHandle::standard;
  std::unordered_map<EventHandle, Event> events;
  std::unordered_map<ModuleHandle, runtime::Module*> modules;
  std::unordered_set<const runtime::Kernel*> functions;
  std::unordered_map<Address, Buffer> buffers;
  // Each time that hipHostRegister left no new registration at an address.
  std::unordered_multiset<Address> void_registrations;
  std::unordered_map<Address, std::vector<Advice>> advice;  // of each allocation, the latest last

 private:
  static constexpr u64 kFirstHandle = 0x1000;

  // Tells the run, once, which targets the program has code for. It returns their ids that time.
  std::vector<std::string> note_targets_built_for(std::span<const std::byte> module);
  void trim_pools();

  std::optional<spool::Recorder> recorder_;
  std::optional<isa::TargetFeatures> features_;
  std::unique_ptr<runtime::Device> device_;
  Watchdog watchdog_;
  bool knows_own_code_ = false;
  std::unordered_set<u64> reset_buffers_;
  u64 last_reset_handle_ = kFirstHandle;
  u64 last_handle_ = kFirstHandle;
  u64 buffer_count_ = 0;
};

}  // namespace wavecheck::hip
