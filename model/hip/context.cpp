#include "model/hip/context.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "model/hip/call.hpp"
#include "model/hip/settings.hpp"
#include "model/hip/target_choice.hpp"

namespace wavecheck::hip {
namespace {

u32 usable_processors() {
  cpu_set_t processors;
  if (sched_getaffinity(0, sizeof processors, &processors) != 0) return kMaxThreads;
  return static_cast<u32>(CPU_COUNT(&processors));
}

template <class Map>
auto& entry_of(Map& map, const typename Map::key_type& handle) {
  const auto entry = map.find(handle);
  require(entry != map.end(), Error::invalid_handle);
  return *entry;
}

}  // namespace

runtime::Device& Context::device(std::span<const std::byte> image) {
  if (device_ != nullptr) return *device_;
  const Settings settings = Settings::from_environment();
  const Target& target =
      settings.arch.empty() ? choose_target(registry.images(), image) : target_named(settings.arch);
  spool_.emplace(settings.spool);
  device_ = std::make_unique<runtime::Device>(
      target, runtime::Device::Options{
                  .threads = settings.threads != 0 ? settings.threads : usable_processors(),
                  .seed = settings.seed,
                  .checks = check::Selection::parse(settings.checks),
                  .filter = finding::Filter::from_text(settings.filter),
                  .on_finding =
                      [this](const finding::Finding& finding) {
                        spool_->append({.findings = {finding}});
                        has_news_ = true;
                      },
                  .profile = settings.profile});
  profiles_ = settings.profile;
  registry.attach(*device_);
  watchdog.start(settings, *device_);
  has_news_ = true;
  return *device_;
}

runtime::Device& Context::device_on(StreamHandle handle) {
  const bool blocking = (stream(handle).flags & kStreamNonBlocking) == 0;
  // Other handles are small numbers, so the address of a thread's variable is none of them.
  static thread_local const char own_stream = 0;
  device().streams().enter(handle == StreamHandle::per_thread ? reinterpret_cast<u64>(&own_stream)
                           : handle == StreamHandle::legacy   ? check::Streams::kNull
                                                              : static_cast<u64>(handle),
                           blocking);
  return *device_;
}

void Context::wait_for_current_work() {
  check::Streams& order = device_->streams();
  order.host_waits_for(order.mark());
}

void Context::end_transfer(bool may_return_early) {
  if (!may_return_early || !is_asynchronous_call()) wait_for_current_work();
}

const Stream& Context::stream(StreamHandle handle) const {
  static constexpr Stream kDefault;
  return handle <= StreamHandle::per_thread ? kDefault : entry_of(streams, handle).second;
}

Event& Context::event(EventHandle handle) { return entry_of(events, handle).second; }

runtime::Module& Context::module(ModuleHandle handle) const {
  return *entry_of(modules, handle).second;
}

const runtime::Kernel& Context::function(const runtime::Kernel* handle) const {
  return *entry_of(functions, handle).first;
}

const runtime::Kernel& Context::kernel(const void* host_function) {
  device();
  const runtime::Kernel* kernel = registry.find_kernel(host_function);
  if (kernel == nullptr) {
    throw Failure{Error::invalid_device_function, "the function is no kernel of this program"};
  }
  return *kernel;
}

runtime::Global Context::symbol(Address host_variable) {
  device();
  const std::optional<runtime::Global> global = registry.find_variable(host_variable);
  require(global.has_value(), Error::invalid_symbol);
  return *global;
}

void Context::record(EventHandle handle) {
  event(handle).recorded = std::chrono::steady_clock::now();
  event(handle).mark = device_->streams().mark();
}

std::string Context::next_buffer_name() const {
  return call_name + (" #" + std::to_string(buffer_count_ + 1));
}

void Context::add_buffer(Address address, runtime::MemoryKind kind, u32 flags) {
  buffers[address] = {kind, flags, ++buffer_count_};
}

void Context::reset() {
  if (device_ != nullptr) device_->streams().host_waits_for_all();
  for (const auto& [address, buffer] : buffers) device_->free(address);
  for (const auto& [handle, module] : modules) device_->unload_module(*module);
  registry.unload_all();
  buffers.clear();
  modules.clear();
  functions.clear();
  streams.clear();
  events.clear();
  preferences = {};
}

void Context::note_launch_of(const runtime::Kernel& kernel) {
  // A new kernel may bring approximate instructions. Asking after every launch would be slow.
  if (launched_.insert(&kernel).second) ran_new_kernel_ = true;
  if (profiles_) has_news_ = true;
}

void Context::note_unread_refusal(const std::string& cause) {
  if (unread_refusals_[std::this_thread::get_id()].insert(cause).second) has_news_ = true;
}

void Context::forget_unread_refusals() {
  if (unread_refusals_.erase(std::this_thread::get_id()) != 0) has_news_ = true;
}

Results Context::results() const {
  Results results{.findings = device_->findings(),
                  .approximate_instructions = device_->approximate_instructions(),
                  .targets = {std::string(device_->target().name)},
                  .profile = device_->profile()};
  for (const auto& [thread, causes] : unread_refusals_)
    for (const std::string& cause : causes)
      results.errors.insert("a kernel did not run, and the program never asked why: " + cause);
  return results;
}

void Context::save_new_results() {
  if (has_news_ && has_news_.exchange(false)) spool_->replace(results());
  if (!std::exchange(ran_new_kernel_, false)) return;
  // Appended, because replacing a file waits for the disk.
  if (auto mnemonics = device_->approximate_instructions(); !mnemonics.empty())
    spool_->append({.approximate_instructions = std::move(mnemonics)});
}

void Context::finish() {
  if (device_ == nullptr || spool_->replace(results())) return;
  std::fputs(to_text(results()).c_str(), stderr);
}

}  // namespace wavecheck::hip
