// Each command adds itself to the parser; its callback leaves the exit status in `status`.
#pragma once

#include <CLI/App.hpp>

namespace wavecheck::cli {

constexpr int kClean = 0;
constexpr int kPropertyFailed = 1;
constexpr int kBadInput = 2;
constexpr int kFindings = 66;
constexpr int kUnsupported = 69;

}  // namespace wavecheck::cli
