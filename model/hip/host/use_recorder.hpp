// Watches kernels, copies and fills, and records their accesses to the host's memory.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_set>
#include <vector>

#include "model/check/common/setup.hpp"
#include "model/hip/host/unawaited_uses.hpp"

namespace wavecheck::hip {

class UseRecorder : public wave::Observer {
 public:
  class Listener {
   public:
    // Any thread may call the first two. Work is about to touch these bytes.
    virtual void will_touch(u64 address, u64 bytes) = 0;
    virtual void will_write_flag(const Use& use) = 0;
    virtual void host_has_waited() = 0;
    virtual void memory_ends(const memory::Allocation& allocation) = 0;

   protected:
    ~Listener() = default;
  };

  UseRecorder(const check::CheckerSetup& setup, UnawaitedUses& uses, Listener& listener)
      : setup_(setup), uses_(uses), listener_(listener) {}

  // Adds all that has been recorded to the uses. No wave may be running.
  void flush();
  [[nodiscard]] bool has_news() const { return !transfers_.empty() || !logs_.empty(); }
  [[nodiscard]] bool is_under_way(check::Work work) const {
    return under_way_.contains(work.number);
  }

  [[nodiscard]] Needs needs() const override { return {.accesses = true}; }
  void survey(std::span<const wave::Operation* const> operations) override;
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;

  void launch_begins(const wave::PreparedLaunch& launch) override;
  void launch_resumes(const wave::PreparedLaunch& launch) override;
  void launch_ends(const wave::PreparedLaunch& launch) override;
  void host_copy(const wave::HostAccess& source, const wave::HostAccess& destination) override;
  void host_access(const wave::HostAccess& access) override;
  void host_has_waited() override { listener_.host_has_waited(); }
  void allocation_ends(const memory::Allocation& allocation) override;

 private:
  class Follower;
  struct Log;
  // Most copies are waited for within their call, so their pages are listed only at a flush.
  struct Transfer {
    std::shared_ptr<Use> use;
    u64 address, bytes;
    std::unique_ptr<Touch::Contents> before;
  };

  std::shared_ptr<Use> use_of(const wave::Site& site, wave::AccessKind kind, Flag flag, bool polls);
  void empty(Log& log);

  check::CheckerSetup setup_;
  UnawaitedUses& uses_;
  Listener& listener_;
  std::unordered_set<const wave::Operation*> fenced_writes_;  // among those being studied

  std::shared_ptr<const check::Mark> running_;
  u64 running_entry_ = 0;
  std::set<u64> under_way_;  // the numbers of launches
  std::mutex mutex_;         // for the next two and the uses, while waves run
  std::map<std::pair<std::vector<u64>, Flag>, std::shared_ptr<Use>> uses_of_launch_;
  std::vector<std::shared_ptr<Log>> logs_;  // that hold something

  std::vector<Transfer> transfers_;
  u64 latest_copy_ = 0;  // the number of that work
};

}  // namespace wavecheck::hip
