// What the code of each kernel shows of how its waves are ordered. Any thread may use it.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "model/check/race/access_note.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check::race {

inline bool is_in_one_compute_unit(const Target& target, const isa::KernelDescriptor& descriptor) {
  return !descriptor.workgroup_processor_mode &&
         !(descriptor.splits_workgroups && target.can_split_workgroups);
}

class Kernels {
 public:
  static bool may_be_entry(u64 address) { return address % 256 == 0; }

  // Each instruction, as it is studied.
  void add(const wave::Operation& operation, bool in_lockstep) {
    if (!may_be_entry(operation.address)) return;
    const std::scoped_lock lock(mutex_);
    by_entry_[operation.address] = {&operation, in_lockstep};
  }

  struct Kernel {
    FlagUse flags;
    bool in_lockstep = false;
  };

  Kernel at(u64 entry) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_entry_.find(entry);
    if (found == by_entry_.end()) return {FlagUse::of_unknown_code()};
    auto& [operation, in_lockstep, flags] = found->second;
    if (!flags) flags = flag_use_of(*operation);
    return {*flags, in_lockstep};
  }

 private:
  struct Entry {
    const wave::Operation* operation = nullptr;
    bool in_lockstep = false;
    std::optional<FlagUse> flags;
  };

  std::mutex mutex_;
  std::unordered_map<u64, Entry> by_entry_;
};

}  // namespace wavecheck::check::race
