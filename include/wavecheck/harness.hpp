// The public header of the CMake target wavecheck::harness: what defines a kernel family, and what
// checks it on the model. Users include this file alone, since those that it includes may move.
#pragma once

#include "harness/compare.hpp"
#include "harness/data.hpp"
#include "harness/family.hpp"
#include "harness/generators.hpp"
#include "harness/model_runner.hpp"
#include "harness/sampling.hpp"
#include "harness/verify.hpp"
#include "model/finding/finding.hpp"
#include "model/target/unsupported.hpp"
