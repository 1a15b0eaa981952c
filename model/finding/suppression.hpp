// One entry of a suppression file: a kind of finding, and conditions that must all hold.
//
//     uninitialized  kernel        sort_tiles*
//       and          undefined-in  registers,scratch
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding/finding.hpp"

namespace wavecheck::finding {

// Whether the pattern, in which '*' stands for any text, fits whole words somewhere in `text`.
bool matches(std::string_view pattern, std::string_view text);

struct Subject;

// Bad text throws std::invalid_argument.
class Suppression {
 public:
  explicit Suppression(std::string_view line);  // "KIND SUBJECT PATTERN"
  void add_condition(std::string_view text);    // "SUBJECT PATTERN"

  [[nodiscard]] bool fits(const Finding& finding) const;
  // `separator` stands before each "and".
  [[nodiscard]] std::string to_text(std::string_view separator = " ") const;

 private:
  struct Condition {
    const Subject* subject;
    std::string wanted;  // a pattern, or a list with commas
  };

  std::optional<Kind> kind_;  // empty for all kinds
  std::vector<Condition> conditions_;
};

}  // namespace wavecheck::finding
