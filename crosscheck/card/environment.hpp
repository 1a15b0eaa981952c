// How `wavecheck record` tells its library what to save.
#pragma once

namespace wavecheck::card {

constexpr const char* kQuotaVariable = "WAVECHECK_RECORD";          // saved::Quota::to_text
constexpr const char* kFilterVariable = "WAVECHECK_RECORD_FILTER";  // finding::Filter::to_text

}  // namespace wavecheck::card
