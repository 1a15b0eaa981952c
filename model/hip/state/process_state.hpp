// All that HIP knows of a process: its devices, and the objects that the program holds handles to.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "model/hip/abi.hpp"
#include "model/hip/host/host_watch.hpp"
#include "model/hip/state/pool.hpp"
#include "model/hip/state/registry.hpp"
#include "model/hip/state/shared_memory.hpp"
#include "model/hip/state/virtual_memory.hpp"
#include "model/hip/state/watchdog.hpp"
#include "model/hip/work/graph.hpp"
#include "model/hip/work/queue.hpp"
#include "model/hip/work/streams.hpp"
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
  u32 device = 0;                 // that was current, even if the memory is the host's
  std::vector<u64> allocated_at;  // as place_of_allocation gives it
};

// What the program can set for a device, and read back.
struct Preferences {
  PoolHandle pool = PoolHandle::none;  // none: the default one
  u32 device_flags = 0;
  size_t heap_bytes = size_t{8} << 20;
};

class ProcessState {
 public:
  // The one that this call is about. All are made at the first use, which settles the target: the
  // one asked for, or one that `image` or the registered binaries have code for.
  runtime::Device& device(std::span<const std::byte> image = {});
  runtime::Device& device_at(u32 ordinal);
  [[nodiscard]] bool has_device() const { return !devices_.empty(); }
  // Makes the rest of this call be about that stream's device.
  void use_device_of(StreamHandle stream) { call.device = streams[stream].timeline.device; }
  Preferences& preferences() { return preferences_[call.device]; }
  Pool& pool(PoolHandle handle);

  // "gfx942:sramecc+:xnack-"
  std::string target_id();

  // The host waits.
  void synchronize(StreamHandle handle);
  void synchronize(const Ticket& ticket);
  void synchronize_device();
  // As before the buffer at this address is freed. It may be none.
  void synchronize_device_of(Address address);
  // Answers "not ready", or else the host has waited. If the answer is all that the call gives,
  // `return_address` is that of the call, to see whether the program reads it.
  void query(const Ticket& ticket, const void* return_address = nullptr);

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
  // Frees all that the program made on the current device. What was found stays.
  void reset();
  // Whether that has destroyed this buffer, or the object with this handle.
  [[nodiscard]] bool was_reset(u64 handle) const;

  // Both need the device.
  spool::Recorder& recorder() { return *recorder_; }
  // Before a launch, since the program may have got its first code after it got its device.
  void note_own_code() { note_targets_built_for({}); }

  // Brings the spool up to date if there is news; finish does so in any case.
  void save_new_results();
  void finish();

  // The entry point that this thread is in.
  struct Call {
    const char* name;
    bool null_stream_is_per_thread;
    u32 device;
  };
  static inline thread_local Call call{"", false, 0};
  static inline thread_local u32 current_device = 0;
  Registry registry;
  Watchdog watchdog;
  Queue queue{*this};
  Streams streams{*this};
  Graphs graphs{*this};
  SharedMemory shared_memory;
  VirtualMemory virtual_memory;
  HostWatch host_watch{*this};
  std::unordered_map<PoolHandle, Pool> pools;  // a default one from its first use
  std::unordered_map<EventHandle, Event> events;
  struct LoadedModule {
    runtime::Module* code;
    u32 device;
  };
  std::unordered_map<ModuleHandle, LoadedModule> modules;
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
  std::vector<std::unique_ptr<runtime::Device>> devices_;
  std::unordered_map<u32, Preferences> preferences_;
  bool knows_own_code_ = false;
  std::unordered_set<u64> reset_buffers_;
  u64 last_reset_handle_ = kFirstHandle;
  u64 last_handle_ = kFirstHandle;
  u64 buffer_count_ = 0;
};

}  // namespace wavecheck::hip
