#pragma once

#include <wavecheck/harness.hpp>

// The configs of transpose.hpp, the problems that they take, and the results that they owe.
wavecheck::harness::Family transpose_family();
