// Tells a follower when a new workgroup has begun. One that seldom hears anything else thus needs
// no event for each workgroup.
#pragma once

#include <optional>
#include <utility>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

class CurrentWorkgroup {
 public:
  // From WorkgroupObserver::events_in.
  void begin_launch() { id_.reset(); }
  // Returns whether the site is the first of its workgroup.
  bool turn_to(const wave::Site& site) {
    return std::exchange(id_, site.wave.workgroup) != site.wave.workgroup;
  }

 private:
  std::optional<wave::Dim3> id_;
};

}  // namespace wavecheck::check
