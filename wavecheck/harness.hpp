// The public header of the CMake target wavecheck::harness: what defines a kernel family, and what
// checks it on the model. Users include this file alone, since those that it includes may move.
#pragma once

#include "model/finding/finding.hpp"
#include "model/target/unsupported.hpp"
#include "properties/harness/compare.hpp"
#include "properties/harness/data.hpp"
#include "properties/harness/family.hpp"
#include "properties/harness/generators.hpp"
#include "properties/harness/model_runner.hpp"
#include "properties/harness/sampling.hpp"
#include "properties/harness/verify.hpp"
