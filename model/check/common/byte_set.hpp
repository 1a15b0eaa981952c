#pragma once

#include <vector>

#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

// The addresses that the accesses of one instruction touch.
class ByteSet {
 public:
  struct Run {
    u64 begin, end;
  };

  void add(const wave::Access& access);
  void clear();

  // In order, and apart.
  const std::vector<Run>& runs();
  // Whether `bounds` meets what lies between the ends of the set: a quick first test.
  [[nodiscard]] bool spans(Run bounds) const {
    return bounds.begin < bounds_.end && bounds_.begin < bounds.end;
  }
  // The lanes of the access that touch the set.
  wave::LaneMask lanes_within(const wave::Access& access);

 private:
  static constexpr Run kNothing{~u64{0}, 0};

  std::vector<Run> runs_;
  Run bounds_ = kNothing;
  bool in_order_ = true;
};

// From the lowest byte of an access to its highest.
ByteSet::Run bounds_of(const wave::Access& access);

}  // namespace wavecheck::check
