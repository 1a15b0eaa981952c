// A HIP library in this process reports through the HIP runtime, which has its own files in the
// spool. The pytest plugin reads them, to charge what they hold to the test that is running.
#pragma once

#include "model/spool/results.hpp"

namespace wavecheck::python {

// The findings and the number of launches since the last call.
spool::Results take_runtime_news();

}  // namespace wavecheck::python
