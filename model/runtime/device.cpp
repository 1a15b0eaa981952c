#include "model/runtime/device.hpp"

#include <fmt/core.h>

#include "model/finding/text.hpp"
#include "model/runtime/system.hpp"
#include "model/runtime/work/running_launch.hpp"

namespace wavecheck::runtime {
namespace {

using finding::bytes_text;
using Cause = Refused::Cause;

u32 add_gpu(System& system) {
  system.gpus.emplace_back();
  return static_cast<u32>(system.gpus.size() - 1);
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
  RunningLaunch launch(*this, kernel, shape, arguments);
  launch.run(wave::pace::kToTheEnd);
  launch.finish();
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
