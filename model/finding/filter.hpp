// Which findings the user wants to see, and whose code they are located in: `--kernel`,
// `--suppress`, `--no-default-suppressions` and `--library`. See docs/reference/findings.md.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding/finding.hpp"
#include "model/finding/suppression.hpp"

namespace wavecheck::finding {

// Bad input throws std::invalid_argument; for a file, with its name and the line.
class Filter {
 public:
  // Once there is such a pattern, findings are kept only in the kernels that fit one.
  void add_kernel(std::string_view pattern);
  [[nodiscard]] bool keeps_kernel(std::string_view name) const;

  // Code under this folder is not the user's. It must exist.
  void add_library(const std::filesystem::path& folder);
  // Absolute, with no symbolic links.
  [[nodiscard]] const std::vector<std::filesystem::path>& libraries() const { return libraries_; }

  void add_suppressions(std::string_view text, std::string_view file_name);
  void add_suppression_file(const std::filesystem::path& path);
  [[nodiscard]] bool has_own_suppressions() const { return !suppressions_.empty(); }
  // Those of default.supp apply unless they are turned off.
  void use_default_suppressions(bool on) { uses_defaults_ = on; }

  // Sets `suppressed` and `suppressed_by`.
  void apply(Finding& finding) const;

  // For handing it to another process. The text fits into a variable of the environment.
  [[nodiscard]] std::string to_text() const;
  static Filter from_text(std::string_view text);

 private:
  [[nodiscard]] std::span<const Suppression> defaults() const;

  std::vector<std::string> kernels_;
  std::vector<std::filesystem::path> libraries_;
  std::vector<Suppression> suppressions_;
  bool uses_defaults_ = true;
};

}  // namespace wavecheck::finding
