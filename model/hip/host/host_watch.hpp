// Finds host-races: the host touches memory that work which it has not waited for has used.
//
// Work mostly runs within the call that submits it, so the host's access comes second. At the end
// of each call the pages of such uses are closed, and traps.hpp tells of the accesses to them.
// docs/internals/host-races.md has the whole picture.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "model/hip/host/traps.hpp"
#include "model/hip/host/use_recorder.hpp"

namespace wavecheck::hip {

class ProcessState;

// All calls need the API's lock, unless the interfaces that it implements say otherwise.
class HostWatch final : UseRecorder::Listener, traps::Listener {
 public:
  explicit HostWatch(ProcessState& hip) : hip_(hip) {}

  // For Device::Options::own_checker.
  std::unique_ptr<wave::Observer> make_checker(const check::CheckerSetup& setup);
  // From now on, the host's access to device memory is a finding.
  void watch_for_crashes() { traps::install(*this); }

  // Around the body of each call, and each piece of work in the background; within a traps::Pause.
  void begin_call();
  void end_call();
  // Some of the program may run before this call ends, as a host function does.
  void let_program_run();
  void will_touch(u64 address, u64 bytes) override;

 private:
  // The latest work of one stream that has written a flag.
  struct Announcement {
    std::shared_ptr<const check::Mark> sure, possible;
  };
  // The host has read a word that may be a flag. It is shown the old value, as it might be on a
  // card. If it then reads the word again and again, it is polling.
  struct Suspicion {
    struct Reads {
      u64 work = 0;   // the number of the word's latest writer
      int count = 0;  // since that has written it
    };

    // The first read that missed a change, or else the first of all.
    std::shared_ptr<Use> use;
    traps::HostAccess access;
    std::vector<u64> path;
    bool has_missed_change = false;
    std::map<std::pair<u64, u64>, Reads> reads;  // by instruction and address
    int rewrites = 0;                            // by new work, between two of those reads
  };

  void will_write_flag(const Use& use) override;
  void host_has_waited() override;
  void memory_ends(const memory::Allocation& allocation) override;

  [[nodiscard]] bool conflicts(const traps::HostAccess& access) const override;
  [[nodiscard]] bool has_suspicion() const override { return suspicion_.has_value(); }
  traps::OldBytes settle(const traps::HostAccess& access, std::vector<u64> path) override;
  void report_suspicion() override;
  void crashes_on_device_address(u64 address, std::vector<u64> path) override;

  [[nodiscard]] bool is_idle() const;
  void assume_flags_were_read();
  void host_has_read_flag(const Use& use);
  traps::OldBytes judge(const traps::HostAccess& access, const std::vector<u64>& path);
  traps::OldBytes test_for_polling(const Touch& touch, const traps::HostAccess& access,
                                   const std::vector<u64>& path);
  void conclude_suspicion();
  void report(const std::shared_ptr<Use>& use, const traps::HostAccess& access,
              const std::vector<u64>& path);

  void open_changed_pages();
  void guard_opened_pages();
  void compare_copies_of_pages();

  ProcessState& hip_;
  std::optional<check::CheckerSetup> setup_;
  UnawaitedUses uses_;
  UseRecorder* recorder_ = nullptr;           // null if no kind needs it
  int calls_ = 0;                             // under way; those that wait give up the lock
  std::atomic<pid_t> caller_ = 0;             // the thread of the latest
  std::atomic<bool> may_miss_flags_ = false;  // during these calls
  std::optional<Suspicion> suspicion_;
  std::set<u64> polled_words_;  // addresses that have turned out to be flags

  std::mutex mutex_;  // for the rest, while waves run
  std::map<check::StreamId, Announcement> announcements_;
  std::vector<PageRange> opened_;  // they may have uses, but are not guarded
  // Of some pages that cannot always be closed, so that a write to them shows at the next call.
  std::map<u64, Touch::Contents> copies_;
};

}  // namespace wavecheck::hip
