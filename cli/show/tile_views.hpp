// Views of a distribution, for `show distribution` and `show matrix`.
#pragma once

#include <string>

#include "cli/show/picture.hpp"
#include "model/layout/tile/distribution.hpp"

namespace wavecheck::cli::show {

// One box for each run of elements in one thread, labelled with its lane. The last axis runs
// across. Where there are copies, the first holder is drawn.
Panel holders_panel(const layout::Distribution& distribution, const std::string& caption);

// Explains the colours of holders_panel().
void add_holders_legend(Picture& picture, const layout::Distribution& distribution);

}  // namespace wavecheck::cli::show
