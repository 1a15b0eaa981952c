#include "model/runtime/work/running_launch.hpp"

#include <fmt/core.h>

#include <exception>
#include <utility>

#include "model/finding/text.hpp"
#include "model/runtime/arguments.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::runtime {

RunningLaunch::RunningLaunch(Device& device, const Kernel& kernel, const LaunchShape& shape,
                             std::span<const std::byte> arguments)
    : system_(device.system()),
      kernel_(kernel),
      shape_(check_shape(device.target(), kernel, shape, device.stack_limit())),
      described_{device, 0, kernel, shape, arguments_in(kernel, arguments), device.stack_limit()} {
  Dispatcher& dispatcher = system_.dispatcher;
  seat_ = &dispatcher.take_seat();
  try {
    prepared_ = dispatcher.prepare(*seat_, kernel, shape_, described_.arguments);
    prepared_.device = device.ordinal();
    prepared_.peers = system_.gpus[device.ordinal()].peers | u64{1} << device.ordinal();
    described_.id = system_.latest_launch = prepared_.dispatch_id;
    dispatcher.select(kernel, shape_);
    if (system_.listener != nullptr) system_.listener->begins(described_);
    system_.sink.begin_launch(kernel.display_name);
    execution_.emplace(dispatcher.engine(), prepared_);
  } catch (...) {
    dispatcher.give_back(*seat_);
    throw;
  }
}

RunningLaunch::~RunningLaunch() { system_.dispatcher.give_back(*seat_); }

void RunningLaunch::suspend() { system_.sink.end_launch(); }

void RunningLaunch::resume() {
  const u32 ordinal = prepared_.device;
  prepared_.peers = system_.gpus[ordinal].peers | u64{1} << ordinal;
  if (std::exchange(system_.latest_launch, prepared_.dispatch_id) != prepared_.dispatch_id) {
    system_.dispatcher.select(kernel_, shape_);
    system_.sink.begin_launch(kernel_.display_name);
  }
  for (wave::Observer* observer : prepared_.observers) observer->launch_resumes(prepared_);
}

void RunningLaunch::finish() {
  if (system_.latest_launch != prepared_.dispatch_id) resume();
  std::exception_ptr failure;
  try {
    conclude();
  } catch (...) {
    failure = std::current_exception();
  }
  if (system_.listener != nullptr) system_.listener->ends(described_, !failure);
  if (failure) std::rethrow_exception(failure);
}

void RunningLaunch::conclude() {
  const auto name = [&] { return finding::shorten_name(kernel_.display_name); };
  try {
    try {
      execution_->finish();
    } catch (...) {
      system_.dispatcher.abandon_launch();
      system_.sink.end_launch();
      throw;
    }
  } catch (const GridBarrierGuard::Arrival& arrival) {
    throw KernelMisuse(fmt::format(
        "{} waits for its whole grid at {}, which needs a cooperative launch", name(),
        finding::place_of(kernel_.module->locate(arrival.path).value_or(finding::Location{}))));
  } catch (const wave::WaveStopped& stop) {
    throw_for(stop);
  } catch (const wave::Hung& hung) {
    for (wave::Observer* observer : system_.observers) observer->launch_hangs(hung);
    throw KernelHung(finding::printable(name()) + " hangs");
  }
  system_.sink.end_launch();
  if (const std::optional<std::string> freed = system_.dispatcher.end_launch())
    throw KernelMisuse(fmt::format("{} frees {}", name(), *freed));
}

void RunningLaunch::throw_for(const wave::WaveStopped& stop) const {
  const Dim3 workgroup = stop.wave.workgroup;
  const bool trap = stop.cause == wave::WaveStopped::Cause::trap;
  const std::string message = finding::printable(
      fmt::format("{}: {}; in {}, {}", place_of(system_.locate(stop.path)),
                  trap ? "the kernel trapped, as a failed assert or abort() does" : stop.what(),
                  finding::shorten_name(kernel_.display_name),
                  finding::wave_text({{workgroup.x, workgroup.y, workgroup.z}, stop.wave.wave})));
  if (stop.cause == wave::WaveStopped::Cause::unsupported) throw Unsupported(message);
  throw KernelAborted(message);
}

}  // namespace wavecheck::runtime
