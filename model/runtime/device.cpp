#include "model/runtime/device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/finding/text.hpp"
#include "model/runtime/arguments.hpp"
#include "model/runtime/system.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::runtime {
namespace {

using finding::bytes_text;
using Cause = Refused::Cause;

u32 add_gpu(System& system) {
  system.gpus.emplace_back();
  return static_cast<u32>(system.gpus.size() - 1);
}

void dispatch(System& system, const Kernel& kernel, const CheckedShape& shape) {
  try {
    system.dispatcher.run(kernel, shape);
  } catch (...) {
    system.sink.end_launch();
    throw;
  }
  system.sink.end_launch();
}

void run(System& system, const Kernel& kernel, const CheckedShape& shape) {
  system.sink.begin_launch(kernel.display_name);
  try {
    dispatch(system, kernel, shape);
  } catch (const wave::WaveStopped& stop) {
    const Dim3 workgroup = stop.wave.workgroup;
    const bool trap = stop.cause == wave::WaveStopped::Cause::trap;
    const std::string message = finding::printable(
        fmt::format("{}: {}; in {}, {}", place_of(system.locate(stop.path)),
                    trap ? "the kernel trapped, as a failed assert or abort() does" : stop.what(),
                    finding::shorten_name(kernel.display_name),
                    finding::wave_text({{workgroup.x, workgroup.y, workgroup.z}, stop.wave.wave})));
    if (stop.cause == wave::WaveStopped::Cause::unsupported) throw Unsupported(message);
    throw KernelAborted(message);
  } catch (const wave::Hung& hung) {
    for (wave::Observer* observer : system.observers) observer->launch_hangs(hung);
    throw KernelHung(finding::printable(finding::shorten_name(kernel.display_name)) + " hangs");
  }
}

}  // namespace

Device::Device(const Target& target) : Device(target, Options{}) {}

Device::Device(const Target& target, Options options)
    : own_system_(std::make_unique<System>(target, std::move(options))),
      system_(own_system_.get()),
      ordinal_(add_gpu(*system_)) {}

Device::Device(System& system) : system_(&system), ordinal_(add_gpu(system)) {}

Device::~Device() = default;

const Target& Device::target() const { return system_->target; }

void Device::time_is_up() { system_->dispatcher.time_is_up = true; }

void Device::check_launch(const Kernel& kernel, const LaunchShape& shape) const {
  check_shape(target(), kernel, shape, system_->gpus[ordinal_].stack_limit);
}

void Device::launch(const Kernel& kernel, const LaunchShape& shape,
                    std::span<const std::byte> arguments) {
  const CheckedShape checked =
      check_shape(target(), kernel, shape, system_->gpus[ordinal_].stack_limit);
  const std::span<const std::byte> bytes = arguments_in(kernel, arguments);
  std::ranges::copy(bytes, system_->dispatcher.begin_arguments(kernel).begin());
  run(*system_, kernel, checked);
}

u32 Device::occupancy(const Kernel& kernel, u32 workgroup_size, u64 dynamic_lds_bytes) const {
  return occupancy_of(target(), kernel, workgroup_size, dynamic_lds_bytes);
}

u32 Device::stack_limit() const { return system_->gpus[ordinal_].stack_limit; }

void Device::set_stack_limit(u64 bytes) {
  if (bytes > largest_scratch(target()))
    throw Refused(Cause::out_of_resources,
                  fmt::format("a lane's stack cannot have {}: {} allows {}", bytes_text(bytes),
                              target().name, bytes_text(largest_scratch(target()))));
  system_->gpus[ordinal_].stack_limit = static_cast<u32>((bytes + 15) / 16 * 16);
}

void Device::report_api_error(std::string_view call, std::string_view error, std::string message) {
  if (!system_->checking.selection.contains(finding::Kind::api_error)) return;
  system_->sink.report_host(finding::Kind::api_error, call, {std::move(message)}, error);
}

std::vector<finding::Finding> Device::findings() const { return system_->sink.findings(); }

std::vector<finding::Finding> Device::take_findings() { return system_->sink.take_findings(); }

std::set<std::string> Device::approximate_instructions() const {
  return system_->dispatcher.engine().approximate_instructions();
}

finding::Profile Device::profile() const { return system_->profiler.profile(); }

}  // namespace wavecheck::runtime
