// Where an earlier access was made, in the 32 bits that a Stamp has for it.
//
// Optimised kernels are mostly one function, and then the code is the instruction's distance from
// the kernel's entry, a multiple of 4. In a called function it is the number of the whole call
// path in a table, times 4, plus 2.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

// Any thread may use it.
class CodePaths {
 public:
  // One thread's cache of the table.
  class Cursor {
   public:
    explicit Cursor(CodePaths& paths) : paths_(paths) {}

    i32 code_of(const wave::Site& site, u64 entry) {
      return site.calls.empty() ? static_cast<i32>(site.operation.address - entry) : in_call(site);
    }

   private:
    i32 in_call(const wave::Site& site);

    CodePaths& paths_;
    std::unordered_map<u64, i32> known_;  // by a hash of the path
  };

  // As wave::Site::path.
  [[nodiscard]] std::vector<u64> path_of(i32 code, u64 entry) const;

 private:
  i32 intern(std::vector<u64> path);

  mutable std::mutex mutex_;
  std::deque<std::vector<u64>> paths_;
  std::map<std::vector<u64>, i32> codes_;
};

}  // namespace wavecheck::check::race
