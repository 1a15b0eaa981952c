#pragma once

#include <map>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "model/finding/finding.hpp"

namespace wavecheck::finding {

// Turns findings into text one by one, as they are met, and keeps that text short however many
// there are. A group is the findings of one kind in one kernel and one buffer. The first few of a
// group are shown in full, and the rest are summed up at the end.
class Printer {
 public:
  static constexpr std::size_t kMostInGroup = 8;
  static constexpr std::size_t kMostOfKind = 40;

  explicit Printer(Colour colour = Colour::off) : colour_(colour) {}

  // Empty for a finding that is suppressed, has come before, or is beyond the limits.
  std::string add(const Finding& finding);
  // A line for each group that has findings which were not shown; empty if all were.
  [[nodiscard]] std::string finish() const;

 private:
  using Key = std::tuple<Kind, std::string, std::string>;  // with the kernel and the buffer
  struct Group {
    std::size_t shown = 0;
    std::size_t left_out = 0;
    std::vector<std::string> places;  // of the first that were left out
  };

  Colour colour_;
  std::unordered_set<std::string> identities_;
  std::map<Key, Group> groups_;
  std::map<Kind, std::size_t> shown_;
};

}  // namespace wavecheck::finding
