// What a campaign found, for people and for CI.
#pragma once

#include "fuzz/campaign/campaign.hpp"
#include "model/finding/report.hpp"

namespace wavecheck::fuzz {

// As finding::printable, but with the line breaks.
std::string printable_lines(const std::string& text);

// What failed and why, and the command that replays it.
std::string text_of(const SavedFailure& saved);

// "412 configs (409 passed, 3 failed), 18 not valid; 811 of 840 pairs covered; 1 failure"
std::string summary_of(const Tally& tally);

finding::Report report_of(const Origin& origin, const Tally& tally);

}  // namespace wavecheck::fuzz
