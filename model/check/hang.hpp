// hang. The scheduler notices it; it is reported whatever is selected, since the launch ends.
#pragma once

#include "model/check/sink.hpp"
#include "model/wave/launch.hpp"

namespace wavecheck::check {

void report_hang(Sink& sink, const wave::Hung& hung);

}  // namespace wavecheck::check
