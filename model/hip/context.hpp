// All that HIP knows of a process: one device, and the objects that the program holds handles to.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "model/hip/abi.hpp"
#include "model/hip/registry.hpp"
#include "model/hip/spool.hpp"
#include "model/hip/watchdog.hpp"
#include "model/runtime/device.hpp"

namespace wavecheck::hip {

// A handle is a number that is never reused, so a stale one is always recognised.
enum class StreamHandle : u64 { null = 0, legacy = 1, per_thread = 2 };
enum class EventHandle : u64 { none = 0 };
enum class ModuleHandle : u64 {};

constexpr u32 kStreamNonBlocking = 1;

struct Stream {
  u32 flags = 0;
  int priority = 0;
};

struct Event {
  u32 flags = 0;
  std::optional<std::chrono::steady_clock::time_point> recorded;
  check::Streams::Mark mark;
};

// Memory that the program allocated or registered.
struct Buffer {
  runtime::MemoryKind kind = runtime::MemoryKind::device;
  u32 flags = 0;
  u64 id = 0;
};

// Values that the program can set and read back, and that change nothing in the model.
struct Preferences {
  u32 device_flags = 0;
  int cache_config = 0;
  int bank_size_config = 1;  // four bytes
  size_t printf_bytes = size_t{1} << 20;
  size_t heap_bytes = size_t{8} << 20;
};

class Context {
 public:
  // Made at its first use, which settles the target: the one asked for, or one that `image` or the
  // registered binaries have code for.
  runtime::Device& device(std::span<const std::byte> image = {});
  [[nodiscard]] bool has_device() const { return device_ != nullptr; }

  // The device, for work that is ordered by this stream. All such work comes through here.
  runtime::Device& device_on(StreamHandle handle);
  // The host waits for the work that device_on last began, and so for all before it.
  void wait_for_current_work();
  // The same, unless the call is an asynchronous one and `may_return_early`.
  void end_transfer(bool may_return_early = true);
  [[nodiscard]] bool is_asynchronous_call() const {
    return std::string_view(call_name).ends_with("Async");
  }

  // These fail with hipErrorInvalidHandle.
  const Stream& stream(StreamHandle handle) const;
  Event& event(EventHandle handle);
  runtime::Module& module(ModuleHandle handle) const;
  const runtime::Kernel& function(const runtime::Kernel* handle) const;

  // The kernel or variable that the program knows by an address on the host.
  const runtime::Kernel& kernel(const void* host_function);
  runtime::Global symbol(Address host_variable);

  // After the work that device_on last began.
  void record(EventHandle handle);
  u64 new_handle() { return ++last_handle_; }
  // "hipMalloc #3", for the next buffer.
  std::string next_buffer_name() const;
  void add_buffer(Address address, runtime::MemoryKind kind, u32 flags);
  // Frees all that the program made. What was found stays.
  void reset();

  void note_launch_of(const runtime::Kernel& kernel);
  // A refused <<<...>>> is an error of the run until this thread asks for its last error.
  void note_unread_refusal(const std::string& cause);
  void forget_unread_refusals();
  // Brings the spool up to date if there is news; finish does so in any case.
  void save_new_results();
  void finish();

  const char* call_name = "";  // of the entry point that is running
  Registry registry;
  Watchdog watchdog;
  Preferences preferences;
  std::unordered_map<StreamHandle, Stream> streams;
  std::unordered_map<EventHandle, Event> events;
  std::unordered_map<ModuleHandle, runtime::Module*> modules;
  std::unordered_map<const runtime::Kernel*, const runtime::Module*> functions;
  std::unordered_map<Address, Buffer> buffers;

 private:
  [[nodiscard]] Results results() const;

  std::unique_ptr<runtime::Device> device_;
  std::optional<SpoolFile> spool_;
  std::unordered_set<const runtime::Kernel*> launched_;
  std::map<std::thread::id, std::set<std::string>> unread_refusals_;
  std::atomic<bool> has_news_ = false;
  bool profiles_ = false;
  bool ran_new_kernel_ = false;
  u64 last_handle_ = 0x1000;
  u64 buffer_count_ = 0;
};

}  // namespace wavecheck::hip
