// The directives at the top of a source, which include its headers. As far as they use no
// parameter, they are compiled once for all configs, and the compiler then skips those bytes of the
// source.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/settings.hpp"

namespace wavecheck::fuzz {

class Preamble {
 public:
  Preamble(const std::string& source_text, const std::filesystem::path& source_folder,
           const harness::Config& parameters);

  // Means the same in any folder, and has each directive on the line that the source has it on.
  [[nodiscard]] std::string text() const;
  // How much of the source it stands for.
  [[nodiscard]] std::size_t bytes() const { return pieces_.empty() ? 0 : pieces_.back().end; }

  // Drops that line, with the conditional that it is in and all that follows.
  void end_before(std::size_t line);

 private:
  // One directive or one whole conditional, with the comments before it.
  struct Piece {
    std::string text;
    std::size_t end = 0;
    std::size_t last_line = 0;
  };

  std::vector<Piece> pieces_;
};

}  // namespace wavecheck::fuzz
