// hang. The scheduler notices it; it is reported whatever is selected, since the launch ends.
#pragma once

#include "model/check/common/sink.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {

// A launch that is not in the null stream may have been waiting for later work.
void report_hang(Sink& sink, const wave::Hung& hung, bool in_own_stream);

}  // namespace wavecheck::check
