// Saves the launches of a modelled device.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "model/runtime/device.hpp"
#include "model/runtime/launch_listener.hpp"
#include "model/saved/launch.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::saved {

// It keeps the buffers that the arguments point to, the module's variables, and each buffer that
// the kernel comes to touch.
class Saver : public runtime::LaunchListener, public wave::Observer {
 public:
  using Request = runtime::LaunchListener::Launch;

  // Of a larger buffer, only the blocks that the kernel touches are kept.
  static constexpr u64 kLargestWhole = u64{64} << 20;

  struct Client {
    std::function<bool(const runtime::Kernel&)> wants;
    std::function<void(saved::Launch)> takes;
    // In place of `takes`, with the mangled name of the kernel. Either may be empty.
    std::function<void(const std::string&)> is_too_large;
    std::function<void(const std::string&, const std::string& reason)> cannot_replay;
    u64 most_bytes = ~u64{0};
  };

  explicit Saver(Client client);
  ~Saver() override;

  // Makes a device with these options save its launches.
  void attach(runtime::Device::Options& options);

  void begins(const Request& request) override;
  void ends(const Request& request, bool completed) override;

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;
  void stray_access(const wave::Site& site, const wave::StrayAccess& access) override;

 private:
  class Capture;
  class Follower;

  Client client_;
  u32 threads_ = 1;
  u64 seed_ = 0;
  std::mutex mutex_;
  std::map<u64, std::shared_ptr<Capture>> captures_;  // by the id of the launch
};

}  // namespace wavecheck::saved
