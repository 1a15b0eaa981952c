// Runs a campaign under the user's eyes: progress, failures, reports, the clock and Ctrl-C.
#pragma once

#include <string>
#include <vector>

#include "fuzz/campaign/campaign.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {

// Returns the exit status. `time` counts from now.
int supervise_campaign(const fuzz::Space& space, fuzz::Subject& subject, const fuzz::Plan& plan,
                       toolchain::Seconds time, const std::vector<std::string>& reports);

// The exit status for a failure of this kind. The greater of two goes first.
int status_of_failure(const std::string& kind);

}  // namespace wavecheck::cli
