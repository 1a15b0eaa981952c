#pragma once

#include <set>
#include <span>
#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

// A value that a fault has made wrong, or unreliable.
struct WrongValue {
  const wave::Operation* operation;
  std::vector<u64> path;                    // as wave::Site::path
  std::vector<wave::RegisterRange> inputs;  // that it reads; if none, it is what it loads
};

// What follows from faults that have been reported, and is not reported again. An access whose
// address comes from a wrong value may well stray or race, and a load that races with the first
// write may find bytes that were never written.
class Consequences {
 public:
  void add(const WrongValue& value);
  // For an access that its own wave did not wait for. Other waves may race with it for that reason.
  void add_missing_wait(const std::vector<u64>& path) { unwaited_.insert(path); }

  [[nodiscard]] bool has_wrong_address(const std::vector<u64>& path) const {
    return wrong_addresses_.contains(path);
  }
  [[nodiscard]] bool loads_wrong_value(const std::vector<u64>& path) const {
    return wrong_loads_.contains(path);
  }
  [[nodiscard]] bool lacks_wait(const std::vector<u64>& path) const {
    return unwaited_.contains(path);
  }

 private:
  std::set<std::vector<u64>> unwaited_;
  std::set<std::vector<u64>> wrong_addresses_;
  std::set<std::vector<u64>> wrong_loads_;
};

}  // namespace wavecheck::check
