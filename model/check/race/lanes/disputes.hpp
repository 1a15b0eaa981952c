// The bytes whose value is whichever of several lanes won. That is a race only if the value is
// used, so they are remembered until they are overwritten.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string_view>
#include <vector>

#include "model/check/common/sink.hpp"

namespace wavecheck::check::race {

// Lanes of one store that write the same bytes.
struct Dispute {
  enum class Cause { different_values, lost_update, same_value };

  Cause cause;
  std::vector<u64> path;  // of the store
  u64 kernel_entry;
  wave::WaveId wave;
  u32 first_lane, second_lane;
  finding::Access access;
  bool may_be_atomic;  // an atomic store would be the same instruction
  bool is_on_host;     // so the host's reads cannot be seen

  // Located at the store.
  [[nodiscard]] Sink::Description description() const;
  // The same as a warning, with the reason why a use of the value could not be looked for.
  [[nodiscard]] Sink::Description description_in_doubt(std::string_view reason) const;
};

// Of global memory by address, or of one workgroup's LDS by offset. Any thread may use it.
class Disputes {
 public:
  struct Range {
    u64 begin, end;
    std::shared_ptr<const Dispute> dispute;
  };
  struct Lanes {
    wave::LaneMask touching = 0;
    wave::LaneMask inside = 0;  // all their bytes are disputed
  };

  // False if there is no room for it.
  bool add(const Range& range);
  void erase(u64 begin, u64 end);
  void clear() {
    if (!is_empty()) erase(0, ~u64{0});
  }

  [[nodiscard]] bool is_empty() const { return is_empty_.load(std::memory_order_relaxed); }
  // Cut to those bounds.
  [[nodiscard]] std::vector<Range> within(u64 begin, u64 end) const;
  // Whether the store at this address has made just this range disputed already.
  [[nodiscard]] bool has(u64 begin, u64 end, u64 store_address) const;
  [[nodiscard]] Lanes lanes_of(const wave::Access& access) const {
    return is_empty() ? Lanes{} : find_lanes(access);
  }

 private:
  using Table = std::map<u64, Range>;  // by their ends

  [[nodiscard]] Lanes find_lanes(const wave::Access& access) const;
  void cut_out(u64 begin, u64 end);

  mutable std::shared_mutex mutex_;
  Table ranges_;
  std::atomic<bool> is_empty_ = true;
};

}  // namespace wavecheck::check::race
