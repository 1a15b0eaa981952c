#pragma once

#include "cli/run/display.hpp"
#include "cli/run/outcome.hpp"
#include "cli/run/run.hpp"

namespace wavecheck::cli {

// Makes one pass: runs the program on this process's terminal and streams, passes signals on to it,
// and waits for it and for its descendants that use HIP. After a timeout or an interruption, no
// descendant is left.
Outcome supervise(const RunOptions& options, Display& display);

}  // namespace wavecheck::cli
