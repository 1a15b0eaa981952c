// Runs a saved launch again, on a device of its own and on the calling thread.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "model/runtime/device.hpp"
#include "model/runtime/libraries.hpp"
#include "model/saved/launch.hpp"

namespace wavecheck::saved {

class Replay {
 public:
  // For a replay that only watches: no checks, and what the kernel prints is dropped.
  static runtime::Device::Options watched_by(wave::Observer& observer,
                                             const finding::Filter& filter = {});

  // The launch outlives this. The threads and the seed of the options are replaced. Throws
  // std::invalid_argument if the launch cannot be set up.
  Replay(const Launch& launch, runtime::Device::Options options);

  // Call it once. Gives the reason if the kernel traps or hangs. Throws Unsupported.
  std::optional<std::string> run();
  // Copies what the launch has changed to the host, for the checks that look at what arrives there.
  void hand_results_to_host() const;

  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] runtime::Device& device() const { return *device_; }
  [[nodiscard]] const runtime::Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] u64 code_address() const;
  [[nodiscard]] const memory::AddressSpace& memory() const { return *memory_; }
  // Bytes that lie in no allocation are left as they are.
  void read(u64 address, std::span<std::byte> destination) const;
  // Takes a wave::Site::path.
  const finding::Location& locate(const std::vector<u64>& path);

 private:
  void allocate_buffers(memory::AddressSpace& memory);
  void restore(const Buffer& buffer) const;

  const Launch& launch_;
  runtime::Libraries libraries_;
  memory::AddressSpace* memory_ = nullptr;
  std::unique_ptr<runtime::Device> device_;
  const runtime::Kernel* kernel_ = nullptr;
  std::map<std::vector<u64>, finding::Location> locations_;
};

}  // namespace wavecheck::saved
