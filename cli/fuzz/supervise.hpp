// Runs a campaign under the user's eyes: progress, failures, reports, the clock and Ctrl-C.
#pragma once

#include "cli/common/check_options.hpp"
#include "fuzz/campaign/campaign.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {

// Returns the exit status. `time` counts from now.
int supervise_campaign(const fuzz::Space& space, fuzz::Subject& subject, fuzz::Plan plan,
                       toolchain::Seconds time, const CheckOptions& checks);

}  // namespace wavecheck::cli
