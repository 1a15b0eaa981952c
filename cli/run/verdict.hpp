// Decides the status of a run. docs/reference/exit-statuses.md has the rules.
#pragma once

#include "cli/run/outcome.hpp"
#include "cli/run/run.hpp"
#include "model/finding/report.hpp"

namespace wavecheck::cli {

// For the summary line of one pass among several. It has no status.
finding::Report report_on_pass(const Outcome& pass, const RunOptions& options);

finding::Report report_on_run(const Outcome& whole, const RunOptions& options);

}  // namespace wavecheck::cli
