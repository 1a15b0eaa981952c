// Views of a distribution, for `show distribution` and `show matrix`.
#pragma once

#include <string>

#include "cli/show/picture.hpp"
#include "model/layout/tile/distribution.hpp"

namespace wavecheck::cli::show {

constexpr std::int64_t kNobody = -1;

// One box for each run of elements in one thread, labelled with its lane. `threads` has a thread
// or kNobody for each element, row by row.
Panel threads_panel(layout::Index threads, std::int64_t columns, std::int64_t waves,
                    std::int64_t lanes, const std::string& caption);
// Explains the colours of threads_panel().
void add_threads_legend(Picture& picture, std::int64_t waves, std::int64_t lanes);

// The last axis runs across. Where there are copies, the first holder is drawn.
Panel holders_panel(const layout::Distribution& distribution, const std::string& caption);
void add_holders_legend(Picture& picture, const layout::Distribution& distribution);

}  // namespace wavecheck::cli::show
