#include "cli/cc.hpp"

#include <stdexcept>

#include "toolchain/compiler.hpp"

namespace wavecheck::cli {

void become_compiler(const std::vector<std::string>& arguments) {
  if (arguments.empty())
    throw std::invalid_argument("cc needs arguments; see `wavecheck cc --help`");
  toolchain::execute(toolchain::compiler_command(arguments));
}

}  // namespace wavecheck::cli
