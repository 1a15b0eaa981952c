// What the GPUs of one machine share: an address space, the checkers, and the order of all work.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "model/check/common/setup.hpp"
#include "model/check/common/work_order.hpp"
#include "model/check/profile/line_counter.hpp"
#include "model/check/profile/profiler.hpp"
#include "model/runtime/device.hpp"
#include "model/runtime/dispatch/dispatcher.hpp"
#include "model/runtime/locator.hpp"
#include "model/runtime/module.hpp"

namespace wavecheck::runtime {

struct System {
  // What each GPU has of its own.
  struct Gpu {
    u64 peers = 0;  // a bit for each other GPU whose memory its kernels may access
    u64 used_bytes = 0;
    u32 stack_limit = Device::kDefaultStackLimit;
  };

  System(const Target& for_target, Device::Options options);

  void announce(const wave::HostAccess& access) const;
  void announce_stray(const wave::HostAccess& access, std::optional<u64> variable_bytes = {}) const;
  // If the host may not make this access, the observers hear of that.
  [[nodiscard]] bool admits(const wave::HostAccess& access) const;
  // As Device::copy.
  bool copy(const wave::HostAccess& from, u64 destination);
  // The host waits for what has just been done.
  void finish_current_work();

  // Takes a path as check::Sink does.
  [[nodiscard]] finding::Location locate(std::span<const u64> path);
  // The host's return addresses, in the call that has submitted the current work.
  [[nodiscard]] std::vector<u64> trace_host() const;

  const Target& target;
  std::optional<isa::TargetFeatures> features;
  memory::AddressSpace memory;
  std::vector<Gpu> gpus;
  std::list<Module> modules;
  u64 modules_loaded = 0;
  u64 latest_launch = 0;  // the dispatch id of the one whose waves ran last

  std::mutex locating;
  HostLocator host_locator;
  // Set while work is done whose own call has returned, or is another thread's.
  const std::vector<u64>* submitting_call = nullptr;
  Libraries libraries;

  check::Sink sink;
  check::WorkOrder order;
  check::CheckerSetup checking;
  std::vector<std::unique_ptr<wave::Observer>> checkers;
  check::Profiler profiler;
  check::LineCounter::Listener on_coverage;
  check::LineCounter line_counter;
  std::vector<wave::Observer*> observers;  // the checkers, and those of the options
  LaunchListener* listener;
  Dispatcher dispatcher;

 private:
  [[nodiscard]] std::vector<std::unique_ptr<wave::Observer>> checkers_of(
      const Device::Options& options) const;
  std::vector<wave::Observer*> observers_of(const Device::Options& options);
};

}  // namespace wavecheck::runtime
