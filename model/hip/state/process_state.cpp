#include "model/hip/state/process_state.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "model/hip/call.hpp"
#include "model/hip/host/discarded_result.hpp"
#include "model/hip/state/leaks.hpp"
#include "model/hip/state/target_choice.hpp"
#include "model/isa/image.hpp"
#include "model/runtime/system.hpp"
#include "model/spool/settings.hpp"

namespace wavecheck::hip {

namespace {

// What the program was built for, and XNACK also if it is asked for as on ROCm.
std::optional<isa::TargetFeatures> choose_features(const Target& target,
                                                   std::span<const std::string> target_ids) {
  if (target.major != 9) return std::nullopt;  // the names of later cards have no settings
  isa::TargetFeatures features = isa::features_for(target_ids, target);
  const char* const xnack = std::getenv("HSA_XNACK");
  features.xnack |= xnack != nullptr && std::string_view(xnack) == "1";
  return features;
}

}  // namespace

std::string ProcessState::target_id() {
  const std::string name(device().target().name);
  return features_ ? name + features_->suffix() : name;
}

runtime::Device& ProcessState::device(std::span<const std::byte> image) {
  if (has_device()) {
    if (!image.empty()) note_targets_built_for(image);
    return *devices_[call.device];
  }
  recorder_.emplace(spool::Settings::from_environment());
  const std::vector<std::string> target_ids = note_targets_built_for(image);
  const Target& target = choose_target(recorder_->settings(), target_ids);
  runtime::Device::Options options = recorder_->device_options();
  options.features = features_ = choose_features(target, target_ids);
  options.own_checker = [this](const check::CheckerSetup& setup) {
    return host_watch.make_checker(setup);
  };
  runtime::Device& first =
      *devices_.emplace_back(std::make_unique<runtime::Device>(target, std::move(options)));
  while (devices_.size() < device_count())
    devices_.push_back(std::make_unique<runtime::Device>(first.system()));
  recorder_->note_target(target);
  registry.attach(first);
  host_watch.watch_for_crashes();
  watchdog.start(*recorder_, first);
  return *devices_[call.device];
}

runtime::Device& ProcessState::device_at(u32 ordinal) {
  device();
  return *devices_[ordinal];
}

Pool& ProcessState::pool(PoolHandle handle) {
  const u64 device = static_cast<u64>(handle) - static_cast<u64>(default_pool_of(0));
  if (device < device_count()) pools.try_emplace(handle, Pool{static_cast<u32>(device)});
  return entry_of(pools, handle, Error::invalid_value,
                  "the pool has been destroyed, or was never created");
}

std::vector<std::string> ProcessState::note_targets_built_for(std::span<const std::byte> module) {
  if (std::exchange(knows_own_code_, true)) return {};
  std::vector<std::string> target_ids = target_ids_of_program(registry.images(), module);
  // Code may come later, by dlopen or as a module.
  if (target_ids.empty() && module.empty() && !has_device())
    knows_own_code_ = false;
  else
    recorder_->note_built_for(targets_among(target_ids));
  return target_ids;
}

void ProcessState::synchronize(StreamHandle handle) { synchronize(streams.awaited(handle)); }

void ProcessState::synchronize(const Ticket& ticket) {
  queue.wait_for(ticket);
  trim_pools();
}

void ProcessState::synchronize_device() {
  streams.require_no_capture();
  queue.wait_for_device(call.device);
  trim_pools();
}

void ProcessState::synchronize_device_of(Address address) {
  if (const auto buffer = buffers.find(address); buffer != buffers.end())
    call.device = buffer->second.device;
  synchronize_device();
  if (device_count() == 1) return;
  if (abi_major() == 5) return queue.wait_for_all();
  // Later versions do not wait for the other devices, whose work then races with the free.
  if (buffers.contains(address)) device().system().order.aside([&] { device().end_use(address); });
}

void ProcessState::query(const Ticket& ticket, const void* return_address) {
  const bool is_answer_read = return_address == nullptr || thread_errors().reads_last_call ||
                              !discards_result(return_address);
  probe(queue.graph().is_ready(ticket, is_answer_read), Answer::not_ready);
  trim_pools();
}

void ProcessState::trim_pools() {
  for (auto& [handle, pool] : pools) pool.trim_to(pool.release_threshold);
}

Event& ProcessState::event(EventHandle handle) {
  return entry_of(events, handle, Error::invalid_handle,
                  "the event has been destroyed, or was never created");
}

runtime::Module& ProcessState::module(ModuleHandle handle) const {
  require(handle != ModuleHandle{}, Error::invalid_handle, "the module is null");
  return *entry_of(modules, handle, Error::not_found,
                   "the module has been unloaded, or was never loaded")
              .code;
}

const runtime::Kernel& ProcessState::function(const runtime::Kernel* handle) const {
  require(functions.contains(handle), Error::invalid_handle,
          "the function is null or unknown, or its module has been unloaded");
  return *handle;
}

void ProcessState::forget_functions_of(const runtime::Module* module) {
  std::erase_if(functions, [&](const runtime::Kernel* kernel) { return kernel->module == module; });
}

const runtime::Kernel& ProcessState::kernel(const void* host_function) {
  const runtime::Kernel* kernel = registry.find_kernel(device(), host_function);
  // HIP takes a module's function too.
  if (const auto* handle = static_cast<const runtime::Kernel*>(host_function);
      kernel == nullptr && functions.contains(handle))
    return *handle;
  if (kernel == nullptr) {
    throw Failure{Error::invalid_device_function,
                  "the function is no kernel of this program, or is not registered at this time, "
                  "as before and after main"};
  }
  return *kernel;
}

runtime::Global ProcessState::symbol(Address host_variable) {
  const std::optional<runtime::Global> global = registry.find_variable(device(), host_variable);
  require(global.has_value(), Error::invalid_symbol,
          "the symbol is no __device__ or __constant__ variable of this program");
  return *global;
}

const runtime::Kernel& ProcessState::probed_kernel(const void* host_function) {
  probe(registry.find_kernel(device(), host_function) != nullptr ||
            functions.contains(static_cast<const runtime::Kernel*>(host_function)),
        Answer::no_such_kernel);
  return kernel(host_function);
}

runtime::Global ProcessState::probed_symbol(Address host_variable) {
  probe(registry.find_variable(device(), host_variable).has_value(), Answer::no_such_variable);
  return symbol(host_variable);
}

std::string ProcessState::next_buffer_name() const {
  return call.name + (" #" + std::to_string(buffer_count_ + 1));
}

Address ProcessState::new_buffer(runtime::MemoryKind kind, size_t bytes, u32 flags) {
  if (bytes == 0) return 0;
  const Address address = device().allocate(kind, bytes, next_buffer_name());
  buffers[address] = {.kind = kind,
                      .flags = flags,
                      .id = count_buffer(),
                      .device = call.device,
                      .allocated_at = place_of_allocation(*this)};
  // Test frameworks put their own handlers in front, for each test.
  if (kind == runtime::MemoryKind::device) host_watch.watch_for_crashes();
  return address;
}

void ProcessState::require_allocated(Address address) {
  if (const auto buffer = buffers.find(address); buffer != buffers.end()) {
    return require(buffer->second.kind != runtime::MemoryKind::registered,
                   "the memory is the program's own; hipHostUnregister ends its registration");
  }
  const runtime::Allocation* allocation = device().find(address);
  try {
    // With no allocation there, this frees nothing and says what is wrong.
    if (allocation == nullptr) return device().discard(address);
  } catch (const runtime::Refused& refusal) {
    throw failure_of(refusal);
  }
  throw Failure{
      Error::invalid_value,
      allocation->address != address
          ? "the pointer is into " + allocation->name + ", not to its start"
          : allocation->name + " has been freed already, or is not the program's to free"};
}

void ProcessState::forget_buffer(Address address) {
  advice.erase(address);
  shared_memory.end_export(address);
  const auto pool = pools.find(buffers.extract(address).mapped().pool);
  if (pool != pools.end()) pool->second.used -= device().find(address)->size;
}

void ProcessState::reset() {
  queue.wait_for_all();
  const u32 own = call.device;
  const auto is_own = [&](const auto& entry) { return entry.second.device == own; };
  // A graph may hold the work of several devices.
  if (device_count() == 1) graphs.clear();
  for (const auto& [address, buffer] : buffers) {
    if (buffer.device != own) continue;
    advice.erase(address);
    shared_memory.end_export(address);
    device().discard(address);
    reset_buffers_.insert(address);
  }
  last_reset_handle_ = last_handle_;
  for (const auto& [handle, module] : modules) {
    if (module.device != own) continue;
    forget_functions_of(module.code);
    device().unload_module(*module.code);
  }
  std::erase_if(buffers, is_own);
  std::erase_if(pools, is_own);
  std::erase_if(modules, is_own);
  std::erase_if(events, is_own);
  streams.clear(own);
  preferences_.erase(own);
  if (!has_device()) return;
  for (const runtime::Module* module : registry.modules_on(own)) forget_functions_of(module);
  registry.unload_all(device());
  device().system().gpus[own].peers = 0;
  device().set_stack_limit(runtime::Device::kDefaultStackLimit);
}

bool ProcessState::was_reset(u64 handle) const {
  return reset_buffers_.contains(handle) || (handle > kFirstHandle && handle <= last_reset_handle_);
}

void ProcessState::save_new_results() {
  // The thread that runs them will.
  if (has_device() && !queue.are_waves_running()) recorder_->save_news(*devices_[0]);
}

void ProcessState::finish() {
  queue.pause_waves();
  if (has_device()) recorder_->finish(*devices_[0]);
}

}  // namespace wavecheck::hip
