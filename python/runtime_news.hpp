// What a test causes without Python's own device: through a HIP library in its process, or in a
// process that it starts. The pytest plugin reads that in the spool, and charges it to the test.
#pragma once

#include "model/spool/results.hpp"

namespace wavecheck::python {

// The findings and the number of launches since the last call. Of another process, only the first
// launch of each kernel is counted.
spool::Results take_runtime_news();

}  // namespace wavecheck::python
