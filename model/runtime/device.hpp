#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/check/common/selection.hpp"
#include "model/finding/coverage.hpp"
#include "model/finding/filter.hpp"
#include "model/finding/finding.hpp"
#include "model/finding/profile.hpp"
#include "model/isa/target_id.hpp"
#include "model/memory/address_space.hpp"
#include "model/runtime/error.hpp"
#include "model/runtime/kernel.hpp"
#include "model/target/target.hpp"
#include "model/wave/base/cpu_level.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {
struct CheckerSetup;
}

namespace wavecheck::runtime {

using memory::Allocation;
using memory::MemoryKind;

class LaunchListener;
struct System;

// A variable in a loaded module.
struct Global {
  u64 address = 0;
  u64 size = 0;
};

// One modelled GPU. Every call has finished when it returns; WorkGraph adds streams to that. The
// devices of one System are for one thread at a time, and systems share nothing. A call that cannot
// be done throws Refused.
class Device {
 public:
  enum class Stream { output, error };

  static constexpr u32 kDefaultStackLimit = 1024;

  struct Options {
    u32 threads = 1;
    u64 seed = 0;
    check::Selection checks = check::Selection::by_default();
    finding::Filter filter;  // what it hides is marked as suppressed
    // Called when a fault is first met, with the count so far: on any thread, one call at a time.
    // It must not call the device.
    std::function<void(const finding::Finding&)> on_finding;
    // Receives what kernels print, likewise. If empty, that goes to stdout and stderr.
    std::function<void(Stream, std::string_view)> on_print;
    // No higher than best_cpu_level(). Every level gives the same bits.
    wave::CpuLevel cpu_level = wave::best_cpu_level();
    // They watch every launch, beside the checkers, and must outlive the device.
    std::vector<wave::Observer*> observers;
    bool profile = false;
    // Hears of the source lines of each image, with counts of 0, and of those that each launch ran.
    std::function<void(const finding::Coverage&)> on_coverage;
    // Code that was built for other settings is refused. Without them, any is run.
    std::optional<isa::TargetFeatures> features;
    // Makes one more checker, which reports as the others do.
    std::function<std::unique_ptr<wave::Observer>(const check::CheckerSetup&)> own_checker;
    LaunchListener* listener = nullptr;  // must outlive the device
    // Called before the runtime allocates anything, so that any address is still to be had.
    std::function<void(memory::AddressSpace&)> prepare_memory;
  };

  // The first GPU of a new system.
  explicit Device(const Target& target);
  Device(const Target& target, Options options);
  // One more GPU of that system. It shares the address space, the options and the findings.
  explicit Device(System& system);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] const Target& target() const;
  [[nodiscard]] System& system() const { return *system_; }
  [[nodiscard]] u32 ordinal() const { return ordinal_; }

  // Memory. The address of pinned, managed and registered memory is also its host pointer.

  // `kind` is device, pinned or managed. Reports call the memory `name`, such as "hipMalloc #3".
  u64 allocate(MemoryKind kind, u64 bytes, std::string name);
  // If the host cannot write some of it, kernels may write none of it.
  void register_host_memory(void* start, u64 bytes, std::string name, bool writable = true);
  // As AddressSpace::adopt. The memory must stay until it is freed here.
  const Allocation& adopt(std::span<std::byte> data, std::string name, bool keeps_address);
  void rename(u64 address, std::string name);
  // Takes the first address of what was allocated or registered.
  void free(u64 address);
  // As free, but it races with no work.
  void discard(u64 address);
  // Makes an allocation race with all work that does not come after the current one.
  void begin_use(u64 address, std::string_view call);
  // Races as free does, but frees nothing.
  void end_use(u64 address);
  // The live allocation that holds this byte, or null.
  [[nodiscard]] const Allocation* find(u64 address) const;
  // What is left of the target's memory.
  [[nodiscard]] u64 free_bytes() const;

  // Either side may be any allocation, or plain memory of the host. A range that leaves its
  // allocation is a finding at `call`: nothing is moved then, and the result is false.
  [[nodiscard]] bool copy(u64 destination, u64 source, u64 bytes, std::string_view call = "copy");
  // The same for a copy that the program did not ask for, such as that of a Python array after a
  // launch.
  void hand_back(u64 destination, u64 source, u64 bytes, std::string_view call);
  // Writes `count` copies of `pattern`, with the same check.
  [[nodiscard]] bool fill(u64 destination, std::span<const std::byte> pattern, u64 count,
                          std::string_view call = "fill");
  // The same check alone, and for a range of a variable.
  [[nodiscard]] bool check_range(wave::AccessKind kind, u64 address, u64 bytes,
                                 std::string_view call);
  [[nodiscard]] bool check_variable(wave::AccessKind kind, Global variable, u64 offset, u64 bytes,
                                    std::string_view call);
  // As copy, but a bad range also throws.
  void write(u64 destination, std::span<const std::byte> source);
  void read(std::span<std::byte> destination, u64 source);

  // Code. Loading copies one code object out of the image (see isa/image.hpp), so put it off until
  // the module is needed. Kernels are decoded at their first launch.

  Module& load_module(std::span<const std::byte> image);
  // For an image whose size only its own header knows, or the wrapper of a fat binary.
  Module& load_module_at(const void* image);
  // Tells Options::on_coverage of such an image, which may never be loaded.
  void list_source_lines_at(const void* image);
  void unload_module(Module& module);
  // By mangled name; null or nothing if the module has none such.
  [[nodiscard]] const Kernel* find_kernel(Module& module, std::string_view name);
  [[nodiscard]] std::optional<Global> find_global(const Module& module,
                                                  std::string_view name) const;
  [[nodiscard]] std::vector<std::string> kernel_names(const Module& module) const;
  // Points a __managed__ variable at the managed memory that holds its value. False if the module
  // has no such variable.
  bool bind_managed_variable(Module& module, std::string_view name, u64 address);
  // Binds each of them to memory of the module's own, which find_global then gives.
  void allocate_managed_variables(Module& module);

  // Launches. They throw KernelAborted or Unsupported if a wave cannot go on, or KernelHung.

  // Makes this launch and all later ones hang at once. Any thread may call it.
  void time_is_up();

  // Throws what a launch of this shape would be refused with.
  void check_launch(const Kernel& kernel, const LaunchShape& shape) const;
  // `arguments` is laid out as kernel.info.arguments says; bytes past the last one are ignored.
  void launch(const Kernel& kernel, const LaunchShape& shape, std::span<const std::byte> arguments);
  // How many such workgroups HIP says that one multiprocessor holds at once; 0 if they cannot run.
  [[nodiscard]] u32 occupancy(const Kernel& kernel, u32 workgroup_size,
                              u64 dynamic_lds_bytes) const;
  // What each lane of a kernel with a dynamic stack gets, unless its fixed frame is larger.
  [[nodiscard]] u32 stack_limit() const;
  void set_stack_limit(u64 bytes);

  // Results.

  // Makes an api-error at the line of the host's program that has made `call`, if that kind is
  // checked. `error` names what the call returns, such as "hipErrorInvalidValue".
  void report_api_error(std::string_view call, std::string_view error, std::string message);

  // One for each fault so far, in the order in which they were met, with their counts.
  [[nodiscard]] std::vector<finding::Finding> findings() const;
  // As findings, and forgets them: the same fault then counts as new.
  std::vector<finding::Finding> take_findings();
  [[nodiscard]] std::set<std::string> approximate_instructions() const;
  // Of all launches so far; empty without Options::profile.
  [[nodiscard]] finding::Profile profile() const;

 private:
  std::unique_ptr<System> own_system_;
  System* system_;
  u32 ordinal_;
};

}  // namespace wavecheck::runtime
