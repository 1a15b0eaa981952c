// Whether a wave has used the value that it loaded. If it never does, the load's race is harmless.
//
// That takes two facts. The code shows which stores a load's value can reach
// (common/data_flow.hpp). The run shows which of those stores the wave has executed, and in which
// lanes.
#pragma once

#include <array>
#include <bitset>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check::race {

// Stores are numbered as they are translated. Where the numbers wrap, a load may seem to be used.
using StoreNumber = u8;

struct Load {
  struct Store {
    StoreNumber number;
    bool from_any_lane;
  };

  const wave::Operation* operation = nullptr;
  bool always_used = false;
  std::vector<Store> stores;
};

// The loads and stores of all code that has been translated. Any thread may use it.
class Loads {
 public:
  // Returns the instruction's number if it writes to memory.
  StoreNumber add(const wave::Operation& operation);
  // Null unless the instruction at this address loads into registers.
  const Load* at(u64 address);

 private:
  struct Entry {
    const wave::Operation* operation = nullptr;
    const Load* load = nullptr;  // once it has raced
  };

  std::mutex mutex_;
  std::unordered_map<u64, Entry> loads_;         // by address
  std::unordered_map<u64, StoreNumber> stores_;  // likewise
  std::deque<Load> analysed_;
};

// The stores that one wave has executed.
class ExecutedStores {
 public:
  void clear() { executed_.reset(); }
  void add(StoreNumber store, wave::LaneMask lanes) {
    lanes_[store] = executed_[store] ? lanes_[store] | lanes : lanes;
    executed_[store] = true;
  }
  // Whether one of them may have stored something that depends on what these lanes loaded.
  [[nodiscard]] bool use(const Load& load, wave::LaneMask lanes) const;

 private:
  static constexpr std::size_t kNumbers = 256;

  std::bitset<kNumbers> executed_;
  std::array<wave::LaneMask, kNumbers> lanes_{};  // only of those
};

}  // namespace wavecheck::check::race
