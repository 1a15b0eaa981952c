#pragma once

#include <string>

#include "toolchain/files.hpp"

namespace wavecheck::test {

// A test's own files.
class Folder {
 public:
  [[nodiscard]] std::string operator/(const std::string& name) const {
    return directory_.path() / name;
  }

  [[nodiscard]] std::string file(const std::string& name, const std::string& text) const {
    toolchain::write_file(*this / name, text);
    return *this / name;
  }

 private:
  toolchain::TemporaryDirectory directory_;
};

}  // namespace wavecheck::test
