#pragma once

namespace wavecheck::cli {

constexpr int kClean = 0;
constexpr int kPropertyFailed = 1;
constexpr int kBadInput = 2;
constexpr int kFindings = 66;
constexpr int kUnsupported = 69;
constexpr int kNothingChecked = 77;  // what Automake counts as a skip
constexpr int kNoGpu = kNothingChecked;

}  // namespace wavecheck::cli
