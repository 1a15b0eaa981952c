#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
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
  // Returns the lanes in which the value has been wrong in this launch, for the caller to add to.
  // Unless they are known, it counts as wrong in all lanes and launches.
  wave::LaneMask& add(const WrongValue& value, bool lanes_are_known);
  void begin_launch();
  // For an access that its own wave did not wait for. Other waves may race with it for that reason.
  // It goes by its place in the source, as one wait serves all the loads of a tile.
  void add_missing_wait(std::string place) { unwaited_.insert(std::move(place)); }

  [[nodiscard]] bool has_wrong_address(const std::vector<u64>& path) const {
    return wrong_addresses_.contains(path);
  }
  // The same, for all of these lanes and in this launch.
  [[nodiscard]] bool has_wrong_address(const std::vector<u64>& path, wave::LaneMask lanes) const;
  [[nodiscard]] bool loads_wrong_value(const std::vector<u64>& path) const {
    return causes_.contains({path, true});
  }
  [[nodiscard]] bool lacks_wait(const std::string& place) const {
    return unwaited_.contains(place);
  }

 private:
  struct Cause {
    wave::LaneMask lanes = 0;
    bool is_everywhere = false;  // its lanes and launches are not known
  };
  struct Influence {
    const Cause* cause;
    bool from_any_lane;

    auto operator<=>(const Influence&) const = default;
  };

  std::set<std::string> unwaited_;
  // By the path, and whether it is the loaded value that is wrong or an input.
  std::map<std::pair<std::vector<u64>, bool>, Cause> causes_;
  std::map<std::vector<u64>, std::set<Influence>> wrong_addresses_;
};

}  // namespace wavecheck::check
