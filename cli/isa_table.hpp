#pragma once

#include <optional>
#include <string>

namespace wavecheck::cli {

struct IsaRequest {
  std::optional<std::string> arch;
  std::optional<std::string> file;
};

// False if the file holds an unsupported instruction.
bool print_isa_table(const IsaRequest& request);

}  // namespace wavecheck::cli
