#include "model/runtime/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <list>
#include <mutex>

#include "model/check/checkers.hpp"
#include "model/check/profile/line_counter.hpp"
#include "model/check/profile/profiler.hpp"
#include "model/finding/text.hpp"
#include "model/runtime/arguments.hpp"
#include "model/runtime/dispatcher.hpp"
#include "model/runtime/host_protection.hpp"
#include "model/runtime/locator.hpp"
#include "model/runtime/module.hpp"
#include "model/runtime/source_lines.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::runtime {
namespace {

using finding::bytes_text;
using wave::AccessKind;
using Cause = Refused::Cause;

Hostcall::Print printer(std::function<void(Device::Stream, std::string_view)> on_print) {
  return [on_print = std::move(on_print)](bool to_stderr, std::string_view text) {
    if (on_print) return on_print(to_stderr ? Device::Stream::error : Device::Stream::output, text);
    std::FILE* file = to_stderr ? stderr : stdout;
    std::fwrite(text.data(), 1, text.size(), file);
    std::fflush(file);
  };
}

bool is_freeable(const Allocation* allocation) {
  return allocation != nullptr && allocation->kind != MemoryKind::code &&
         allocation->kind != MemoryKind::runtime;
}

// Images are read piece by piece, so any call on a module may be the one that meets the damage.
template <class Read>
decltype(auto) reading_image(Read read) {
  try {
    return read();
  } catch (const Refused&) {
    throw;
  } catch (const std::invalid_argument& error) {
    throw Refused(Cause::bad_image, std::string("cannot load the module: ") + error.what());
  } catch (const std::bad_alloc&) {
    throw Refused(Cause::out_of_memory, "cannot load the module: it does not fit into memory");
  }
}

}  // namespace

struct Device::State {
  State(const Target& for_target, Options options)
      : target(for_target),
        features(options.features),
        memory(options.checks.contains(finding::Kind::uninitialized)),
        libraries(options.filter.libraries()),
        sink([this](std::span<const u64> path) { return locate(path); },
             std::move(options.on_finding), std::move(options.filter), HostLocator::trace),
        checking{target, memory, sink, options.checks, &streams},
        checkers(checkers_of(options)),
        profiler(target, [this](std::span<const u64> path) { return locate(path); }),
        on_coverage(options.on_coverage),
        line_counter([this](std::span<const u64> path) { return locate(path); }, on_coverage),
        dispatcher(target, memory, {std::max(options.threads, 1U), options.seed, options.cpu_level},
                   checkers, observers_of(options), printer(std::move(options.on_print))) {
    for (const auto& checker : checkers) observers.push_back(checker.get());
    observers.insert(observers.end(), options.observers.begin(), options.observers.end());
  }

  void announce(const wave::HostAccess& access) const {
    for (wave::Observer* observer : observers) observer->host_access(access);
  }

  void announce_stray(const wave::HostAccess& access,
                      std::optional<u64> variable_bytes = {}) const {
    for (wave::Observer* observer : observers) observer->stray_host_access(access, variable_bytes);
  }

  // If the host may not make this access, the observers hear of that.
  [[nodiscard]] bool admits(const wave::HostAccess& access) const {
    const bool may =
        memory.host_may_access(access.address, access.bytes, access.kind != AccessKind::read);
    if (!may) announce_stray(access);
    return may;
  }

  void finish_current_work() {
    streams.host_waits_for(streams.mark());
    streams.enter_again();
  }

  [[nodiscard]] std::vector<std::unique_ptr<wave::Observer>> checkers_of(
      const Options& options) const {
    auto all = check::make_checkers(checking);
    if (options.own_checker) all.push_back(options.own_checker(checking));
    return all;
  }

  std::vector<wave::Observer*> observers_of(const Options& options) {
    std::vector<wave::Observer*> others = options.observers;
    if (options.profile) others.push_back(&profiler);
    if (on_coverage) others.push_back(&line_counter);
    return others;
  }

  [[nodiscard]] finding::Location locate(std::span<const u64> path) {
    const std::scoped_lock lock(locating);
    if (path.empty()) return libraries.applied_to(host_locator.locate(HostLocator::trace()));
    if (path[0] == check::Sink::kHost)
      return libraries.applied_to(host_locator.locate(path.subspan(1)));
    for (const Module& module : modules)
      if (auto location = module.locate(path)) return libraries.applied_to(*location);
    return {.symbol = "(no code object)", .offset = path[0]};
  }

  void dispatch(const Kernel& kernel, const CheckedShape& shape) {
    try {
      dispatcher.run(kernel, shape);
    } catch (...) {
      sink.end_launch();
      throw;
    }
    sink.end_launch();
  }

  void run(const Kernel& kernel, const CheckedShape& shape) {
    sink.begin_launch(kernel.display_name);
    try {
      dispatch(kernel, shape);
    } catch (const wave::WaveStopped& stop) {
      const Dim3 workgroup = stop.wave.workgroup;
      const bool trap = stop.cause == wave::WaveStopped::Cause::trap;
      const std::string message = finding::printable(fmt::format(
          "{}: {}; in {}, {}", place_of(locate(stop.path)),
          trap ? "the kernel trapped, as a failed assert or abort() does" : stop.what(),
          finding::shorten_name(kernel.display_name),
          finding::wave_text({{workgroup.x, workgroup.y, workgroup.z}, stop.wave.wave})));
      if (stop.cause == wave::WaveStopped::Cause::unsupported) throw Unsupported(message);
      throw KernelAborted(message);
    } catch (const wave::Hung& hung) {
      for (wave::Observer* observer : observers) observer->launch_hangs(hung);
      throw KernelHung(finding::printable(finding::shorten_name(kernel.display_name)) + " hangs");
    }
  }

  const Target& target;
  std::optional<isa::TargetFeatures> features;
  memory::AddressSpace memory;
  std::list<Module> modules;
  std::mutex locating;
  HostLocator host_locator;
  Libraries libraries;
  check::Sink sink;
  check::Streams streams;
  check::CheckerSetup checking;
  std::vector<std::unique_ptr<wave::Observer>> checkers;
  check::Profiler profiler;
  check::LineCounter::Listener on_coverage;
  check::LineCounter line_counter;
  std::vector<wave::Observer*> observers;  // the checkers, and those of the options
  Dispatcher dispatcher;
  u64 modules_loaded = 0;
  u64 device_bytes = 0;
  u32 stack_limit = kDefaultStackLimit;
};

Device::Device(const Target& target) : Device(target, Options{}) {}

Device::Device(const Target& target, Options options)
    : state_(std::make_unique<State>(target, std::move(options))) {}

Device::~Device() = default;

const Target& Device::target() const { return state_->target; }

u64 Device::allocate(MemoryKind kind, u64 bytes, std::string name) {
  const bool on_device = kind == MemoryKind::device;
  if (!on_device && kind != MemoryKind::pinned && kind != MemoryKind::managed)
    throw Refused(Cause::bad_arguments, "only device, pinned and managed memory can be allocated");
  const u64 available = on_device ? free_bytes() : target().memory_bytes;
  if (bytes > available)
    throw Refused(Cause::out_of_memory,
                  fmt::format("cannot allocate {}: {} has {} free", bytes_text(bytes),
                              target().name, bytes_text(available)));
  try {
    const u64 address = state_->memory.allocate(kind, bytes, std::move(name)).address;
    if (on_device) state_->device_bytes += bytes;
    return address;
  } catch (const std::bad_alloc&) {
    throw Refused(Cause::out_of_memory,
                  fmt::format("cannot allocate {}: the host refused", bytes_text(bytes)));
  }
}

void Device::register_host_memory(void* start, u64 bytes, std::string name, bool writable) {
  const auto address = reinterpret_cast<u64>(start);
  const std::string what = fmt::format("cannot register {} at {:#x}", bytes_text(bytes), address);
  const bool is_range = bytes != 0 && address != 0 && !memory::is_device_address(address) &&
                        bytes <= memory::kDeviceBegin - address;
  const Protection protection =
      is_range ? host_protection(address, address + bytes) : Protection::none;
  if (protection == Protection::none)
    throw Refused(Cause::bad_pointer, what + ": that is no range of the host's memory");
  if (state_->memory.register_host(static_cast<std::byte*>(start), bytes, std::move(name),
                                   writable && protection == Protection::read_and_write) == nullptr)
    throw Refused(Cause::already_registered, what + ": some of it is pinned or registered already");
}

const Allocation& Device::adopt(std::span<std::byte> data, std::string name, bool keeps_address) {
  const Allocation& allocation = state_->memory.adopt(data, std::move(name), keeps_address);
  state_->device_bytes += allocation.size;
  return allocation;
}

void Device::rename(u64 address, std::string name) {
  state_->memory.rename(address, std::move(name));
}

void Device::free(u64 address) {
  end_use(address);
  discard(address);
}

void Device::end_use(u64 address) {
  if (const Allocation* allocation = state_->memory.starting_at(address); is_freeable(allocation))
    state_->announce({AccessKind::write, address, allocation->size, "free"});
}

void Device::discard(u64 address) {
  memory::AddressSpace& memory = state_->memory;
  const Allocation* allocation = memory.starting_at(address);
  if (is_freeable(allocation)) {
    if (allocation->kind == MemoryKind::device) state_->device_bytes -= allocation->size;
    for (wave::Observer* observer : state_->observers) observer->allocation_ends(*allocation);
    return memory.free(address);
  }
  const auto [nearest, freed] = memory.nearest(address);
  const std::string reason = nearest == nullptr || !nearest->holds(address, 0)
                                 ? "no allocation starts there"
                             : freed ? nearest->name + " has been freed already"
                                     : "it points into " + nearest->name;
  throw Refused(Cause::bad_pointer, fmt::format("cannot free {:#x}: {}", address, reason));
}

const Allocation* Device::find(u64 address) const { return state_->memory.find(address); }

u64 Device::free_bytes() const { return target().memory_bytes - state_->device_bytes; }

bool Device::copy(u64 destination, u64 source, u64 bytes, std::string_view call) {
  const wave::HostAccess from{AccessKind::read, source, bytes, call};
  const wave::HostAccess to{AccessKind::write, destination, bytes, call};
  if (!state_->admits(from) || !state_->admits(to)) return false;
  for (wave::Observer* observer : state_->observers) observer->host_copy(from, to);
  state_->announce(from);
  state_->announce(to);
  state_->memory.copy(destination, source, bytes);
  return true;
}

bool Device::fill(u64 destination, std::span<const std::byte> pattern, u64 count,
                  std::string_view call) {
  u64 bytes = 0;
  if (__builtin_mul_overflow(pattern.size(), count, &bytes)) bytes = ~u64{0};
  const wave::HostAccess access{AccessKind::write, destination, bytes, call};
  if (!state_->admits(access)) return false;
  state_->announce(access);
  state_->memory.fill(destination, pattern, count);
  return true;
}

bool Device::check_range(AccessKind kind, u64 address, u64 bytes, std::string_view call) {
  return state_->admits({kind, address, bytes, call});
}

bool Device::check_variable(AccessKind kind, Global variable, u64 offset, u64 bytes,
                            std::string_view call) {
  const bool fits = offset <= variable.size && bytes <= variable.size - offset;
  if (!fits) state_->announce_stray({kind, offset, bytes, call}, variable.size);
  return fits;
}

void Device::write(u64 destination, std::span<const std::byte> source) {
  if (!copy(destination, reinterpret_cast<u64>(source.data()), source.size(), "write"))
    throw Refused(Cause::bad_pointer, fmt::format("no allocation holds the {} to write at {:#x}",
                                                  bytes_text(source.size()), destination));
  state_->finish_current_work();
}

void Device::read(std::span<std::byte> destination, u64 source) {
  if (!copy(reinterpret_cast<u64>(destination.data()), source, destination.size(), "read"))
    throw Refused(Cause::bad_pointer, fmt::format("no allocation holds the {} to read at {:#x}",
                                                  bytes_text(destination.size()), source));
  state_->finish_current_work();
}

Module& Device::load_module(std::span<const std::byte> image) {
  const std::string name = fmt::format("module #{}", state_->modules_loaded + 1);
  Module& module = *reading_image([&] {
    return &state_->modules.emplace_back(target(), state_->features, state_->memory, image, name);
  });
  ++state_->modules_loaded;
  if (state_->on_coverage) state_->on_coverage(source_lines_in(image, target(), state_->libraries));
  // The compiler gathers the constructors of device variables into this kernel.
  try {
    if (find_global(module, "amdgcn.device.init.kd"))
      if (const Kernel* constructors = find_kernel(module, "amdgcn.device.init"))
        streams().aside([&] { launch(*constructors, {}, {}); });
  } catch (...) {
    unload_module(module);
    throw;
  }
  return module;
}

Module& Device::load_module_at(const void* image) {
  return load_module(reading_image([&] { return isa::image_at(image); }));
}

void Device::list_source_lines_at(const void* image) {
  if (!state_->on_coverage) return;
  try {
    state_->on_coverage(source_lines_in(isa::image_at(image), target(), state_->libraries));
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
    // A damaged image is refused if the program comes to use it, and not before.
  }
}

void Device::unload_module(Module& module) {
  const auto loaded =
      std::ranges::find_if(state_->modules, [&](const Module& other) { return &other == &module; });
  if (loaded == state_->modules.end())
    throw Refused(Cause::bad_pointer, "cannot unload a module that is not loaded on this device");
  for (const auto& [name, storage] : module.managed) discard(storage.address);
  state_->modules.erase(loaded);
  state_->sink.forget_code_addresses();
  state_->host_locator = {};  // another library may come to lie where this module's did
  state_->streams.host_waits_for_all();
  state_->streams.enter_again();
}

const Kernel* Device::find_kernel(Module& module, std::string_view name) {
  return reading_image([&] { return module.find_kernel(name); });
}

std::optional<Global> Device::find_global(const Module& module, std::string_view name) const {
  if (const auto own = module.managed.find(name); own != module.managed.end()) return own->second;
  return reading_image([&] { return module.find_global(name); });
}

std::vector<std::string> Device::kernel_names(const Module& module) const {
  return reading_image([&] { return module.kernel_names(); });
}

bool Device::bind_managed_variable(Module& module, std::string_view name, u64 address) {
  // In device code, the variable's own symbol is a pointer to its value.
  const std::optional<Global> pointer = find_global(module, name);
  if (!pointer || pointer->size != sizeof address) return false;
  streams().aside([&] { write(pointer->address, std::as_bytes(std::span(&address, 1))); });
  return true;
}

void Device::allocate_managed_variables(Module& module) {
  // The compiler leaves the first value of `x` in `x.managed`.
  constexpr std::string_view kSuffix = ".managed";
  for (const std::string& symbol : reading_image([&] { return module.variable_names(); })) {
    if (!symbol.ends_with(kSuffix)) continue;
    const std::string name = symbol.substr(0, symbol.size() - kSuffix.size());
    const std::optional<Global> first = find_global(module, symbol);
    if (!first || first->size == 0 || module.managed.contains(name)) continue;
    const u64 address = allocate(MemoryKind::managed, first->size, "__managed__ " + name);
    streams().aside([&] {
      if (copy(address, first->address, first->size)) bind_managed_variable(module, name, address);
    });
    module.managed[name] = {address, first->size};
  }
}

check::Streams& Device::streams() { return state_->streams; }

void Device::time_is_up() { state_->dispatcher.time_is_up = true; }

void Device::check_launch(const Kernel& kernel, const LaunchShape& shape) const {
  check_shape(target(), kernel, shape, state_->stack_limit);
}

void Device::launch(const Kernel& kernel, const LaunchShape& shape,
                    std::span<const std::byte> arguments) {
  const CheckedShape checked = check_shape(target(), kernel, shape, state_->stack_limit);
  const std::span<const std::byte> bytes = arguments_in(kernel, arguments);
  std::ranges::copy(bytes, state_->dispatcher.begin_arguments(kernel).begin());
  state_->run(kernel, checked);
}

u32 Device::occupancy(const Kernel& kernel, u32 workgroup_size, u64 dynamic_lds_bytes) const {
  return occupancy_of(target(), kernel, workgroup_size, dynamic_lds_bytes);
}

u32 Device::stack_limit() const { return state_->stack_limit; }

void Device::set_stack_limit(u64 bytes) {
  if (bytes > largest_scratch(target()))
    throw Refused(Cause::out_of_resources,
                  fmt::format("a lane's stack cannot have {}: {} allows {}", bytes_text(bytes),
                              target().name, bytes_text(largest_scratch(target()))));
  state_->stack_limit = static_cast<u32>((bytes + 15) / 16 * 16);
}

void Device::report_api_error(std::string_view call, std::string_view error, std::string message) {
  if (!state_->checking.selection.contains(finding::Kind::api_error)) return;
  state_->sink.report_host(finding::Kind::api_error, call, {std::move(message)}, error);
}

std::vector<finding::Finding> Device::findings() const { return state_->sink.findings(); }

std::vector<finding::Finding> Device::take_findings() { return state_->sink.take_findings(); }

std::set<std::string> Device::approximate_instructions() const {
  return state_->dispatcher.engine().approximate_instructions();
}

finding::Profile Device::profile() const { return state_->profiler.profile(); }

}  // namespace wavecheck::runtime
