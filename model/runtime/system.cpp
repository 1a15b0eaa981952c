#include "model/runtime/system.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "model/check/checkers.hpp"
#include "model/memory/parts.hpp"
#include "model/runtime/host_sanitizer.hpp"
#include "model/runtime/part_names.hpp"

namespace wavecheck::runtime {
namespace {

Hostcall::Print printer(std::function<void(Device::Stream, std::string_view)> on_print) {
  return [on_print = std::move(on_print)](bool to_stderr, std::string_view text) {
    if (on_print) return on_print(to_stderr ? Device::Stream::error : Device::Stream::output, text);
    std::FILE* file = to_stderr ? stderr : stdout;
    std::fwrite(text.data(), 1, text.size(), file);
    std::fflush(file);
  };
}

memory::AddressSpace& prepared(memory::AddressSpace& memory, const Device::Options& options) {
  if (options.prepare_memory) options.prepare_memory(memory);
  return memory;
}

}  // namespace

System::System(const Target& for_target, Device::Options options)
    : target(for_target),
      features(options.features),
      memory(options.checks.needs_shadow()),
      libraries(options.filter.libraries()),
      sink([this](std::span<const u64> path) { return locate(path); },
           std::move(options.on_finding), std::move(options.filter),
           [this] { return trace_host(); }),
      checking{target, memory, sink, options.checks, &order, options.cpu_level},
      checkers(checkers_of(options)),
      profiler(target, [this](std::span<const u64> path) { return locate(path); }),
      on_coverage(options.on_coverage),
      line_counter([this](std::span<const u64> path) { return locate(path); }, on_coverage),
      listener(options.listener),
      dispatcher(target, prepared(memory, options),
                 {std::max(options.threads, 1U), options.seed, options.cpu_level}, checkers,
                 observers_of(options), printer(std::move(options.on_print))) {
  for (const auto& checker : checkers) observers.push_back(checker.get());
  observers.insert(observers.end(), options.observers.begin(), options.observers.end());
  sink.name_part = [this](auto&&... arguments) { name_part(*this, arguments...); };
  sink.output_element_bytes = [this](u64 entry) {
    const std::scoped_lock lock(locating);
    u64 bytes = 0;
    for (const Module& module : modules)
      bytes = std::max(bytes, module.output_element_bytes(entry));
    return bytes;
  };
  order.on_host_wait = [this] {
    for (wave::Observer* observer : observers) observer->host_has_waited();
  };
}

std::vector<std::unique_ptr<wave::Observer>> System::checkers_of(
    const Device::Options& options) const {
  auto all = check::make_checkers(checking);
  if (options.own_checker) all.push_back(options.own_checker(checking));
  return all;
}

std::vector<wave::Observer*> System::observers_of(const Device::Options& options) {
  std::vector<wave::Observer*> others = options.observers;
  if (options.profile) others.push_back(&profiler);
  if (on_coverage) others.push_back(&line_counter);
  return others;
}

void System::announce(const wave::HostAccess& access) const {
  const auto tell = [&](u64 address, u64 bytes) {
    for (wave::Observer* observer : observers)
      observer->host_access({access.kind, address, bytes, access.call});
  };
  const Allocation* allocation = memory.find(access.address);
  if (allocation == nullptr || allocation->parts == nullptr || !allocation->parts->has_aliases)
    return tell(access.address, access.bytes);
  allocation->parts->for_each_in(
      access.address, access.bytes, [&](const memory::Part& mapping, u64 first, u64 bytes) {
        const u64 start = mapping.backing != nullptr ? mapping.backing->address : mapping.address;
        tell(start + (first - mapping.address), bytes);
      });
}

void System::announce_stray(const wave::HostAccess& access,
                            std::optional<u64> variable_bytes) const {
  for (wave::Observer* observer : observers) observer->stray_host_access(access, variable_bytes);
}

bool System::admits(const wave::HostAccess& access) const {
  const Allocation* allocation = access.bytes != 0 ? memory.find(access.address) : nullptr;
  const memory::Parts* parts = allocation != nullptr ? allocation->parts : nullptr;
  const bool may =
      memory.host_may_access(access.address, access.bytes, access.kind != wave::AccessKind::read) &&
      (parts == nullptr || order.current()->work.number <= parts->unchecked_work ||
       parts->admit(access.address, access.bytes));
  if (!may) announce_stray(access);
  // A replay gives its buffers the addresses of another process, which mean nothing in this one.
  const bool is_of_process =
      allocation == nullptr || std::bit_cast<u64>(allocation->data) == allocation->address;
  return may && (!is_of_process || host_sanitizer_admits(checking.sink, access));
}

bool System::copy(const wave::HostAccess& from, u64 destination) {
  const wave::HostAccess to{wave::AccessKind::write, destination, from.bytes, from.call};
  if (!admits(from) || !admits(to)) return false;
  for (wave::Observer* observer : observers) observer->host_copy(from, to);
  announce(from);
  announce(to);
  memory.copy(destination, from.address, from.bytes);
  return true;
}

void System::finish_current_work() {
  const std::shared_ptr<const check::Mark> done = order.current();
  order.host_waits_for(*done);
  order.enter_next(done->work.stream);
}

finding::Location System::locate(std::span<const u64> path) {
  const std::scoped_lock lock(locating);
  if (path.empty()) return libraries.applied_to(host_locator.locate(trace_host()));
  if (path[0] == check::Sink::kHost)
    return libraries.applied_to(host_locator.locate(path.subspan(1)));
  for (const Module& module : modules)
    if (auto location = module.locate(path)) return libraries.applied_to(*location);
  return {.symbol = "(no code object)", .offset = path[0]};
}

std::vector<u64> System::trace_host() const {
  return submitting_call != nullptr ? *submitting_call : HostLocator::trace();
}

}  // namespace wavecheck::runtime
