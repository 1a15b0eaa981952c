#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "model/memory/address_space.hpp"
#include "model/target/target.hpp"
#include "model/wave/interface/launch.hpp"
#include "model/wave/schedule/pace.hpp"
#include "model/wave/schedule/progress.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::wave {

// A launch in progress: what its waves start with, and which workgroups are yet to start.
class Dispatch {
 public:
  Dispatch(const Target& target, const memory::AddressSpace& memory, const PreparedLaunch& launch,
           u32 threads);

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const PreparedLaunch& launch() const { return launch_; }
  [[nodiscard]] u64 workgroup_count() const { return grid_.volume(); }

  // Workgroups are numbered with x fastest, and threads claim them in that order. They claim
  // several at a time, or one at a time once any workgroup has had to wait for another. With
  // clusters, they are numbered and claimed cluster by cluster.
  struct Batch {
    u64 first = 0;
    u64 end = 0;
  };
  Batch claim();
  [[nodiscard]] Dim3 workgroup_id(u64 index) const;
  // The size of a workgroup, which at the edge of the grid may be less than the launch asks for.
  [[nodiscard]] Dim3 size_of(Dim3 workgroup) const {
    return is_regular_ ? launch_.workgroup_size : size_within_grid(workgroup);
  }

  // Fills the registers of a workgroup's waves as the ABI says.
  void set_registers(std::span<Wave* const> waves, const Dim3& workgroup, const Dim3& size) const;

  [[nodiscard]] u64 workgroups_not_claimed() const {
    return workgroup_count() - std::min(next_.load(), workgroup_count());
  }
  // Whether several threads may work on it.
  [[nodiscard]] bool is_shared() const { return is_shared_; }

  // Why the threads must leave their workgroups as they are.
  enum class Stop { no, failed, stuck, waiting, paused };
  // The first reason counts.
  void stop(Stop why) {
    Stop none = Stop::no;
    stopped.compare_exchange_strong(none, why);
  }
  [[nodiscard]] bool time_is_up() const { return is_set(launch_.time_is_up); }
  [[nodiscard]] bool must_stop() const {
    return stopped.load(std::memory_order_relaxed) != Stop::no || time_is_up();
  }
  [[nodiscard]] bool must_pause() const { return pace.may_suspend && is_set(launch_.must_pause); }

  Counters& counters() { return counters_; }
  Progress& progress() { return progress_; }

  // How many workgroups the threads hold besides their first.
  std::atomic<u32> extra_residents{0};
  std::atomic<Stop> stopped{Stop::no};
  Pace pace;

 private:
  static bool is_set(const std::atomic<bool>* flag) {
    return flag != nullptr && flag->load(std::memory_order_relaxed);
  }

  [[nodiscard]] Dim3 size_within_grid(Dim3 workgroup) const;
  template <u32 Lanes>
  static void fill_usual_registers(const Dispatch& dispatch, std::span<Wave* const> waves,
                                   const Dim3& workgroup);
  void fill_other_registers(std::span<Wave* const> waves, const Dim3& size) const;
  void define_registers(Wave& wave) const;
  void fill_user_sgprs(const memory::AddressSpace& memory);
  void work_item_ids(Dim3 size, u32 first_item, u32 count, u32* out) const;

  const Target& target_;
  const PreparedLaunch& launch_;
  Dim3 grid_;
  bool is_shared_;
  u64 batch_size_;
  std::array<u32, 32> user_sgprs_{};
  // The SGPRs after those hold the workgroup's ids, and then its info and its offset in scratch.
  Slot first_system_sgpr_ = 0;
  u32 end_of_ids_ = 0, end_of_system_sgprs_ = 0;
  u32 id_rows_ = 0;          // the VGPRs that hold a work-item's ids
  bool is_regular_ = false;  // all workgroups and waves are full
  std::vector<u32> full_size_ids_;
  Progress progress_;
  alignas(64) Counters counters_;
  alignas(64) std::atomic<u64> next_{0};
};

}  // namespace wavecheck::wave
