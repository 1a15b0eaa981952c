// Leads the processes of a run to the model, and finds those that went past it.
#pragma once

#include <map>
#include <string>

#include "model/spool/settings.hpp"
#include "toolchain/descendants.hpp"

namespace wavecheck::cli {

// Makes the loader of each process take the drop-in library; see model/hip/redirect.
std::map<std::string, std::string> environment_for(const spool::Settings& settings);

// Whether this process has loaded another HIP runtime than the model's, although it was not taken
// out of the run on purpose.
bool has_other_runtime(const toolchain::Descendant& process);

}  // namespace wavecheck::cli
