#pragma once

namespace wavecheck::cli {

constexpr int kClean = 0;
constexpr int kPropertyFailed = 1;
constexpr int kBadInput = 2;
constexpr int kFindings = 66;
constexpr int kUnsupported = 69;
constexpr int kNoGpu = 77;  // what Automake and CTest count as a skip

}  // namespace wavecheck::cli
