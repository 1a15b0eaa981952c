#include "crosscheck/card/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "crosscheck/card/environment.hpp"
#include "model/finding/text.hpp"
#include "model/isa/source_map.hpp"

namespace wavecheck::card {
namespace {

constexpr int kStackLimit = 0;  // hipLimitStackSize
constexpr u32 kUsualStack = 1024;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// As on ROCm, what an `extra` buffer lacks is zero.
saved::Bytes arguments_of(const isa::KernelInfo& kernel, const LaunchCall& call) {
  constexpr u64 kBufferPointer = 1, kBufferSize = 2;
  saved::Bytes bytes(kernel.explicit_bytes());
  if (call.arguments != nullptr) {
    for (std::size_t i = 0; const isa::Argument& argument : kernel.arguments)
      std::memcpy(bytes.data() + argument.offset, call.arguments[i++], argument.size);
  } else if (call.extra != nullptr && std::bit_cast<u64>(call.extra[0]) == kBufferPointer &&
             std::bit_cast<u64>(call.extra[2]) == kBufferSize) {
    std::copy_n(static_cast<const std::byte*>(call.extra[1]),
                std::min(*static_cast<const std::size_t*>(call.extra[3]), bytes.size()),
                bytes.begin());
  }
  return bytes;
}

}  // namespace

Recorder::Recorder()
    : is_on_(!variable(kQuotaVariable).empty()),
      filter_(finding::Filter::from_text(variable(kFilterVariable))),
      folder_(saved::Quota::from_text(variable(kQuotaVariable)),
              std::bind_front(&Recorder::note, this)) {}

void Recorder::note(const std::string& text) {
  if (is_on_ && notes_.insert(text).second)
    fmt::print(stderr, "wavecheck: note: {}\n", finding::printable(text));
}

bool Recorder::wants(const LaunchCall& call) {
  const std::string* name = kernels.name_of(call.function);
  if (name == nullptr)
    note("a launch was not saved: its function comes from a call that is not watched");
  if (name == nullptr || !is_on_) return false;
  const auto [entry, is_new] = chosen_.try_emplace(*name);
  if (is_new) entry->second = filter_.keeps_kernel(isa::demangle(*name));
  if (!entry->second) return false;
  // Waiting for the card would spoil the capture.
  if (captures != 0) folder_.leave_out(*name, "a graph was being captured");
  return captures == 0 && folder_.wants_next();
}

std::optional<saved::Launch> Recorder::before(const Runtime& runtime, const LaunchCall& call) {
  saved::Launch launch{.shape = call.shape, .stack_limit = kUsualStack};
  runtime.require("hipDeviceSynchronize");
  kernels.describe(runtime, call.function, launch);
  launch.arguments = arguments_of(launch.kernel_info(), call);
  if (std::size_t stack = 0; runtime.answers("hipDeviceGetLimit", &stack, kStackLimit))
    launch.stack_limit = static_cast<u32>(stack);
  if (allocations.read_reachable(runtime, launch, folder_.most_bytes())) return launch;
  folder_.leave_out_for_size(launch.kernel);
  return std::nullopt;
}

// Whatever goes wrong here, the program must go on as it would have.
int Recorder::record(const Runtime& runtime, const LaunchCall& call,
                     const std::function<int()>& launch) {
  const std::string name = *kernels.name_of(call.function);
  std::optional<saved::Launch> saved;
  try {
    saved = before(runtime, call);
  } catch (const std::exception& error) {
    folder_.leave_out(name, error.what());
  }
  const int error = launch();
  if (!saved || error != Runtime::kSuccess) return error;
  try {
    saved->completed = runtime.call("hipDeviceSynchronize") == Runtime::kSuccess;
    if (saved->completed) read_changes(runtime, *saved);
    folder_.add(*saved);
  } catch (const std::exception& failure) {
    folder_.leave_out(name, failure.what());
  }
  return error;
}

}  // namespace wavecheck::card
