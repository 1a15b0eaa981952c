// What `--kernel` and `--suppress` leave out. docs/reference/findings.md has the syntax.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding/finding.hpp"

namespace wavecheck::finding {

// Whether the pattern, in which '*' stands for any text, fits whole words somewhere in `text`.
bool matches(std::string_view pattern, std::string_view text);

// These throw std::invalid_argument; for a file, with its name and the line.
class Filter {
 public:
  // Once there is such a pattern, findings are kept only in the kernels that fit one.
  void add_kernel(std::string_view pattern);
  void add_suppressions(std::string_view text, std::string_view file_name);
  void add_suppression_file(const std::filesystem::path& path);

  [[nodiscard]] bool hides(const Finding& finding) const;

  // For handing it to another process. The text fits into a variable of the environment.
  [[nodiscard]] std::string to_text() const;
  static Filter from_text(std::string_view text);

 private:
  enum class Subject { kernel, function, source };
  struct Suppression {
    std::optional<Kind> kind;
    Subject subject;
    std::string pattern;

    [[nodiscard]] bool fits(const Location& location) const;
    [[nodiscard]] bool fits(const Finding& finding) const;
  };

  void add_suppression(std::string_view line);

  std::vector<std::string> kernels_;
  std::vector<Suppression> suppressions_;
};

}  // namespace wavecheck::finding
